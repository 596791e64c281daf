"""Queries that run for every HIT, built once.

The ORM takes several times longer to build a simple query, and PostgreSQL to plan it, than either to run it.
"""

import inspect
import json
from collections.abc import Callable, Sequence
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.utils import CursorWrapper
from django.db.models import BigIntegerField, BooleanField, Expression, F, Func, Model, QuerySet, Value
from django.db.transaction import TransactionManagementError, get_connection

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")


def query(build: Callable[Arguments, "QuerySet[Any, Row]"]) -> Callable[Arguments, list[Row]]:
    """Turn a function that returns a queryset into one that returns its rows.

    The function is called once, with stand-ins, so it may do nothing with its arguments but filter by them.
    They are plain values, never None, or lists of ids for `among`.
    """
    signature = inspect.signature(build)

    @cache
    def built(vendor: str) -> tuple[Any, ...]:
        queryset = build(*map(_Slot, signature.parameters))  # type: ignore[call-arg, arg-type]
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        return queryset, compiler, *compiler.as_sql()

    @wraps(build)
    def run(*args: Arguments.args, **kwargs: Arguments.kwargs) -> list[Row]:
        database, given = get_connection(), signature.bind(*args, **kwargs).arguments
        queryset, compiler, sql, slots = built(database.vendor)
        if queryset.query.select_for_update and database.get_autocommit():
            raise TransactionManagementError("A row can be locked only inside a transaction.")
        with cursor(database) as running:
            values = [adapted(given[each.name], database) if type(each) is _Slot else each for each in slots]
            running.execute(sql, values)
            if not (found := running.fetchall()):
                return []
        # The queryset still turns the rows into objects, from a compiler that already has the result.
        queryset, compiler = _twin(queryset), _twin(compiler)
        compiler.connection, compiler.execute_sql = database, lambda *_, **__: [found]
        queryset._query = _twin(queryset.query)
        queryset.query.get_compiler = lambda *_, **__: compiler
        return list(queryset)

    return run


def update(row: Model, fields: Sequence[str]) -> None:
    """`row.save(update_fields=fields)`, for a row that exists and needs no signals."""
    database, meta = get_connection(), row._meta
    quote = database.ops.quote_name
    written: list[Any] = [*map(meta.get_field, fields), meta.pk]
    *changes, key = (f"{quote(field.column)} = %s" for field in written)
    values = [field.get_db_prep_save(getattr(row, field.attname), database) for field in written]
    with cursor(database) as running:
        running.execute(f"UPDATE {quote(meta.db_table)} SET {', '.join(changes)} WHERE {key}", values)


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
    if isinstance(value, list | tuple):
        listed = json.dumps(value)
        return f"{{{listed[1:-1]}}}" if database.vendor == "postgresql" else listed
    return Value(value).output_field.get_db_prep_value(value, database)


def cursor(database: BaseDatabaseWrapper) -> CursorWrapper:
    """PostgreSQL keeps this cursor's plans, if the database's options set `prepare_threshold`."""
    wrapper = database.cursor()
    # Django cannot log the text of a prepared query.
    if database.vendor == "postgresql" and not database.queries_logged:
        import psycopg

        wrapper.cursor = psycopg.Cursor(database.connection)
    return wrapper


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


def _twin(original: Any) -> Any:
    """A shallow copy. `copy` would run a queryset, in order to pickle it."""
    twin = object.__new__(type(original))
    vars(twin).update(vars(original))
    return twin
