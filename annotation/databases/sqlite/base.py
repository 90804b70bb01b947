"""Django's SQLite backend, with transactions that queue for the write lock.

SQLite's own writers sleep and look again, for up to 100 ms at a time. In a crowd the lock then lies idle, and an
unlucky answer waits for seconds. The queue only sets the order: SQLite's lock still keeps writers apart.
"""

import fcntl
import os
import threading
from collections import defaultdict
from contextlib import ExitStack, suppress

from django.db import OperationalError
from django.db.backends.sqlite3 import base

_threads: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)  # by database


class DatabaseWrapper(base.DatabaseWrapper):
    _place: ExitStack | None = None

    def _start_transaction_under_autocommit(self) -> None:
        with ExitStack() as place:
            if not self.is_in_memory_db():
                self._wait_in_queue(place)
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
            self._place = place.pop_all()

    def _commit(self) -> None:
        super()._commit()  # type: ignore[misc]  # if it fails, Django rolls back or closes
        self._leave_queue()

    def _rollback(self) -> None:
        try:
            super()._rollback()  # type: ignore[misc]
        finally:
            self._leave_queue()

    def _close(self) -> None:
        try:
            super()._close()  # type: ignore[misc]
        finally:
            self._leave_queue()

    def _wait_in_queue(self, place: ExitStack) -> None:
        """A wait for a file's lock cannot time out, so only one thread of each process waits there."""
        name = str(self.settings_dict["NAME"])
        if not _threads[name].acquire(timeout=self.settings_dict["OPTIONS"].get("timeout", 5)):
            raise OperationalError("database is locked")
        place.callback(_threads[name].release)
        with suppress(OSError):  # such as a disk too full for a new file; SQLite will say if that matters
            # Never the database's own file, as closing it would drop SQLite's locks.
            descriptor = os.open(f"{name}-queue", os.O_RDONLY | os.O_CREAT, 0o600)
            place.callback(os.close, descriptor)
            fcntl.flock(descriptor, fcntl.LOCK_EX)

    def _leave_queue(self) -> None:
        place, self._place = self._place, None
        if place is not None:
            place.close()
