"""Inserting many rows while people are rating."""

import time
from collections.abc import Callable, Iterable
from typing import TypeVar

from django.db import connection
from django.db.models import Model

Row = TypeVar("Row", bound=Model)
BATCH_ROWS = 1000
BATCH_BYTES = 2_000_000


def insert_gently(
    rows: Iterable[Row], *, size: Callable[[Row], int] = lambda row: 0, ignore_conflicts: bool = False
) -> None:
    """One short transaction a batch, as SQLite has a single write lock and answers wait for it."""
    batch: list[Row] = []
    weight = 0
    for row in rows:
        if len(batch) == BATCH_ROWS or weight > BATCH_BYTES:
            started = time.monotonic()
            _insert(batch, ignore_conflicts)
            batch, weight = [], 0
            if connection.vendor == "sqlite":
                # Waiting writers poll for the lock rather than queue, so they need a gap to find it free.
                time.sleep((time.monotonic() - started) / 2)
        batch.append(row)
        weight += size(row)
    _insert(batch, ignore_conflicts)


def _insert(batch: list[Row], ignore_conflicts: bool) -> None:
    if batch:
        type(batch[0])._default_manager.bulk_create(batch, ignore_conflicts=ignore_conflicts)
