"""Inserting many rows while people are rating."""

import time
from collections.abc import Iterable, Iterator, Sequence

from django.db import connection, transaction
from django.db.models import Model

Row = Sequence[str | int | None]
BATCH_ROWS = 2000
BATCH_CHARACTERS = 2_000_000


def insert_gently(model: type[Model], columns: Sequence[str], rows: Iterable[Row]) -> None:
    """One short transaction a batch, as SQLite has a single write lock and answers wait for it.

    Rows that are already there are passed over. Plain SQL is several times as fast as `bulk_create`.
    """
    quote = connection.ops.quote_name
    statement = (
        f"INSERT INTO {quote(model._meta.db_table)} ({', '.join(map(quote, columns))}) "
        f"VALUES ({', '.join(['%s'] * len(columns))}) ON CONFLICT DO NOTHING"
    )
    pause = 0.0
    for batch in _batches(rows):
        time.sleep(pause)
        with transaction.atomic(), connection.cursor() as cursor:
            started = time.monotonic()
            cursor.executemany(statement, batch)
        if connection.vendor == "sqlite":
            # Waiting writers poll for the lock rather than queue, so they need a gap to find it free.
            pause = (time.monotonic() - started) / 2


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch: list[Row] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += sum(len(value) for value in row if isinstance(value, str))
        if len(batch) == BATCH_ROWS or size > BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
