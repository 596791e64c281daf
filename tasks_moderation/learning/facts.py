"""What is known about a posting besides its words, coded as numbers."""

import math
import sys
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from tasks_moderation.learning.postings import Posting, is_sensitive
from workers.stats.answers import Codes, Floats

Group = Literal["task text", "task facts", "requester id", "requester facts"]
GROUPS: tuple[Group, ...] = get_args(Group)
"""The paper's four groups of features."""

Facts = dict[str, float | str]

MOST_FACTS = 200
_LONGEST_VALUE = 60
_COMMON_SHARE = 0.01
_UNKNOWN_AMOUNT = -5.0


def group_of(name: str) -> Group:
    if name == "requester":
        return "requester id"
    return "requester facts" if name.startswith("requester") else "task facts"


def _given(posting: Posting, sensitive: bool, shortest: int = 1) -> Iterator[tuple[str, str]]:
    for name, value in posting.features.items():
        text = "" if value is None else str(value).strip()
        if len(text) >= shortest and (sensitive or not is_sensitive(name)):
            yield sys.intern(name.lower()), text


@lru_cache(maxsize=4096)
def _value(text: str) -> float | str:
    text = text.lower()
    try:
        number = float({"true": "1", "false": "0"}.get(text, text))
    except ValueError:
        return text
    return number if math.isfinite(number) else text


def facts_of(posting: Posting, sensitive: bool) -> Facts:
    """Numbers as numbers however they were given, and the rest as short text. Unknown facts are left out."""
    facts = {name: _value(text[:_LONGEST_VALUE]) for name, text in _given(posting, sensitive)}
    if posting.reward is not None and math.isfinite(posting.reward):
        facts["reward"] = float(posting.reward)
    if posting.requester:
        facts["requester"] = posting.requester
    return facts


def prose_of(posting: Posting, group: Group, sensitive: bool) -> str:
    """The attributes of a group that are long enough to be read as text, such as a requester's profile."""
    prose = sorted(_given(posting, sensitive, _LONGEST_VALUE + 1))
    return "".join(f"\n{text}" for name, text in prose if group_of(name) == group)


@dataclass(frozen=True)
class Coded:
    """Posting × fact."""

    amounts: Floats
    """Standardised; NaN where unknown."""
    choices: Codes
    """An index into the coder's `values`; -1 for a value never met."""


@dataclass(frozen=True)
class FactCoder:
    """Which facts are numbers and on what scale, and the values that the others take."""

    numbers: Sequence[str]
    centre: Floats
    spread: Floats
    values: Sequence[Sequence[str]]
    """(name, value) pairs. The empty value stands for a fact that is not given."""
    postings: Codes
    """How many had each value."""
    common: Codes
    """The values frequent enough for trees to split on."""

    @classmethod
    def fit(cls, rows: Sequence[Facts], groups: Collection[Group]) -> Self:
        seen: dict[str, list[float | str]] = defaultdict(list)
        for row in rows:
            for name, value in row.items():
                seen[name].append(value)
        usual = sorted(seen, key=lambda name: (-len(seen[name]), name))[:MOST_FACTS]
        numbers, centre, spread = [], [], []
        values: dict[tuple[str, str], int] = {}
        for name in sorted(name for name in usual if group_of(name) in groups):
            amounts = _squashed(np.array([value for value in seen[name] if isinstance(value, float)]))
            values[name, ""] = len(rows) - len(seen[name])
            if 2 * len(amounts) > len(seen[name]):
                numbers.append(name)
                centre.append(amounts.mean())
                spread.append(amounts.std() if np.ptp(amounts) else np.inf)
            else:
                values |= {(name, value): n for value, n in sorted(Counter(map(str, seen[name])).items())}
        postings = np.fromiter(values.values(), np.intp)
        common = np.flatnonzero(postings > max(_COMMON_SHARE * len(rows), 1))
        return cls(numbers, np.array(centre), np.array(spread), list(values), postings, common)

    @cached_property
    def _places(self) -> dict[str, dict[float | str, int]]:
        places: dict[str, dict[float | str, int]] = defaultdict(dict)
        for place, (name, value) in enumerate(self.values):
            places[name][value] = place
            if name not in self.numbers and name != "requester":
                places[name][_value(value)] = place
        return places

    @cached_property
    def names(self) -> list[str]:
        return list(self._places)

    def explain(self, name: str, value: float | str) -> str:
        """A requester whom the model never met counts only as a stranger, so their id would mislead."""
        stranger = name == "requester" and value not in self._places[name]
        return describe(name, "new to the model" if stranger else value)

    def code(self, rows: Sequence[Facts]) -> Coded:
        given = (row.get(name) for row in rows for name in self.numbers)
        amounts = np.array([value if isinstance(value, float) else np.nan for value in given])
        amounts = _squashed(amounts.reshape(len(rows), len(self.numbers)))
        places = self._places.items()
        choices = np.array([known.get(row.get(name, ""), -1) for row in rows for name, known in places], int)
        return Coded(
            ((amounts - self.centre) / self.spread).clip(-4, 4), choices.reshape(len(rows), len(places))
        )

    def _facts(self, names: Sequence[str]) -> Codes:
        place = {name: at for at, name in enumerate(self.names)}
        return np.array([place[name] for name in names], dtype=np.intp)

    @cached_property
    def sparse_facts(self) -> Codes:
        """For each column of `sparse`, its fact's place in `names`."""
        return self._facts([*self.numbers, *(name for name, _ in self.values)])

    def sparse(self, coded: Coded) -> csr_array:
        """For a linear model: a column for each number, and one for each value of the rest."""
        columns = np.hstack((np.indices(coded.amounts.shape)[1], coded.choices + len(self.numbers)))
        data = np.hstack((np.nan_to_num(coded.amounts), coded.choices >= 0))
        kept = data != 0
        ends = np.append(0, kept.sum(axis=1).cumsum())
        parts = (data[kept], columns[kept].astype(np.int32), ends.astype(np.int32))
        return csr_array(parts, shape=(len(data), len(self.sparse_facts)))

    @cached_property
    def _named(self) -> Codes:
        return self._facts([name for name in self.names if name not in self.numbers])

    @cached_property
    def dense_facts(self) -> Codes:
        """For each column of `dense`, its fact's place in `names`."""
        return np.concatenate((self._facts(self.numbers), self._common_facts, self._named))

    @cached_property
    def _common_facts(self) -> Codes:
        return self.sparse_facts[self.common + len(self.numbers)]

    def dense(self, coded: Coded, fitted_on: bool = False) -> NDArray[np.float32]:
        """For trees: each number, each common value, and how many other postings share each value."""
        others = np.append(self.postings - fitted_on, 0)[coded.choices[:, self._named]]
        common = coded.choices[:, self._common_facts] == self.common
        amounts = np.nan_to_num(coded.amounts, nan=_UNKNOWN_AMOUNT)
        return np.hstack((amounts, common, np.log1p(others)), dtype=np.float32)


def describe(name: str, value: float | str) -> str:
    shown = f"{value:.10g}" if isinstance(value, float) else value or "not given"
    if len(shown) >= _LONGEST_VALUE:
        shown = shown.rstrip() + "…"
    return f"{name.replace('_', ' ')}: {shown}"


def _squashed(amounts: Floats) -> Floats:
    """Rewards and counts span orders of magnitude."""
    return np.sign(amounts) * np.log1p(np.abs(amounts))
