"""Deciding which columns hold the questions, workers and answers, from the file and the user's word."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import zip_longest

from workers.formats import columns
from workers.formats.errors import ChoiceNeeded, InputError, quoted
from workers.formats.exports import PLAIN, Export
from workers.formats.labels import labels_of, unsuitable
from workers.formats.layout import Layout
from workers.formats.tables import Table

_SAMPLE = 2_000
_FEW_ROWS = 8
"""Below this, a column's values say too little about what it is."""
_BESIDE_ANSWERS = {
    "id",
    "column1",
    "unnamed0",
    "name",
    "total",
    "score",
    "note",
    "notes",
    "remark",
    "remarks",
}
_BESIDE_ANSWERS |= {"comment", "comments"}


@dataclass(frozen=True)
class Slot:
    """One answer in every row. Without a question or a worker column, the label column's name is that id."""

    label: str
    question: str | None
    worker: str | None
    gold: str | None
    part: bool = False
    """Whether the question column names a whole HIT, of which this is one question."""


def named(table: Table, name: str) -> str:
    """The column that a user means, who may leave off a prefix such as `Answer.`."""
    ending = [
        each
        for each in table.header
        if columns.key(re.split("[.:]", each, maxsplit=1)[-1]) == columns.key(name)
    ]
    ending = [each for each in ending if not each.casefold().startswith("golden")] or ending
    if found := table.find(name) or (ending[0] if len(ending) == 1 else None):
        return found
    if columns.key(name) in map(columns.key, table.dropped):
        raise InputError(f"{table.name}: {name!r} was dropped as personal data. Rename it if it is not that.")
    raise InputError(f"{table.name} has no column {name!r}. Its columns are {quoted(table.header, 40)}.")


def slots(export: Export, layout: Layout) -> list[Slot]:
    """Where the answers are. Raises `ChoiceNeeded` where only the user can know."""
    table = export.table
    worker = named(table, layout.worker_column) if layout.worker_column else export.worker
    questions = [named(table, name) if name else export.question for name in layout.question_column or [""]]
    labels = [named(table, name) for name in layout.label_column]
    golds = [named(table, name) if name else None for name in layout.gold_column]
    wide = layout.wide or _implied_wide(export, questions[0], worker, labels)
    if wide:
        ids = (questions[0] if wide == "workers" else worker) or table.find("id") or table.header[0]
        gold = golds[0] if golds else export.gold.get(ids)
        labels = labels or _wide_columns(export, {ids, gold}, of_workers=wide == "workers")
        if wide == "workers":
            return [Slot(label, ids, None, gold) for label in labels]
        return [Slot(label, None, ids, None) for label in labels]
    questions = [question or _shared_id(export, {worker, *labels}) for question in questions]
    for role, found in (("worker", worker), ("question", all(questions))):
        if not found:
            dropped = f" Dropped as personal data: {quoted(table.dropped)}." if table.dropped else ""
            cause = f"{table.name} has no column named {role!r}.{dropped}"
            raise ChoiceNeeded(cause, f"{role}_column", f"--{role}-column", _samples(table, table.header))
    labels = labels or [_only_answer(export, {worker, *questions, *golds})]
    if len(questions) not in (1, len(labels)) or len(golds) not in (0, len(labels)):
        raise InputError(
            f"With {len(labels)} label columns, give one question column or {len(labels)}, "
            f"and no gold column or {len(labels)}."
        )
    if shared := {worker, *questions} & set(labels) or {worker} & set(questions):
        raise InputError(f"{table.name}: the column {shared.pop()!r} cannot stand for two things.")
    questions *= len(labels) // len(questions)
    # A plain table's one gold column cannot be the key to several questions.
    own_gold = {} if export.kind == PLAIN and len(labels) > 1 else export.gold
    return [
        Slot(label, question, worker, gold or own_gold.get(label), part=questions.count(question) > 1)
        for label, question, gold in zip_longest(labels, questions, golds)
    ]


def _shared_id(export: Export, taken: set[str | None]) -> str | None:
    """A column named `id` is the question's, unless it may just number the rows."""
    name = export.table.find("id")
    others = _other_columns(export, {name, *taken, *export.answers})
    return None if name and others and export.table.frame[name].is_unique().all() else name


def _implied_wide(export: Export, question: str | None, worker: str | None, labels: list[str]) -> str:
    """A wide table names one of question and worker, once in each row, and has no label column."""
    table = export.table
    if (question and worker) or len(labels) == 1 or (export.answers and not labels) or len(table.header) < 3:
        return ""
    if not table.frame[question or worker or table.find("id") or table.header[0]].is_unique().all():
        return ""
    if question or worker:
        return "workers" if question else "questions"
    raise ChoiceNeeded(
        f"{table.name} has no header of question, worker and label. "
        "Add one or, if it is a wide table, say what its columns stand for.",
        "wide",
        "--wide",
        {
            "workers": "a column per worker, a row per question",
            "questions": "a column per question, a row per worker",
        },
    )


def _other_columns(export: Export, taken: set[str | None]) -> list[str]:
    taken = taken | export.details
    return [name for name in export.table.header if name not in taken]


def _wide_columns(export: Export, taken: set[str | None], of_workers: bool) -> list[str]:
    """The columns of choices, as against the names, texts and remarks beside them."""
    table = export.table
    names = [name for name in _other_columns(export, taken) if columns.key(name) not in _BESIDE_ANSWERS]
    distinct = {name: set(table.frame[name].unique()) - {""} for name in names}
    usage = Counter(cell for cells in distinct.values() for cell in cells)
    any_shared = max(usage.values(), default=0) > 1

    def holds_answers(name: str) -> bool:
        shared = sum(usage[cell] > 1 for cell in distinct[name])
        if len(table.frame) < _FEW_ROWS or shared > len(distinct[name]) / 2:
            return True
        # Workers draw on the same options. Each question may have its own, but they recur.
        if of_workers and any_shared:
            return shared > 0
        return len(distinct[name]) < 0.9 * len(table.frame) and not unsuitable(table.frame[name])

    if found := [name for name in names if distinct[name] and holds_answers(name)]:
        return found
    raise InputError(f"{table.name} has no column of choices among {quoted(table.header)}.")


def _only_answer(export: Export, taken: set[str | None]) -> str:
    table = export.table
    names = [name for name in export.answers if name not in taken]
    if len(names) == 1:
        return names[0]
    guessed = not names
    names = names or _other_columns(export, taken)
    faults = {
        name: unsuitable(table.frame[name].filter(table.frame[name] != "").head(_SAMPLE)) for name in names
    }
    usable = [name for name in names if not faults[name]]
    if len(usable) == 1 and not guessed:
        return usable[0]
    if not usable:
        held = "".join(f" {name!r} holds {fault}." for name, fault in faults.items())
        raise InputError(f"{table.name} has no column of choices, such as 'label'.{held}")
    cause = "has no column named 'label'" if guessed else "has several possible answer columns"
    usable.sort(key=lambda name: name not in export.gold)
    raise ChoiceNeeded(
        f"{table.name} {cause}.", "label_column", "--label-column", _samples(table, usable, True)
    )


def _samples(table: Table, names: list[str], as_labels: bool = False) -> dict[str, str]:
    """Each column's commonest values."""
    samples = {}
    for name in names[:40]:
        cells = table.frame[name].filter(table.frame[name] != "").head(_SAMPLE)
        counts = Counter(labels_of(cells) if as_labels else cells)
        samples[name] = quoted((value for value, _ in counts.most_common()), 4)
    return samples
