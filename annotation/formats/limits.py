"""How large a user's file may be. docs/limits.md lists these."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

MAX_BYTES = 2 << 30  # of a file, and of a workbook once unpacked
MAX_DEPTH = 50  # of lists and objects within each other
MAX_ROWS = 20_000_000
MAX_COLUMNS = 20_000
MAX_CELLS = 250_000_000
MAX_SHEET_CELLS = 50_000_000  # the library keeps every cell up to the last one used, empty or not

# An upload is read in the process that serves raters, where a value of two bytes can take two hundred.
MAX_UPLOAD_ROWS = 1_048_576  # a full sheet of Excel's
MAX_UPLOAD_VALUES = 10_000_000
MAX_UPLOAD_TEXT = 500 << 20  # unpacked, and with the columns' names once for each row, as that is how items are stored
NOT_AS_UPLOAD = "for an upload. Split it and add the rest later, or use “blindpanel launch”."

_uploaded: ContextVar[set[str] | None] = ContextVar("uploaded", default=None)  # with the fields met so far


@contextmanager
def reading_upload() -> Iterator[None]:
    """Within this, in this thread, the readers keep to an upload's limits too."""
    before = _uploaded.set(set())
    try:
        yield
    finally:
        _uploaded.reset(before)


def is_upload() -> bool:
    return _uploaded.get() is not None


def past_field_limit(names: Iterable[str]) -> str | None:
    """Each row of JSON may bring fields of its own, and every one becomes a column of the study's exports."""
    if (met := _uploaded.get()) is None:
        return None
    met.update(names)
    return past_span(0, len(met), 0)


def past_limit(rows: int, columns: int) -> str | None:
    """Why a table of this shape is refused, if it is."""
    cause = past_span(rows, columns, MAX_CELLS)
    return cause or (past_upload_limit(rows=rows, values=rows * columns) if is_upload() else None)


def past_span(rows: int, columns: int, cells: int) -> str | None:
    for found, limit, what in ((rows, MAX_ROWS, "rows"), (columns, MAX_COLUMNS, "columns")):
        if found > limit:
            return f"has more than the limit of {limit:,} {what}"
    if rows * columns > cells:
        return f"spans {rows:,} rows by {columns:,} columns, which is past the limit of {cells:,} cells"
    return None


def past_upload_limit(*, rows: int = 0, values: int = 0, text: int = 0) -> str | None:
    if rows > MAX_UPLOAD_ROWS:
        return f"has more than the limit of {MAX_UPLOAD_ROWS:,} rows {NOT_AS_UPLOAD}"
    if values > MAX_UPLOAD_VALUES:
        return f"has more than the limit of {MAX_UPLOAD_VALUES:,} values {NOT_AS_UPLOAD}"
    if text > MAX_UPLOAD_TEXT:
        return f"unpacks to more than the limit of {MAX_UPLOAD_TEXT >> 20} MB of text {NOT_AS_UPLOAD}"
    return None


def json_values(data: bytes) -> int:
    """At least as many as these bytes could hold as JSON, found without reading them as that."""
    return data.count(b",") + data.count(b"[") + data.count(b"{")
