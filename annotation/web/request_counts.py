"""Requests and their durations, summed over every web process that has used this home.

A process counts in memory, and a thread copies the counts to a file that it alone holds. The next process to find that
file free counts on from there, so totals never fall and files do not pile up.

prometheus-client's own multiprocess mode is not used. It maps sparse files into memory, so a full disk would kill the
web processes with SIGBUS, and it names files by process id, which two containers can share.
"""

import atexit
import os
import struct
import threading
import time
from bisect import bisect_left
from collections import defaultdict
from contextlib import suppress
from functools import cache
from itertools import count
from pathlib import Path

from django.conf import settings
from filelock import BaseFileLock, FileLock, Timeout

BOUNDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0)  # in seconds. To change them, change SUFFIX too
SUFFIX = ".counts"
# A key, the requests up to each bound and beyond the last, and their seconds. Records keep their place and size, so a
# file can be read while it is written, and written again when the disk is full.
RECORD = struct.Struct(f"<160s{len(BOUNDS) + 2}d")
SAVE_SECONDS = 1.0
Table = dict[str, list[float]]


class Counts:
    def __init__(self, folder: Path) -> None:
        self.folder, self.saved, self.unsaved = folder, _empty(), _empty()
        self.adding, self.saving = threading.Lock(), threading.Lock()
        self.held: tuple[Path, BaseFileLock] | None = None
        self.behind = False

    def add(self, key: str, seconds: float) -> None:
        with self.adding:
            row = self.unsaved[key]
            row[bisect_left(BOUNDS, seconds)] += 1
            row[-1] += seconds

    def save(self) -> None:
        """What cannot be written now is written the next time."""
        with self.saving, suppress(OSError):
            if not (self.unsaved or self.behind):
                return
            path, _ = self.held = self.held or self._take_a_file()
            with self.adding:
                fresh, self.unsaved, self.behind = self.unsaved, _empty(), True
            _add(self.saved, fresh)
            with path.open("r+b") as file:
                file.write(b"".join(RECORD.pack(key.encode(), *row) for key, row in self.saved.items()))
                file.truncate()
            self.behind = False

    def _take_a_file(self) -> tuple[Path, BaseFileLock]:
        self.folder.mkdir(exist_ok=True)
        numbers = count()
        while True:
            path = self.folder / f"{next(numbers)}{SUFFIX}"
            lock = FileLock(path.with_suffix(".lock"), blocking=False, thread_local=False)
            with suppress(Timeout):
                lock.acquire()
                path.touch()
                _add(self.saved, _read(path))
                return path, lock


def of_this_process() -> Counts:
    return _started(os.getpid())


def totals(folder: Path) -> Table:
    """From the files alone, so that no process reports a count that another cannot see yet."""
    table = _empty()
    for path in folder.glob(f"*{SUFFIX}"):
        _add(table, _read(path))
    return table


@cache
def _started(process: int) -> Counts:
    counts = Counts(Path(settings.HOME) / "metrics")

    def keep_saving() -> None:
        while True:
            time.sleep(SAVE_SECONDS)
            counts.save()

    threading.Thread(target=keep_saving, daemon=True).start()
    atexit.register(counts.save)
    return counts


def _read(path: Path) -> Table:
    data = path.read_bytes()
    whole = RECORD.iter_unpack(data[: len(data) - len(data) % RECORD.size])  # a full disk may have cut the last
    return {key.rstrip(b"\0").decode(errors="replace"): row for key, *row in whole if key.count(b" ") == 2}


def _add(table: Table, more: Table) -> None:
    for key, row in more.items():
        table[key] = [one + other for one, other in zip(table[key], row, strict=True)]


def _empty() -> Table:
    return defaultdict(lambda: [0.0] * (len(BOUNDS) + 2))
