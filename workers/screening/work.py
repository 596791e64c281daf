"""One worker's answers, laid out as the evidence for their verdict."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db.models import FilteredRelation, Q, QuerySet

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


def _answers(verdict: Verdict) -> QuerySet[Answer]:
    run = runs.current(verdict.project)
    estimate = FilteredRelation(
        "question__estimates", condition=Q(question__estimates__run=run.pk if run else 0)
    )
    counted = Answer.objects.of(verdict.project).filter(
        worker=verdict.worker_id, batch__gt=verdict.window_start
    )
    return counted.alias(estimate=estimate)
