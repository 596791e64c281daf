"""What each platform's export calls things, and which of its rows are not answers."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from hashlib import sha256

import polars as pl

from workers.formats import columns, label_studio
from workers.formats.cells import cell_text
from workers.formats.quantities import flags
from workers.formats.tables import Table


@dataclass(frozen=True)
class Export:
    """A table with the meaning of its columns, as far as its platform fixes that."""

    kind: str
    table: Table
    question: str | None
    worker: str | None
    answers: Sequence[str]
    """The columns that may hold an answer."""
    gold: dict[str, str] = field(default_factory=dict)
    """The gold column of each answer column that has one."""
    shown: Sequence[str] = ()
    """The columns that may hold what the worker was shown."""
    seconds: str | None = None
    started: str | None = None
    submitted: str | None = None
    page: Sequence[str] = ()
    """Rows that agree in these columns were answered together and share their times."""
    status: str | None = None
    banned: str | None = None
    rejected: str | None = None
    """Holds something, such as a time or a reason, where the work was rejected."""
    answer_id: str | None = None
    is_key: str | None = None
    """Marks the rows that give a question's gold answer and are nobody's vote."""
    missed: str | None = None
    """Marks the gold answers that the platform did not accept."""
    usual_dates: str = ""

    @property
    def details(self) -> set[str | None]:
        """The columns that tell something about an answer and cannot be one."""
        return {
            self.seconds,
            self.submitted,
            self.status,
            self.banned,
            self.rejected,
            *self.gold.values(),
            *self.shown,
        }


PLAIN = "plain table"
LABEL_STUDIO = "Label Studio export"
TURKLE = "Turkle results"


def recognise(table: Table) -> Export:
    readers: list[Callable[[Table], Export | None]] = [_mturk, _toloka, _crowdflower, _label_studio]
    return next(filter(None, (reader(table) for reader in readers)), None) or _plain(table)


def _prefixed(table: Table, prefix: str) -> list[str]:
    """Columns such as `Answer.x`, also where the punctuation was retyped as a space."""
    starts = tuple(prefix + mark for mark in ".:_ ")
    return [name for name in table.header if name.casefold().startswith(starts)]


def _with(table: Table, *added: pl.Series) -> Table:
    return replace(table, frame=table.frame.with_columns(added))


def _plain(table: Table) -> Export:
    named = [table.find("label")] if table.find("label") else [table.find(name) for name in columns.LABEL]
    answers = [name for name in named if name]
    gold, question = table.find(*columns.GOLD), table.find(*columns.QUESTION)
    wording, task = table.find("question"), table.find("task")
    # Beside `task`, `question` may be a wording that several tasks share.
    if (
        task
        and question
        and question == wording
        and table.frame[task].n_unique() > table.frame[question].n_unique()
    ):
        question = task
    text = table.find(*columns.TEXT) or (wording if wording != question else None)
    return Export(
        PLAIN,
        table,
        question=question,
        worker=table.find(*columns.WORKER),
        answers=answers,
        gold=dict.fromkeys(table.header, gold) if gold else {},
        shown=[text] if text else (),
        seconds=table.find(*columns.SECONDS),
        submitted=table.find(*columns.TIME),
        status=table.find(*columns.STATUS),
        banned=table.find(*columns.BANNED),
        rejected=table.find("rejected"),
    )


def _mturk(table: Table) -> Export | None:
    hit, worker, assignment = table.find("HITId"), table.find("WorkerId"), table.find("AssignmentId")
    if not (hit and worker and assignment and _prefixed(table, "answer")):
        return None
    # Turkle allows anonymous work, which is not all one person's.
    workers = table.frame[worker]
    table = _with(table, workers.zip_with(workers != "", "anonymous-" + table.frame[assignment]))
    table = _with_crowd_elements(table)
    turkle = "turkleusername" in map(columns.key, [*table.header, *table.dropped])
    return Export(
        TURKLE if turkle else "MTurk results",
        table,
        question=hit,
        worker=worker,
        answers=_prefixed(table, "answer"),
        shown=_prefixed(table, "input"),
        seconds=table.find("WorkTimeInSeconds"),
        submitted=table.find("SubmitTime"),
        status=table.find("AssignmentStatus"),
        rejected=table.find("Reject"),
        answer_id=assignment,
        usual_dates="month-first",
    )


def _with_crowd_elements(table: Table) -> Table:
    """MTurk's form elements write one JSON cell for the whole form, or a true-or-false column per option."""
    if packed := table.find("Answer.taskAnswers"):
        forms = [_form(cell) for cell in table.frame[packed]]
        names = dict.fromkeys(name for form in forms for name in form)
        cells = [pl.Series(f"Answer.{name}", [cell_text(form.get(name)) for form in forms]) for name in names]
        table = _with(table, *cells)
    groups: dict[str, list[str]] = {}
    for name in _prefixed(table, "answer"):
        if name.count(".") > 1 and table.frame[name].str.to_lowercase().is_in(["true", "false", ""]).all():
            groups.setdefault(".".join(name.split(".")[:2]), []).append(name)
    for group, names_in_group in groups.items():
        if len(names_in_group) > 1:
            ticked = [
                pl.when(flags(table, name)).then(pl.lit(name[len(group) + 1 :])) for name in names_in_group
            ]
            chosen = pl.concat_str(ticked, separator="\n", ignore_nulls=True).alias(group)
            table = replace(table, frame=table.frame.with_columns(chosen).drop(names_in_group))
    return table


def _form(cell: str) -> dict[str, object]:
    try:
        return dict(json.loads(cell)[0])
    except (ValueError, LookupError, TypeError, RecursionError):
        return {}


def _toloka(table: Table) -> Export | None:
    worker, outputs = table.find("ASSIGNMENT:worker_id"), _prefixed(table, "output")
    if not (worker and outputs):
        return None
    inputs = _prefixed(table, "input")
    question = table.find("ASSIGNMENT:task_id")
    if not question and inputs:
        question = "INPUT:*"
        shown = table.frame.select(
            pl.concat_str(sorted(inputs, key=str.casefold), separator="\0")
        ).to_series()
        ids = {text: "task-" + sha256(text.encode()).hexdigest()[:16] for text in shown.unique()}
        table = _with(table, shown.replace(ids).alias(question))
    gold = {name: table.find("GOLDEN" + name[len("output") :]) for name in outputs}
    assignment = table.find("ASSIGNMENT:assignment_id")
    return Export(
        "Toloka assignments",
        table,
        question=question,
        worker=worker,
        answers=outputs,
        gold={name: column for name, column in gold.items() if column},
        shown=inputs,
        started=table.find("ASSIGNMENT:started"),
        submitted=table.find("ASSIGNMENT:submitted"),
        page=[assignment] if assignment else (),
        status=table.find("ASSIGNMENT:status"),
        # Rejected work can be accepted later, which only the status shows.
        rejected=None if table.find("ASSIGNMENT:status") else table.find("ASSIGNMENT:rejected"),
        answer_id=assignment,
    )


def _crowdflower(table: Table) -> Export | None:
    unit, worker = table.find("_unit_id"), table.find("_worker_id")
    if not (unit and worker and (unit.startswith("_") or table.find("_tainted", "_trust"))):
        return None
    own = {unit, worker, *map(table.find, ("_id", "_created_at", "_started_at", "_golden", "orig__golden"))}
    own |= set(map(table.find, ("_missed", "_tainted", "_channel", "_trust")))
    rest = [name for name in table.header if name not in own and not name.startswith("_")]
    rest = [name for name in rest if not columns.key(name).endswith(("gold", "goldreason"))]
    gold = {name: column for name in rest if (column := table.find(f"{name}_gold"))}
    if golden := table.find("_golden"):
        # A test question that was switched off keeps its key in the file.
        live = flags(table, golden)
        table = _with(
            table, *(table.frame[column].zip_with(live, table.column(None)) for column in gold.values())
        )
    varying = _varying(table, unit, rest)
    started = table.find("_started_at")
    return Export(
        "CrowdFlower or Appen report",
        table,
        question=unit,
        worker=worker,
        answers=[name for name in rest if name in gold or name in varying] or rest,
        gold=gold,
        shown=[name for name in rest if name not in varying],
        started=started,
        submitted=table.find("_created_at"),
        page=[worker, started] if started else (),
        banned=table.find("_tainted"),
        answer_id=table.find("_id"),
        missed=table.find("_missed"),
        usual_dates="month-first",
    )


def _label_studio(table: Table) -> Export | None:
    task, annotator, annotation = table.find("id"), table.find("annotator"), table.find("annotation_id")
    if not (task and annotator and annotation):
        return None
    about = ("created_at", "updated_at", "lead_time", "was_cancelled", "ground_truth", label_studio.STATUS)
    created, updated, seconds, cancelled, truth, status, _ = found = [*map(table.find, (*about, "agreement"))]
    rest = [name for name in table.header if name not in {task, annotator, annotation, *found}]
    shown = [name for name in rest if name.startswith(label_studio.DATA)]
    # JSON-MIN does not mark what was shown, which differs for every task while choices recur.
    shown = shown or _task_data(table, task, rest)
    # An uploaded file's address starts with a folder and a random prefix that differ between installations.
    table = _with(
        table, *(table.frame[name].str.replace(r"^/data/upload/\d+/[0-9a-f]{8}-", "") for name in shown)
    )
    return Export(
        LABEL_STUDIO,
        table.without(flags(table, cancelled), "skipped by the worker"),
        question=task,
        worker=annotator,
        answers=[name for name in rest if name not in shown] or rest,
        shown=shown,
        seconds=seconds,
        submitted=updated or created,
        status=status,
        answer_id=annotation,
        is_key=truth,
    )


def _varying(table: Table, question: str, names: Sequence[str]) -> list[str]:
    """The columns that differ between the rows of some question, which what was shown cannot."""
    counts = table.frame.group_by(question).agg(pl.col(names).n_unique())
    return [name for name in names if (counts[name] > 1).any()]


def _task_data(table: Table, task: str, names: Sequence[str]) -> list[str]:
    tasks, varying = table.frame[task].n_unique(), _varying(table, task, names)
    # Among a handful of tasks, choices can all differ too.
    telling = tasks > 3 or bool(varying)

    def is_data(cells: pl.Series) -> bool:
        own = telling and cells.n_unique() > 0.9 * tasks and not cells.str.contains(r"^[\[{]").any()
        return own or cells.str.contains(r"^(/|\w+://)").all()

    return [name for name in names if name not in varying and is_data(table.frame[name])]
