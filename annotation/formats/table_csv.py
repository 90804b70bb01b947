"""A CSV or TSV file as a table: by polars where it is regular, else row by row."""

import io
from collections.abc import Collection
from functools import partial
from itertools import islice
from pathlib import Path

import polars as pl

from annotation.formats.delimited import TOP_CHARACTERS, Layout, find_layout, rows_below
from annotation.formats.grid import column_names
from annotation.formats.limits import past_limit
from annotation.formats.table import ROW, Table, rows_frame, with_names
from annotation.formats.text import FileError


def csv_table(path: Path, data: bytes, known: Collection[str]) -> Table:
    layout = find_layout(path, data[:TOP_CHARACTERS].decode(errors="ignore"), known)
    if layout is None:
        raise FileError(path, (None, "is empty"))
    names = column_names(path, layout.line, layout.header)
    frame = _regular_frame(path, data, layout, len(names))
    if frame is None:
        lines = io.TextIOWrapper(io.BytesIO(data), encoding="utf-8", newline="")
        frame = rows_frame(path, len(names), rows_below(path, lines, layout))
        return Table(path, with_names(frame, names), int, from_csv=True, has_apostrophes=b"'" in data)
    # Only a cell in quotes can hold a line break, and so put rows and lines out of step.
    place = partial(_line, layout.line, frame if b'"' in data else None)
    return Table(path, with_names(frame, names), place, from_csv=True, has_apostrophes=b"'" in data)


def _line(header_line: int, frame: pl.DataFrame | None, row: int) -> int:
    above = frame.head(row).drop(ROW) if frame is not None else ()
    return header_line + 1 + row + sum(int(cells.str.count_matches("\n", literal=True).sum()) for cells in above)


def _regular_frame(path: Path, data: bytes, layout: Layout, width: int) -> pl.DataFrame | None:
    """None unless polars reads exactly what the strict reader would. It pads short rows and drops stray quotes."""
    separator = layout.separator.encode()
    if layout.spaced or len(layout.header) != width or width < 2 or len(separator) > 1:
        return None
    if any("\n" in name for name in layout.header) or (b"\r" in data and data.count(b"\r") != data.count(b"\r\n")):
        return None
    start = sum(map(len, islice(io.BytesIO(data), layout.line)))
    quotes = data.find(b'"', start) >= 0
    if quotes and not _is_well_quoted(data[start:], layout.separator):
        return None
    if cause := past_limit(data.count(b"\n", start), width):
        if quotes:  # its lines may be many more than its rows, but polars would pad each blank one to the full width
            return None
        raise FileError(path, (None, cause))
    try:
        frame = pl.read_csv(
            data,
            has_header=False,
            separator=layout.separator,
            skip_lines=layout.line,
            schema=dict.fromkeys(map(str, range(width)), pl.String),
        )
    except pl.exceptions.PolarsError:
        return None
    if cause := past_limit(*frame.shape):
        raise FileError(path, (None, cause))
    if quotes and separator == b"\t" and any(cells.str.contains("\t", literal=True).any() for cells in frame):
        return None
    if _has_short_rows(frame, data, start, layout.separator):
        return None
    return frame.with_row_index(ROW)


def _is_well_quoted(rows: bytes, separator: str) -> bool:
    between = f"\\x{ord(separator):02x}"
    cell = f'(?:"(?:[^"]|"")*"|[^"{between}\\r\\n]*)'
    return bool(pl.Series([rows]).cast(pl.String).str.contains(f"\\A(?:{cell}(?:{between}|\\r?\\n))*{cell}\\z")[0])


def _has_short_rows(frame: pl.DataFrame, data: bytes, start: int, separator: str) -> bool:
    """Whether any row but a blank one may lack cells."""
    if not frame.to_series(-1).has_nulls():
        return False
    if not frame.select((pl.nth(-1).is_null() & pl.any_horizontal(pl.all().is_not_null())).any()).item():
        return False
    if data.endswith(separator.encode()):  # polars ignores one too many there, which could make up for one too few
        return True
    quoted = frame if b'"' in data else ()
    within_cells = sum(int(cells.str.count_matches(separator, literal=True).sum()) for cells in quoted)
    return data.count(separator.encode(), start) - within_cells != frame.height * (frame.width - 1)
