"""The counters from which tables number their rows."""

import time

from django.db import OperationalError, connection, transaction
from django.db.backends.utils import CursorWrapper
from django.db.models import Max, Model

from annotation.errors import UserError

LOCK_TRIES = 600
LOCK_MILLISECONDS = 50  # raters queue behind a waiting lock, so it soon gives way
PAUSE_SECONDS = 0.2


def count_on(model: type[Model]) -> None:
    """From past the highest id. Never backwards, as PostgreSQL would not undo that with its transaction."""
    if connection.vendor == "postgresql" and (highest := model._base_manager.aggregate(id=Max("pk"))["id"]):
        with connection.cursor() as cursor:  # SQLite does this by itself
            sequence = _sequence(cursor, model)
            cursor.execute("SELECT setval(%s, GREATEST(nextval(%s), %s))", [sequence, sequence, highest])


def reserve_ids(model: type[Model], count: int) -> int:
    """The first of `count` ids in a row, which nothing else will be given."""
    if connection.vendor == "sqlite":
        with transaction.atomic(), connection.cursor() as cursor:
            table = model._meta.db_table
            cursor.execute("SELECT COALESCE(MAX(seq), 0) FROM sqlite_sequence WHERE name = %s", [table])
            last: int = cursor.fetchone()[0]
            cursor.execute("DELETE FROM sqlite_sequence WHERE name = %s", [table])
            cursor.execute("INSERT INTO sqlite_sequence (name, seq) VALUES (%s, %s)", [table, last + count])
        return last + 1
    for _ in range(LOCK_TRIES):
        try:
            with transaction.atomic(durable=True), connection.cursor() as cursor:
                sequence = _sequence(cursor, model)
                cursor.execute(f"SET LOCAL lock_timeout = {LOCK_MILLISECONDS}")
                # This changes nothing, but keeps others from drawing an id between the next two steps.
                cursor.execute(f"ALTER SEQUENCE {sequence} NO CYCLE")
                cursor.execute("SELECT setval(%s, nextval(%s) + %s - 1)", [sequence, sequence, count])
                return int(cursor.fetchone()[0]) - count + 1
        except OperationalError as error:
            if getattr(error.__cause__, "sqlstate", None) != "55P03":  # lock_not_available
                raise
            time.sleep(PAUSE_SECONDS)
    raise UserError(f"A long import is still writing to {model._meta.db_table}. Nothing was added. Try again later.")


def _sequence(cursor: CursorWrapper, model: type[Model]) -> str:
    cursor.execute("SELECT pg_get_serial_sequence(%s, %s)", [model._meta.db_table, model._meta.pk.column])
    return str(cursor.fetchone()[0])
