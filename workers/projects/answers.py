"""Storing answers."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

import numpy as np
from django.db import IntegrityError, transaction

from workers.formats.choices import is_offered
from workers.formats.errors import InputError, quoted
from workers.formats.repeats import standing_rows
from workers.formats.sources import MAX_LABEL
from workers.platforms import bulk
from workers.projects import names, projects, signals
from workers.projects.models import Answer, Batch, Project, Question

Pair = tuple[int, int]


class Earlier(NamedTuple):
    """A stored answer, and the row that gives it again."""

    row: int
    pk: int
    batch_id: int
    differs: bool


class BadLabels(InputError):
    """`problems` says what is wrong with each, by its row from 0. The message is the first one's."""

    def __init__(self, problems: dict[int, str]) -> None:
        super().__init__(next(iter(problems.values())))
        self.problems = problems


@dataclass(frozen=True)
class Stored:
    """What became of the answers given. The first four add up to their number."""

    created: int
    existing: int
    """The worker had already answered that question, and the stored answer stands."""
    repeated: int
    """Repeats within this call, resolved by `workers.formats.repeats.RULE`."""
    empty: int
    conflicting: int
    """Those of `existing` whose label differs from the stored one."""


@transaction.atomic
def store(
    project: Project,
    kind: Batch.Kind,
    question: Sequence[str],
    worker: Sequence[str],
    label: Sequence[str],
    *,
    seconds: Sequence[float | None] | None = None,
    submitted_at: Sequence[datetime | None] | None = None,
) -> Stored:
    """Store parallel columns of answers as one batch, all or nothing.

    Questions and workers are created on first mention. A label must be among its question's options, if
    it has any; several choices are spelled by `join_choices`.
    """
    projects.lock(project)
    questions, workers = names.question_ids(project, question), names.worker_ids(project.platform_id, worker)
    columns: dict[str, Any] = {
        "question_id": [questions[name] for name in question],
        "worker_id": [workers[name] for name in worker],
        "label": label,
        "seconds": seconds or [None] * len(label),
        "submitted_at": submitted_at or [None] * len(label),
    }
    rows = _standing(columns)
    _check_labels(columns["question_id"], label)
    columns = {name: [column[row] for row in rows] for name, column in columns.items()}
    claim(project, set(zip(columns["question_id"], columns["worker_id"], strict=True)))
    batch = Batch.objects.create(project=project, kind=kind)
    created = add(batch, columns)
    if created:
        signals.answers_changed.send(Project, project=project, question_ids=list(questions.values()))
    else:
        batch.delete()
    empty = Counter(label)[""]
    conflicting = sum(each.differs for each in already_stored(columns)) if created < len(rows) else 0
    return Stored(created, len(rows) - created, len(label) - empty - len(rows), empty, conflicting)


def claim(project: Project, pairs: Set[Pair]) -> set[Pair]:
    """Before acknowledging answers to these (question, worker) ids, see that no import can take them away.

    An import's answer that is in sight stands, and will now outlast an undo. One that is out of sight gives
    way: those pairs are returned, free to be written. The caller holds the project.
    """
    imports = project.imports.exclude(batch=None).values_list("batch", "batch__hidden", "shared_batch")
    homes = {batch: None if hidden else shared or batch for batch, hidden, shared in imports}
    imported = Answer.objects.values_list("pk", "batch_id", "question_id", "worker_id")
    freed: set[Pair] = set()
    for some in bulk.slices(list({question for question, _ in pairs}) if homes else []):
        moves = defaultdict(list)
        for pk, batch, question, worker in imported.filter(question__in=some):
            if batch in homes and (question, worker) in pairs:
                moves[homes[batch]].append(pk)
                if homes[batch] is None:
                    freed.add((question, worker))
        for home, ids in moves.items():
            for rows in (Answer.objects.filter(pk__in=part) for part in bulk.slices(ids)):
                if home is None:
                    rows.delete()
                else:
                    rows.update(batch=home)
    return freed


def add(batch: Batch, columns: Mapping[str, Sequence[Any]]) -> int:
    """Add checked answers to a batch, and return how many were new. The caller holds the project."""
    same = {"project_id": batch.project_id, "batch_id": batch.pk}
    # On PostgreSQL, allowing for clashes doubles the work, and a large batch seldom has one.
    with suppress(IntegrityError), transaction.atomic():
        return bulk.insert(Answer, columns, same)
    return bulk.insert(Answer, columns, same, unique=["question_id", "worker_id"])


def already_stored(columns: Mapping[str, Sequence[Any]]) -> Iterator[Earlier]:
    """The stored answer of each of these workers to their question, where there is one."""
    pairs = zip(columns["question_id"], columns["worker_id"], strict=True)
    rows = {pair: row for row, pair in enumerate(pairs)}
    stored = Answer.objects.values_list("question_id", "worker_id", "pk", "batch_id", "label")
    for some in bulk.slices(list(set(columns["question_id"]))):
        for question, worker, pk, batch, label in stored.filter(question__in=some):
            if (row := rows.get((question, worker))) is not None:
                yield Earlier(row, pk, batch, label != columns["label"][row])


def _standing(columns: Mapping[str, Sequence[Any]]) -> list[int]:
    codes = {label: code for code, label in enumerate(sorted({"", *columns["label"]}))}
    label = np.array([codes[each] for each in columns["label"]], dtype=np.int64)
    rows = np.flatnonzero(label)
    question, worker = (
        np.unique(columns[name], return_inverse=True)[1] for name in ("question_id", "worker_id")
    )
    times = np.array([time.timestamp() if time else np.nan for time in columns["submitted_at"]])
    return rows[standing_rows(question[rows], worker[rows], label[rows], times[rows])].tolist()


def _check_labels(question_ids: Sequence[int], labels: Sequence[str]) -> None:
    stored = Question.objects.values_list("pk", "external_id", "options", "multiple")
    offers = {
        row[0]: row[1:] for some in bulk.slices(list(set(question_ids))) for row in stored.filter(pk__in=some)
    }
    faults = {}
    for pk, label in set(zip(question_ids, labels, strict=True)):
        name, options, multiple = offers[pk]
        if len(label) > MAX_LABEL:
            faults[pk, label] = f"An answer to question {name!r} is over {MAX_LABEL:,} characters."
        elif label and not is_offered(label, options, multiple):
            faults[pk, label] = (
                f"{label!r} is not an option of question {name!r}, which has {quoted(options)}."
            )
    if faults:
        rows = enumerate(zip(question_ids, labels, strict=True))
        raise BadLabels({row: faults[answer] for row, answer in rows if answer in faults})
