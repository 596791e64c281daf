"""What one cell holds: its text, and the choices in it."""

import ast
import json
import re
import unicodedata
from contextlib import suppress
from datetime import date, time, timedelta
from typing import Any

from workers.formats.choices import split_choices

_CHOICE_KEYS = ("choices", "taxonomy", "rating", "label", "labels", "selected")
_REGION_KEYS = {"start", "end", "x", "y", "points", "startOffset", "left", "rle"}
_LISTING = re.compile(r"""\[\s*(["'\[{\d-]|true|false|\])|\{\s*["'}]""")


class NotChoices(Exception):
    """A cell holds something other than choices. The argument says what."""


def cell_text(value: object) -> str:
    """A JSON or spreadsheet value as text. `1`, `1.0` and `"1"` are all `1`; lists and objects stay JSON."""
    match value:
        case str():
            return value
        case bool():
            return "true" if value else "false"
        case float():
            return "" if value != value else str(int(value)) if value.is_integer() else repr(value)
        case int() | date() | time():
            return str(value)
        case timedelta():
            return cell_text(value.total_seconds())
    return json.dumps(value, ensure_ascii=False) if value else ""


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
