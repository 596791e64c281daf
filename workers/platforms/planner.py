"""Keeping PostgreSQL's statistics fresh. On stale ones it can take seconds over a query of milliseconds."""

from django.db import connection, models

_OUTGROWN = r"""
SELECT relid::regclass::text FROM pg_stat_user_tables counted JOIN pg_class known ON known.oid = relid
WHERE counted.relname LIKE 'crowdqc\_%' AND n_live_tup > 2 * reltuples + 1000 AND pg_table_is_visible(relid)
"""


def follow_growth() -> None:
    """Analyse the tables that have doubled. Autovacuum would, but up to minutes later."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(_OUTGROWN)
            for (table,) in cursor.fetchall():
                cursor.execute(f"ANALYZE (SKIP_LOCKED) {table}")


def follow_column(model: type[models.Model], column: str) -> None:
    """Analyse a column in which many rows have just got a value that it never had."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE (SKIP_LOCKED) {model._meta.db_table} ({column})")
