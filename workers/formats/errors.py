"""The errors for input that a user has to correct."""

from collections.abc import Iterable, Mapping
from itertools import islice

ROWS_KEPT = 100
ROWS_SHOWN = 10


class InputError(ValueError):
    """Bad input. The message names the cause in words fit to show to the user."""


class RowErrors(InputError):
    """Faults in a file's rows, numbered as a spreadsheet would. The first `ROWS_KEPT` are listed."""

    def __init__(self, name: str, problems: Iterable[tuple[int, str]], count: int) -> None:
        self.name = name
        self.problems = list(islice(problems, ROWS_KEPT))
        self.count = count
        lines = [f"{name}, row {row}: {text}" for row, text in self.problems[:ROWS_SHOWN]]
        if count > ROWS_SHOWN:
            lines.append(f"... and {count - ROWS_SHOWN:,} more.")
        super().__init__("\n".join(lines))


class ChoiceNeeded(InputError):
    """The file can be read in several ways. `field` names the `Layout` field that settles it."""

    def __init__(self, cause: str, field: str, flag: str, choices: Mapping[str, str] | None = None) -> None:
        self.cause = cause
        self.field = field
        self.choices = dict(choices or {})
        listing = "".join(f"\n  {name}: {meaning}" for name, meaning in self.choices.items())
        super().__init__(f"{cause} Choose with {flag}{':' if listing else '.'}{listing}")


def quoted(values: Iterable[str], most: int = 6) -> str:
    """The first few values for a message, each cut to a readable length."""
    head = list(islice(values, most + 1))
    shown = [repr(value if len(value) <= 60 else value[:57] + "...") for value in head[:most]]
    return ", ".join(shown) + (", ..." if len(head) > most else "")
