"""The one spelling of an answer that has several choices."""

import re
from collections.abc import Collection, Iterable

_CHOICE = re.compile(r"(?:\\[\\|]|[^|])+")


def join_choices(choices: Iterable[str]) -> str:
    """The label for a set of choices: sorted and joined by `|`. A single choice is its own label."""
    chosen = sorted(set(filter(None, choices)))
    if len(chosen) == 1:
        return chosen[0]
    return "|".join(choice.replace("\\", "\\\\").replace("|", "\\|") for choice in chosen)


def split_choices(label: str, options: Collection[str] = ()) -> list[str]:
    """The choices in a label. Give `options` so that one with a `|` of its own stays whole."""
    if label in options or "|" not in label:
        return [label] if label else []
    return [re.sub(r"\\([\\|])", r"\1", choice) for choice in _CHOICE.findall(label)]


def is_offered(label: str, options: Collection[str], several: bool = False) -> bool:
    """Whether a question with these options can get this label. With none known, it can get any."""
    if not options or label in options:
        return True
    choices = split_choices(label)
    return several and label == join_choices(choices) and all(choice in options for choice in choices)
