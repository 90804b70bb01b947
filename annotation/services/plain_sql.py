"""Reading and writing single rows without the ORM's query builder, for the statements that every answer needs.

Building a query takes some ten times as long as running it, and on SQLite other raters wait all that while.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache
from typing import Any, Literal, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Field, Model

Row = TypeVar("Row", bound=Model)
Lock = Literal["", "FOR UPDATE", "FOR NO KEY UPDATE", "FOR UPDATE SKIP LOCKED"]
Converter = tuple[int, Callable[..., Any], Any]  # a column's place, a function, and the column


def fetch(statement: str, *values: object) -> list[tuple[Any, ...]]:
    connection = connections[DEFAULT_DB_ALIAS]
    adapt = connection.ops.adapt_datetimefield_value
    with connection.cursor() as cursor:
        cursor.execute(statement, [adapt(value) if isinstance(value, datetime) else value for value in values])  # type: ignore[misc]
        return list(cursor.fetchall())


def find(model: type[Row], where: str, *values: object, lock: Lock = "") -> Row | None:
    """Of at most one. SQLite has no row locks, and its transactions need none."""
    connection = connections[DEFAULT_DB_ALIAS]
    select, names, converters = _reader(model)
    rows = fetch(f"{select} WHERE {where} {lock if connection.features.has_select_for_update else ''}", *values)
    if not rows:
        return None
    row = list(rows[0])
    for place, convert, column in converters:
        row[place] = convert(row[place], column, connection)
    return model.from_db(DEFAULT_DB_ALIAS, names, row)


def update(row: Model, *names: str) -> None:
    statement, fields = _updater(type(row), names)
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.execute(statement, [*_stored(row, fields), row.pk])


def insert(row: Model) -> None:
    statement, fields = _inserter(type(row))
    [(row.pk,)] = fetch(statement, *_stored(row, fields))
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def _stored(row: Model, fields: Sequence["Field[Any, Any]"]) -> list[Any]:
    connection = connections[DEFAULT_DB_ALIAS]
    return [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]


@cache
def _reader(model: type[Model]) -> tuple[str, list[str], list[Converter]]:
    connection, fields, table = connections[DEFAULT_DB_ALIAS], model._meta.concrete_fields, model._meta.db_table
    converters = [
        (place, convert, column)
        for place, column in enumerate(field.get_col(table) for field in fields)
        for convert in (*connection.ops.get_db_converters(column), *column.get_db_converters(connection))
    ]
    return f"SELECT {_columns(fields)} FROM {table}", [field.attname for field in fields], converters


@cache
def _updater(model: type[Model], names: tuple[str, ...]) -> tuple[str, list["Field[Any, Any]"]]:
    by_name = {field.name: field for field in model._meta.concrete_fields}
    fields = [by_name[name] for name in names]
    changes = ", ".join(f'"{field.column}" = %s' for field in fields)
    return f"UPDATE {model._meta.db_table} SET {changes} WHERE id = %s", fields


@cache
def _inserter(model: type[Model]) -> tuple[str, list["Field[Any, Any]"]]:
    fields = [field for field in model._meta.concrete_fields if not field.primary_key]
    slots = ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {model._meta.db_table} ({_columns(fields)}) VALUES ({slots}) RETURNING id", fields


def _columns(fields: Sequence["Field[Any, Any]"]) -> str:
    return ", ".join(f'"{field.column}"' for field in fields)
