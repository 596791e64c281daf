"""A question as a file or a platform gives it, and what makes it valid."""

import re
from dataclasses import dataclass, replace
from math import isfinite

from workers.formats.choices import join_choices, split_choices
from workers.formats.errors import InputError, quoted
from workers.formats.sources import MAX_LABEL, MAX_NAME
from workers.formats.spellings import respellings

MAX_ADDRESS = 2_000
_ADDRESS = re.compile(r"(https?://|/)\S.*", re.IGNORECASE)


@dataclass(frozen=True)
class QuestionRow:
    id: str
    text: str = ""
    options: tuple[str, ...] = ()
    gold: tuple[str, ...] = ()
    """The accepted labels."""
    difficulty_hint: float | None = None
    group: str = ""
    image_url: str = ""
    audio_url: str = ""
    explanation: str = ""
    """Shown after a practice answer."""
    several: bool = False
    """Whether a worker may tick several options. Each accepted label is then a set, by `join_choices`."""


def checked(row: QuestionRow) -> QuestionRow:
    """The row with its gold spelled as its options are. The error's message ends a sentence."""
    if not row.id:
        raise InputError("the question has no id.")
    for what, texts, most in (
        ("id", [row.id], MAX_NAME),
        ("group", [row.group], MAX_NAME),
        ("option", [*row.options, *row.gold], MAX_LABEL),
        ("address", [row.image_url, row.audio_url], MAX_ADDRESS),
    ):
        if long := [text for text in texts if len(text) > most]:
            raise InputError(f"the {what} {quoted(long[:1])} is over {most:,} characters.")
    for address in filter(None, (row.image_url, row.audio_url)):
        if not _ADDRESS.fullmatch(address):
            raise InputError(
                f"{quoted([address])} is not an address that starts with https://, http:// or /."
            )
    if row.difficulty_hint is not None and not isfinite(row.difficulty_hint):
        raise InputError("the difficulty hint is not a finite number.")
    if len(row.options) == 1:
        raise InputError(f"the only option is {quoted(row.options)}. A question needs at least two.")
    if "" in row.options or len(set(row.options)) < len(row.options):
        raise InputError(f"the options {quoted(row.options)} must differ and cannot be empty.")
    return replace(row, gold=_gold(row)) if row.gold else row


def _gold(row: QuestionRow) -> tuple[str, ...]:
    keys = [split_choices(key, row.options) if row.several else [key] for key in row.gold if key]
    choices = {choice for key in keys for choice in key}
    changes = respellings(choices, row.options, "label")
    if row.options and (strange := sorted(choices - changes.keys() - set(row.options))):
        raise InputError(f"the gold {quoted(strange)} is not among the options {quoted(row.options)}.")
    return tuple(sorted({join_choices(changes.get(choice, choice) for choice in key) for key in keys}))
