"""The queries of routing, which the ORM cannot put plainly."""

from functools import cache
from typing import Any

from django.db import transaction

from workers.hits.models import Lease, Opening
from workers.platforms import compiled
from workers.projects.models import Answer, Batch, GoldQuestion, Question
from workers.screening.models import Estimate, Run, Verdict

_MODELS = (Answer, Batch, Estimate, GoldQuestion, Lease, Opening, Question, Run, Verdict)


def rows(query: str, **values: Any) -> list[tuple[Any, ...]]:
    """Run a query in which `{Model}` is that model's table, and `{in_ids}` tests against the list `ids`."""
    database = transaction.get_connection()
    adapted = {name: compiled.adapted(value, database) for name, value in values.items()}
    return compiled.fetch(_spelled_out(query, database.vendor), adapted, database)


@cache
def _spelled_out(query: str, vendor: str) -> str:
    in_ids = compiled.in_ids("%(ids)s", vendor)
    return query.format(in_ids=in_ids, **{model.__name__: model._meta.db_table for model in _MODELS})
