"""A project's results, row by row, in the columns that `crowdqc screen` writes."""

from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import Exists, OuterRef

from workers.projects.models import GoldQuestion, Project
from workers.report.tables import LABEL_COLUMNS, QUESTION_COLUMNS, WORKER_COLUMNS
from workers.screening.models import Estimate
from workers.screening.models.verdicts import METHOD_FIELDS, explain

Table = tuple[Sequence[str], Iterator[Sequence[Any]]]


def workers(project: Project) -> Table:
    header = (*WORKER_COLUMNS, "enforced", "ruling")
    fields: dict[Any, str] = {
        "worker": "worker__external_id",
        "verdict": "value",
        "reason": "computed_reason",
    }
    columns = [(fields | METHOD_FIELDS).get(name, name) for name in header]
    rows = project.verdicts.order_by("worker__external_id").values_list(*columns, "ruling_reason")
    return header, (
        (worker, verdict, explain(ruling, why, reason), *measures, ruling)
        for worker, verdict, reason, *measures, ruling, why in rows.iterator()
    )


def questions(project: Project) -> Table:
    return _estimates(project, QUESTION_COLUMNS)


def labels(project: Project) -> Table:
    return _estimates(project, LABEL_COLUMNS)


def _estimates(project: Project, header: Sequence[str]) -> Table:
    is_gold = Exists(GoldQuestion.objects.filter(pk=OuterRef("question")))
    fields: dict[str, Any] = {"question": "question__external_id", "gold": is_gold}
    rows = Estimate.objects.of(project).order_by("question__external_id")
    return header, rows.values_list(*(fields.get(name, name) for name in header)).iterator()
