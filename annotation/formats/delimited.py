"""The rows of a CSV or TSV file, whatever separates its cells."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import dropwhile, islice
from pathlib import Path

from annotation.formats.grid import TOP_ROWS, Row, checked_rows, column_names, header_index, known_names
from annotation.formats.limits import MAX_BYTES, is_upload
from annotation.formats.tallies import counted_lines, within_limits
from annotation.formats.text import FileError

TOP_CHARACTERS = 1_000_000
RARE_SEPARATORS = ":~^#\x1f "
SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.IGNORECASE)


@dataclass(frozen=True)
class Layout:
    separator: str
    spaced: bool  # a space follows each separator
    line: int  # of the header
    header: list[str]


@dataclass(frozen=True)
class Fit:
    """How well a separator reads the top of a file."""

    separator: str
    line: int = 1  # of the header
    width: int = 0
    names: int = 0  # that are known
    regular: bool = False  # most rows are as wide as the header

    @property
    def merit(self) -> tuple[int, ...]:
        return self.names > 0, self.regular, self.names, self.width


def first_row_layout(path: Path, text: str) -> Layout | None:
    """The first row that is not blank as the header, and its commonest separator as the file's."""
    first = next(iter(re.findall(r"(?m)^.*[^\s,;].*$", text[:100_000].replace("\r", "\n"))), "").strip()
    separator = max(_separators(path)[:3], key=first.count)
    spaced = _is_spaced(first, separator)
    with suppress(FileError):
        for line, cells in _rows(path, io.StringIO(text[:TOP_CHARACTERS], newline=""), separator, spaced=spaced):
            return Layout(separator, spaced, line, cells)
    return None


def find_layout(path: Path, text: str, known: Collection[str]) -> Layout | None:
    """The separator and header under which most known names appear. None for a file without rows."""
    top = text[:TOP_CHARACTERS]
    declared = SEPARATOR_LINE.match(top)
    tried = declared[1] if declared else _separators(path)
    fit = max((_fit(top, separator, known, skip=bool(declared)) for separator in tried), key=lambda fit: fit.merit)
    if not declared and not fit.names and fit.width == 1:
        rare = (_fit(top, separator, known, skip=False) for separator in RARE_SEPARATORS)
        fit = next((other for other in rare if other.names and other.regular), fit)
    if not fit.width:
        return None
    separator, line = fit.separator, fit.line
    written = next(islice(io.StringIO(top, newline=""), line - 1, None))
    spaced = _is_spaced(written.strip(), separator) or separator == " "
    below = _rows(path, islice(io.StringIO(top, newline=""), line - 1, None), separator, spaced=spaced, first=line)
    return Layout(separator, spaced, *next(below))


def rows_below(path: Path, lines: Iterable[str], layout: Layout) -> Iterator[Row]:
    """Each row that is not blank, with a cell for each of the header's names and nothing after."""
    from_header = islice(lines, layout.line - 1, None)
    counted = counted_lines(path, from_header, layout.separator) if is_upload() else from_header
    rows = _rows(path, counted, layout.separator, spaced=layout.spaced, first=layout.line)
    names, below = column_names(path, layout.line, layout.header), dropwhile(lambda row: row[0] == layout.line, rows)
    return within_limits(path, names, checked_rows(path, layout.line, len(names), below, layout.separator))


def _fit(top: str, separator: str, known: Collection[str], *, skip: bool) -> Fit:
    rows: list[Row] = []
    with suppress(csv.Error):  # reading the rows in earnest names the fault
        rows.extend(islice(_loose_rows(top, separator, skip=skip), TOP_ROWS))
    if not rows:
        return Fit(separator)
    below = rows[header_index(rows, known) :]
    line, header = below[0]
    regular = len(header) > 1 and sum(len(cells) == len(header) for _, cells in below) * 2 > len(below)
    return Fit(separator, line, len(header), known_names(header, known), regular)


def _separators(path: Path) -> str:
    return "\t,;|" if path.suffix.lower() in (".tsv", ".tab") else ",;\t|"


def _is_spaced(header: str, separator: str) -> bool:
    return header.count(f"{separator} ") == header.count(separator) > 0


def _loose_rows(text: str, separator: str, *, skip: bool) -> Iterator[Row]:
    csv.field_size_limit(MAX_BYTES - 1)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    line = 1
    for cells in reader:
        if any(cell.strip() for cell in cells) and not (skip and line == 1):
            yield line, cells
        line = reader.line_num + 1


def _swallows_rows(cells: list[str]) -> bool:
    """Tab-separated files are often written without quoting, so a text that opens with a quotation mark
    can run on into later rows, and show their hidden columns to raters."""
    lines = [line for line in re.split(r"[\r\n]+", "\t".join(cells)) if line]
    return len(cells) > 1 and len(lines) > 1 and all(line.count("\t") == len(cells) - 1 for line in lines)


def _rows(path: Path, lines: Iterable[str], separator: str, *, spaced: bool, first: int = 1) -> Iterator[Row]:
    csv.field_size_limit(MAX_BYTES - 1)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=spaced, strict=True)
    line = first
    try:
        for cells in reader:
            if separator == "\t" and reader.line_num + first > line + 1 and _swallows_rows(cells):
                raise csv.Error("it would join several rows into one")
            if cells == [""] or "".join(cells).strip():  # a lone "" is an empty text
                yield line, cells
            line = reader.line_num + first
    except csv.Error as error:
        raise FileError(path, (line, f"a quotation mark is out of place or never closed ({error})")) from error
