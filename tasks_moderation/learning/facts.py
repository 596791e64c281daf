"""What is known about a posting besides its words, coded as numbers."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self, get_args

import numpy as np
from scipy.sparse import csr_array

from tasks_moderation.learning.postings import Posting, is_sensitive
from workers.stats.answers import Floats

Group = Literal["task text", "task facts", "requester id", "requester facts"]
GROUPS: tuple[Group, ...] = get_args(Group)
"""The paper's four groups of features."""

Facts = dict[str, float | str]

MOST_FACTS = 200
_LONGEST_VALUE = 60


def group_of(name: str) -> Group:
    if name == "requester":
        return "requester id"
    return "requester facts" if name.startswith("requester") else "task facts"


def _value(given: str | float | bool) -> float | str:
    text = str(given).strip().lower()
    try:
        number = float({"true": "1", "false": "0"}.get(text, text))
    except ValueError:
        return text[:_LONGEST_VALUE]
    return number if math.isfinite(number) else text


def facts_of(posting: Posting, sensitive: bool) -> Facts:
    """Numbers as numbers however they were given, and the rest as short text. Unknown facts are left out."""
    facts = {
        name.lower(): _value(value)
        for name, value in {**posting.attributes, "reward": posting.reward}.items()
        if value not in (None, "") and (sensitive or not is_sensitive(name))
    }
    if posting.requester:
        facts["requester"] = posting.requester
    return facts


@dataclass(frozen=True)
class FactCoder:
    """A standardised column for each number, and a column of zeros and ones for each value of the rest."""

    numbers: Sequence[str]
    centre: Floats
    spread: Floats
    values: Sequence[Sequence[str]]
    """(name, value) pairs. The empty value stands for a fact that is not given."""

    @classmethod
    def fit(cls, rows: Sequence[Facts], groups: Sequence[Group]) -> Self:
        seen: dict[str, list[float | str]] = defaultdict(list)
        for row in rows:
            for name, value in row.items():
                seen[name].append(value)
        common = sorted(seen, key=lambda name: (-len(seen[name]), name))[:MOST_FACTS]
        numbers, centre, spread, values = [], [], [], []
        for name in sorted(name for name in common if group_of(name) in groups):
            amounts = _squashed(np.array([value for value in seen[name] if isinstance(value, float)]))
            values.append((name, ""))
            if 2 * len(amounts) > len(seen[name]):
                numbers.append(name)
                centre.append(amounts.mean())
                spread.append(amounts.std() if np.ptp(amounts) else np.inf)
            else:
                values += [(name, value) for value in sorted(Counter(map(str, seen[name])))]
        return cls(numbers, np.array(centre), np.array(spread), values)

    @cached_property
    def names(self) -> list[str]:
        """The fact behind each column."""
        return [*self.numbers, *(name for name, _ in self.values)]

    @cached_property
    def _columns(self) -> dict[str, dict[str, int]]:
        columns: dict[str, dict[str, int]] = defaultdict(dict)
        for column, (name, value) in enumerate(self.values, len(self.numbers)):
            columns[name][value] = column
        return columns

    def code(self, rows: Sequence[Facts]) -> csr_array:
        amounts = np.array(
            [
                value if isinstance(value := row.get(name), float) else np.nan
                for row in rows
                for name in self.numbers
            ]
        ).reshape(len(rows), len(self.numbers))
        amounts = np.nan_to_num((_squashed(amounts) - self.centre) / self.spread).clip(-4, 4)
        chosen = np.array(
            [known.get(str(row.get(name, "")), -1) for row in rows for name, known in self._columns.items()],
            int,
        ).reshape(len(rows), len(self._columns))
        columns = np.hstack((np.indices(amounts.shape)[1], chosen))
        data = np.hstack((amounts, chosen >= 0), dtype=np.float32)
        kept = data != 0
        ends = np.append(0, kept.sum(axis=1).cumsum())
        parts = (data[kept], columns[kept].astype(np.int32), ends.astype(np.int32))
        return csr_array(parts, shape=(len(rows), len(self.names)))

    def describe(self, column: int) -> str:
        """What a column stands for."""
        if column < len(self.numbers):
            return f"high {self.numbers[column].replace('_', ' ')}"
        return describe(*self.values[column - len(self.numbers)])


def describe(name: str, value: float | str) -> str:
    shown = f"{value:.10g}" if isinstance(value, float) else value or "not given"
    return f"{name.replace('_', ' ')}: {shown}"


def _squashed(amounts: Floats) -> Floats:
    """Rewards and counts span orders of magnitude."""
    return np.sign(amounts) * np.log1p(np.abs(amounts))
