"""Advice for a platform that assigns work itself."""

from collections.abc import Sequence
from dataclasses import dataclass

from workers.hits import profiles
from workers.hits.models import WorkSettings
from workers.hits.openings import option_count
from workers.platforms import bulk
from workers.projects.models import Answer, Project, Worker
from workers.screening.models import Estimate
from workers.stats.routing.difficulty import SPREAD
from workers.stats.routing.profile import success_chance

_LABEL_SAMPLE = 500


@dataclass(frozen=True)
class Fit:
    question: str
    chance: float
    """That the worker, if honest, gets it right."""
    difficulty: float
    suitable: bool
    """Not barred by an exclusion, a move to another project, a ceiling or the success floor."""


@dataclass(frozen=True)
class Advice:
    verdict: str
    enforced: bool
    reason: str
    redirected: bool
    questions: list[Fit]


def advise(project: Project, worker: Worker, questions: Sequence[str]) -> Advice:
    """Leases and stores nothing. A question that is not known yet counts as an average one."""
    verdict, place = profiles.verdict_of(project, worker), profiles.place_of(project, worker)
    profile = profiles.profile(verdict, place)
    options: dict[str, int] = {}
    estimates: dict[str, tuple[float, float]] = {}
    for some in bulk.slices(questions):
        known = project.questions.filter(external_id__in=some)
        for name, listed, multiple in known.values_list("external_id", "options", "multiple"):
            options[name] = option_count(listed, multiple)
        rows = Estimate.objects.of(project).filter(question__in=known)
        for name, mean, se in rows.values_list(
            "question__external_id", "mixture_difficulty", "mixture_difficulty_se"
        ):
            estimates[name] = mean, se
    usual = 0 if all(options.get(name) for name in questions) else _labels_in_use(project)
    difficulty = [estimates.get(name, (0.0, SPREAD)) for name in questions]
    chances = success_chance(
        profile,
        [mean for mean, _ in difficulty],
        [options.get(name) or usual for name in questions],
        [se for _, se in difficulty],
    )
    floor = WorkSettings.of(project).success_floor if profile.is_redirected else 0
    welcome = not verdict.enforced and not place.sent_to_id
    fits = [
        Fit(
            name,
            chance,
            mean,
            welcome and chance >= floor and (place.ceiling is None or mean <= place.ceiling),
        )
        for name, chance, (mean, _) in zip(questions, chances.tolist(), difficulty, strict=True)
    ]
    return Advice(verdict.value, verdict.enforced, verdict.reason, profile.is_redirected, fits)


def _labels_in_use(project: Project) -> int:
    """Stands in for the number of options where a platform sends none."""
    return len(set(Answer.objects.of(project).values_list("label", flat=True)[:_LABEL_SAMPLE]))
