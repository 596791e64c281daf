"""Reading questions: what is shown, the options, and what routing and practice need."""

import re
from dataclasses import replace

from workers.formats import columns
from workers.formats.cells import NotChoices, choices_in
from workers.formats.choices import join_choices
from workers.formats.errors import InputError, RowErrors
from workers.formats.quantities import flags, numbers
from workers.formats.question_rows import QuestionRow, checked
from workers.formats.reading import Source, read_table
from workers.formats.spellings import respellings
from workers.formats.tables import ROW, Table

_OPTION_COLUMN = re.compile(r"(option|choice|answer)(\d+|[a-z])|[a-h]")
_FIELDS = {
    "group": ("group", "batch", "category"),
    "image_url": ("image_url", "image"),
    "audio_url": ("audio_url", "audio"),
    "explanation": ("explanation", "practice_explanation"),
}


def option_columns(table: Table) -> list[str]:
    """The columns of options: one that lists them, one with a row per option, or one for each."""
    if listed := table.find("options", "choices", "option"):
        return [listed]
    each = [name for name in table.header if _OPTION_COLUMN.fullmatch(columns.key(name))]
    return each if len(each) > 1 else []


def read_questions(source: Source) -> list[QuestionRow]:
    """One entry per id, in the file's order. Rows that repeat an id may add options and accepted answers."""
    table = read_table(source, "question")
    id_column = table.require("the question's id", "id", "question_id", "task_id", "qid", *columns.QUESTION)
    text_column = table.find(*columns.TEXT) or table.find(*{"question", "task"} - {columns.key(id_column)})
    ids = table.frame[id_column]
    details = {field: table.column(table.find(*names)) for field, names in _FIELDS.items()}
    cells_by_field = details | {
        "id": ids,
        "text": table.column(text_column),
        "difficulty_hint": numbers(table, table.find("difficulty_hint", "difficulty")),
        "several": flags(table, table.find("several", "multiple", "multiple_choice", "multi_select")),
    }
    offered = option_columns(table)
    listed = len(offered) == 1 and columns.key(offered[0]) != "option"
    gold = table.column(table.find(*columns.GOLD, "label", "answer", "key", "correct"))
    found: dict[str, QuestionRow] = {}
    problems = []
    rows = zip(
        table.frame[ROW],
        gold,
        table.frame.select(ROW, *offered).rows(),
        *cells_by_field.values(),
        strict=True,
    )
    for number, key, (_, *cells), *values in rows:
        row = QuestionRow(**dict(zip(cells_by_field, values, strict=True)))
        try:
            options = _listed(cells[0]) if listed else [cell for cell in cells if cell]
            by_column = dict(zip(offered, cells, strict=True)) if len(offered) > 1 else {}
            row = replace(row, options=tuple(dict.fromkeys(options)), gold=_keys(key, options, by_column))
            found[row.id] = _merged(found[row.id], row) if row.id in found else row
        except NotChoices as what:
            problems.append((number, f"the options or the gold hold {what}, not choices."))
        except InputError as error:
            problems.append((number, str(error)))
    first_row = dict(zip(ids.reverse(), table.frame[ROW].reverse(), strict=True))
    for name, row in found.items():
        try:
            found[name] = checked(replace(row, gold=(join_choices(row.gold),)) if row.several else row)
        except InputError as error:
            problems.append((first_row[name], str(error)))
    if problems:
        raise RowErrors(table.name, sorted(problems), len(problems))
    return list(found.values())


def _listed(cell: str) -> list[str]:
    """A list of options is never one option, so a semicolon or comma parts it where nothing else does."""
    for separator in ("", ";", ","):
        if len(options := choices_in(cell, separator)) > 1:
            break
    return options


def _keys(cell: str, options: list[str], by_column: dict[str, str]) -> tuple[str, ...]:
    """The gold cell's choices, each of which may be the letter or name of an option's column."""
    if cell in options:
        return (cell,)
    letters = {
        re.sub("^(option|choice|answer)", "", columns.key(name)): each for name, each in by_column.items()
    }
    letters |= {columns.key(name): each for name, each in by_column.items()}
    keys = (
        _listed(cell) if len(options) > 1 and not respellings([cell], options, "label") else choices_in(cell)
    )
    return tuple(key if key in options else letters.get(columns.key(key)) or key for key in keys)


def _merged(first: QuestionRow, again: QuestionRow) -> QuestionRow:
    if again.text and again.text != first.text:
        raise InputError(f"the id {first.id!r} was already used for another text.")
    return replace(
        first, options=tuple(dict.fromkeys(first.options + again.options)), gold=first.gold + again.gold
    )
