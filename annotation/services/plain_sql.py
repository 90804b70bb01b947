"""Reading and writing single rows without the ORM's query builder, for the statements that every answer needs.

Building a query takes some ten times as long as running it, and on SQLite other raters wait all that while.
"""

import sqlite3
from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cache, lru_cache
from typing import Any, Literal, TypeVar, cast

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import Field, Model
from django.db.models.base import ModelState

Row = TypeVar("Row", bound=Model)
Lock = Literal["", "FOR UPDATE", "FOR NO KEY UPDATE", "FOR UPDATE SKIP LOCKED"]
Converter = tuple[str, Callable[..., Any], Any]  # a field's name, a function, and the column


def fetch(statement: str, *values: object) -> list[tuple[Any, ...]]:
    connection = connections[DEFAULT_DB_ALIAS]
    adapt = connection.ops.adapt_datetimefield_value
    return _run(connection, statement, [adapt(value) if isinstance(value, datetime) else value for value in values])


def find(model: type[Row], where: str, *values: str | int, lock: Lock = "", shared: bool = False) -> Row | None:
    """Of at most one. SQLite has no row locks, and its transactions need none.

    While a `shared` row stays the same, all callers get one object, which they must not change.
    """
    connection = connections[DEFAULT_DB_ALIAS]
    statement = f"{_reader(model)[0]} WHERE {where} {lock if connection.features.has_select_for_update else ''}"
    if not (found := _run(connection, statement, values)):
        return None
    return cast(Row, _shared(model, found[0]) if shared else _built(connection, model, found[0]))


def update(row: Model, *names: str) -> None:
    connection, (statement, fields) = connections[DEFAULT_DB_ALIAS], _updater(type(row), names)
    _run(connection, statement, [*_stored(connection, row, fields), row.pk])


def insert(row: Model) -> None:
    connection, (statement, fields) = connections[DEFAULT_DB_ALIAS], _inserter(type(row))
    if not connection.features.can_return_columns_from_insert:  # SQLite before 3.35
        row.save(force_insert=True)
        return
    [(row.pk,)] = _run(connection, statement, _stored(connection, row, fields))
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS


def _run(connection: BaseDatabaseWrapper, statement: str, values: Sequence[Any]) -> list[tuple[Any, ...]]:
    with connection.wrap_database_errors:
        if isinstance(own := connection.connection, sqlite3.Connection) and not connection.execute_wrappers:
            connection.validate_no_broken_transaction()
            return own.execute(statement.replace("%s", "?"), values).fetchall()  # Django's cursor would double the time
        with connection.cursor() as cursor:
            cursor.execute(statement, values)
            return list(cursor.fetchall()) if cursor.description else []


def _built(connection: BaseDatabaseWrapper, model: type[Model], stored: tuple[Any, ...]) -> Model:
    _, names, converters = _reader(model)
    row = model.__new__(model)  # as unpickling does, since `__init__` takes longer than the query
    columns = vars(row)
    columns.update(zip(names, stored, strict=True), _state=ModelState())
    for name, convert, column in converters:
        if columns[name] is not None:
            columns[name] = convert(columns[name], column, connection)
    row._state.adding, row._state.db = False, DEFAULT_DB_ALIAS
    return row


@lru_cache(maxsize=64)
def _shared(model: type[Model], stored: tuple[Any, ...]) -> Model:
    return _built(connections[DEFAULT_DB_ALIAS], model, stored)


def _stored(connection: BaseDatabaseWrapper, row: Model, fields: Sequence["Field[Any, Any]"]) -> list[Any]:
    return [field.get_db_prep_save(getattr(row, field.attname), connection) for field in fields]


@cache
def _reader(model: type[Model]) -> tuple[str, list[str], list[Converter]]:
    connection, fields, table = connections[DEFAULT_DB_ALIAS], model._meta.concrete_fields, model._meta.db_table
    converters = [
        (column.target.attname, convert, column)
        for column in (field.get_col(table) for field in fields)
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
