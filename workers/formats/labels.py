"""From an answer cell to its label: several choices become one, and free text and spans are told apart."""

import ast
import json
import re
import unicodedata
from contextlib import suppress
from typing import Any

import polars as pl

from workers.formats.choices import join_choices, split_choices
from workers.formats.records import cell_text

_CHOICE_KEYS = ("choices", "taxonomy", "rating", "label", "labels", "selected")
_REGION_KEYS = {"start", "end", "x", "y", "points", "startOffset", "left", "rle"}
_LISTING = re.compile(r"""\[\s*(["'\[{\d-]|true|false|\])|\{\s*["'}]""")


class NotChoices(Exception):
    """A cell holds something other than choices. The argument says what."""


def choices_in(cell: str, separator: str = "") -> list[str]:
    """The choices in a cell: a JSON or Python list, or text parted by `separator`, line breaks or `|`."""
    if separator == "none":
        return [cell]
    if _LISTING.match(cell) and (value := _decoded(cell)) is not None:
        parts = _listed(value)
    elif separator:
        parts = cell.split(separator)
    else:
        parts = cell.split("\n") if "\n" in cell else split_choices(cell) or [cell]
    found = [unicodedata.normalize("NFC", part.strip()) for part in parts if part.strip()]
    # A lone `|` is a label, and `[]` is none.
    return found or ([] if _LISTING.match(cell) or not cell else [cell])


def labels_of(cells: pl.Series, separator: str = "") -> pl.Series:
    """Each cell's label in the spelling of `join_choices`. Raises `NotChoices`."""
    distinct = cells.unique()
    marked = distinct.str.contains(r"^[\[{]|[|\n]") | distinct.str.contains(separator or "|", literal=True)
    changes = {cell: join_choices(choices_in(cell, separator)) for cell in distinct.filter(marked)}
    return cells.replace(changes) if changes else cells


def implied_separator(cells: pl.Series) -> str:
    """`;` or `,` where two cells list the same things in another order. Otherwise they are punctuation."""
    distinct = cells.unique()
    distinct = distinct.filter(~distinct.str.contains(r"^[\[{]|[|\n]"))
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


def _decoded(cell: str) -> Any:
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        value = ast.literal_eval(cell) if len(cell) < 10_000 else None
        return sorted(value, key=str) if isinstance(value, set) else value
    return None


def _listed(value: Any, depth: int = 0) -> list[str]:
    if depth > 4:
        raise NotChoices("nested records")
    if isinstance(value, dict):
        if value.keys() & _REGION_KEYS:
            raise NotChoices("spans or regions")
        if name := next((name for name in _CHOICE_KEYS if name in value), None):
            return _listed(value[name], depth + 1)
        if all(isinstance(ticked, bool) for ticked in value.values()):
            return [str(option) for option, ticked in value.items() if ticked]
        raise NotChoices("free text" if "text" in value else "nested records")
    if not isinstance(value, list | tuple):
        return [cell_text(value)]
    # A list within a list is a path down a taxonomy.
    return [
        choice
        for item in value
        for choice in (
            [" > ".join(_listed(item, depth + 1))] if isinstance(item, list) else _listed(item, depth + 1)
        )
    ]
