"""One worker's submission, counted at once with the current run's parameters held fixed."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.db.models import FilteredRelation, OuterRef, Q, QuerySet, Subquery

from workers.platforms import bulk, compiled
from workers.projects import answers
from workers.projects.models import Answer, Batch, Question, Worker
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
    answers: int
    """How many were stored."""
    gold: Collection[int]
    """Those of the questions given that are gold."""


def record(run: Run, worker: Worker, verdict: Verdict, given: Sequence[Given]) -> Submission:
    """Store the answers, and update the worker's verdict and the questions' labels.

    The caller holds the worker and the questions, and has since read the current run and the verdict; either
    may be unsaved. An empty label is a skip. Where the worker has already answered a question, that answer
    stands, and no undo of an import takes it.
    """
    project = run.project
    if run.pk is None:
        run = Run.objects.get_or_create(project=project, current=True, defaults=vars(project.policy))[0]
    if verdict.pk is None:
        compiled.create(verdict)
    tally = Tally(run, [each.question.pk for each in given], worker.pk)
    taken = {
        (each.question.pk, worker.pk) for each in given if each.label and each.question.pk in tally.answered
    }
    if taken:
        taken -= answers.claim(project, taken)
    given = [each for each in given if each.label and (each.question.pk, worker.pk) not in taken]
    if given:
        before = {name: getattr(verdict, name) for name in ("state", "answers", "gold_answers")}
        evidence = tally.absorb(before | {"name": worker.external_id}, verdict.ruling, given)
        tally.save()

    # The count holds the run's row: from here submissions take turns, and commit in order of id and time.
    runs.count_live_answers(run, len(given))
    batch = Batch(project=project, kind=Batch.Kind.SUBMISSION)
    compiled.create(batch)
    if given:
        questions, labels, seconds = zip(*given, strict=True)
        same = {"project_id": project.pk, "worker_id": worker.pk, "batch_id": batch.pk}
        bulk.insert(
            Answer,
            {"question_id": [each.pk for each in questions], "label": labels, "seconds": seconds},
            same | {"submitted_at": batch.created_at},
        )
        verdicts.update(project, verdict, evidence)
    return Submission(batch, len(given), tally.keys.keys())


class Tally:
    """A run's estimates of some questions, to which submissions are added before they are saved."""

    def __init__(self, run: Run, question_ids: list[int], worker_id: int = 0) -> None:
        self.run = run
        found = _known(question_ids, run.pk or 0, worker_id)
        self.keys = {pk: accepted for pk, accepted, *_ in found if accepted is not None}
        self.answered = {pk for pk, _, answered, *_ in found if answered}
        self.states = {pk: bytes(state) for pk, *_, state, _, _ in found if state is not None}
        self.priors = {pk: (mean, sd) for pk, *_, mean, sd in found if mean is not None}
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
def _known(question_ids: list[int], run_id: int, worker_id: int) -> QuerySet[Question, Any]:
    """Each question's key, whether the worker has answered it, and the run's belief about it."""
    answer = Answer.objects.filter(question=OuterRef("pk"), worker=worker_id).values("pk")
    rows = Question.objects.filter(compiled.among("pk", question_ids)).alias(
        belief=FilteredRelation("estimates", condition=Q(estimates__run=run_id))
    )
    belief = ("belief__state", "belief__prior_difficulty", "belief__prior_difficulty_sd")
    return rows.values_list("pk", "gold__accepted", Subquery(answer), *belief)
