"""Completed work and what it comes to. Gold is work like any other; a skip is not an answer."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, Literal

from django.db.models import Count, DateField, DecimalField, F, OuterRef, Q, QuerySet, Subquery, Sum, Value
from django.db.models.functions import Trunc
from django.utils import timezone

from workers.hits.models import Assignment
from workers.hits.models.assignments import money
from workers.projects.models import Project

Period = Literal["", "day", "week", "month"]

COLUMNS = (
    "worker",
    "participant",
    "period",
    "hits",
    "late_hits",
    "answers",
    "gold_answers",
    "skipped",
    "amount",
)

_SUMS = {
    "hit_count": Count("pk"),
    "late_count": Count("pk", filter=Q(submitted_at__gt=F("expires_at"))),
    "answer_count": Sum("answers", default=0),
    "gold_count": Sum("gold_answers", default=0),
    "skip_count": Sum("skips", default=0),
    "cost": Sum(
        F("price") * F("answers"), default=0, output_field=DecimalField(max_digits=20, decimal_places=4)
    ),
}


@dataclass(frozen=True)
class Totals:
    hits: int
    late_hits: int
    answers: int
    gold_answers: int
    skips: int
    amount: Decimal


def hits(project: Project, first: date | None = None, last: date | None = None) -> QuerySet[Assignment]:
    """Submitted on these days, both included, in the site's time zone."""
    found = Assignment.objects.filter(project=project, status=Assignment.Status.SUBMITTED)
    if first:
        found = found.filter(submitted_at__gte=_start_of(first))
    if last:
        found = found.filter(submitted_at__lt=_start_of(last + timedelta(days=1)))
    return found


def totals(submitted: QuerySet[Assignment]) -> Totals:
    *counts, cost = map(submitted.aggregate(**_SUMS).get, _SUMS)
    return Totals(*counts, money(cost))  # type: ignore[arg-type, call-arg]


def by_worker(project: Project, submitted: QuerySet[Assignment], period: Period) -> Iterator[tuple[Any, ...]]:
    """Rows of `COLUMNS`. A period is named by its first day."""
    participant = project.participations.filter(worker=OuterRef("worker")).values("participant")
    rows: QuerySet[Any, Any] = submitted.values(
        name=F("worker__external_id"),
        participant=Subquery(participant),
        period=Trunc("submitted_at", period, DateField()) if period else Value(""),
    ).annotate(**_SUMS)
    for row in rows.order_by("name", "period").iterator():
        yield (
            row["name"],
            row["participant"],
            str(row["period"]),
            *(row[name] for name in list(_SUMS)[:-1]),
            money(row["cost"]),
        )


def _start_of(day: date) -> datetime:
    return datetime.combine(day, time(), timezone.get_current_timezone())
