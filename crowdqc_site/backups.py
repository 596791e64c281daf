"""Backups that open on either database: gzipped JSON lines, a header and then each table in chunks.

The header names the migrations that the rows fit, so a later version can load them and migrate on.
"""

import gzip
import json
import zlib
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any

from django.apps.registry import Apps
from django.conf import settings
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import connection, models, transaction
from django.db.migrations.executor import MigrationExecutor

from workers.formats.errors import InputError
from workers.formats.writing import replacing
from workers.platforms import bulk

FORMAT = "crowdqc backup 1"
CHUNK = 5_000

# Who is logged in, or has lately failed to, is not worth carrying to another machine.
LEFT_OUT = ("sessions", "axes")

_SIGNS_OF_USE = ("crowdqc_platforms.Platform", "auth.User")
_SPELLED_AS_TEXT = (models.BinaryField, models.DateField, models.DecimalField, models.UUIDField)


def write(path: Path) -> int:
    """Copy the database as it stands at one moment, without holding up writers. Returns the row count."""
    total = 0
    with replacing(path) as draft, _one_moment():
        draft.touch()
        draft.chmod(0o600)
        executor = MigrationExecutor(connection)
        applied = sorted(executor.loader.applied_migrations)
        with gzip.open(draft, "wt", compresslevel=1, encoding="utf-8") as file:

            def line(**content: Any) -> None:
                print(json.dumps(content, default=_spelled, separators=(",", ":")), file=file)

            line(format=FORMAT, migrations=applied, secret=settings.SECRET_KEY)
            for model in _tables(_apps(executor, applied)):
                fields = [field.attname for field in model._meta.concrete_fields]
                rows = model._base_manager.order_by().values_list(*fields).iterator(CHUNK)
                while chunk := list(islice(rows, CHUNK)):
                    line(
                        table=model._meta.label,
                        columns=dict(zip(fields, zip(*chunk, strict=True), strict=True)),
                    )
                    total += len(chunk)
            line(rows=total)
    return total


def restore(path: Path, *, replace: bool = False) -> tuple[int, str]:
    """Load a backup in one transaction. Returns the row count and the secret of the site it came from."""
    lines = _lines(path)
    header = next(lines, {})
    if header.get("format") != FORMAT:
        raise InputError(f"{path} is not a crowdqc backup.")
    executor = MigrationExecutor(connection)
    wanted = [(app, name) for app, name in header["migrations"]]
    if unknown := set(wanted) - set(executor.loader.graph.nodes):
        raise InputError(
            f"{path} was made by a later crowdqc (it has {'.'.join(min(unknown))}). Upgrade first."
        )
    if set(executor.loader.applied_migrations) - set(wanted):
        raise InputError(f"{path} was made by an earlier crowdqc. Restore it into a new, empty database.")
    graph = executor.loader.graph
    executor.migrate([each for each in wanted if graph.node_map[each].children.isdisjoint(wanted)])
    apps, total = _apps(executor, wanted), 0

    with transaction.atomic():
        if not replace and any(apps.get_model(name).objects.exists() for name in _SIGNS_OF_USE):
            raise InputError("The database already has data. Pass --replace to put the backup in its place.")
        tables = [model._meta.db_table for model in apps.get_models(include_auto_created=True)]
        connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), tables))
        line = header
        for line in lines:
            if "table" in line:
                model = apps.get_model(line["table"])
                total += bulk.insert(
                    model, {name: _read(model, name, cells) for name, cells in line["columns"].items()}
                )
        if total != line.get("rows"):
            raise InputError(f"{path} is incomplete.")
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), _tables(apps)):
                cursor.execute(statement)
    call_command("migrate", verbosity=0)
    return total, header["secret"]


@contextmanager
def _one_moment() -> Iterator[None]:
    """A transaction that only reads. `atomic` would take SQLite's write lock."""
    with connection.cursor() as cursor:
        cursor.execute(
            "BEGIN DEFERRED" if connection.vendor == "sqlite" else "BEGIN ISOLATION LEVEL REPEATABLE READ"
        )
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def _apps(executor: MigrationExecutor, migrations: list[tuple[str, str]]) -> Apps:
    return executor.loader.project_state(migrations).apps


def _tables(apps: Apps) -> list[type[models.Model]]:
    found = apps.get_models(include_auto_created=True)
    return [model for model in found if model._meta.app_label not in LEFT_OUT and not model._meta.proxy]


def _spelled(value: Any) -> str:
    return b64encode(value).decode() if isinstance(value, bytes | memoryview) else str(value)


def _read(model: type[models.Model], name: str, cells: list[Any]) -> list[Any]:
    field = model._meta.get_field(name)
    kind = field.target_field if isinstance(field, models.ForeignKey) else field
    return [kind.to_python(cell) for cell in cells] if isinstance(kind, _SPELLED_AS_TEXT) else cells


def _lines(path: Path) -> Iterator[dict[str, Any]]:
    try:
        with gzip.open(path, "rt", encoding="utf-8") as file:
            yield from map(json.loads, file)
    except (gzip.BadGzipFile, EOFError, ValueError, zlib.error):
        raise InputError(f"{path} is damaged, or is not a crowdqc backup.") from None
