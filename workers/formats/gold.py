"""Gold files, and matching gold to answers that spell things a little differently."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from workers.formats import columns
from workers.formats.cells import NotChoices, choices_in
from workers.formats.choices import join_choices, split_choices
from workers.formats.errors import InputError, quoted
from workers.formats.reading import Source, read_table
from workers.formats.report import counted
from workers.formats.spellings import respelled, respellings
from workers.formats.tables import Table

Gold = dict[str, tuple[str, ...]]
"""Each gold question's accepted labels."""


def read_gold(source: Source, *, several_choices: bool = False, separator: str = "") -> Gold:
    """A row per accepted answer, or a column per question. See `accepted` for lists in a cell."""
    table = read_table(source, "gold")
    question = table.find(*columns.QUESTION, "id")
    others = [name for name in table.header if name != question]
    label = table.find(*columns.GOLD, *columns.LABEL, "key", "correct") or (
        others[0] if len(others) == 1 else None
    )
    if not question and not label and len(table.frame) == 1:
        pairs: Iterable[tuple[str, str]] = ((name, table.frame[name][0]) for name in table.header)
    else:
        ids = table.frame[question or table.require("the question", "question")]
        cells = table.frame[label or table.require("the accepted answer", "label")]
        _refuse_answers(table)
        table.refuse((ids == "") & (cells != ""), "the answer {} has no question.", cells)
        pairs = zip(ids, cells, strict=True)
    gold = collect(table.name, pairs, several_choices, separator)
    if not gold:
        raise InputError(f"{table.name} has no accepted answers: every label is empty.")
    return gold


def collect(name: str, pairs: Iterable[tuple[str, str]], several_choices: bool, separator: str = "") -> Gold:
    """Gold from (question, cell) pairs of the file `name`."""
    found = defaultdict(set)
    try:
        for question, cell in pairs:
            found[question].update(accepted(cell, several_choices, separator))
    except NotChoices as what:
        raise InputError(f"{name}: the gold of {question!r} holds {what}, not choices.") from None
    return {question: tuple(sorted(labels)) for question, labels in sorted(found.items()) if labels}


def accepted(cell: str, several_choices: bool, separator: str = "") -> list[str]:
    """A list in a gold cell is one answer where workers tick several choices, and otherwise alternatives."""
    choices = choices_in(cell, separator) if cell else []
    return [join_choices(choices)] if several_choices and choices else choices


def match_gold(
    gold: Mapping[str, Collection[str]], questions: Collection[str], labels: Collection[str], name: str
) -> tuple[Gold, list[str]]:
    """The gold in the spelling of these questions and labels, with notes on what was changed.

    Gold that shares no id or no label with them is an error, since it would fail every worker.
    """
    questions, labels = set(questions), set(labels)
    try:
        ids = respellings(gold, questions, "question")
        spelled = respellings((label for keys in gold.values() for label in keys), labels, "label")
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    merged: dict[str, set[str]] = defaultdict(set)
    for question, keys in gold.items():
        merged[ids.get(question, question)].update(spelled.get(label, label) for label in keys)
    used = {label for question in merged.keys() & questions for label in merged[question]}
    for what, ours, theirs in (("id", set(merged), questions), ("label", used, labels)):
        if not (ours & theirs or (what == "label" and _choices(ours) & _choices(theirs))):
            raise InputError(
                f"{name}: no gold {what} matches the answers. "
                f"The gold has {quoted(sorted(ours))} and the answers have {quoted(sorted(theirs))}."
            )
    notes = [
        respelled(f"gold {what}", changes) for what, changes in (("id", ids), ("label", spelled)) if changes
    ]
    if unanswered := sorted(merged.keys() - questions):
        notes.append(f"Nobody answered {counted(len(unanswered), 'gold question')}: {quoted(unanswered)}.")
    if unchosen := sorted(_choices(used - labels) - _choices(labels)):
        notes.append(
            f"Nobody chose {counted(len(unchosen), 'gold label')}: {quoted(unchosen)}. Check the key."
        )
    return {question: tuple(sorted(keys)) for question, keys in sorted(merged.items())}, notes


def _choices(labels: Iterable[str]) -> set[str]:
    return {choice for label in labels for choice in split_choices(label)}


def _refuse_answers(table: Table) -> None:
    worker = table.find(*columns.WORKER)
    question = table.find(*columns.QUESTION, "id")
    if worker and not table.find(*columns.GOLD) and table.column(question).is_duplicated().any():
        raise InputError(f"{table.name} has a {worker!r} column, so it looks like answers and not gold.")
