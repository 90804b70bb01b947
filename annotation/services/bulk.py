"""Writing many rows while people are rating."""

import time
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain, groupby, islice
from operator import length_hint
from typing import Any, TypeVar

from django.db import IntegrityError, connection, transaction
from django.db.models import Model, QuerySet

Row = Sequence[str | float | None]
Value = TypeVar("Value")
BATCH_ROWS = 5000
BATCH_CHARACTERS = 2_000_000
MAX_PARAMETERS = 999  # of a statement, in the oldest SQLite that Django takes
SQLITE_CACHE_KIB = 32_000


def insert_gently(model: type[Model], columns: Sequence[str], rows: Iterable[Row]) -> None:
    """One short transaction a batch, as SQLite has a single write lock and answers wait for it.

    Rows that are already there are passed over. Plain SQL is several times as fast as `bulk_create`.
    """
    for batch in with_gaps(_batches(rows)):
        if connection.vendor == "postgresql":
            # COPY is many times faster, but cannot pass over a row.
            with suppress(IntegrityError), transaction.atomic():
                insert_at_once(model, columns, batch)
                continue
        with transaction.atomic():
            _insert(model, columns, batch, "ON CONFLICT DO NOTHING")


def delete_gently(rows: QuerySet[Any]) -> None:
    """In short transactions, with no cascade: nothing may refer to the rows."""
    ids = array("q", rows.values_list("pk", flat=True).iterator(chunk_size=BATCH_ROWS))
    statement = f"DELETE FROM {connection.ops.quote_name(rows.model._meta.db_table)} WHERE id IN "
    for batch in with_gaps(in_batches(ids, BATCH_ROWS // 5)):
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute(f"{statement} ({', '.join(map(str, batch))})")


@contextmanager
def bulk_transaction(*models: type[Model]) -> Iterator[None]:
    """One transaction for many rows of these tables."""
    _widen_cache()
    with transaction.atomic():
        yield
    update_statistics(*models)


def update_statistics(*models: type[Model]) -> None:
    """Until autovacuum comes round, PostgreSQL would plan joins for the tables' old sizes."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {', '.join(connection.ops.quote_name(m._meta.db_table) for m in models)}")


def insert_at_once(model: type[Model], columns: Sequence[str], rows: Iterable[Row]) -> None:
    """As fast as the database allows, inside the caller's transaction. `rows` must make no query."""
    if connection.vendor == "sqlite":
        for batch in _batches(rows):
            _insert(model, columns, batch)
        return
    statement = f"COPY {_target(model, columns)} FROM STDIN"
    with connection.cursor() as cursor, connection.wrap_database_errors, cursor.copy(statement) as copy:
        for row in rows:
            copy.write_row(row)


def with_values(statement: str, rows: Iterable[Row], width: int) -> Iterator[tuple[Any, ...]]:
    """Run it for a few rows at a time, which stand at `{given}` as a table with column1, column2 and so on."""
    with connection.cursor() as cursor:
        for batch in in_batches(rows, MAX_PARAMETERS // width):
            given = f"({_values(len(batch), width)}) AS given"
            cursor.execute(statement.format(given=given), list(chain.from_iterable(batch)))
            yield from cursor.fetchall() if cursor.description else ()


def in_batches(values: Iterable[Value], size: int) -> Iterator[list[Value]]:
    rest = iter(values)
    while batch := list(islice(rest, size)):
        yield batch


def with_gaps(batches: Iterable[Value]) -> Iterator[Value]:
    """On SQLite, others get the lock for a third of the time. Making the next batch counts towards that."""
    _widen_cache()
    resume = 0.0
    for batch in batches:
        time.sleep(max(resume - time.monotonic(), 0))
        started = time.monotonic()
        yield batch
        if connection.vendor == "sqlite":
            resume = time.monotonic() + (time.monotonic() - started) / 2


def _widen_cache() -> None:
    """With SQLite's default of 2 MB, index pages spill to disk over and over while raters wait for the lock."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute(f"PRAGMA cache_size=-{SQLITE_CACHE_KIB}")


def _insert(model: type[Model], columns: Sequence[str], rows: Iterable[Row], ending: str = "") -> None:
    """Many rows to a statement, as SQLite spends as long on starting one as on a row and its indexes."""
    with connection.cursor() as cursor:
        for count, batches in groupby(in_batches(rows, MAX_PARAMETERS // len(columns)), len):
            statement = f"INSERT INTO {_target(model, columns)} {_values(count, len(columns))} {ending}"
            cursor.executemany(statement, [list(chain.from_iterable(batch)) for batch in batches])


def _values(count: int, width: int) -> str:
    return "VALUES " + ", ".join([f"({', '.join(['%s'] * width)})"] * count)


def _target(model: type[Model], columns: Sequence[str]) -> str:
    quote = connection.ops.quote_name
    return f"{quote(model._meta.db_table)} ({', '.join(map(quote, columns))})"


def _batches(rows: Iterable[Row]) -> Iterator[list[Row]]:
    batch: list[Row] = []
    size = 0
    for row in rows:
        batch.append(row)
        size += sum(map(length_hint, row))  # of its texts
        if len(batch) == BATCH_ROWS or size > BATCH_CHARACTERS:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
