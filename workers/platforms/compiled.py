"""Queries that run for every HIT, built once.

The ORM takes several times longer to build a simple query, and PostgreSQL to plan it, than either to run it.
"""

import inspect
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper
from django.db.models import BigIntegerField, BooleanField, Expression, F, Func, Model, QuerySet, Value
from django.db.models.query import FlatValuesListIterable, ModelIterable, get_related_populators
from django.db.transaction import get_connection

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")


def query(build: Callable[Arguments, "QuerySet[Any, Row]"]) -> Callable[Arguments, list[Row]]:
    """Turn a function that returns a queryset of objects or a `values_list` into one that returns its rows.

    The function is called once, with stand-ins, so it may do nothing with its arguments but filter by them.
    They are plain values, never None, or lists of ids for `among`.
    """
    names = list(inspect.signature(build).parameters)

    @cache
    def built(vendor: str) -> _Built:
        return _Built(build(*map(_Slot, names)))  # type: ignore[call-arg, arg-type]

    @wraps(build)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> list[Row]:
        database = get_connection()
        return built(database.vendor).rows(dict(zip(names, args, strict=False), **kwargs), database)

    return run


class _Built:
    """A queryset's SQL, and what the ORM would work out anew for each result."""

    def __init__(self, queryset: Any) -> None:
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self.sql, self.parameters = compiler.as_sql()
        self.converters = [
            (place, convert, column)
            for place, (steps, column) in compiler.get_converters(each[0] for each in compiler.select).items()
            for convert in steps
        ]
        self.shape, self.model = queryset._iterable_class, queryset.model
        if self.shape is ModelIterable:
            own = compiler.klass_info["select_fields"]
            self.own = slice(own[0], own[-1] + 1)
            self.names = [column.target.attname for column, *_ in compiler.select[self.own]]
            described: Any = compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS
            self.related = get_related_populators(*described)

    def rows(self, arguments: Mapping[str, Any], database: BaseDatabaseWrapper) -> list[Any]:
        values = [
            adapted(arguments[each.name], database) if type(each) is _Slot else each
            for each in self.parameters
        ]
        found: list[Any] = list(map(list, fetch(self.sql, values, database)))
        for place, convert, column in self.converters:
            for row in found:
                row[place] = convert(row[place], column, database)
        if self.shape is ModelIterable:
            return list(map(self._object, found))
        return [row[0] for row in found] if self.shape is FlatValuesListIterable else list(map(tuple, found))

    def _object(self, row: list[Any]) -> Model:
        found = self.model.from_db(DEFAULT_DB_ALIAS, self.names, row[self.own])
        for each in self.related:
            each.populate(row, found)
        return found


def create(row: Model) -> None:
    """`row.save()`, for a new row that needs no signals."""
    database, meta = get_connection(), row._meta
    fields: list[Any] = [each for each in meta.concrete_fields if each is not meta.auto_field]
    values = [each.get_db_prep_save(each.pre_save(row, True), database) for each in fields]
    columns, marks = ", ".join(_columns(fields, database)), ", ".join(["%s"] * len(fields))
    sql = f"INSERT INTO {meta.db_table} ({columns}) VALUES ({marks})"
    if meta.auto_field:
        [[row.pk]] = fetch(f"{sql} RETURNING {meta.auto_field.column}", values, database)
    else:
        fetch(sql, values, database)
    row._state.adding, row._state.db = False, database.alias


def update(row: Model, fields: Iterable[str]) -> None:
    """`row.save(update_fields=fields)`, for a row that exists and needs no signals."""
    database, meta = get_connection(), row._meta
    written: list[Any] = [*map(meta.get_field, fields), meta.pk]
    *changes, key = (f"{column} = %s" for column in _columns(written, database))
    values = [field.get_db_prep_save(getattr(row, field.attname), database) for field in written]
    fetch(f"UPDATE {meta.db_table} SET {', '.join(changes)} WHERE {key}", values, database)


def fetch(sql: str, values: Sequence[Any] | Mapping[str, Any], database: BaseDatabaseWrapper) -> list[Any]:
    """Run a statement, and return its rows if it has any."""
    with cursor(database) as running:
        running.execute(sql, values)
        plain = running.cursor
        # psycopg would build a description of every column, only to be asked whether there are any.
        has_rows = plain.rownumber is not None if database.vendor == "postgresql" else plain.description
        return running.fetchall() if has_rows else []


def among(field: str, ids: Any) -> Func:
    """Like `field__in=ids` for a list of row ids, as one parameter however many they are."""
    return _Among(F(field), ids if type(ids) is _Slot else Value(adapted(ids, get_connection())))


def in_ids(placeholder: str, vendor: str) -> str:
    if vendor == "postgresql":
        return f"= ANY({placeholder}::bigint[])"
    return f"IN (SELECT value FROM json_each({placeholder}))"


def adapted(value: Any, database: BaseDatabaseWrapper) -> Any:
    """A value as the database takes it."""
    if isinstance(value, int | float | str):
        return value
    postgresql = database.vendor == "postgresql"
    if isinstance(value, list | tuple):
        listed = json.dumps(value)
        return f"{{{listed[1:-1]}}}" if postgresql else listed
    # psycopg takes times and UUIDs as they are.
    return value if postgresql else Value(value).output_field.get_db_prep_value(value, database)


def cursor(database: BaseDatabaseWrapper) -> CursorWrapper:
    """PostgreSQL keeps this cursor's plans, if the database's options set `prepare_threshold`."""
    # Django cannot log the text of a prepared query.
    if database.vendor != "postgresql" or database.queries_logged:
        return database.cursor()
    import psycopg

    database.close_if_health_check_failed()
    database.ensure_connection()
    with database.wrap_database_errors:
        return database.make_cursor(psycopg.Cursor(database.connection))  # type: ignore[arg-type]


def _columns(fields: Iterable[Any], database: BaseDatabaseWrapper) -> list[str]:
    return [database.ops.quote_name(field.column) for field in fields]


class _Slot(Expression):
    def __init__(self, name: str) -> None:
        super().__init__(BigIntegerField())
        self.name = name

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return "%s", (self,)


class _Among(Func):
    output_field = BooleanField()

    def as_sql(self, compiler: Any, connection: Any, *args: Any, **more: Any) -> Any:
        (field, _), (placeholder, values) = map(compiler.compile, self.source_expressions)
        return f"{field} {in_ids(placeholder, connection.vendor)}", values
