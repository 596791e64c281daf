"""The queue of workers whose probation has run out, or who skip too much."""

from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.dispatch import receiver

from workers.hits import profiles
from workers.hits.models import Participation, WorkSettings
from workers.platforms import audit, bulk
from workers.platforms.audit import Actor
from workers.projects import projects
from workers.projects.models import Project
from workers.screening import signals
from workers.screening.models import Standing, Verdict
from workers.stats.routing.policy import RoutingPolicy
from workers.stats.routing.profile import review_due


def reason(policy: RoutingPolicy, verdict: Verdict, place: Participation) -> str:
    """A key of `REVIEW_REASONS`, or nothing."""
    profile = profiles.profile(verdict, place)
    if profile.answers + profile.skips < place.review_from:
        return ""
    return review_due(policy, profile) or ""


def waiting() -> QuerySet[Participation]:
    """Leaves out those whom an operator has ruled on, or will meet among the proposed exclusions."""
    settled = Verdict.objects.filter(project=OuterRef("project"), worker=OuterRef("worker")).exclude(
        ruling="", value__in=[Standing.RETAIN, Standing.REDIRECT, Standing.PROBATION]
    )
    return Participation.objects.exclude(review="").filter(~Exists(settled))


@transaction.atomic
def extend(project: Project, worker_ids: Sequence[int], actor: Actor) -> int:
    """Give workers another probation's worth of questions before they come up again."""
    projects.lock(project)
    limit = WorkSettings.of(project).probation_limit
    places = list(project.participations.filter(worker__in=worker_ids).select_related("worker"))
    for place in places:
        profile = profiles.profile(profiles.verdict_of(project, place.worker), place)
        place.review, place.review_from = "", profile.answers + profile.skips + limit
        place.save()
        audit.record(
            project.platform_id, actor, "Extended probation", f"{project.name}: worker {place.worker}"
        )
    return len(places)


@receiver(signals.verdicts_changed)
def _follow_verdicts(project: Project, changes: Sequence[signals.Change], **details: Any) -> None:
    """A refit may decide a worker who is waiting, or put one back on probation."""
    moved = [change.worker_id for change in changes if change.before]
    for some in bulk.slices(moved):
        places = {place.worker_id: place for place in project.participations.filter(worker__in=some)}
        policy = WorkSettings.of(project).policy
        for verdict in Verdict.objects.filter(project=project, worker__in=places):
            place = places[verdict.worker_id]
            if (review := reason(policy, verdict, place)) != place.review:
                place.review = review
                place.save()
