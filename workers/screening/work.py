"""One worker's answers, laid out as the evidence for their verdict."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from statistics import median
from typing import Any

import numpy as np
from django.db.models import FilteredRelation, Q, QuerySet

from workers.platforms import bulk
from workers.projects.models import Answer
from workers.screening import runs
from workers.screening.models import LabelChange, Standing, Verdict
from workers.stats import zones


@dataclass(frozen=True)
class Marked:
    """An answer beside what it is judged against: the gold key, or else the crowd's label."""

    question_id: int
    question: str
    text: str
    label: str
    expected: list[str]
    difficulty: float | None
    in_zone: bool = False

    @property
    def right(self) -> bool:
        return self.label in self.expected


def skill_graded(verdict: Verdict) -> list[Marked]:
    """The gold answers that count, from easiest to hardest, with the success zone marked."""
    gold = _answers(verdict).filter(question__gold__isnull=False).order_by("question__external_id")
    rows = list(gold.values_list(*_SHOWN, "question__gold__accepted", "estimate__rasch_difficulty"))
    difficulty = np.array([row[-1] for row in rows], dtype=float)
    inside = zones.in_zone(difficulty, np.nan if verdict.rasch_ability is None else verdict.rasch_ability)
    return [Marked(*rows[i], in_zone=bool(inside[i])) for i in zones.skill_graded(difficulty)]  # type: ignore[misc]


def other_answers(verdict: Verdict) -> QuerySet[Answer, Any]:
    """The rest of the answers that count, from easiest to hardest; `against_the_crowd` marks a row."""
    rest = (
        _answers(verdict).filter(question__gold__isnull=True).order_by("estimate__mixture_difficulty", "pk")
    )
    return rest.values_list(*_SHOWN, "estimate__label", "estimate__mixture_difficulty", "estimate__answers")


def against_the_crowd(row: tuple[Any, ...]) -> Marked:
    question_id, question, text, label, crowd, difficulty, votes = row
    # With one vote, the crowd's label is only this worker's own.
    return Marked(question_id, question, text, label, [crowd] if crowd and votes > 1 else [], difficulty)


@dataclass(frozen=True)
class Stretch:
    start: datetime
    answers: int
    agreed: float
    seconds: float | None


def timeline(verdict: Verdict, stretches: int = 10) -> list[Stretch]:
    """Agreement with the gold and the crowd, and the median time, from the first answers to the last."""
    timed = _checked(verdict).exclude(submitted_at=None).order_by("submitted_at", "pk")
    rows = list(timed.values_list("submitted_at", "seconds", *_AGAINST))
    size = max(10, -(-len(rows) // stretches))
    found = []
    for some in bulk.slices(rows, size):
        seconds = [row[1] for row in some if row[1] is not None]
        agreed = sum(_agrees(*row[2:]) for row in some) / len(some)
        found.append(Stretch(some[0][0], len(some), agreed, median(seconds) if seconds else None))
    return found


def ring_members(verdict: Verdict, most: int) -> list[Verdict]:
    """The other accounts in the worker's ring, each with the number of wrong answers `shared` with them."""
    if not verdict.ring:
        return []
    ring = verdict.project.verdicts.filter(ring__gt=0, ring=verdict.ring).exclude(pk=verdict.pk)
    members = list(ring.select_related("worker").order_by("pk")[:most])
    own = _checked(verdict)
    wrong = {(row[0], row[1]) for row in own.values_list("question_id", *_AGAINST) if not _agrees(*row[1:])}
    theirs = Answer.objects.of(verdict.project).filter(worker__in=[each.worker_id for each in members])
    rows = theirs.filter(question__in=own.values("question")).values_list("worker_id", "question_id", "label")
    shared = Counter(row[0] for row in rows if row[1:] in wrong)
    for member in members:
        vars(member)["shared"] = shared[member.worker_id]
    return members


def labels_changed(verdict: Verdict) -> QuerySet[LabelChange] | None:
    """The labels on this worker's questions that moved when their votes last stopped or started counting.

    None if that has never happened, or no screening has followed it yet.
    """
    was, now = Q(before=Standing.EXCLUDE), Q(after=Standing.EXCLUDE)
    crossing = verdict.history.filter(was ^ now).exclude(before="").last()
    if crossing is None:
        return None
    if not verdict.project.runs.filter(created_at__lte=crossing.created_at).exists():
        return None  # The runs of that time have been pruned.
    later = verdict.project.runs.filter(published_at__isnull=False, created_at__gte=crossing.created_at)
    run = crossing.run or later.first()
    if run is None:
        return None
    changes = run.label_changes.filter(question__answers__worker=verdict.worker_id)
    return changes.select_related("question").order_by("question__external_id")


_SHOWN = ("question_id", "question__external_id", "question__text", "label")
_AGAINST = ("label", "question__gold__accepted", "estimate__label")


def _checked(verdict: Verdict) -> QuerySet[Answer]:
    """The answers that have a key, or somebody else's vote, to be compared with."""
    return _answers(verdict).filter(Q(question__gold__isnull=False) | Q(estimate__answers__gt=1))


def _agrees(label: str, accepted: list[str] | None, crowd: str | None) -> bool:
    return label in accepted if accepted else label == crowd


def _answers(verdict: Verdict) -> QuerySet[Any]:
    run = runs.current(verdict.project)
    estimate = FilteredRelation(
        "question__estimates", condition=Q(question__estimates__run=run.pk if run else 0)
    )
    counted = Answer.objects.of(verdict.project).filter(
        worker=verdict.worker_id, batch__gt=verdict.window_start
    )
    return counted.alias(estimate=estimate)
