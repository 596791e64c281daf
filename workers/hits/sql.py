"""The few queries that run under a project's lock for every HIT.

They are written out because the ORM takes several times longer to build them than a database to run them.
"""

import json
from datetime import datetime
from functools import cache
from typing import Any

from django.db import connection

from workers.hits.models import Lease, Opening
from workers.projects.models import Answer, Batch, GoldQuestion, Question
from workers.screening.models import Estimate, Run, Verdict

_MODELS = (Answer, Batch, Estimate, GoldQuestion, Lease, Opening, Question, Run, Verdict)


def rows(query: str, **values: Any) -> list[tuple[Any, ...]]:
    """Run a query in which `{Model}` is that model's table, and `{in_ids}` tests against the list `ids`."""
    for name, value in values.items():
        if isinstance(value, datetime):
            values[name] = connection.ops.adapt_datetimefield_value(value)
    if "ids" in values:
        values["ids"] = (list if connection.vendor == "postgresql" else json.dumps)(values["ids"])
    with connection.cursor() as cursor:
        cursor.execute(_spelled_out(query, connection.vendor), values)
        return cursor.fetchall() if cursor.description else []


@cache
def _spelled_out(query: str, vendor: str) -> str:
    in_ids = (
        "= ANY(%(ids)s::bigint[])" if vendor == "postgresql" else "IN (SELECT value FROM json_each(%(ids)s))"
    )
    return query.format(in_ids=in_ids, **{model.__name__: model._meta.db_table for model in _MODELS})
