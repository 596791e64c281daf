"""Keeping the review project's gold, and each posting's crowd label, up to date."""

from typing import Any

from django.db.models import Q

from tasks_moderation import crowd_review, desks, retraining
from tasks_moderation.learning.crowd import CrowdLabel, crowd_labels
from tasks_moderation.models import Desk, Label, Posting
from workers.platforms import bulk, jobs
from workers.platforms.audit import Actor
from workers.projects import gold
from workers.projects.models import Answer, Project
from workers.screening.models import Standing
from workers.stats.answers import Answers
from workers.stats.policy import CLEARED

GOLD_OF_EACH_LABEL = 50

_KEEPER = Actor("Crowd review")


@jobs.handler(crowd_review.TALLY, long=True)
def _tally(attempt: jobs.Attempt, desk_id: int) -> dict[str, Any] | None:
    desk = desks.of(desk_id)
    project = desk.crowd_project
    if project is None:
        return None
    with attempt.writing():
        desks.lock(desk)
        _balance_gold(desk, project)
    asked = Posting.objects.filter(question__project=project)
    stored = list(asked.values_list("pk", "label", "crowd_label", "crowd_risk", "crowd_votes"))
    expert: Any = {str(pk): label for pk, label, *_ in stored if label}
    trusted = project.verdicts.filter(ruling__in=CLEARED).values_list("worker__external_id", flat=True)
    found = crowd_labels(_votes(project), expert, list(trusted))
    changed = [
        (pk, new, new[0] != old[0]) for pk, _, *old in stored if (new := _fields(found.get(str(pk)))) != old
    ]
    for some in bulk.slices(changed, 500):
        with attempt.writing():
            desks.lock(desk)
            for pk, (label, risk, votes), _ in some:
                Posting.objects.filter(pk=pk).update(crowd_label=label, crowd_risk=risk, crowd_votes=votes)
            retraining.count_labels(desk, sum(relabelled for _, _, relabelled in some))
    return {"postings": len(found)}


def _fields(crowd: CrowdLabel | None) -> list[Any]:
    return [crowd.label, round(crowd.p_improper, 3), crowd.votes] if crowd else ["", None, 0]


def _votes(project: Project) -> Answers:
    """By posting row id, without the votes of reviewers whose exclusion stands."""
    excluded = project.verdicts.filter(value=Standing.EXCLUDE, enforced=True).values("worker")
    rows = (
        Answer.objects.of(project)
        .filter(question__crowdqc_posting__isnull=False, label__in=Label.values)
        .exclude(worker__in=excluded)
        .values_list("question__crowdqc_posting", "worker__external_id", "label")
    )
    return Answers.from_columns(
        [str(row[0]) for row in rows], [row[1] for row in rows], [row[2] for row in rows]
    )


def _balance_gold(desk: Desk, project: Project) -> None:
    """As many of each label, so that always answering `proper` earns nothing. Present gold is preferred."""
    keys = dict(project.gold.values_list("question__external_id", "accepted"))
    sides = []
    for label in Label.values:
        labelled = Posting.objects.filter(desk=desk, label=label).values_list("pk", flat=True)
        # Reviewers are not judged on a posting that the crowd disputes.
        undisputed = labelled.filter(Q(crowd_risk=None) | Q(crowd_label=label))
        present = undisputed.filter(question__gold__isnull=False).order_by("pk")
        voted = labelled.filter(crowd_risk__isnull=False, crowd_label=label).order_by("-crowd_votes", "pk")
        unvoted = labelled.filter(crowd_risk=None).order_by("-pk")
        ranked = (pk for some in (present, voted, unvoted) for pk in some[:GOLD_OF_EACH_LABEL])
        sides.append(list(dict.fromkeys(ranked))[:GOLD_OF_EACH_LABEL])
    size = min(map(len, sides))
    wanted: dict[str, list[str]] = {name: [] for name in keys}
    for label, side in zip(Label.values, sides, strict=True):
        chosen = Posting.objects.filter(pk__in=side[:size])
        if new := list(chosen.filter(question__gold=None).values_list("pk", flat=True)):
            crowd_review.ask(project, new, _KEEPER)
        wanted |= {name: [label] for name in chosen.values_list("question__external_id", flat=True)}
    if wanted != keys:
        gold.set_keys(project, wanted, _KEEPER, "Taken from the moderators’ decisions.")
