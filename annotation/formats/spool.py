"""A list and a dictionary that live on disk, so that memory does not grow with a user's file.

Each is a private SQLite database, which stays in memory while it is small and has no name once it is not,
so even a killed process leaves nothing behind.
"""

import marshal
import sqlite3
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeVar, overload

from annotation.errors import UserError

Value = TypeVar("Value")
Other = TypeVar("Other")
CACHE_KIB = 4_000


class _Scratch:
    def __init__(self, columns: str) -> None:
        self.run = (database := sqlite3.connect("", isolation_level=None, check_same_thread=False)).cursor
        weakref.finalize(self, database.close)
        database.executescript(f"PRAGMA journal_mode=OFF; PRAGMA cache_size=-{CACHE_KIB}; CREATE TABLE kept {columns}")
        database.execute("BEGIN")


class Spool(Sequence[Value]):
    """Made by `spooled`. Each reading builds its value anew, so changing one changes nothing here."""

    def __init__(self, scratch: _Scratch, count: int, build: Callable[[Any], Value]) -> None:
        self._scratch, self._count, self._build = scratch, count, build

    def map(self, change: Callable[[Value], Other]) -> "Spool[Other]":
        build = self._build
        return Spool(self._scratch, self._count, lambda kept: change(build(kept)))

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Value]:
        for (kept,) in self._scratch.run().execute("SELECT value FROM kept ORDER BY rowid"):
            yield self._build(marshal.loads(kept))

    @overload
    def __getitem__(self, index: int) -> Value: ...
    @overload
    def __getitem__(self, index: slice) -> list[Value]: ...
    def __getitem__(self, index: int | slice) -> Value | list[Value]:
        chosen = range(self._count)[index]
        if isinstance(chosen, range):
            return [self[one] for one in chosen]
        [(kept,)] = self._scratch.run().execute("SELECT value FROM kept WHERE rowid = ?", (chosen + 1,))
        return self._build(marshal.loads(kept))

    def __eq__(self, other: object) -> bool:
        same_size = isinstance(other, Sequence) and len(other) == self._count
        return same_size and all(own == theirs for own, theirs in zip(self, other, strict=True))  # type: ignore[call-overload]


def spooled(values: Iterable[Any]) -> Spool[Any]:
    """The values may be text, bytes, numbers, None, and plain tuples, lists and dictionaries of those."""
    scratch = _Scratch("(value BLOB)")
    try:
        written = scratch.run().executemany("INSERT INTO kept VALUES (?)", ((marshal.dumps(one),) for one in values))
    except sqlite3.OperationalError as error:
        raise _no_room(error) from error
    return Spool(scratch, max(written.rowcount, 0), lambda kept: kept)


class FirstSeen:
    """What each key first came with."""

    def __init__(self) -> None:
        self._scratch = _Scratch("(key PRIMARY KEY, value) WITHOUT ROWID")
        self._cursor = self._scratch.run()

    def earlier(self, key: str | bytes, value: int | str) -> Any:
        """None if the key is new, and `value` is then kept for it."""
        try:
            if self._cursor.execute("INSERT OR IGNORE INTO kept VALUES (?, ?)", (key, value)).rowcount:
                return None
            return self._cursor.execute("SELECT value FROM kept WHERE key = ?", (key,)).fetchall()[0][0]
        except sqlite3.OperationalError as error:
            raise _no_room(error) from error


def _no_room(error: sqlite3.Error) -> UserError:
    return UserError(
        f"Cannot keep a working copy of the file in the temporary folder: {error}. "
        "Set TMPDIR to a folder with room for three times the file."
    )
