"""Storing an import: its answers go in out of sight, in short transactions, and then appear at once."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from django.db import connection
from numpy.typing import NDArray

from workers.formats.answers import AnswerFile
from workers.formats.choices import split_choices
from workers.formats.layout import Layout
from workers.formats.question_rows import QuestionRow
from workers.formats.sources import MAX_NAME
from workers.platforms import audit, bulk, jobs
from workers.platforms.audit import Actor
from workers.projects import answers, gold, names, projects, questions, signals
from workers.projects.imports import plans, repeats, undoing
from workers.projects.models import Answer, Ban, Batch, Import, Project, Question, Worker

ROWS_PER_TRANSACTION = 10_000
PAUSE_SECONDS = 0.025
"""SQLite has no queue for its lock: a waiting writer polls, and gets in only if it finds a gap."""


def store(attempt: jobs.Attempt, upload: Import, actor: Actor) -> None:
    """After a crash it carries on with the same batch. After an error, nothing of it is left."""
    attempt.progress(0.02, "Reading the files")
    try:
        plan = plans.make(upload.project, plans.kept_tables(upload), Layout.from_arguments(upload.layout))
        writer = _Writer(attempt, upload)
        writer.write_new_questions(plan.uploaded_questions)
        if plan.answers:
            writer.write_answers(plan.answers)
        writer.publish(plan, actor)
    except jobs.Superseded:
        raise
    except Exception:
        upload.refresh_from_db()
        undoing.remove_hidden(attempt, upload)
        raise


class _Writer:
    def __init__(self, attempt: jobs.Attempt, upload: Import) -> None:
        self.attempt, self.upload, self.project = attempt, upload, upload.project
        self.question_ids: list[int] = []
        self.worker_ids: list[int] = []
        self.conflicting = 0
        self.repeats: list[pl.DataFrame] = []
        self.made: dict[str, int] = {}
        """The uploaded questions that were new, with their ids."""
        with self.turn():
            self.batch = upload.batch or self.project.batches.create(kind=Batch.Kind.IMPORT, hidden=True)
            shared = upload.shared_batch or self.project.batches.create(kind=Batch.Kind.API)
            upload.change(batch=self.batch, shared_batch=shared)

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self.attempt.writing():
            projects.lock(self.project)
            yield

    def slices(self, size: int, start: float, end: float, step: str) -> Iterator[slice]:
        for first in range(0, size, ROWS_PER_TRANSACTION):
            self.attempt.progress(start + (end - start) * first / size, f"{step}: {first:,} of {size:,}")
            yield slice(first, first + ROWS_PER_TRANSACTION)
            if connection.vendor == "sqlite" and first + ROWS_PER_TRANSACTION < size:
                time.sleep(PAUSE_SECONDS)

    def add_questions(self, columns: Mapping[str, Sequence[Any]], **same: Any) -> None:
        """Those that are new belong to the batch, and stay out of sight with it."""
        same |= {"project_id": self.project.pk, "first_batch": self.batch.pk}
        bulk.insert(Question, columns, same, unique=["project_id", "external_id"])

    def write_new_questions(self, rows: Sequence[QuestionRow]) -> None:
        """Edits to stored questions would show at once, so they wait for `publish`."""
        for some in self.slices(len(rows), 0.05, 0.08, "Adding questions"):
            columns = questions.columns({row.id: questions.details_of(row) for row in rows[some]})
            with self.turn():
                self.add_questions(columns)
        if rows:
            self.made = dict(
                self.project.questions.filter(first_batch=self.batch.pk).values_list("external_id", "pk")
            )

    def write_answers(self, file: AnswerFile) -> None:
        worker_ids, question_ids = self.write_workers(file), self.write_questions(file)
        labels = np.array(file.names("label"), dtype=object)
        order = _writing_order(file.frame)
        for rows in self.slices(len(order), 0.25, 0.95, "Storing answers"):
            part = file.frame[order[rows]]
            columns: dict[str, Sequence[Any]] = {
                "question_id": _decoded(part["question"], question_ids),
                "worker_id": _decoded(part["worker"], worker_ids),
                "label": _decoded(part["label"], labels),
                "seconds": part["seconds"].to_list(),
                "source_id": part["source_id"].str.head(MAX_NAME).to_list(),
                "submitted_at": _as_stored(part["submitted_at"]),
            }
            with self.turn():
                created = answers.add(self.batch, columns)
            if created < len(part):
                self.note_repeats(part, list(answers.already_stored(columns)))

    def note_repeats(self, part: pl.DataFrame, stored: Sequence[answers.Earlier]) -> None:
        self.conflicting += sum(each.differs for each in stored)
        imported = set(self.project.imports.exclude(pk=self.upload.pk).values_list("batch", flat=True))
        if held := [each for each in stored if each.batch_id in imported]:
            self.repeats.append(repeats.table(part[[each.row for each in held]], [each.pk for each in held]))

    def write_workers(self, file: AnswerFile) -> NDArray[np.int64]:
        given = file.names("worker")
        ids: dict[str, int] = {}
        for rows in self.slices(len(given), 0.08, 0.1, "Adding workers"):
            with self.turn():
                ids |= names.worker_ids(self.project.platform_id, given[rows])
        self.worker_ids = [ids[name] for name in given]
        return np.array(self.worker_ids)

    def write_questions(self, file: AnswerFile) -> NDArray[np.int64]:
        answered = file.names("question")
        given = answered + sorted({*file.options, *file.gold}.difference(answered))
        offer = {"options": list(_declared(file)), "multiple": bool(_declared(file)) and _has_sets(file)}
        for rows in self.slices(len(given), 0.1, 0.25, "Adding questions"):
            new = {"external_id": given[rows], "text": [file.texts.get(name, "") for name in given[rows]]}
            with self.turn():
                self.add_questions(new, **offer)
        ids = names.question_ids(self.project, given)
        self.question_ids = [ids[name] for name in given]
        return np.array(self.question_ids)

    def publish(self, plan: plans.Plan, actor: Actor) -> None:
        """Everything that readers can notice happens in this one transaction."""
        project, upload, file = self.project, self.upload, plan.answers
        self.attempt.progress(0.96, "Finishing")
        created, edits = Answer.objects.filter(batch=self.batch).count(), self.edits(plan)
        offered = (
            project.questions.filter(first_batch=self.batch.pk)
            .exclude(options=[])
            .values_list("pk", flat=True)
        )
        new_ids, repeated = list({*self.made.values(), *offered}), repeats.packed(self.repeats)
        with self.turn():
            project.refresh_from_db()
            created -= self.forget_erased_workers()
            Batch.objects.filter(pk=self.batch.pk).update(hidden=False)
            # Noted first, since an edit that changes a question's options brings its key with it.
            replaced: dict[str, Any] = {"gold": self.key_changes(plan)}
            replaced["repeated"] = {
                "gold": [name for name in plan.gold if name not in replaced["gold"]],
                "questions": [row.id for row in edits],
            }
            replaced["questions"] = questions.store(project, edits, actor, self.batch.pk).edits
            gold.set_keys(
                project, {name: plan.gold[name] for name in replaced["gold"]}, actor, f"From {upload.name}"
            )
            if file and file.scale and list(file.scale) != project.scale:
                replaced["scale"] = [project.scale, list(file.scale)]
                projects.update(project, actor, f"From {upload.name}", scale=list(file.scale))
            outcome: dict[str, Any] = {
                "answers": created,
                "existing": len(file.frame) - created if file else 0,
                "conflicting": self.conflicting,
                "gold": len(replaced["gold"]),
                "questions": sum(row.id in self.made for row in plan.uploaded_questions)
                + len(replaced["questions"]),
                "scale": int("scale" in replaced),
                "bans": self.write_bans(file) if file else 0,
            }
            upload.change(
                state=Import.State.STORED,
                outcome=outcome,
                replaced=replaced,
                repeats=repeated,
                preview=upload.summary,
            )
            upload.files.all().delete()
            audit.record(project.platform_id, actor, "Imported", f"{project.name}: {upload.name}", **outcome)
            if new_ids:
                signals.questions_changed.send(Project, project=project, question_ids=new_ids)
            if created:
                signals.answers_changed.send(Project, project=project, question_ids=self.question_ids)

    def forget_erased_workers(self) -> int:
        """Delete the answers written for a worker after they were erased, and return how many."""
        erased = set(self.worker_ids)
        for some in bulk.slices(self.worker_ids):
            erased.difference_update(Worker.objects.filter(pk__in=some).values_list("pk", flat=True))
        return Answer.objects.filter(project=self.project, worker__in=erased).delete()[0]

    def edits(self, plan: plans.Plan) -> list[QuestionRow]:
        """What the files say about questions that the project already had."""
        rows = [row for row in plan.uploaded_questions if row.id not in self.made]
        if (file := plan.answers) and _declared(file):
            bare = set(self.project.questions.filter(options=[]).values_list("external_id", flat=True))
            rest, several = file.options.keys() & bare - {row.id for row in rows}, _has_sets(file)
            rows += [QuestionRow(name, options=file.options[name], several=several) for name in sorted(rest)]
        return [replace(row, gold=plan.gold.get(row.id, ())) for row in rows]

    def key_changes(self, plan: plans.Plan) -> dict[str, list[list[str]]]:
        """The old and the new key of each question whose key changes. Those not yet known are made."""
        stored = dict(self.project.gold.values_list("question__external_id", "accepted"))
        changes = {
            name: [stored.get(name, []), list(key)]
            for name, key in plan.gold.items()
            if stored.get(name) != list(key)
        }
        self.add_questions({"external_id": list(changes)})
        return changes

    def write_bans(self, file: AnswerFile) -> int:
        ids = names.worker_ids(self.project.platform_id, file.banned)
        columns: dict[str, Any] = {
            "worker_id": [ids[name] for name in file.banned],
            "reason": [*file.banned.values()],
        }
        same = {"project_id": self.project.pk, "source_id": self.upload.pk}
        return bulk.insert(Ban, columns, same, unique=["project_id", "worker_id"])


def _writing_order(frame: pl.DataFrame) -> NDArray[np.intp]:
    """Blocks of questions, each by worker, so that a transaction touches few pages of either index.

    Ordered by one of the two alone, every transaction would rewrite most of the other's index.
    """
    block = ROWS_PER_TRANSACTION * max(1, round((len(frame) / ROWS_PER_TRANSACTION) ** 0.5))
    workers = frame["worker"].to_physical().to_numpy()
    return np.lexsort((workers, np.arange(len(frame)) // block))


def _as_stored(seconds: pl.Series) -> bulk.Prepared:
    """Unix times as Django spells them for the database, which is many times slower a value at a time."""
    times = (seconds * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us", "UTC"))
    spelling = "%F %T%.6f%z" if connection.features.supports_timezones else "%F %T%.6f"
    text = times.dt.convert_time_zone(connection.timezone_name).dt.strftime(spelling)
    return bulk.Prepared(text.str.strip_suffix(".000000").to_list())


def _decoded(column: pl.Series, values: NDArray[Any]) -> list[Any]:
    return values[column.to_physical().to_numpy()].tolist()


def _declared(file: AnswerFile) -> tuple[str, ...]:
    """The options that the operator gave for every question."""
    return next(iter(file.options.values()), ())


def _has_sets(file: AnswerFile) -> bool:
    return any(len(split_choices(label, _declared(file))) > 1 for label in file.names("label"))
