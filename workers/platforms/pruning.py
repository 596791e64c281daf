"""Clearing out what is only of passing use. Answers, verdicts, their history and the audit log stay."""

from collections.abc import Callable
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Max, QuerySet
from django.utils import timezone

from workers.platforms import compiled
from workers.platforms.models import Delivery, Event, Job

ROWS_PER_TRANSACTION = 2_000
DONE_JOBS_KEPT = timedelta(days=7)

stale: list[Callable[[datetime], QuerySet]] = []
"""Each gives the rows that may go, if everything from before a moment may."""


def prune() -> None:
    cutoff = timezone.now() - timedelta(days=getattr(settings, "CROWDQC_KEEP_DAYS", 90))
    for rows in stale:
        delete(rows(cutoff))


def delete(rows: QuerySet) -> None:
    """Delete in short transactions, so that other writers get their turn."""
    while ids := list(rows.values_list("pk", flat=True)[:ROWS_PER_TRANSACTION]):
        rows.model._base_manager.filter(compiled.among("pk", ids)).only("pk").delete()


@stale.append
def _jobs(cutoff: datetime) -> QuerySet[Job]:
    done = Job.objects.filter(status=Job.Status.DONE, finished_at__lt=timezone.now() - DONE_JOBS_KEPT)
    return done | Job.objects.filter(finished_at__lt=cutoff)


@stale.append
def _events(cutoff: datetime) -> QuerySet[Event]:
    # A feed's positions go on from its last event, so that one stays however old it is.
    last = Event.objects.exclude(position=None).values("platform").annotate(last=Max("position"))
    old = Event.objects.filter(created_at__lt=cutoff).exclude(deliveries__status=Delivery.Status.WAITING)
    for row in last:
        old = old.exclude(platform=row["platform"], position=row["last"])
    return old
