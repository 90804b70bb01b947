"""The rows of a file one by one, with their values as written, and where each starts."""

import io
import json
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import starmap
from pathlib import Path
from typing import Any

from annotation.formats.cells import cell_text
from annotation.formats.decoding import data_text
from annotation.formats.delimited import TOP_CHARACTERS, find_layout, first_row_layout, rows_below
from annotation.formats.file_types import file_type
from annotation.formats.grid import Row, known_names, unnamed
from annotation.formats.json_objects import json_objects, storable
from annotation.formats.limits import MAX_DEPTH
from annotation.formats.names import every_name, field_tiers, folded
from annotation.formats.pieces import is_plain_utf8, json_pieces
from annotation.formats.text import FileError, Place, read_bytes


@dataclass(frozen=True)
class Record:
    place: Place
    fields: dict[str, Any]


def read_records(path: Path, needed: Sequence[str] = ()) -> list[Record]:
    """The `needed` fields show which row of a table is its header."""
    return list(each_record(path, needed))


def each_record(path: Path, needed: Sequence[str] = ()) -> Iterator[Record]:
    """JSONL and CSV in UTF-8 are read a piece at a time, and any other file whole."""
    known = every_name(*map(field_tiers, ["id", *needed]))
    match file_type(path):
        case "json":
            yield from starmap(Record, _json_fields(path))
        case "delimited":
            yield from starmap(Record, _delimited_fields(path, needed, known))
        case "xlsx":
            from annotation.formats.workbook import read_sheet

            sheet = read_sheet(path, known)
            yield from (_storable_record(path, number, fields) for number, fields in _fields(sheet.names, sheet.rows))
        case "parquet":
            from annotation.formats.parquet import read_parquet

            rows = (json.loads(json.dumps(row, default=cell_text)) for row in read_parquet(path).iter_rows(named=True))
            yield from (_storable_record(path, number, fields) for number, fields in enumerate(rows, 1))


def _json_fields(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    above = 0
    for piece in json_pieces(path) if is_plain_utf8(path) else [data_text(path, read_bytes(path))]:
        try:
            for line, fields in json_objects(path, piece):
                yield above + line, fields
        except FileError:
            if above:  # the same error again, with the file's line numbers
                deque(json_objects(path, "\n" * above + piece), maxlen=0)
            raise
        above += piece.count("\n")


def _delimited_fields(path: Path, needed: Sequence[str], known: set[str]) -> Iterator[tuple[int, dict[str, str]]]:
    whole = None if is_plain_utf8(path) else data_text(path, read_bytes(path))
    with path.open(encoding="utf-8-sig", newline="") if whole is None else io.StringIO(whole, newline="") as file:
        top = file.read(TOP_CHARACTERS)
        layout = first_row_layout(path, top)
        # A first row that names every needed field is the header, whatever the rows below look like.
        if not (needed and layout and known_names(layout.header, set(map(folded, needed))) == len(needed)):
            layout = find_layout(path, top, known)
        if layout:
            file.seek(0)
            yield from _fields([name.strip() for name in layout.header], rows_below(path, file, layout))


def _fields(names: Sequence[str], rows: Iterable[Row]) -> Iterator[tuple[int, dict[str, str]]]:
    for number, cells in rows:
        columns = enumerate(zip(names, cells, strict=False), 1)
        yield number, {name or unnamed(n): cell for n, (name, cell) in columns if name or cell}


def _storable_record(path: Path, number: int, fields: dict[str, Any]) -> Record:
    try:
        return Record(f"row {number}", storable(fields, depth=0))
    except RecursionError as error:
        raise FileError(path, (f"row {number}", f"values are nested more than {MAX_DEPTH} deep")) from error
    except ValueError as error:
        raise FileError(path, (f"row {number}", str(error))) from error
