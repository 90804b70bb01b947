"""A large file of ratings, read a piece at a time by the reader of whole files.

That reader decides much from all that a column holds. So pieces are trusted only while they are plainly
alike: one row a rating, the same columns and assumptions in each, and nothing wrong in any.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from annotation.errors import UserError
from annotation.formats import peers, pieces
from annotation.formats.columns import Columns
from annotation.formats.delimited import TOP_CHARACTERS, find_layout
from annotation.formats.file_types import BY_EXTENSION
from annotation.formats.names import folded
from annotation.formats.ratings_columns import known_names
from annotation.formats.ratings_file import ratings_of_tables
from annotation.formats.ratings_frame import EXCLUDED, METADATA
from annotation.formats.table import Table
from annotation.formats.table_file import read_table
from annotation.formats.text import counted
from annotation.formats.values import has_value

# The reader's notes that can be told of the whole file. Any other means that it must see all of it.
ON_COLUMNS = re.compile(r"Read the \w+ from |The labels are those of |The column .* is only metadata")
LEFT_OUT = re.compile(r"Left out ([\d,]+) ((?:blank )?label)s?(\.| with the status .*| named as missing .*)")
UNMARKED = re.compile(r"(?<=^Nothing gives the kind of the )[\d,]+ raters?(?=, so)")


class ReadItWhole(Exception):
    """The pieces so far are to be forgotten."""


class RatingsInPieces:
    """Gives frames like `Ratings.frame`, once. A rating may repeat one in another frame: the caller must check."""

    def __init__(self, paths: Sequence[Path], columns: Columns) -> None:
        path = paths[0]
        self._type = BY_EXTENSION.get(path.suffix.lower())
        large = len(paths) == 1 and path.is_file() and path.stat().st_size > pieces.PIECE
        if not (large and self._type in ("delimited", "json") and pieces.is_plain_utf8(path)):
            raise ReadItWhole
        self._path, self._columns, self._known = path, columns, known_names(columns) | peers.KNOWN_NAMES
        self._raters: dict[str, tuple[str, bool]] = {}
        self._likeness: tuple[list[str], list[str]] | None = None
        self._left_out: dict[tuple[str, str], int] = {}

    def __iter__(self) -> Iterator[pl.DataFrame]:
        try:
            for text in _without_short_end(self._texts()):
                ratings = ratings_of_tables([self._table(text)], self._columns)
                self._compare(ratings.frame, ratings.notes)
                yield ratings.frame
        except (UserError, OSError) as error:  # it would name the piece's lines, and may be the piece's fault alone
            raise ReadItWhole from error

    @property
    def notes(self) -> list[str]:
        raters = counted(len(self._raters), "rater")
        assumed = [UNMARKED.sub(raters, note) for note in (self._likeness[1] if self._likeness else ())]
        return [*assumed, *(f"Left out {counted(count, noun)}{why}" for (noun, why), count in self._left_out.items())]

    def _texts(self) -> Iterator[tuple[str, str]]:
        """Each piece's header and rows."""
        if self._type == "json":
            yield from (("", piece) for piece in pieces.json_pieces(self._path))
            return
        with self._path.open(encoding="utf-8-sig", newline="") as file:
            layout = find_layout(self._path, file.read(TOP_CHARACTERS), self._known)
            file.seek(0)
            header = file.readline()
            if layout is None or layout.line != 1 or header.count('"') % 2:
                raise ReadItWhole
            yield from ((header, piece) for piece in pieces.row_pieces(file))

    def _table(self, text: str) -> Table:
        if len(text) > 8 * pieces.PIECE:  # there was nowhere to cut
            raise ReadItWhole
        with TemporaryDirectory(prefix="blindpanel-") as folder:
            (path := Path(folder, self._path.name)).write_bytes(text.encode())
            table = read_table(path, self._known, self._columns, peers.flatten)
        # Whether an empty step means the first depends on the item's other rows.
        steps = (table.frame[name] for name in table.names if folded(name) == "step")
        if peers.recognise(table) or not all(has_value(cells).all() for cells in steps):
            raise ReadItWhole
        return table

    def _compare(self, frame: pl.DataFrame, notes: Sequence[str]) -> None:
        assumed = []
        for note in notes:
            if found := LEFT_OUT.fullmatch(note):
                cause = found[2], found[3]
                self._left_out[cause] = self._left_out.get(cause, 0) + int(found[1].replace(",", ""))
            elif ON_COLUMNS.match(note) or UNMARKED.search(note):
                assumed.append(UNMARKED.sub("0 raters", note))
            else:
                raise ReadItWhole
        self._likeness = self._likeness or (frame.columns, assumed)
        excluded = pl.col(EXCLUDED) if EXCLUDED in frame.columns else pl.lit(False)
        raters = frame.select("rater", "kind", excluded).unique().iter_rows()
        same_raters = all(self._raters.setdefault(name, (kind, out)) == (kind, out) for name, kind, out in raters)
        if not same_raters or self._likeness != (frame.columns, assumed) or METADATA + "step" in frame.columns:
            raise ReadItWhole


def _without_short_end(texts: Iterator[tuple[str, str]]) -> Iterator[str]:
    """A few last rows would say too little of their columns."""
    held = ""
    for header, rows in texts:
        if held and len(rows) < pieces.PIECE // 4:
            held += rows
            continue
        if held:
            yield held
        held = header + rows
    yield held
