"""An operator's rulings on what the screening says of the gold."""

from collections.abc import Collection

from django.db import transaction
from django.db.models import QuerySet

from workers.platforms import audit, compiled
from workers.platforms.audit import Actor
from workers.projects import gold, projects
from workers.projects.models import GoldQuestion, Project
from workers.screening import runs
from workers.screening.models import ConfirmedKey, Estimate

SUSPECT, CANDIDATE = "suspect_key", "gold_candidate"
CANDIDATES_OFFERED = 20


def suspect(project: Project) -> QuerySet[Estimate]:
    return _gold(project).filter(flags__contains=SUSPECT)


def flagged(project: Project, flags: Collection[str]) -> dict[str, list[int]]:
    """For each flag, the ids of the gold's estimates that have it, the most answered first."""
    rows = list(_gold(project).order_by("-answers", "pk").values_list("pk", "flags"))
    return {flag: [pk for pk, own in rows if flag in own.split()] for flag in flags}


def candidates(project: Project) -> list[Estimate]:
    """Questions sure enough to become gold, at even steps from the easiest to the hardest."""
    sure = Estimate.objects.of(project).filter(flags__contains=CANDIDATE)
    # Found from the listing index alone, which lacks the difficulty that they are then sorted by.
    found = list(sure.exclude(question__in=project.gold.values("pk")).values_list("pk", flat=True))
    ids = list(
        Estimate.objects.filter(compiled.among("pk", found))
        .order_by("mixture_difficulty", "pk")
        .values_list("pk", flat=True)
    )
    count = min(len(ids), CANDIDATES_OFFERED)
    chosen = Estimate.objects.filter(
        pk__in=[ids[(2 * n + 1) * len(ids) // (2 * count)] for n in range(count)]
    )
    return list(chosen.select_related("question").order_by("mixture_difficulty", "pk"))


def promote(project: Project, question_ids: Collection[int], actor: Actor) -> int:
    """Make gold of those that are still candidates, with the crowd's label as the key."""
    still = Estimate.objects.of(project).filter(
        question__in=question_ids, flags__contains=CANDIDATE, question__gold=None
    )
    keys = {name: [label] for name, label in still.values_list("question__external_id", "label")}
    return gold.set_keys(project, keys, actor, "The crowd was sure of these.")


@transaction.atomic
def confirm_key(key: GoldQuestion, actor: Actor) -> None:
    """Let a suspect key count again."""
    project = key.project
    projects.lock(project)
    ConfirmedKey.objects.update_or_create(gold=key, defaults={"accepted": key.accepted})
    audit.record(project.platform_id, actor, "Confirmed a gold key", f"{project.name}: question {key}")
    runs.request(project)


def confirmed_keys(project: Project) -> list[str]:
    rows = ConfirmedKey.objects.filter(gold__project=project)
    found = rows.values_list("gold__question__external_id", "accepted", "gold__accepted")
    return [name for name, then, now in found if then == now]


def _gold(project: Project) -> QuerySet[Estimate]:
    estimates = Estimate.objects.of(project).filter(question__in=project.gold.values("pk"))
    return estimates.select_related("question__gold").order_by("question")
