"""Many threads' short transactions in one commit, as SQLite has a single write lock and syncs the disk for each.

The first thread to come waits for the lock, then does the work of all that came meanwhile. Nobody is answered before
the commit, and nobody waits for company: a lone thread's work is an ordinary transaction.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from functools import partial, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import OperationalError, connection, transaction

from annotation.services.crowding import note_crowd

A_CROWD = 4
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
Job = tuple[Callable[[], Any], Future[Any]]
_waiting: list[Job] = []
_joining = threading.Lock()


class _Undone(Exception):
    """Something in the group failed, so none of it was stored."""


def sharing_a_commit(work: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """In place of `transaction.atomic`. The work may run on another thread, and again after a rollback."""

    @wraps(work)
    def wrapper(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        return _committed(partial(work, *arguments, **options))

    return wrapper


def _committed(work: Callable[[], Result]) -> Result:
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        outcome = Future[Result]()
        with _joining:
            first = not _waiting
            _waiting.append((work, outcome))
        if first:
            _work_for_all()
        else:
            _wait_or_leave((work, outcome))
        if not isinstance(outcome.exception(), _Undone):
            return outcome.result()
    with transaction.atomic():
        return work()


def _wait_or_leave(job: Job) -> None:
    """The first thread's wait for another process has no limit, and it must not keep every thread with it."""
    with suppress(TimeoutError):
        job[1].exception(connection.settings_dict["OPTIONS"]["timeout"])
        return
    with _joining:
        if job in _waiting:  # else its work has begun
            _waiting.remove(job)
            raise OperationalError("database is locked")


def _work_for_all() -> None:
    group: list[Job] = []
    try:
        with transaction.atomic():
            group = _take_waiting()
            results = [work() for work, _ in group]
            if len(group) > 1 and transaction.get_rollback():  # Django would roll back without a word
                raise _Undone
    except BaseException as error:
        # Each then tries alone, so that a fault stays its owner's. But if the lock was not to be had, all have waited.
        for _, outcome in group or _take_waiting():
            outcome.set_exception(_Undone() if len(group) > 1 else error)
    else:
        for (_, outcome), result in zip(group, results, strict=True):
            outcome.set_result(result)
        if len(group) >= A_CROWD:
            note_crowd()


def _take_waiting() -> list[Job]:
    with _joining:
        group, _waiting[:] = _waiting[:], []
    return group
