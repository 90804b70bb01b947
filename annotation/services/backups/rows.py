"""Tables' rows, to and from the values in a file, which are the same for either database.

JSON travels as its text and times as UTC to the microsecond, so nothing is parsed and written out differently.
"""

import base64
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from types import NoneType
from typing import Any

from django.db import DataError, IntegrityError, connection, transaction
from django.db.models import AutoField, BigAutoField, Field, Model, QuerySet

from annotation.formats.snapshot_file import Damaged, Rows, Writer
from annotation.formats.text import FileError, quoted
from annotation.services.bulk import insert_at_once

FETCH_ROWS = 100  # at a time, as a row may hold a long text
LINE_ROWS = 2000
LINE_CHARACTERS = 1_000_000
Columns = dict[str, Sequence[Any]]  # some rows of one table, by column
Tables = Mapping[str, type[Model]]  # by their names in the database
TEXTS = ("CharField", "TextField", "JSONField", "DateTimeField", "BinaryField")
# What a file may hold for each kind of field. A model with another kind needs a place here.
TYPES: dict[str, set[type]] = {
    **{kind: {str} for kind in TEXTS},
    **{f"{size}AutoField": {int} for size in ("", "Big")},
    **{f"{sign}{size}IntegerField": {int} for sign in ("", "Positive") for size in ("", "Small", "Big")},
    "FloatField": {float, int},
    "BooleanField": {bool},
    "GenericIPAddressField": {str},
}


def tables_of(models: Iterable[type[Model]]) -> Tables:
    return {model._meta.db_table: model for model in models}


def fields_of(model: type[Model]) -> dict[str, "Field[Any, Any]"]:
    return {str(field.column): field for field in model._meta.concrete_fields}


def is_numbered(model: type[Model]) -> bool:
    return isinstance(model._meta.pk, AutoField | BigAutoField)


def kind_of(field: "Field[Any, Any]") -> str:
    target = getattr(field, "target_field", None)
    return kind_of(target) if target else field.get_internal_type()


@contextmanager
def one_moment() -> Iterator[None]:
    """Every query inside sees the database as the first did, and no writer waits for it."""
    if connection.vendor == "postgresql":
        with transaction.atomic(durable=True), connection.cursor() as cursor:
            cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
            yield
        return
    with connection.cursor() as cursor:
        cursor.execute("BEGIN DEFERRED")  # `atomic` would take the write lock
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def write_rows(writer: Writer, rows: QuerySet[Any], *, blank: Sequence[str] = ()) -> None:
    """The columns in `blank` are written as null."""
    model, fields = rows.model, fields_of(rows.model)
    for batch in _batches(rows.order_by("pk").values_list(*(field.attname for field in fields.values()))):
        columns: Columns = dict(zip(fields, zip(*batch, strict=True), strict=True))
        for name, field in fields.items():
            columns[name] = _converted(columns[name], TO_FILE.get(kind_of(field)))
        columns |= {name: [None] * len(batch) for name in blank}
        ids = columns[model._meta.pk.column] if is_numbered(model) else ()
        writer.rows(model._meta.db_table, list(fields), list(zip(*columns.values(), strict=True)), ids)


def read_rows(path: Path, tables: Tables, record: Rows) -> tuple[type[Model], Columns]:
    """Checked here, as SQLite would store any value in any column."""
    if (model := tables.get(record.table)) is None:
        raise Damaged(path, f"the table {quoted(record.table)} does not belong in it")
    fields = fields_of(model)
    if sorted(record.columns) != sorted(fields):
        raise Damaged(path, f"{record.table} does not have the columns of its release")
    columns: Columns = {}
    for name, values in zip(record.columns, zip(*record.rows, strict=True), strict=True):
        kind = kind_of(fields[name])
        try:
            if set(map(type, values)) - TYPES[kind] - ({NoneType} if fields[name].null else set()):
                raise ValueError
            columns[name] = _converted(values, FROM_FILE.get(kind))
        except (ValueError, OverflowError):
            raise Damaged(path, f"{record.table}.{name} holds a value of the wrong kind") from None
    return model, columns


def insert(model: type[Model], columns: Columns) -> None:
    """Inside the caller's transaction."""
    insert_at_once(model, list(columns), zip(*columns.values(), strict=True))


@contextmanager
def refusing_misfits(path: Path) -> Iterator[None]:
    try:
        yield
    except (IntegrityError, DataError, OverflowError, UnicodeError) as error:
        cause = str(error).partition("\n")[0][:300]  # the further lines quote the row
        problem = f"its rows do not fit the database's rules ({cause}). Nothing was changed."
        raise FileError(path, (None, problem)) from error


def _batches(rows: QuerySet[Any, Any]) -> Iterator[list[Sequence[Any]]]:
    """As the database gives them, since the ORM would parse JSON."""
    batch: list[Sequence[Any]] = []
    size = 0
    texts = [at for at, field in enumerate(fields_of(rows.model).values()) if _may_be_long(field)]
    at_a_time = _fetch_size(rows.model, texts)
    with connection.chunked_cursor() as cursor:
        cursor.execute(*rows.query.sql_with_params())
        while fetched := cursor.fetchmany(at_a_time):
            for row in fetched:
                batch.append(row)
                for at in texts:
                    size += len(row[at] or "")
                if len(batch) == LINE_ROWS or size > LINE_CHARACTERS:
                    yield batch
                    batch, size = [], 0
    if batch:
        yield batch


def _may_be_long(field: "Field[Any, Any]") -> bool:
    return kind_of(field) in ("TextField", "JSONField", "BinaryField")


def _fetch_size(model: type[Model], texts: list[int]) -> int:
    if any(kind_of(field) == "BinaryField" for field in fields_of(model).values()):
        return 1  # each may be a whole upload
    return FETCH_ROWS if texts else LINE_ROWS


def _converted(values: Sequence[Any], convert: Callable[[Any], Any] | None) -> Sequence[Any]:
    return [None if value is None else convert(value) for value in values] if convert else values


def _in_utc(moment: datetime) -> datetime:
    """SQLite's times have no zone, and are in UTC."""
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment


TO_FILE: dict[str, Callable[[Any], Any]] = {
    "DateTimeField": lambda moment: f"{_in_utc(moment).isoformat()}Z",
    "BinaryField": lambda data: base64.b64encode(data).decode(),
    "GenericIPAddressField": str,
}
FROM_FILE: dict[str, Callable[[Any], Any]] = {
    "DateTimeField": lambda text: str(_in_utc(datetime.fromisoformat(text))),  # Django keeps PostgreSQL in UTC too
    "BinaryField": lambda text: base64.b64decode(text, validate=True),
}
