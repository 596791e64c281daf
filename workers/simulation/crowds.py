"""Simulated crowds: honest workers who follow the Rasch model, and cheats who never read the question."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from workers.stats.answers import Answers, Codes, Floats, Mask
from workers.stats.rasch.abilities import chance

Kind = Literal["honest", "uniform", "biased", "constant", "cycling"]

CHEATS: tuple[Kind, ...] = ("uniform", "biased", "uniform", "constant", "uniform", "cycling")
"""The mix of cheats: half uniform, and a sixth each of the others."""

_BIAS = 0.5
"""How often a biased cheat takes their favourite without even a random look at the rest."""


@dataclass(frozen=True)
class SimulatedWorker:
    kind: Kind = "honest"
    ability: float = np.nan
    """In logits; NaN for a cheat."""
    favourite: float = 0.0
    """From 0 to below 1: how far down the options lies the one that a cheat prefers or starts from."""

    @property
    def honest(self) -> bool:
        return self.kind == "honest"

    def answer(
        self, rng: np.random.Generator, truth: ArrayLike, difficulty: ArrayLike, options: ArrayLike
    ) -> Codes:
        """The position chosen on each question, given the right position and the number of options."""
        truth = np.asarray(truth, dtype=np.intp)
        options = np.broadcast_to(np.asarray(options, dtype=np.intp), truth.shape)
        guess, favourite = rng.integers(options), (self.favourite * options).astype(np.intp)
        match self.kind:
            case "honest":
                knows = rng.random(len(truth)) < chance(self.ability, np.asarray(difficulty, dtype=float))
                return np.where(knows, truth, guess)
            case "uniform":
                return guess
            case "biased":
                return np.where(rng.random(len(truth)) < _BIAS, favourite, guess)
            case "constant":
                return favourite
            case "cycling":
                return (favourite + np.arange(len(truth))) % options


@dataclass(frozen=True)
class SimulatedProject:
    """Answers with the facts behind them, in the order of `answers.workers` and `answers.questions`."""

    answers: Answers
    workers: Sequence[SimulatedWorker]
    truth: Sequence[str]
    difficulty: Floats

    @property
    def honest(self) -> Mask:
        return np.array([each.honest for each in self.workers], dtype=bool)


def make_crowd(
    rng: np.random.Generator, honest: int, cheats: int = 0, *, ability: float = 0.7, ability_sd: float = 1.0
) -> list[SimulatedWorker]:
    """Honest workers of normally distributed ability, and then cheats in the mix of `CHEATS`."""
    return [
        *(SimulatedWorker(ability=each) for each in rng.normal(ability, ability_sd, honest).tolist()),
        *(SimulatedWorker(CHEATS[i % len(CHEATS)], favourite=rng.random()) for i in range(cheats)),
    ]


def ability_for(
    accuracy: float, options: int, *, ability_sd: float = 1.0, difficulty_sd: float = 1.2
) -> float:
    """The mean ability at which honest workers get this share right, on questions of mean difficulty 0."""
    points, weights = np.polynomial.hermite_e.hermegauss(31)
    means = np.linspace(-8, 8, 321)
    knows = chance(means[:, None], points * np.hypot(ability_sd, difficulty_sd)) @ weights / weights.sum()
    return float(np.interp(accuracy, knows + (1 - knows) / options, means))


def simulate_project(
    rng: np.random.Generator,
    crowd: Sequence[SimulatedWorker],
    questions: int,
    *,
    options: int = 4,
    per_worker: int | None = None,
    gold_share: float = 0.4,
    difficulty_sd: float = 1.2,
) -> SimulatedProject:
    """Each worker answers `per_worker` questions drawn at random, or all of them."""
    truth, difficulty = rng.integers(options, size=questions), rng.normal(0, difficulty_sd, questions)
    asked = [rng.choice(questions, per_worker or questions, replace=False) for _ in crowd]
    given = [each.answer(rng, truth[q], difficulty[q], options) for each, q in zip(crowd, asked, strict=True)]
    names, labels = _names("q", questions), _names("option ", options)
    answers = Answers.from_columns(
        names[np.concatenate(asked)].tolist(),
        _names("w", len(crowd)).repeat(per_worker or questions).tolist(),
        labels[np.concatenate(given)].tolist(),
        gold={names[q]: labels[truth[q]] for q in spread_evenly(difficulty, round(gold_share * questions))},
        options=dict.fromkeys(names.tolist(), labels.tolist()),
    )
    return SimulatedProject(answers, crowd, labels[truth].tolist(), difficulty)


def spread_evenly(difficulty: Floats, count: int) -> Codes:
    """That many questions, at even steps from the easiest to the hardest."""
    steps = (np.arange(count) + 0.5) * len(difficulty) / max(count, 1)
    return np.argsort(difficulty, kind="stable")[steps.astype(np.intp)]


def _names(prefix: str, count: int) -> np.ndarray:
    """Padded, so that they sort in this order."""
    return np.array([f"{prefix}{i + 1:0{len(str(count))}}" for i in range(count)], dtype=object)
