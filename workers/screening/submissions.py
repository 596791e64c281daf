"""One worker's submission, counted at once with the current run's parameters held fixed."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db import transaction

from workers.platforms import bulk
from workers.projects import projects
from workers.projects.models import Answer, Batch, GoldQuestion, Project, Question, Worker
from workers.screening import columns, runs, verdicts
from workers.screening.models import Estimate, Run, Standing, Verdict
from workers.screening.snapshot import known_options
from workers.screening.verdicts import Evidence
from workers.stats import live


class Given(NamedTuple):
    question: Question
    label: str
    seconds: float | None = None


@dataclass(frozen=True)
class Submission:
    batch: Batch
    verdict: Verdict
    estimates: dict[int, Estimate]
    """By question id, for the answers that were stored."""


@transaction.atomic(savepoint=False)
def record(project: Project, worker: Worker, given: Sequence[Given], submitted_at: datetime) -> Submission:
    """Store the answers, and update the worker's verdict and the questions' labels.

    Where the worker has already answered a question, that answer stands.
    """
    projects.lock(project)
    batch = Batch.objects.create(project=project, kind=Batch.Kind.SUBMISSION)
    verdict = verdicts.of(project, worker)
    stored = Answer.objects.filter(worker=worker, question__in=[each.question.pk for each in given])
    answered = set(stored.values_list("question_id", flat=True))
    given = [each for each in given if each.question.pk not in answered]
    if not given:
        return Submission(batch, verdict, {})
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
    evidence, estimates = absorb(run, before | {"name": worker.external_id}, verdict.ruling, given)
    verdicts.update(project, verdict, evidence)
    runs.count_live_answers(run, len(given))
    return Submission(batch, verdict, estimates)


def absorb(
    run: Run, before: Evidence, ruling: str, given: Sequence[Given]
) -> tuple[Evidence, dict[int, Estimate]]:
    """Add answers to a run's estimates. Returns the worker's new evidence, for the caller to store."""
    ids = [each.question.pk for each in given]
    keys = dict(GoldQuestion.objects.filter(pk__in=ids).values_list("pk", "accepted"))
    estimates = {each.question_id: each for each in run.estimates.filter(question__in=ids)}
    estimates = {pk: estimates.get(pk) or Estimate(run=run, question_id=pk) for pk in ids}
    answers = [
        live.LiveAnswer(
            question=question.external_id,
            label=label,
            state=bytes(estimate.state),
            options=known_options(question),
            gold=keys.get(question.pk, ()),
            seconds=seconds,
            difficulty_prior=(estimate.prior_difficulty, estimate.prior_difficulty_sd),
        )
        for (question, label, seconds), estimate in zip(given, estimates.values(), strict=True)
    ]
    absorbed = live.absorb(
        bytes(run.population),
        run.policy,
        before["name"],
        bytes(before["state"]),
        answers,
        excluded=ruling == Standing.EXCLUDE,
        trusted=ruling not in ("", Standing.EXCLUDE),
        scale=run.project.scale,
    )

    new = columns.estimates(absorbed.questions, absorbed.labels, range(len(ids)))
    unique = ["run_id", "question_id"]
    bulk.insert(Estimate, new | {"question_id": ids}, {"run_id": run.pk}, unique=unique, update=list(new))
    for name, column in new.items():
        for estimate, value in zip(estimates.values(), column, strict=True):
            setattr(estimate, name, value)
    # A reinstatement empties the state, but the counts cover everything stored.
    counts = {"answers": before["answers"] + len(ids), "gold_answers": before["gold_answers"] + len(keys)}
    return columns.evidence(absorbed.workers)[0] | counts, estimates
