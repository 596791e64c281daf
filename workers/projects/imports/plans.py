"""What an import would store: its files, read and reconciled with what the project already has."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import polars as pl

from workers.formats.answers import AnswerFile, read_answers
from workers.formats.choices import is_offered, split_choices
from workers.formats.coding import coded
from workers.formats.errors import ROWS_KEPT, InputError, RowErrors, quoted
from workers.formats.gold import Gold, match_gold, read_gold
from workers.formats.layout import Layout
from workers.formats.question_rows import QuestionRow
from workers.formats.questions import read_questions
from workers.formats.spellings import respelled, respellings
from workers.formats.tables import Table
from workers.projects import questions
from workers.projects.models import Answer, Import, ImportFile, Project

Kind = ImportFile.Kind
CUT_SHORT = "The upload was cut short. Discard it and upload the files again."
Offers = dict[str, tuple[Collection[str], bool]]
"""For each question with options: those, and whether several may be chosen."""


@dataclass(frozen=True)
class Plan:
    answers: AnswerFile | None
    uploaded_questions: list[QuestionRow]
    gold: Gold
    """Every key that the files give, but for those that the project's own outrank."""
    corrected: list[str]
    """The gold questions whose stored key would change."""
    notes: list[str]


def kept_tables(upload: Import) -> dict[str, Table]:
    return {kind: Table.from_bytes(bytes(data)) for kind, data in upload.files.values_list("kind", "table")}


class _Known:
    """What the project will have, apart from the uploaded answers and gold."""

    def __init__(self, project: Project, rows: Sequence[QuestionRow]) -> None:
        self.project = project
        self.rows = questions.merged(project, rows, questions.details(project, [row.id for row in rows]))
        offered = project.questions.exclude(options=[]).values_list("external_id", "options", "multiple")
        self.offers: Offers = {name: (options, several) for name, options, several in offered}
        self.offers |= {row.id: (row.options, row.several) for row in self.rows if row.options}
        keys = project.gold.values_list("question__external_id", "accepted")
        self.stored_gold: Gold = {name: tuple(key) for name, key in keys}
        self.uploaded_gold: Gold = {row.id: row.gold for row in self.rows if row.gold}
        self.chosen = set(Answer.objects.of(project).values_list("label", flat=True).distinct())
        self.labels = self.chosen.union(*(options for options, _ in self.offers.values()))


def make(project: Project, tables: dict[str, Table], layout: Layout) -> Plan:
    """Raises `InputError` for anything that would stop the import or wrongly fail the workers.

    The answers are taken out of `tables`, so that their memory is freed as soon as they are read.
    """
    if not tables:
        raise InputError(CUT_SHORT)
    rows = read_questions(tables[Kind.QUESTIONS]) if Kind.QUESTIONS in tables else []
    known = _Known(project, rows)
    answers = None
    if Kind.ANSWERS in tables:
        answers = read_answers(tables.pop(Kind.ANSWERS), gold=tables.get(Kind.GOLD), layout=layout)
        answers = _in_project_spelling(answers, known)
        _check_options(answers, known.offers)
        given, notes = _gold_of_answers(answers, known, outranks=Kind.GOLD in tables)
    elif Kind.GOLD in tables:
        given, notes = _gold_of_file(tables[Kind.GOLD], known)
    else:
        given, notes = (
            {name: key for name, key in known.uploaded_gold.items() if name not in known.offers},
            [],
        )
        if given and known.chosen:
            given, notes = match_gold(given, given, known.labels, tables[Kind.QUESTIONS].name)
    gold = known.uploaded_gold | given
    for name in gold.keys() & known.offers.keys():
        if strange := [key for key in gold[name] if not is_offered(key, *known.offers[name])]:
            raise InputError(f"The gold {quoted(strange)} is not an option of question {name!r}.")
    corrected = [name for name, key in gold.items() if known.stored_gold.get(name, key) != key]
    return Plan(answers, rows, gold, corrected, notes)


def _gold_of_answers(file: AnswerFile, known: _Known, outranks: bool) -> tuple[Gold, list[str]]:
    keys, given, notes = known.stored_gold | known.uploaded_gold, file.gold, file.report.remarks()
    # An export imported again must not bring back a key that an operator has since corrected.
    if not outranks and (
        kept := {name: keys[name] for name in given if keys.get(name, given[name]) != given[name]}
    ):
        notes.append(f"Kept the project's own gold where the file has another: {quoted(kept)}.")
        given = given | kept
    names = file.names("question") if keys else []
    if answered := {name: keys[name] for name in names if name in keys}:
        labels = known.labels.union(file.names("label"), *set(file.options.values()))
        match_gold(answered | given, names, labels, file.report.name)
    elif keys and not given:
        notes.append("None of the project's gold questions is among these answers.")
    return given, notes


def _gold_of_file(table: Table, known: _Known) -> tuple[Gold, list[str]]:
    offers = known.offers
    several = any(each for _, each in offers.values()) or any(
        len(split_choices(each)) > 1 for each in known.chosen
    )
    given = read_gold(table, several_choices=several)
    if not known.labels:
        return given, []
    names = [*known.project.questions.values_list("external_id", flat=True), *offers]
    return match_gold(given, names, known.labels, table.name)


def _in_project_spelling(file: AnswerFile, known: _Known) -> AnswerFile:
    """Respell ids as the gold questions that still wait for answers, and labels as the project's own."""
    unanswered = known.project.gold.filter(question__answers=None).values_list(
        "question__external_id", flat=True
    )
    waiting = {*known.uploaded_gold, *unanswered}
    labels = known.labels.union(*known.stored_gold.values(), *known.uploaded_gold.values())
    given = {*file.names("label"), *(label for key in file.gold.values() for label in key), *file.scale}
    changes = {
        "question": respellings(file.names("question"), waiting, "question") if waiting else {},
        # A file that has both spellings means two things by them.
        "label": {old: new for old, new in respellings(given, labels, "label").items() if new not in given},
    }
    if not any(changes.values()):
        return file
    ids, spelled = changes.values()
    file.report.notes += [respelled(what, each) for what, each in changes.items() if each]

    def respell(names: Collection[str]) -> tuple[str, ...]:
        return tuple(spelled.get(name, name) for name in names)

    columns = [
        coded(file.frame[name].cast(pl.String).replace(each)) for name, each in changes.items() if each
    ]
    return replace(
        file,
        frame=file.frame.with_columns(columns),
        gold={ids.get(name, name): tuple(sorted(respell(key))) for name, key in file.gold.items()},
        options={ids.get(name, name): respell(options) for name, options in file.options.items()},
        scale=respell(file.scale),
        texts={ids.get(name, name): text for name, text in file.texts.items()},
    )


def _check_options(file: AnswerFile, offers: Offers) -> None:
    asked = [name for name in file.names("question") if name in offers] if offers else []
    if not asked:
        return
    given = file.frame.select("question", "label", "row").filter(pl.col("question").is_in(asked))
    pairs = given.group_by("question", "label").agg(pl.col("row").min(), pl.len()).sort("row")
    wrong = [
        (row, question, label, count)
        for question, label, row, count in pairs.iter_rows()
        if not is_offered(label, *offers[question])
    ]
    problems = [
        (
            row,
            f"{label!r} is not an option of question {question!r}, which has {quoted(offers[question][0])}.",
        )
        for row, question, label, _ in wrong[:ROWS_KEPT]
    ]
    if problems:
        raise RowErrors(file.report.name, problems, sum(count for *_, count in wrong))
