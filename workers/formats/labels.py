"""From an answer cell to its label: several choices become one, and free text and spans are told apart."""

import polars as pl

from workers.formats.cells import NotChoices, choices_in
from workers.formats.choices import join_choices


def labels_of(cells: pl.Series, separator: str = "") -> pl.Series:
    """Each cell's label in the spelling of `join_choices`. Raises `NotChoices`."""
    distinct = cells.unique()
    marked = distinct.str.contains(r"^[\[{]|[|\n]") | distinct.str.contains(separator or "|", literal=True)
    changes = {cell: join_choices(choices_in(cell, separator)) for cell in distinct.filter(marked)}
    return cells.replace(changes) if changes else cells


def implied_separator(cells: pl.Series, decimal_comma: bool) -> str:
    """`;` or `,` where two cells list the same things in another order. Otherwise they are punctuation."""
    distinct = cells.unique()
    distinct = distinct.filter(~distinct.str.contains(r"^[\[{]|[|\n]"))
    if decimal_comma:
        distinct = distinct.filter(~distinct.str.contains(r"^-?\d+,\d+$"))
    for separator in ";,":
        lists = distinct.filter(distinct.str.contains(separator, literal=True)).str.split(separator)
        lists = lists.list.eval(pl.element().str.strip_chars()).unique()
        if lists.list.sort().n_unique() < len(lists):
            return separator
    return ""


def is_free_text(labels: pl.Series) -> bool:
    """Whether these are phrases that hardly any two answers share."""
    labels = labels.filter(labels != "")
    if len(labels) < 8 or labels.n_unique() < 0.8 * len(labels):
        return False
    prose = labels.str.contains(r"\w\W* \W*\w|[\p{Han}\p{Hiragana}\p{Thai}]{5}") & ~labels.str.contains(
        r"\S\|\S"
    )
    return labels.is_unique().sum() > 0.8 * len(labels) and prose.sum() > 0.5 * len(labels)


def unsuitable(cells: pl.Series) -> str:
    """Why a column cannot hold answers, or nothing if it can."""
    try:
        labels = labels_of(cells)
    except NotChoices as what:
        return str(what)
    if not (labels != "").any():
        return "nothing"
    return "free text" if is_free_text(labels) else ""
