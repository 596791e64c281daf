"""What a user can say about a file where it does not speak for itself."""

from argparse import ArgumentParser
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, Self

from workers.formats.choices import split_choices


@dataclass(frozen=True)
class Layout:
    """Everything left empty is worked out from the file."""

    label_column: tuple[str, ...] = ()
    """Several for several questions in a row."""
    question_column: tuple[str, ...] = ()
    """One for the row, or one for each label column."""
    gold_column: tuple[str, ...] = ()
    """One for each label column."""
    worker_column: str = ""
    seconds_column: str = ""
    time_column: str = ""
    wide: Literal["", "workers", "questions"] = ""
    """What the columns of a wide table stand for."""
    options: tuple[str, ...] = ()
    """The options that every question offers."""
    ordered: bool = False
    """Whether the options are a scale: in the order of `options`, or else by number."""
    choice_separator: str = ""
    """What parts several choices in a cell, or `none`."""
    missing: str = ""
    """A word that stands for no answer, such as R's `NA`."""
    dates: Literal["", "day-first", "month-first"] = ""
    source_name: str = ""
    """Keeps apart the ids of exports from different installations."""
    not_free_text: bool = False

    @classmethod
    def from_arguments(cls, arguments: Mapping[str, Any]) -> Self:
        """From parsed command-line options, a form's data or `asdict`. Other keys are ignored."""
        given: dict[str, Any] = {}
        for each in fields(cls):
            if value := arguments.get(each.name):
                if each.name == "options" and isinstance(value, str):
                    parts = split_choices(value) if "|" in value else value.split(",")
                    value = [part.strip() for part in parts if part.strip()]
                if each.default == ():
                    value = (value,) if isinstance(value, str) else tuple(value)
                given[each.name] = value
        return cls(**given)


def add_arguments(parser: ArgumentParser) -> None:
    """Add an option for each field of `Layout`."""
    add = parser.add_argument_group("reading the file", "Needed only where it is ambiguous.").add_argument
    for name, meaning in {
        "label": "the answer; repeat it for several questions in a row",
        "question": "the question's id; give one, or one for each label column",
        "gold": "the accepted answer; give one for each label column",
    }.items():
        add(f"--{name}-column", action="append", metavar="NAME", help=meaning)
    add("--worker-column", metavar="NAME", help="the worker's id")
    add("--seconds-column", metavar="NAME", help="the time taken, or 'none'")
    add("--time-column", metavar="NAME", help="when the answer was submitted, or 'none'")
    add("--wide", choices=["workers", "questions"], help="what the columns of a wide table stand for")
    add("--options", metavar="A,B,C", help="the options that every question offers, chosen or not")
    add("--ordered", action="store_true", help="the options are a scale: by number, or as in --options")
    add("--choice-separator", metavar="TEXT", help="what parts several choices in a cell, or 'none'")
    add("--missing", metavar="WORD", help="a word that stands for no answer, such as NA")
    add("--dates", choices=["day-first", "month-first"], help="how to read a date like 01/02/2024")
    add("--source-name", metavar="NAME", help="a prefix for ids that are local to one installation")
    add("--not-free-text", action="store_true", help="accept labels that look like free text")
