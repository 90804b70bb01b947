"""Knowing at once that a worker on this machine has died: the system frees a dead process's file locks."""

import secrets
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from django.conf import settings
from filelock import BaseFileLock, FileLock, Timeout

PROCESS_DIGITS = 16
FORGET_SECONDS = 3600  # long after its heartbeat would have told the same
_announcing = threading.Lock()


def new_worker_id() -> str:
    """It begins with this process's mark."""
    with _announcing:
        return _announce()[0] + secrets.token_hex(8)


def has_died(worker: str) -> bool | None:
    """None for a worker on another machine, of which only its heartbeat can tell."""
    mark = _folder() / f"{worker[:PROCESS_DIGITS]}.mark"
    if not mark.exists():
        return None
    try:
        with FileLock(mark.with_suffix(".lock"), blocking=False):
            return True
    except (Timeout, OSError):
        return False


def post_note(text: str) -> None:
    """Others can read it for as long as this process lives."""
    with _announcing:
        mark = _folder() / f"{_announce()[0]}.mark"
    if not (mark.exists() and mark.read_text() == text):
        mark.write_text(text)


def notes_of_the_living() -> list[str]:
    notes = []
    for mark in _folder().glob("*.mark"):
        with suppress(FileNotFoundError):  # tidied away meanwhile
            if (note := mark.read_text()) and has_died(mark.stem) is False:
                notes.append(note)
    return notes


@cache
def _announce() -> tuple[str, BaseFileLock]:
    folder, process = _folder(), secrets.token_hex(PROCESS_DIGITS // 2)
    folder.mkdir(exist_ok=True)
    for mark in folder.glob("*.mark"):
        with suppress(OSError):  # another process is tidying too
            if mark.stat().st_mtime < time.time() - FORGET_SECONDS and has_died(mark.stem):
                mark.unlink()
                mark.with_suffix(".lock").unlink()
    lock = FileLock(folder / f"{process}.lock", thread_local=False)
    lock.acquire()
    (folder / f"{process}.mark").touch()  # only now, or it would look dead for a moment
    return process, lock


def _folder() -> Path:
    return Path(settings.HOME) / "workers"
