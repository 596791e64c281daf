"""A project as it stood when a screening began, in the form that the statistics take."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from django.db import transaction
from django.db.models import Max, Q, TextField
from django.db.models.functions import Cast

from workers.projects import projects
from workers.projects.models import Answer, Project, Question, Worker
from workers.screening.models import Estimate, Run
from workers.stats.answers import Answers
from workers.stats.routing.difficulty import SPREAD, Difficulties, difficulty_prior

CHUNK = 20_000


@dataclass(frozen=True)
class Snapshot:
    run: Run
    """Saved, and not yet current."""
    last_batch: int
    answers: Answers
    question_ids: dict[str, int]
    worker_ids: dict[str, int]
    rulings: dict[int, str]
    windows: dict[int, int]
    """The start of each reinstated worker's evidence."""
    prior: dict[str, tuple[float, float]]

    def ruled(self, *rulings: str) -> list[str]:
        return [name for name, pk in self.worker_ids.items() if self.rulings.get(pk) in rulings]


class _Question(NamedTuple):
    options: list[str]
    pk: int
    external_id: str
    multiple: bool
    difficulty_hint: float | None
    group: str
    text: str


def take(project: Project) -> Snapshot:
    with transaction.atomic():
        projects.lock(project)
        project.refresh_from_db()
        run = Run.objects.create(project=project, **vars(project.policy))
        last_batch = project.batches.aggregate(last=Max("pk", default=0))["last"]
        decided = project.verdicts.filter(~Q(ruling="") | Q(window_start__gt=0))
        decisions = list(decided.values_list("worker_id", "ruling", "window_start", "set_aside"))
    windows = {worker: start for worker, _, start, _ in decisions if start}

    columns = _answer_columns(project, last_batch, windows)
    # Read after the answers, so that every answer's question and worker is among them.
    questions = _questions(project)
    answered = Answer.objects.filter(project=project).values("worker")
    workers = dict(Worker.objects.filter(pk__in=answered).values_list("pk", "external_id"))
    names = {each.pk: each.external_id for each in questions}
    question, worker, label = (columns.pop(name) for name in ("question", "worker", "label"))
    if set_aside := {(who, name) for who, *_, aside in decisions for name in aside}:
        pairs = zip(worker, question, columns["judged"], strict=True)
        columns["judged"] = [judged and (who, names.get(pk)) not in set_aside for who, pk, judged in pairs]
    answers = Answers.from_columns(
        [names.get(pk, "") for pk in question],
        [workers.get(pk, "") for pk in worker],
        # An import that is undone meanwhile takes rows away, and its answers then count as blank.
        [
            each if q in names and w in workers else ""
            for q, w, each in zip(question, worker, label, strict=True)
        ],
        gold={names[pk]: key for pk, key in project.gold.values_list("pk", "accepted") if pk in names},
        options={each.external_id: known_options(each) for each in questions},
        scale=project.scale,
        **columns,
    )
    return Snapshot(
        run=run,
        last_batch=last_batch,
        answers=answers,
        question_ids={name: pk for pk, name in names.items()},
        worker_ids={name: pk for pk, name in workers.items()},
        rulings={worker: ruling for worker, ruling, *_ in decisions},
        windows=windows,
        prior=_prior(project, questions),
    )


def known_options(question: Any) -> list[str]:
    """The labels that a question can get. Those of a multiple choice are combinations, and go unlisted."""
    return [] if question.multiple else question.options


def _questions(project: Project) -> list[_Question]:
    options = cache(json.loads)  # Most questions have the same ones.
    rows = Question.objects.of(project).values_list(Cast("options", TextField()), *_Question._fields[1:])
    return sorted(
        (_Question(options(listed), *rest) for listed, *rest in rows), key=attrgetter("external_id")
    )


def _answer_columns(project: Project, last_batch: int, windows: dict[int, int]) -> dict[str, Any]:
    stored = Answer.objects.of(project).filter(batch__lte=last_batch)
    rows: Iterator[Any] = stored.values_list(
        "question_id", "worker_id", "label", "seconds", "submitted_at", "batch_id"
    ).iterator(CHUNK)
    columns: dict[str, list[Any]] = {
        name: [] for name in ("question", "worker", "label", "seconds", "submitted_at", "judged")
    }
    shared: dict[Any, Any] = {}  # One object for each distinct value, not one for each row.
    while chunk := list(islice(rows, CHUNK)):
        question, worker, label, seconds, times, batch = zip(*chunk, strict=True)
        for name, values in [("question", question), ("worker", worker), ("label", label)]:
            columns[name] += map(shared.setdefault, values, values)
        columns["seconds"] += seconds
        columns["submitted_at"] += [time and time.timestamp() for time in times]
        columns["judged"] += [each > windows.get(who, 0) for who, each in zip(worker, batch, strict=True)]
    return columns


def _prior(project: Project, questions: list[_Question]) -> dict[str, tuple[float, float]]:
    """Each question's likely difficulty, going by what the last run learned of hints, groups and texts."""
    if not any(q.difficulty_hint is not None or q.group or (q.text and q.options) for q in questions):
        return {}
    fields = ("prior_difficulty", "prior_difficulty_sd", "mixture_difficulty", "mixture_difficulty_se")
    answered = Estimate.objects.of(project).filter(answers__gt=0)
    last = {row[0]: row[1:] for row in answered.values_list("question_id", *fields)}
    before, before_sd, fitted, fitted_se = np.array(
        [last.get(each.pk, (0, SPREAD, np.nan, np.nan)) for each in questions]
    ).T
    prior = difficulty_prior(
        np.array([each.difficulty_hint for each in questions], dtype=float),
        [each.group for each in questions],
        [each.text for each in questions],
        prior=Difficulties(before, before_sd),
        fitted=Difficulties(fitted, fitted_se),
    )
    beliefs = zip(prior.mean.tolist(), prior.sd.tolist(), strict=True)
    return {each.external_id: belief for each, belief in zip(questions, beliefs, strict=True)}
