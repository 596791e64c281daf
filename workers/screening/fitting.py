"""The screening job: fit outside any transaction, write the run out of sight, then publish it at once."""

import math
from dataclasses import asdict
from itertools import groupby
from operator import itemgetter
from typing import Any

from django.db.models import F, OuterRef, Q, Subquery
from django.utils import timezone

from workers.platforms import bulk, compiled, jobs, planner, pruning
from workers.projects import projects
from workers.projects.models import Answer, Batch, Project, Question, Worker
from workers.screening import columns, gold_health, runs, signals, snapshot, submissions, verdicts
from workers.screening.models import Estimate, LabelChange, Run, VerdictChange
from workers.screening.snapshot import Snapshot
from workers.screening.verdicts import Evidence
from workers.stats.policy import CLEARED
from workers.stats.results import Screening
from workers.stats.routing.difficulty import SPREAD
from workers.stats.screening import screen

ROWS_PER_TRANSACTION = 2_000
SUBMISSIONS_LEFT_FOR_THE_LOCK = 10
MOST_ROUNDS_OF_CATCHING_UP = 6


@jobs.handler(runs.JOB, long=True)
def screen_project(attempt: jobs.Attempt, project_id: int) -> dict[str, Any] | None:
    project = Project.objects.filter(pk=project_id).first()
    if project is None:
        return None
    attempt.progress(0.02, "Reading the answers")
    taken = snapshot.take(project)
    screening = screen(
        taken.answers,
        taken.run.policy,
        excluded=taken.ruled("exclude"),
        trusted=taken.ruled(*CLEARED),
        confirmed_keys=gold_health.confirmed_keys(project),
        difficulty_prior=taken.prior or None,
        progress=lambda share, step: attempt.progress(0.15 + 0.65 * share, step),
    )
    draft = _Draft(taken, screening)
    draft.write_estimates(attempt)
    # Most of the catching up is done before taking the lock, so that workers wait only for the rest.
    draft.catch_up(attempt)
    draft.note_label_changes()
    for _ in range(MOST_ROUNDS_OF_CATCHING_UP):
        if draft.catch_up(attempt) <= SUBMISSIONS_LEFT_FOR_THE_LOCK:
            break
    with attempt.writing():
        projects.lock(project)
        draft.catch_up(attempt)
        draft.publish()
    _prune(taken.run)
    return {"workers": len(draft.evidence), "answers": len(taken.answers)}


class _Draft:
    """A run that nobody sees yet."""

    def __init__(self, taken: Snapshot, screening: Screening) -> None:
        self.taken, self.screening = taken, screening
        self.run, self.project = taken.run, taken.run.project
        self.last_batch = taken.last_batch
        self.run.answers = len(taken.answers)
        self.run.population = screening.population
        self.run.agreement = None if math.isnan(screening.agreement) else screening.agreement
        self.run.alerts = [asdict(alert) for alert in screening.alerts]
        self.evidence: dict[int, Evidence] = {
            taken.worker_ids[row["name"]]: row for row in columns.evidence(screening.workers) if row["name"]
        }
        self.live_answers = 0

    def write_estimates(self, attempt: jobs.Attempt) -> None:
        questions, labels = self.screening.questions, self.screening.labels
        names = questions.question
        ids = self.taken.question_ids
        for rows in bulk.slices([row for row, name in enumerate(names) if name in ids], ROWS_PER_TRANSACTION):
            attempt.progress(0.8 + 0.15 * rows[0] / len(names), "Saving the labels")
            new = columns.estimates(questions, labels, rows)
            new["question_id"] = [ids[names[row]] for row in rows]
            priors = [self.taken.prior.get(names[row], (0, SPREAD)) for row in rows]
            new["prior_difficulty"], new["prior_difficulty_sd"] = map(list, zip(*priors, strict=True))
            with attempt.writing():
                bulk.insert(Estimate, new, {"run_id": self.run.pk})
                projects.share(self.project)  # So that no question is removed before the commit.
                left = Question.objects.filter(compiled.among("pk", new["question_id"]))
                if removed := set(new["question_id"]).difference(left.values_list("pk", flat=True)):
                    self.run.estimates.filter(question__in=removed).delete()
        if len(ids) > ROWS_PER_TRANSACTION:
            planner.follow_column(Estimate, "run_id")

    def catch_up(self, attempt: jobs.Attempt) -> int:
        """Absorb and count the submissions since the snapshot, which publishing would otherwise forget."""
        late = self.project.batches.filter(kind=Batch.Kind.SUBMISSION, pk__gt=self.last_batch)
        batches = list(late.order_by("pk").values_list("pk", flat=True))
        for some in bulk.slices(batches, ROWS_PER_TRANSACTION // 20):
            answers = Answer.objects.filter(compiled.among("batch", some)).order_by("batch", "pk")
            fields = ("batch", "worker", "worker__external_id", "question", "label", "seconds")
            rows = list(answers.values_list(*fields))
            asked = Question.objects.filter(compiled.among("pk", [row[3] for row in rows]))
            questions = {each.pk: each for each in asked.only("external_id", "options", "multiple")}
            tally = submissions.Tally(self.run, list(questions))
            for (_, worker, name), submitted in groupby(rows, itemgetter(0, 1, 2)):
                given = [submissions.Given(questions[pk], *reply) for _, _, _, pk, *reply in submitted]
                newcomer = {"name": name, "state": b"", "answers": 0, "gold_answers": 0}
                before, ruling = self.evidence.get(worker, newcomer), self.taken.rulings.get(worker, "")
                self.evidence[worker] = tally.absorb(before, ruling, given)
            with attempt.writing():
                tally.save()
            self.last_batch = some[-1]
            self.live_answers += len(rows)
        return len(batches)

    def note_label_changes(self) -> None:
        new = Subquery(self.run.estimates.filter(question=OuterRef("question")).values("label"))
        old = Estimate.objects.of(self.project).exclude(label="").annotate(after=new)
        changed = old.filter(after__isnull=False).exclude(label=F("after"))
        for some in bulk.slices(
            list(changed.values_list("question_id", "label", "after")), ROWS_PER_TRANSACTION
        ):
            new_rows = dict(zip(("question_id", "before", "after"), zip(*some, strict=True), strict=True))
            bulk.insert(LabelChange, new_rows, {"run_id": self.run.pk})

    def publish(self) -> None:
        run, project = self.run, self.project
        project.refresh_from_db()
        project.runs.filter(current=True).update(current=False)
        run.current, run.published_at = True, timezone.now()
        run.save()
        verdicts.record(project, self._still_true(), run)
        self._forget_absent_workers()
        if self.live_answers:
            runs.count_live_answers(run, self.live_answers)
        signals.run_published.send(Run, project=project, run=run)

    def _still_true(self) -> dict[int, Evidence]:
        """Leaves out workers erased during the fit, and those whose window of evidence has moved."""
        windows = dict(
            self.project.verdicts.filter(window_start__gt=0).values_list("worker_id", "window_start")
        )
        left = Worker.objects.filter(compiled.among("pk", list(self.evidence))).values_list("pk", flat=True)
        return {pk: self.evidence[pk] for pk in left if windows.get(pk) == self.taken.windows.get(pk)}

    def _forget_absent_workers(self) -> None:
        """A worker whose answers are all gone leaves the project, unless they were ruled on or shut out."""
        judged = self.project.verdicts.filter(answers__gt=0)
        absent = [pk for pk in judged.values_list("worker_id", flat=True) if pk not in self.evidence]
        for some in bulk.slices(absent):
            gone = self.project.verdicts.filter(worker__in=some)
            # Recorded before any is deleted, so that whoever acted on a verdict hears that it is lifted.
            names = gone.values_list("worker_id", "worker__external_id")
            verdicts.record(
                self.project, {pk: verdicts.NO_EVIDENCE | {"name": name} for pk, name in names}, self.run
            )
            history = VerdictChange.objects.filter(verdict__in=gone)
            decided = history.filter(~Q(kind=VerdictChange.Kind.SCREENING) | Q(enforced=True))
            gone.exclude(pk__in=decided.values("verdict")).delete()


def _prune(run: Run) -> None:
    """Earlier runs keep their summary and label changes. One that was never published goes whole."""
    earlier = Run.objects.filter(project=run.project, pk__lt=run.pk)
    pruning.delete(Estimate.objects.filter(run__in=earlier))
    earlier.filter(published_at=None).delete()
    earlier.exclude(population=b"").update(population=b"")
