"""Raters first. While their answers queue for SQLite, judges and audits on the same machine slow down."""

import time
from contextlib import suppress
from pathlib import Path

from django.conf import settings

CROWDED_SECONDS = 2.0  # for which one sign of a crowd holds
PAUSE_SECONDS = 1.0


def note_crowd() -> None:
    with suppress(OSError):
        _sign().touch()


def pause_for_raters() -> float:
    """The seconds that background work should let pass before its next transaction."""
    try:
        return PAUSE_SECONDS if 0 <= time.time() - _sign().stat().st_mtime < CROWDED_SECONDS else 0
    except OSError:
        return 0


def _sign() -> Path:
    return Path(settings.HOME, "crowded")
