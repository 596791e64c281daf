"""From the rows of a mapped table to one row per answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from workers.formats import columns
from workers.formats.cells import NotChoices
from workers.formats.choices import is_offered
from workers.formats.errors import ChoiceNeeded, InputError, quoted
from workers.formats.exports import LABEL_STUDIO, PLAIN, TURKLE, Export
from workers.formats.labels import implied_separator, is_free_text, labels_of
from workers.formats.layout import Layout
from workers.formats.mapping import Slot, named
from workers.formats.quantities import flags, numbers, times
from workers.formats.report import ImportReport, counted
from workers.formats.sources import MAX_LABEL, MAX_NAME
from workers.formats.spellings import respellings
from workers.formats.tables import ROW, Table

NAMES = ("question", "worker", "label")

_UNFINISHED = {
    "expired": "expired before it was submitted",
    "skipped": "skipped by the worker",
    "active": "not submitted yet",
    "draft": "a draft",
}
_NO = ["", "false", "0", "0.0", "no", "n", "f", "falsch", "faux", "falso", "na", "n/a", "none", "null"]
_KEY_ROWS = ["gold", "key", "answer key", "truth", "correct", "correct answer"]
_ONLY_CHOICES = "crowdqc compares choices among options, so it cannot score that."


@dataclass(frozen=True)
class Gathered:
    columns: dict[str, pl.Series]
    """Every answer, repeats included, with `source_id` only if there are any. A frame would copy the text."""
    unanswered: list[str]
    """Questions whose labels were all empty."""
    keys: list[tuple[str, str]]
    """(question, gold cell) pairs."""
    passed: list[tuple[str, str]]
    """(question, label) pairs that the platform accepted on gold questions."""
    separator: str
    banned: dict[str, str]
    texts: dict[str, str]
    report: ImportReport


def gather(export: Export, slots: Sequence[Slot], layout: Layout) -> Gathered:
    """The answers in `slots`. What is skipped on the way is counted in the report."""
    table = export.table
    report = ImportReport(table.name, export.kind, len(table.frame) + sum(table.skipped.values()))
    if table.dropped:
        report.notes.append(f"Dropped as personal data: {', '.join(table.dropped)}.")
    for status, reason in _UNFINISHED.items() if export.status else ():
        # In a plain table, `active` is more likely to describe the worker.
        if (status, export.kind) != ("active", PLAIN):
            table = table.without(table.marked(export.status, [status]), reason)
    seconds = _chosen(table, layout.seconds_column, export.seconds)
    submitted = _chosen(table, layout.time_column, export.submitted)
    started = None if layout.time_column == "none" else export.started
    export = replace(export, table=table, seconds=seconds, submitted=submitted, started=started)
    _describe(report, export, slots)

    long = replace(table, frame=_unpivoted(export, slots, layout))
    if layout.missing:
        long = long.without(long.frame["label"] == layout.missing, f"marked {layout.missing}")
    separator = layout.choice_separator or implied_separator(long.frame["label"], table.decimal_comma)
    if separator and not layout.choice_separator:
        report.notes.append(f"Read {separator!r} in an answer as parting several choices, in any order.")
    long = _labelled(long, slots, separator, layout)
    has_gold = any(slot.gold for slot in slots)
    keys = _pairs(long, "gold", pl.col("gold") != "") if has_gold else []
    blank = {question for question, _ in _pairs(long, "label", pl.col("label") == "")}
    long = long.without(long.frame["label"] == "", "an empty label, which is no answer")
    _check(long)
    keys += _pairs(long, "label", pl.col("is_key"))
    long = long.without(long.frame["is_key"], "gives the gold answer, so it is not a vote")
    report.skipped = long.skipped
    if long.frame.is_empty():
        raise InputError(" ".join([f"{table.name} has no answers.", *report.remarks()]))
    frame = long.frame
    passed = _pairs(long, "label", pl.col("passed") & (pl.col("gold") != "")) if export.missed else []
    shown = _pairs(long, "text", pl.col("text") != "") if _text_column(export, slots) else []
    texts = dict(sorted(shown, reverse=True))
    kept = [*NAMES, "seconds", "submitted_at", *(["source_id"] if export.answer_id else [])]
    answers = {name: frame[name] for name in kept} | {"row": frame[ROW]}
    unanswered = sorted(blank.difference(frame["question"].unique())) if blank else []
    return Gathered(answers, unanswered, keys, passed, separator, _banned(frame), texts, report)


def _pairs(long: Table, column: str, where: pl.Expr) -> list[tuple[str, str]]:
    """The distinct (question, cell) pairs of some rows. A lazy query copies no other column."""
    rows = long.frame.lazy().filter(where).select("question", column).filter(pl.col("question") != "")
    return rows.unique().collect().rows()


def _chosen(table: Table, name: str, found: str | None) -> str | None:
    return None if name == "none" else named(table, name) if name else found


def _describe(report: ImportReport, export: Export, slots: Sequence[Slot]) -> None:
    def listed(names: Sequence[str | None], otherwise: str = "") -> str:
        found = list(dict.fromkeys(filter(None, names)))
        return counted(len(found), "column") if len(found) > 6 else ", ".join(found) or otherwise

    roles = {
        "question": listed([slot.question for slot in slots], "the header"),
        "worker": listed([slot.worker for slot in slots], "the header"),
        "label": listed([slot.label for slot in slots]),
        "gold": listed([slot.gold for slot in slots]),
        "seconds": export.seconds,
        "submitted_at": export.submitted or export.started,
    }
    report.columns = {role: name for role, name in roles.items() if name}
    if _is_wide(slots):
        report.kind = f"wide table, a column per {'question' if slots[0].worker else 'worker'}"
        used = {name for slot in slots for name in (slot.label, slot.question, slot.worker, slot.gold)}
        used |= export.details
        if unused := [name for name in export.table.header if name not in used]:
            report.notes.append(f"Left out the columns that do not hold answers: {quoted(unused, 12)}.")


def _is_wide(slots: Sequence[Slot]) -> bool:
    return not (slots[0].question and slots[0].worker)


def _unpivoted(export: Export, slots: Sequence[Slot], layout: Layout) -> pl.DataFrame:
    table, first = export.table, slots[0]
    is_key = flags(table, export.is_key)
    if not first.question:
        is_key = table.marked(first.worker, _KEY_ROWS)
    seconds, submitted = _timing(export, layout.dates)
    rows = table.frame.select(
        ROW,
        seconds=seconds / len(slots) if first.worker and len(slots) > 1 else seconds,
        submitted_at=submitted,
        source_id=_cells(export.answer_id),
        is_key=is_key,
        passed=~flags(table, export.missed) & bool(export.missed),
        banned=flags(table, export.banned),
        rejected=table.marked(export.status, ["rejected"])
        | (~table.marked(export.rejected, _NO) & bool(export.rejected)),
        text=_cells(_text_column(export, slots)),
    )
    if _is_wide(slots):
        cells = table.frame.select([slot.label for slot in slots]).with_row_index(ROW)
        cells = cells.unpivot(index=ROW, variable_name="\0id", value_name="\0cell").filter(
            pl.col("\0cell") != ""
        )
        ids, heads = table.column(first.question or first.worker).gather(cells[ROW]), cells["\0id"]
        question, worker = (ids, heads) if first.question else (heads, ids)
        gold = table.column(first.gold).gather(cells[ROW])
        frame = rows[cells[ROW]].with_columns(
            question=question, worker=worker, label=cells["\0cell"], gold=gold
        )
    else:
        frame = pl.concat(
            rows.with_columns(
                question=_marked(table.column(slot.question), after=f"/{slot.label}" if slot.part else ""),
                worker=table.column(slot.worker),
                label=table.frame[slot.label],
                gold=table.frame[slot.gold] if slot.gold else pl.lit(""),
            )
            for slot in slots
        )
    if layout.source_name:
        # Questions are local too, unless the user joins them on a column of their own.
        local = export.kind in (LABEL_STUDIO, TURKLE) and first.question == export.question
        for name in ["worker", "source_id", *(["question"] if local else [])]:
            frame = frame.with_columns(_marked(frame[name], before=f"{layout.source_name}/"))
    return frame


def _cells(column: str | None) -> pl.Expr:
    """A constant costs no memory, where a column of empty cells costs 16 bytes a row."""
    return pl.col(column) if column else pl.lit("")


def _marked(ids: pl.Series, before: str = "", after: str = "") -> pl.Series:
    """Ids with a prefix or suffix. A missing id stays missing."""
    return (before + ids + after).zip_with(ids != "", ids).alias(ids.name) if before or after else ids


def _timing(export: Export, order: str) -> tuple[pl.Series, pl.Series]:
    """Each row's seconds and time. The rows of a page share its duration equally."""
    table = export.table
    submitted = times(table, export.submitted, order, export.usual_dates)
    seconds = numbers(table, export.seconds)
    if export.started:
        started = times(table, export.started, order, export.usual_dates)
        if export.page and not export.seconds:
            seconds = (submitted - started) / table.frame.select(pl.len().over(export.page)).to_series()
        submitted = submitted.fill_null(started)
    return seconds.set(seconds < 0, None), submitted


def _text_column(export: Export, slots: Sequence[Slot]) -> str | None:
    """The wordiest thing that was shown, where it belongs to one question."""
    table = export.table
    shown = [name for name in export.shown if name not in {slot.label for slot in slots}]
    if not shown or not slots[0].question or (len(slots) > 1 and slots[0].worker):
        return None

    def wordiness(name: str) -> tuple[bool, int, str]:
        cells = table.frame[name].head(200)
        return (
            not cells.str.contains(r"^[\[{]").all(),
            int(cells.str.count_matches(" ").sum()),
            columns.key(name),
        )

    return max(shown, key=wordiness)


def _labelled(long: Table, slots: Sequence[Slot], separator: str, layout: Layout) -> Table:
    where = f"{long.name}: the column {quoted(slot.label for slot in slots)}"
    try:
        labels = labels_of(long.frame["label"], separator)
    except NotChoices as what:
        raise InputError(f"{where} holds {what}. {_ONLY_CHOICES}") from None
    if not (layout.not_free_text or layout.options) and is_free_text(labels):
        cause = f"{where} holds free text: hardly any two answers are the same. {_ONLY_CHOICES}"
        raise ChoiceNeeded(
            f"{cause} If they are options after all, say so.", "not_free_text", "--not-free-text"
        )
    if layout.options:
        labels = labels.replace(respellings(labels.unique(), layout.options, "label"))
        strange = [
            each for each in labels.unique() if each and not is_offered(each, layout.options, several=True)
        ]
        problem = f"the answer {{}} is not among the options {quoted(layout.options, 12)}."
        long.refuse(labels.is_in(strange), problem, labels)
    return replace(long, frame=long.frame.with_columns(labels))


def _check(long: Table) -> None:
    frame = long.frame
    long.refuse(frame["question"] == "", "the answer {} has no question.", frame["label"])
    long.refuse((frame["worker"] == "") & ~frame["is_key"], "the answer {} has no worker.", frame["label"])
    for ids in (frame["question"], frame["worker"]):
        problem = "a spreadsheet has rounded the id {}, so ids may have merged. Use the original file."
        long.refuse(ids.str.contains(r"^\d([.,]\d{1,5})?E\+[1-9]\d$"), problem, ids)
    for name, most in (("question", MAX_NAME), ("worker", MAX_NAME), ("label", MAX_LABEL)):
        long.refuse(
            frame[name].str.len_chars() > most, f"the {name} {{}} is over {most:,} characters.", frame[name]
        )


def _banned(frame: pl.DataFrame) -> dict[str, str]:
    if not (frame["banned"] | frame["rejected"]).any():
        return {}
    counts = (
        frame.group_by("worker")
        .agg(pl.col("banned").any(), pl.col("rejected").sum(), pl.len())
        .sort("worker")
    )
    return {
        worker: "Banned by the platform" if banned else f"{rejected:,} of {counted(total, 'answer')} rejected"
        for worker, banned, rejected, total in counts.rows()
        if banned or rejected
    }
