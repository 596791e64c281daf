"""One worker's submission, counted at once with the current run's parameters held fixed."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet

from workers.platforms import bulk, compiled
from workers.projects import answers, projects
from workers.projects.models import Answer, Batch, GoldQuestion, Project, Question, Worker
from workers.screening import columns, runs, verdicts
from workers.screening.models import Estimate, Run, Standing, Verdict
from workers.screening.snapshot import known_options
from workers.screening.verdicts import Evidence
from workers.stats import live
from workers.stats.policy import CLEARED
from workers.stats.routing.difficulty import SPREAD


class Given(NamedTuple):
    question: Question
    label: str
    seconds: float | None = None


@dataclass(frozen=True)
class Submission:
    batch: Batch
    verdict: Verdict
    answers: int
    """How many were stored."""


@transaction.atomic(savepoint=False)
def record(project: Project, worker: Worker, given: Sequence[Given], submitted_at: datetime) -> Submission:
    """Store the answers, and update the worker's verdict and the questions' labels.

    Where the worker has already answered a question, that answer stands, and no undo of an import takes it.
    """
    projects.lock(project)
    batch = Batch.objects.create(project=project, kind=Batch.Kind.SUBMISSION)
    verdict = verdicts.of(project, worker)
    answered = set(_answered(worker.pk, [each.question.pk for each in given]))
    if answered:
        answered -= {question for question, _ in answers.claim(project, {(pk, worker.pk) for pk in answered})}
    given = [each for each in given if each.question.pk not in answered]
    if not given:
        return Submission(batch, verdict, 0)
    questions, labels, seconds = zip(*given, strict=True)
    bulk.insert(
        Answer,
        {"question_id": [each.pk for each in questions], "label": labels, "seconds": seconds},
        {
            "project_id": project.pk,
            "worker_id": worker.pk,
            "batch_id": batch.pk,
            "submitted_at": submitted_at,
        },
    )

    run = runs.current(project) or Run.objects.create(project=project, current=True, **vars(project.policy))
    run.project = project
    before = {name: getattr(verdict, name) for name in ("state", "answers", "gold_answers")}
    tally = Tally(run, [each.pk for each in questions])
    evidence = tally.absorb(before | {"name": worker.external_id}, verdict.ruling, given)
    tally.save()
    verdicts.update(project, verdict, evidence)
    runs.count_live_answers(run, len(given))
    return Submission(batch, verdict, len(given))


class Tally:
    """A run's estimates of some questions, to which submissions are added before they are saved."""

    def __init__(self, run: Run, question_ids: list[int]) -> None:
        self.run = run
        self.keys = dict(gold_keys(question_ids))
        found = _beliefs(run.pk, question_ids)
        self.states = {pk: bytes(state) for pk, state, *_ in found}
        self.priors = {pk: (mean, sd) for pk, _, mean, sd in found}
        self.changed: dict[int, tuple[Any, ...]] = {}
        self.fields: list[str] = []

    def absorb(self, before: Evidence, ruling: str, given: Sequence[Given]) -> Evidence:
        """Add one worker's answers. Returns their new evidence, for the caller to store."""
        ids = [each.question.pk for each in given]
        replies = [
            live.LiveAnswer(
                question=question.external_id,
                label=label,
                state=self.states.get(question.pk, b""),
                options=known_options(question),
                gold=self.keys.get(question.pk, ()),
                seconds=seconds,
                difficulty_prior=self.priors.get(question.pk, (0, SPREAD)),
            )
            for question, label, seconds in given
        ]
        absorbed = live.absorb(
            bytes(self.run.population),
            self.run.policy,
            before["name"],
            bytes(before["state"]),
            replies,
            excluded=ruling == Standing.EXCLUDE,
            trusted=ruling in CLEARED,
            scale=self.run.project.scale,
        )
        new = columns.estimates(absorbed.questions, absorbed.labels, range(len(ids)))
        self.fields = list(new)
        self.states.update(zip(ids, new["state"], strict=True))
        self.changed.update(zip(ids, zip(*new.values(), strict=True), strict=True))
        # A reinstatement empties the state, but the counts cover everything stored.
        gold = sum(pk in self.keys for pk in ids)
        counts = {"answers": before["answers"] + len(ids), "gold_answers": before["gold_answers"] + gold}
        return columns.evidence(absorbed.workers)[0] | counts

    def save(self) -> None:
        new = dict(zip(self.fields, zip(*self.changed.values(), strict=True), strict=True))
        bulk.insert(
            Estimate,
            {"question_id": list(self.changed), **new},
            {"run_id": self.run.pk},
            unique=["run_id", "question_id"],
            update=self.fields,
        )


@compiled.query
def gold_keys(question_ids: list[int]) -> QuerySet[GoldQuestion, Any]:
    """The id and accepted answers of those that are gold."""
    return GoldQuestion.objects.filter(compiled.among("pk", question_ids)).values_list("pk", "accepted")


@compiled.query
def _answered(worker_id: int, question_ids: list[int]) -> QuerySet[Answer, Any]:
    rows = Answer.objects.filter(compiled.among("question", question_ids), worker=worker_id)
    return rows.values_list("question", flat=True)


@compiled.query
def _beliefs(run_id: int, question_ids: list[int]) -> QuerySet[Estimate, Any]:
    rows = Estimate.objects.filter(compiled.among("question", question_ids), run=run_id)
    return rows.values_list("question", "state", "prior_difficulty", "prior_difficulty_sd")
