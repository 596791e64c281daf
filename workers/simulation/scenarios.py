"""A simulated project and the people who come to work on it. Questions and workers are numbered from 0."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import ndtri

from workers.formats.errors import InputError
from workers.simulation.crowds import CHEATS, SimulatedWorker, ability_for
from workers.stats.answers import Codes
from workers.stats.rasch.abilities import chance

Twist = Literal["none", "distractors", "skewed", "specialists", "ring", "sleepers", "wrong-gold"]
TWISTS: dict[Twist, str] = {
    "none": "the crowd follows the model",
    "distractors": "most honest mistakes fall on one tempting option",
    "skewed": "70% of questions share a label, and honest people lean towards a favourite option",
    "specialists": "skill differs by topic, and questions differ in how well they tell people apart",
    "ring": "the cheats share one made-up answer key",
    "sleepers": "the cheats work honestly for their first two HITs",
    "wrong-gold": "a tenth of the gold has the wrong answer",
}

_ABILITY_SD = 1.2
_DIFFICULTY_SD = 1.3
_GOLDEN_RATIO = (1 + 5**0.5) / 2
_GROUPS = 10
_TOPICS = 5


@dataclass(frozen=True)
class Scenario:
    questions: int = 2000
    """To be labelled; gold comes on top."""
    gold: int = 300
    options: int = 4
    workers: int = 2000
    """The most who will ever come. They arrive one by one, as others leave."""
    at_once: int = 20
    stay: float = 10.0
    """How many HITs a worker asks for, on average, before leaving."""
    cheats: float = 0.30
    honest_accuracy: float = 0.72
    """Of the average honest worker on the average question."""
    hint_correlation: float = 0.0
    group_correlation: float = 0.0
    twist: Twist = "none"

    def __post_init__(self) -> None:
        for name, value, low, high in (
            ("number of questions", self.questions, 1, 200_000),
            ("number of gold questions", self.gold, 0, 20_000),
            ("number of options", self.options, 2, 50),
            ("number of workers", self.workers, 1, 100_000),
            ("number of workers at once", self.at_once, 1, 100_000),
            ("stay", self.stay, 1, 10_000),
            ("share of cheats", self.cheats, 0, 1),
            ("honest accuracy", self.honest_accuracy, round(1 / max(self.options, 2) + 0.02, 2), 0.99),
            ("hint correlation", self.hint_correlation, -1, 1),
            ("group correlation", self.group_correlation, 0, 1),
        ):
            if not low <= value <= high:
                raise InputError(f"The {name} must be from {low} to {high}, not {value}.")
        if self.twist not in TWISTS:
            raise InputError(f"Unknown twist {self.twist!r}. Choose one of: {', '.join(TWISTS)}.")


@dataclass(frozen=True)
class Project:
    """What a set-up may know of the questions."""

    options: int
    key: Codes
    """The accepted answer of a gold question, and -1 for the rest."""
    hints: np.ndarray
    groups: list[str]


class World:
    """One draw of a scenario. The same seed gives every set-up the same questions and the same arrivals."""

    def __init__(self, scenario: Scenario, seed: int) -> None:
        self.scenario = scenario
        self._rng = np.random.default_rng(seed)
        self._draw_questions()
        self._draw_workers()

    def answer(self, worker: int, questions: Codes) -> Codes:
        """The worker's answers to their next HIT."""
        self.hits[worker] += 1
        asleep = self.scenario.twist == "sleepers" and self.hits[worker] <= 2
        if self.is_cheat[worker] and not asleep:
            return self._without_reading(worker, questions)
        return self._honestly(worker, questions)

    def _draw_questions(self) -> None:
        scenario, rng = self.scenario, self._rng
        size, options = scenario.questions + scenario.gold, scenario.options
        standard = rng.normal(size=size)
        self.difficulty = _DIFFICULTY_SD * standard
        self.truth = rng.integers(options, size=size)
        if scenario.twist == "skewed":
            self.truth = np.where(rng.random(size) < 0.7, 0, rng.integers(1, options, size=size))
        self._tempting = (self.truth + rng.integers(1, options, size=size)) % options
        self._ring_key = rng.integers(options, size=size)
        self._topic = rng.integers(_TOPICS, size=size)
        self._slope = rng.lognormal(0, 0.4 * (scenario.twist == "specialists"), size)

        def clue(correlation: float) -> np.ndarray:
            return correlation * standard + np.sqrt(1 - correlation**2) * rng.normal(size=size)

        hints = clue(scenario.hint_correlation)
        group = clue(scenario.group_correlation).argsort().argsort() * _GROUPS // size
        miskeyed = rng.random(size) < 0.1 * (scenario.twist == "wrong-gold")
        key = np.where(miskeyed, self._tempting, self.truth)
        key[: scenario.questions] = -1
        self.project = Project(
            options,
            key,
            hints if scenario.hint_correlation else np.full(size, np.nan),
            [f"group {each}" for each in group] if scenario.group_correlation else [],
        )

    def _draw_workers(self) -> None:
        scenario, rng = self.scenario, self._rng
        size = scenario.workers
        # Cheats and abilities are spread evenly, so that every stretch of arrivals is the crowd as stated.
        self.is_cheat = np.diff(np.floor(rng.random() + scenario.cheats * np.arange(size + 1))) > 0
        self.stay = rng.geometric(1 / scenario.stay, size)
        self.hits = np.zeros(size, dtype=np.intp)
        self._kind = rng.integers(len(CHEATS), size=size)
        self._favourite = rng.integers(scenario.options, size=size)
        mean = ability_for(
            scenario.honest_accuracy, scenario.options, ability_sd=_ABILITY_SD, difficulty_sd=_DIFFICULTY_SD
        )
        quantiles = (rng.random() + _GOLDEN_RATIO * np.cumsum(~self.is_cheat)) % 1
        self.ability = mean + _ABILITY_SD * ndtri(quantiles)
        self._knack = rng.normal(0, 0.8 * (scenario.twist == "specialists"), (size, _TOPICS))

    def _honestly(self, worker: int, questions: Codes) -> Codes:
        rng, size, twist = self._rng, len(questions), self.scenario.twist
        skill = self.ability[worker] + self._knack[worker, self._topic[questions]]
        slope = self._slope[questions]
        knows = rng.random(size) < chance(slope * skill, slope * self.difficulty[questions])
        guess = rng.integers(self.scenario.options, size=size)
        if twist == "skewed":
            guess[rng.random(size) < 0.6] = self._favourite[worker]
        labels = np.where(knows, self.truth[questions], guess)
        if twist == "distractors":
            tempted = (labels != self.truth[questions]) & (rng.random(size) < 0.6)
            labels[tempted] = self._tempting[questions][tempted]
        return labels

    def _without_reading(self, worker: int, questions: Codes) -> Codes:
        options = self.scenario.options
        if self.scenario.twist == "ring":
            return self._ring_key[questions]
        favourite = 0 if self.scenario.twist == "skewed" else (self._favourite[worker] + 0.5) / options
        cheat = SimulatedWorker(CHEATS[self._kind[worker]], favourite=favourite)
        return cheat.answer(self._rng, self.truth[questions], self.difficulty[questions], options)
