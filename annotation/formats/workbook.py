"""One sheet of an Excel workbook, as rows of text."""

import io
import re
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from xml.etree import ElementTree
from zipfile import BadZipFile, ZipFile

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from annotation.formats.cells import cell_text
from annotation.formats.grid import TOP_ROWS, Row, column_names, header_index, known_names
from annotation.formats.limits import MAX_BYTES, MAX_SHEET_CELLS, past_span
from annotation.formats.tallies import within_limits
from annotation.formats.text import FileError, listed, quoted, read_bytes

MAX_EXPANSION = 200  # real workbooks unpack to about 10 times their size
SMALL = 50 << 20
DAMAGED = "is not an .xlsx workbook, or is damaged or has a password"
# No part of these looks past a tag, or far within one, so broken XML cannot make them quadratic.
ADDRESS = re.compile(rb""" r=["']([A-Z]{1,9})(\d{1,12})["']""")
USED_ROW = re.compile(rb""" r=["'][A-Z]++(\d{1,12}+)[^<>/]{0,300}+>""")  # a cell with only a format closes itself
USED_COLUMN = re.compile(rb""" r=["']([A-Z]{1,9}+)[A-Z]*+\d[^<>/]{0,300}+>""")
# The library reads both of these as empty cells, which would drop a rating unseen.
ERROR = re.compile(rb'<(?:\w+:)?c (?=[^<>]*t="e")([^<>]*+)>(?:<f[^<>]*/>|<f[^<>]*>[^<]*</f>)?<(?:\w+:)?v>([^<]*)<')
UNCALCULATED = re.compile(rb'<c (?![^<>]*t="str")([^<>]*+)><f[^<>]*>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')


@dataclass(frozen=True)
class Sheet:
    name: str
    names: list[str]
    rows: Iterator[Row]  # below the header, without the blank ones
    others: list[str]  # sheets that hold something, but not a table of this kind


def read_sheet(path: Path, known: Collection[str], wanted: str | None = None, *, flag: bool = False) -> Sheet:
    """`flag` says whether the caller has a `--sheet` to offer."""
    with _opened(path, wanted) as sheets:
        tops = {name: top for name, rows in sheets.items() if (top := list(islice(rows, TOP_ROWS)))}
    if not tops:
        return Sheet("", [], iter(()), [])
    headers = {name: header_index(top, known) for name, top in tops.items()}
    tables = [name for name, top in tops.items() if known_names(top[headers[name]][1], known)] or list(tops)
    if len(tables) > 1:
        fix = "Choose one with --sheet." if flag else "Save the one to read as a file of its own."
        raise FileError(path, (None, f"has several sheets: {listed(tables)}. {fix}"))
    [name] = tables
    (number, header), *below = tops[name][headers[name] :]
    names = column_names(path, f"row {number}", header)
    rows = within_limits(path, names, _trimmed(path, chain(below, sheets[name]), len(names)))
    return Sheet(name, names, rows, [other for other in tops if other != name])


def visible_rows(path: Path) -> Iterator[Row]:
    """Of every sheet that `read_sheet` would look at."""
    with _opened(path, None) as sheets:
        yield from chain.from_iterable(sheets.values())


@contextmanager
def _opened(path: Path, wanted: str | None) -> Iterator[dict[str, Iterator[Row]]]:
    data = read_bytes(path)
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            _check_expansion(path, archive, len(data))
            book, parts = CalamineWorkbook.from_filelike(io.BytesIO(data)), _parts(archive)
            yield {
                name: _rows(book, name, _error_cells(path, archive, name, parts[name]))
                for name in _sheet_names(path, book, wanted)
            }
    except (BadZipFile, CalamineError, ElementTree.ParseError, KeyError, zlib.error, EOFError, RuntimeError) as error:
        raise FileError(path, (None, DAMAGED)) from error


def _check_expansion(path: Path, archive: ZipFile, size: int) -> None:
    unpacked = sum(member.file_size for member in archive.infolist())
    if unpacked > min(MAX_BYTES, max(SMALL, size * MAX_EXPANSION)):
        limit = f"{MAX_BYTES >> 30} GiB or {MAX_EXPANSION} times its size"
        raise FileError(path, (None, f"unpacks to {unpacked >> 20:,} MiB, past the limit of {limit}. Save it as CSV."))


def _sheet_names(path: Path, book: CalamineWorkbook, wanted: str | None) -> list[str]:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if named := [sheet.name for sheet in sheets if sheet.name.casefold() == wanted.casefold()]:
        return named
    raise FileError(path, (None, f"has no sheet {quoted(wanted)}. Its sheets are {listed(book.sheet_names)}."))


def _parts(archive: ZipFile) -> dict[str, str]:
    """Each sheet's file within the archive."""
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.attrib["Id"]: "xl/" + link.attrib["Target"].removeprefix("/xl/") for link in links}
    sheets = ElementTree.fromstring(archive.read("xl/workbook.xml")).findall(".//{*}sheet")
    return {s.attrib["name"]: targets[link] for s in sheets for key, link in s.items() if key.endswith("}id")}


def _error_cells(path: Path, archive: ZipFile, name: str, part: str) -> dict[int, dict[int, str]]:
    """Values such as #N/A by row and column. The same pass checks the size, before the library allocates it."""
    errors: dict[int, dict[int, str]] = {}
    rows, columns, rest = 0, 0, b""
    with archive.open(part) as member:
        while chunk := member.read(1 << 22):
            xml, rest = rest + chunk, chunk[-20_000:]  # a cell may straddle two chunks
            rows = max([rows, *map(int, set(USED_ROW.findall(xml)))])
            columns = max([columns, *map(_column_number, set(USED_COLUMN.findall(xml)))])
            if cause := past_span(rows, columns, MAX_SHEET_CELLS):
                raise FileError(path, (None, f"the sheet {quoted(name)} {cause}. Delete stray cells, or save as CSV."))
            if b"</f>" in xml and (formula := UNCALCULATED.search(xml)) and (at := ADDRESS.search(b" " + formula[1])):
                cause = "this formula was never calculated. Open the workbook in a spreadsheet program and save it."
                raise FileError(path, (f"cell {(at[1] + at[2]).decode()} of {quoted(name)}", cause))
            for attributes, value in ERROR.findall(xml) if b't="e"' in xml else ():
                if at := ADDRESS.search(b" " + attributes):
                    errors.setdefault(int(at[2]), {})[_column_number(at[1])] = value.decode(errors="replace")
    return errors


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _rows(book: CalamineWorkbook, name: str, errors: dict[int, dict[int, str]]) -> Iterator[Row]:
    sheet = book.get_sheet_by_name(name)
    if sheet.start is None:
        return
    for number, values in enumerate(sheet.iter_rows(), 1):
        cells = [value if isinstance(value, str) else cell_text(value) or "" for value in values]
        for column, value in errors.get(number, {}).items():
            cells[column - 1 - sheet.start[1]] = value
        if "".join(cells).strip():
            yield number, cells


def _trimmed(path: Path, rows: Iterator[Row], width: int) -> Iterator[Row]:
    for number, cells in rows:
        if stray := "".join(cells[width:]).strip():
            cause = f"{quoted(stray)} is in a column that has no name. Name the column, or clear it."
            raise FileError(path, (f"row {number}", cause))
        yield number, cells[:width]
