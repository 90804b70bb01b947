"""Holding a table that is read row by row to the limits on its size."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

from annotation.formats.limits import is_upload, past_limit, past_upload_limit
from annotation.formats.text import FileError

Row = TypeVar("Row")
CHECKED_EVERY = 64  # rows; and once more at the end


def within_limits(path: Path, names: Sequence[str], rows: Iterable[Row]) -> Iterator[Row]:
    """`names` are the columns that every row has."""
    count, written = 0, sum(map(len, names)) if is_upload() else 0

    def check() -> None:
        if cause := past_limit(count, len(names)) or past_upload_limit(text=count * written):
            raise FileError(path, (None, cause))

    for count, row in enumerate(rows, 1):
        if not count % CHECKED_EVERY:
            check()
        yield row
    check()


def counted_lines(path: Path, lines: Iterable[str], separator: str) -> Iterator[str]:
    """For an upload. One line may hold all of its cells, so they are counted before it is split."""
    values = 0
    for line in lines:
        values += line.count(separator) + 1
        if cause := past_upload_limit(values=values):
            raise FileError(path, (None, cause))
        yield line
