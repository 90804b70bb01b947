"""How Django connects to SQLite or PostgreSQL."""

import os
import sys
from pathlib import Path
from typing import Any

import environ

from annotation.errors import UserError

# FULL syncs every commit to disk, so an acknowledged answer survives a power cut. Answers rewrite the same few pages,
# so a longer log (16 MB) leaves less to copy back.
PRAGMAS = "PRAGMA synchronous=FULL; PRAGMA wal_autocheckpoint=4000"


def connection_settings(home: Path) -> dict[str, Any]:
    url = os.environ.get("DATABASE_URL", "").strip()
    if url and not url.startswith(("postgres://", "postgresql://", "sqlite:///")):
        raise UserError("DATABASE_URL must look like postgresql://user:password@host/name. Unset it for SQLite.")
    try:
        database: dict[str, Any] = environ.Env.db_url_config(url) if url else {}
    except ValueError as error:
        raise UserError("DATABASE_URL cannot be read. Percent-encode any symbols in its password.") from error
    if url.startswith("postgres"):
        # The pool waits ever longer between tries at a database that is down, until it gives up and starts afresh.
        pool = {"min_size": 1, "max_size": 12, "timeout": 5, "reconnect_timeout": 5}
        return {**database, "CONN_HEALTH_CHECKS": True, "OPTIONS": {**database.get("OPTIONS", {}), "pool": pool}}
    return {
        "ENGINE": "django.db.backends.sqlite3" if sys.platform == "win32" else "annotation.databases.sqlite",
        "NAME": database.get("NAME") or home / "blindpanel.sqlite3",
        "CONN_MAX_AGE": None,
        # SQLite ignores row locks, so each transaction takes the write lock at its start.
        "OPTIONS": {"transaction_mode": "IMMEDIATE", "timeout": 30, "init_command": PRAGMAS},
    }
