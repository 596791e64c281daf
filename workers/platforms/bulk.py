"""Writing many rows at once, several times faster than `bulk_create`."""

import json
from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from typing import Any

import orjson
from django.db import models, transaction

from workers.platforms import compiled

COPY_FROM_ROWS = 500

_NEEDS_PREPARING = (models.JSONField, models.DateTimeField, models.DecimalField, models.UUIDField)


class Prepared(list[Any]):
    """A column whose values are already as the database takes them."""


def insert(
    model: type[models.Model],
    columns: Mapping[str, Sequence[Any]],
    same: Mapping[str, Any] | None = None,
    *,
    unique: Sequence[str] = (),
    update: Sequence[str] = (),
) -> int:
    """Insert rows given as columns of plain, finite Python values, and return how many were written.

    `same` holds values that all rows share; fields named in neither take their defaults. A row that
    clashes on the `unique` fields has its `update` fields overwritten or, with none, is skipped.
    """
    size = len(next(iter(columns.values())))
    if not size:
        return 0
    database = transaction.get_connection()
    fields = [
        field
        for field in model._meta.concrete_fields
        if field.attname in columns or not isinstance(field, models.AutoField)
    ]

    def values(field: models.Field) -> Iterable[Any]:
        if field.attname not in columns:
            shared = same[field.attname] if same and field.attname in same else field.get_default()
            return repeat(field.get_db_prep_save(shared, database), size)
        if isinstance(columns[field.attname], Prepared):
            return columns[field.attname]
        if isinstance(getattr(field, "target_field", field), _NEEDS_PREPARING):
            return (field.get_db_prep_save(value, database) for value in columns[field.attname])
        return columns[field.attname]

    quote = database.ops.quote_name
    column = {field.attname: quote(str(field.column)) for field in fields}
    table, names = quote(model._meta.db_table), ", ".join(column.values())
    clash = ""
    if unique:
        changes = ", ".join(f"{column[name]} = excluded.{column[name]}" for name in update)
        action = f"UPDATE SET {changes}" if update else "NOTHING"
        clash = f"ON CONFLICT ({', '.join(column[name] for name in unique)}) DO {action}"
    rows: Any = zip(*map(values, fields), strict=True)

    if database.vendor == "postgresql" and size < COPY_FROM_ROWS:
        # As one parameter, so that it is the same statement for any number of rows.
        keys = [field.column for field in fields]
        listed = orjson.dumps([dict(zip(keys, row, strict=True)) for row in rows], default=_spelled).decode()
        source = f"SELECT {names} FROM json_populate_recordset(NULL::{table}, %s)"
        with compiled.cursor(database) as cursor:
            cursor.execute(f"INSERT INTO {table} ({names}) {source} {clash}", [listed])
            return cursor.rowcount
    with transaction.atomic(savepoint=False), compiled.cursor(database) as cursor:
        if database.vendor != "postgresql":
            marks = ", ".join(["%s"] * len(fields))
            cursor.executemany(f"INSERT INTO {table} ({names}) VALUES ({marks}) {clash}", rows)
            return cursor.rowcount
        # COPY cannot skip or update a clash, so such rows go through a table of their own.
        if unique:
            cursor.execute(f"CREATE TEMPORARY TABLE crowdqc_incoming AS SELECT {names} FROM {table} LIMIT 0")
        target = "crowdqc_incoming" if unique else table
        with database.wrap_database_errors, cursor.copy(f"COPY {target} ({names}) FROM STDIN") as copy:
            for row in rows:
                copy.write_row(row)
        if unique:
            cursor.execute(f"INSERT INTO {table} ({names}) SELECT {names} FROM crowdqc_incoming {clash}")
            size = cursor.rowcount
            cursor.execute("DROP TABLE crowdqc_incoming")
        return size


def slices(items: Sequence[Any], size: int = 10_000) -> Iterable[Sequence[Any]]:
    """Pieces small enough for one `IN (...)` or one short transaction."""
    return (items[start : start + size] for start in range(0, len(items), size))


def _spelled(value: Any) -> Any:
    """What PostgreSQL reads, in JSON, as this value. `obj` is the content of one of psycopg's wrappers."""
    if isinstance(value, bytes | memoryview):
        return rf"\x{value.hex()}"
    if not hasattr(value, "obj"):
        return str(value)
    # Users' JSON can hold what orjson refuses, such as a whole number of over 64 bits.
    return orjson.Fragment(json.dumps(value.obj)) if hasattr(value, "dumps") else value.obj
