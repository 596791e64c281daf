"""Reading answers, from a plain table or another platform's export."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from workers.formats import exports, mapping, unpivoting
from workers.formats.choices import split_choices
from workers.formats.coding import Coded, coded
from workers.formats.errors import ChoiceNeeded, quoted
from workers.formats.gold import Gold, collect, match_gold, read_gold
from workers.formats.layout import Layout
from workers.formats.privacy import without_personal_data
from workers.formats.reading import Source, read_table
from workers.formats.repeats import standing_rows
from workers.formats.report import ImportReport
from workers.formats.spellings import loose
from workers.formats.unpivoting import NAMES


@dataclass(frozen=True)
class AnswerFile:
    """What a file says, with repeats resolved."""

    frame: pl.DataFrame
    """`question`, `worker` and `label` as sorted enums; `seconds` and `submitted_at` (Unix time), null where
    unknown; `source_id`, the platform's own id for the answer; and its `row` in the file."""
    gold: Gold
    options: dict[str, tuple[str, ...]]
    """Where they were declared. A question whose labels were all empty is here too, to keep it known."""
    scale: tuple[str, ...]
    """The labels from lowest to highest where they were declared ordered."""
    banned: dict[str, str]
    """What the platform itself held against a worker."""
    texts: dict[str, str]
    """What a question showed, where the file has it."""
    report: ImportReport

    def names(self, column: str) -> list[str]:
        """The distinct questions, workers or labels, sorted."""
        return _names(self.frame, column)

    def columns(self) -> dict[str, Any]:
        """The arguments of `Answers.from_columns`."""
        cells = {name: Coded(self.names(name), self.frame[name].to_physical().to_numpy()) for name in NAMES}
        times = {name: self.frame[name].to_numpy() for name in ("seconds", "submitted_at")}
        return cells | times | {"gold": self.gold, "options": self.options, "scale": self.scale}


def read_answers(source: Source, *, gold: Source | None = None, layout: Layout | None = None) -> AnswerFile:
    """Read answers and any gold that comes with them. A `gold` file's keys replace the export's own."""
    layout = layout or Layout()
    export = exports.recognise(without_personal_data(read_table(source, "answer")))
    cast = unpivoting.gather(export, mapping.slots(export, layout), layout)
    # Text is most of the memory in use, so each column is let go as soon as it can be.
    del source, export
    for column in reversed(NAMES):  # Questions have the most names, whose coding needs the most room.
        cast.columns[column] = coded(cast.columns[column])
    report, name = cast.report, cast.report.name
    frame = _standing(pl.DataFrame(cast.columns), report)
    if "source_id" not in frame.columns:
        frame = frame.with_columns(source_id=pl.lit(""))
    questions, labels = _names(frame, "question"), _names(frame, "label")
    several = any(len(split_choices(label)) > 1 for label in labels)
    offered = [*labels, *layout.options]
    keys = collect(name, cast.keys + (cast.passed if several else []), several, cast.separator)
    if keys and not keys.keys().isdisjoint(questions):
        keys, notes = match_gold(keys, questions, offered, name)
        report.notes += notes
    if gold is not None:
        sheet = read_table(gold, "gold")
        given = read_gold(sheet, several_choices=several, separator=cast.separator)
        given, notes = match_gold(given, questions, offered, sheet.name)
        keys |= given
        report.notes += notes
    answered = [question for question in questions if question in keys]
    _count(report, frame, keys, answered)
    report.banned = len(cast.banned)
    options = dict.fromkeys(cast.unanswered + (questions if layout.options else []), layout.options)
    known = {*labels, *(label for question in answered for label in keys[question])}
    scale = (layout.options or _by_number(known, name)) if layout.ordered else ()
    return AnswerFile(frame, keys, options, scale, cast.banned, cast.texts, report)


def _names(frame: pl.DataFrame, column: str) -> list[str]:
    return frame.schema[column].categories.to_list()  # type: ignore[attr-defined]


def _standing(frame: pl.DataFrame, report: ImportReport) -> pl.DataFrame:
    question, worker, label = (frame[name].to_physical().cast(pl.Int32).to_numpy() for name in NAMES)
    rows = standing_rows(question, worker, label, frame["submitted_at"].to_numpy())
    report.repeated = len(frame) - len(rows)
    kept = frame[rows]
    if report.repeated:
        left_out = np.ones(len(frame), dtype=bool)
        left_out[rows] = False
        repeats = frame.select(NAMES).filter(left_out)
        report.conflicting = report.repeated - len(kept.select(NAMES).join(repeats, on=NAMES))
    # A label may have been given only in answers that did not stand.
    return kept.with_columns(coded(kept["label"])) if report.conflicting else kept


def _count(report: ImportReport, frame: pl.DataFrame, gold: Gold, answered: list[str]) -> None:
    report.answers = len(frame)
    report.workers, report.questions = frame["worker"].n_unique(), frame["question"].n_unique()
    given = frame.select("question", "label").filter(pl.col("question").is_in(answered)).cast(pl.String)
    pairs = [(question, label) for question, keys in gold.items() for label in keys]
    right = pl.DataFrame(pairs, schema=given.schema, orient="row")
    report.gold_questions, report.gold_answers = given["question"].n_unique(), len(given)
    report.gold_missed = len(given.join(right, on=["question", "label"], how="anti"))
    spellings = defaultdict(list)
    for label in _names(frame, "label"):
        spellings[loose(label)].append(label)
    if alike := next((each for each in spellings.values() if len(each) > 1), None):
        report.notes.append(f"Some labels differ only in spelling and count as different: {quoted(alike)}.")


def _by_number(labels: Collection[str], name: str) -> tuple[str, ...]:
    try:
        return tuple(sorted(sorted(labels), key=lambda label: float(label.replace(",", "."))))
    except ValueError:
        cause = (
            f"{name}: the order of {quoted(sorted(labels))} is not known. List them from lowest to highest."
        )
        raise ChoiceNeeded(cause, "options", "--options") from None
