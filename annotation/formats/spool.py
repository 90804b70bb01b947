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
RECENT_KEYS = 30_000
FILTER_BITS = 1 << 25  # 4 MB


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
    """What each key first came with. The keys are all text, or all bytes.

    Once they outgrow the cache, each key alone would cost a page read and a page written. So a bit for each hash
    spares nearly every new key its look-up, and keys are written many at a time, in order.
    """

    def __init__(self) -> None:
        self._scratch = _Scratch("(key PRIMARY KEY, value) WITHOUT ROWID")
        self._cursor = self._scratch.run()
        self._recent: dict[str | bytes, int | str] = {}
        self._written = bytearray()

    def earlier(self, key: str | bytes, value: int | str) -> Any:
        """None if the key is new, and `value` is then kept for it."""
        if key in self._recent:
            return self._recent[key]
        bit = hash(key) % FILTER_BITS
        try:
            if self._written and self._written[bit >> 3] >> (bit & 7) & 1:
                for (first,) in self._cursor.execute("SELECT value FROM kept WHERE key = ?", (key,)).fetchall():
                    return first
            self._recent[key] = value
            if len(self._recent) == RECENT_KEYS:
                self._write()
        except sqlite3.OperationalError as error:
            raise _no_room(error) from error
        return None

    def _write(self) -> None:
        recent, self._recent = self._recent, {}
        self._cursor.executemany("INSERT INTO kept VALUES (?, ?)", ((key, recent[key]) for key in sorted(recent)))
        self._written = written = self._written or bytearray(FILTER_BITS // 8)
        for key in recent:
            bit = hash(key) % FILTER_BITS
            written[bit >> 3] |= 1 << (bit & 7)


def _no_room(error: sqlite3.Error) -> UserError:
    return UserError(
        f"Cannot keep a working copy of the file in the temporary folder: {error}. "
        "Set TMPDIR to a folder with room for three times the file."
    )
