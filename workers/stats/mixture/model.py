"""The stories of a worker, and the messages that one answer carries between its worker and its question.

An honest worker knows the answer with probability σ(ability − difficulty) and otherwise guesses: evenly in
the `plain` story, which is Rasch with a guessing floor, and by habit in the `biased` one. A worker who is not
reading always answers by habit. Likelihoods are relative to an even choice among the question's options.
"""

import json
from dataclasses import asdict, dataclass
from functools import cached_property, lru_cache
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from workers.formats.errors import InputError
from workers.stats.answers import Floats
from workers.stats.rasch.abilities import chance

Grid = NDArray[np.float32]
"""A row per answer, worker or cell, and a column per point of a grid."""

FORMAT = 1
ABILITIES = np.linspace(-3.0, 6.0, 16)
DIFFICULTIES = np.linspace(-4.5, 4.5, 13)
PLAIN, BIASED = slice(0, len(ABILITIES)), slice(len(ABILITIES), 2 * len(ABILITIES))
NOT_READING = 2 * len(ABILITIES)
"""A worker's columns are the abilities under each honest story, and then this one."""

WORKERS_AT_A_TIME = 2_048
"""Few enough for their grids to stay in the processor's cache."""

BIAS_COST = 0.7
"""Logits."""

_SLIP = 0.005
KNOWS = ((1 - _SLIP) * chance(ABILITIES[:, None], DIFFICULTIES)).astype(np.float32)
"""Ability × difficulty. Even the best slip now and then, so no single miss is damning."""

ONES = np.ones(len(DIFFICULTIES), dtype=np.float32)
"""A product with these sums short rows several times faster than `sum` does."""

_KNOWS_T, _EVERY_ABILITY = KNOWS.T.copy(), np.ones(NOT_READING, dtype=np.float32)
_DIFFICULTIES_32 = DIFFICULTIES.astype(np.float32)
_FLOOR = -60.0
"""Lower logarithms are raised to this: numbers close to underflow are many times slower to multiply."""


@dataclass(frozen=True)
class Population:
    """What all of a project's workers and questions share. The defaults describe a project not yet fitted."""

    ability: float = 0.5
    ability_sd: float = 1.1
    difficulty_sd: float = 1.3
    stories: tuple[float, ...] = (0.6, 0.15, 0.25)
    """The shares of plain, biased and not reading."""
    lure: float = 0.0
    """The correlation of two honest mistakes on one question: 0 if they fall evenly, 1 if always alike."""
    dependence: float = 0.6
    """How far workers' errors go together, from 0: see `labels`."""
    log_seconds: float | None = None
    """Of the time that an honest answer usually takes."""
    options: float = 0.0
    """On the typical question."""
    accuracy: tuple[float, ...] = ()
    """On the typical question, at each of `ABILITIES`."""
    labels: tuple[str, ...] = ()
    """Where they are shared. The next two follow their order."""
    class_shares: tuple[float, ...] = ()
    confusion: tuple[tuple[float, ...], ...] = ()
    """True label × the label that honest mistakes go to."""
    scale: tuple[str, ...] = ()
    gold_span: tuple[float, float] = (0.0, 0.0)
    """On the conditional-likelihood scale."""
    hold: str = ""
    """The code of the alert, if any, because of which nobody is excluded."""

    def to_bytes(self) -> bytes:
        return bytes([FORMAT]) + json.dumps(asdict(self)).encode()

    @classmethod
    @lru_cache(maxsize=64)
    def from_bytes(cls, data: bytes) -> Self:
        if not data:
            return cls()
        check_format(data)
        return cls(**{name: _frozen(value) for name, value in json.loads(data[1:]).items()})

    @cached_property
    def ability_prior(self) -> Floats:
        """Logarithms, at each of `ABILITIES`."""
        return log_normalise(log_bell(self.ability, self.ability_sd, ABILITIES))

    @cached_property
    def log_prior(self) -> Floats:
        """Over a worker's columns."""
        plain, biased, not_reading = np.log(self.stories)
        # A habit is read from all of a worker's answers, known ones too, so it absorbs some of their ability.
        lower = log_normalise(log_bell(self.ability - BIAS_COST, self.ability_sd + 0.3, ABILITIES))
        return np.concatenate([self.ability_prior + plain, lower + biased, [not_reading]])

    @cached_property
    def typical_knows(self) -> Floats:
        """At each of `DIFFICULTIES`: the chance that an honest worker drawn at random knows the answer."""
        return np.exp(self.ability_prior) @ KNOWS


def check_format(data: bytes) -> None:
    if data[0] != FORMAT:
        raise InputError(
            "The stored screening was made by another version of crowdqc. Screen the project again."
        )


def weigh_answers(hit: Grid, miss: Grid, reach: Grid, habit: Grid, distraction: Grid) -> Grid:
    """Each answer's log-likelihood at each ability, under the plain story and then the biased one.

    `hit` and `miss` are the odds, by difficulty, that the answer is right and that it is wrong, as everyone
    else's answers have it. The columns of one value per answer are:

    - `reach`: how much likelier a right answer is from knowing than from an even guess;
    - `habit`: how much likelier the worker is to choose this label than an even guess is;
    - `distraction`: the same for an honest mistake on this question.

    The biased story's likelihood is relative to that of the worker's habits.
    """
    reach, habit, distraction = reach[:, 0], habit[:, 0], distraction[:, 0]
    right, wrong = hit @ ONES, miss @ ONES
    scale = 1 / (right + wrong)
    # Each story's likelihood is that of a guess, and what the chance of knowing adds to it or takes away.
    guess = np.ones((len(hit), 2), dtype=np.float32)
    guess[:, 0] = (right + distraction * wrong) * scale
    likelihood = np.empty((len(hit), NOT_READING), dtype=np.float32)
    for story, gain, loss in (PLAIN, reach - 1, distraction * scale), (BIASED, reach / habit - 1, scale):
        knowing = scaled(hit, gain * scale)
        knowing -= scaled(miss, loss)
        np.matmul(knowing, _KNOWS_T, out=likelihood[:, story])
    likelihood += guess.repeat(len(ABILITIES)).reshape(likelihood.shape)
    return np.log(likelihood, out=likelihood)


def weigh_votes(log_belief: Grid, reach: Grid, habit: Grid) -> tuple[Grid, Grid]:
    """By difficulty: how likely each answer is if it is right, and if it is wrong, up to a common factor.

    `log_belief` is over the columns of its worker, with this answer left out.
    """
    belief = bounded_exp(log_belief)
    return weigh_by_belief(belief[:, :NOT_READING], belief[:, NOT_READING], reach, habit)


def weigh_by_belief(honest: Grid, not_reading: np.ndarray, reach: Grid, habit: Grid) -> tuple[Grid, Grid]:
    """`weigh_votes`, from the belief itself."""
    plain, biased = honest[:, PLAIN] @ KNOWS, honest[:, BIASED] @ KNOWS
    if_wrong = across(honest @ _EVERY_ABILITY + not_reading)
    if_wrong -= plain
    if_wrong -= biased
    if_right = scaled(plain, reach)
    if_right += scaled(biased, reach / habit)
    if_right += if_wrong
    return if_right, if_wrong


def across(values: np.ndarray) -> Grid:
    """One value per row, at every difficulty. Broadcasting over such short rows is slower."""
    return values.repeat(len(DIFFICULTIES)).reshape(-1, len(DIFFICULTIES))


def scaled(grid: Grid, values: np.ndarray) -> Grid:
    """Each row times its value."""
    product = across(values)
    product *= grid
    return product


def trusted_belief(log_voters: Grid, population: Population) -> Grid:
    """The votes of a trusted worker weigh as those of an honest one who is not far below the typical."""
    belief = np.full((len(log_voters), NOT_READING + 1), -np.inf, dtype=np.float32)
    lowest = population.ability - population.ability_sd
    able = np.where(lowest <= ABILITIES, population.ability_prior, -np.inf)
    belief[:, PLAIN] = log_normalise(log_voters[:, PLAIN] + able)
    return belief


def bounded(logarithm: np.ndarray) -> np.ndarray:
    return logarithm.clip(_FLOOR, np.inf)  # Thrice as fast as `maximum`.


def bounded_exp(logarithm: np.ndarray) -> np.ndarray:
    result = bounded(logarithm)
    return np.exp(result, out=result)


def row_peaks(rows: np.ndarray) -> np.ndarray:
    """The highest along the last axis. `max` is slow on many short rows."""
    if rows.ndim != 2 or len(rows) < 64:
        return rows.max(axis=-1)
    runs = range(0, len(rows), 4096)
    return np.concatenate([np.ascontiguousarray(rows[first : first + 4096].T).max(axis=0) for first in runs])


def log_total(log_weight: np.ndarray) -> np.ndarray:
    """The logarithm of each row's sum."""
    peak, ones = row_peaks(log_weight), np.ones(log_weight.shape[-1], dtype=log_weight.dtype)
    return peak + np.log(bounded_exp(log_weight - peak[..., None]) @ ones)


def log_normalise(log_weight: np.ndarray) -> np.ndarray:
    """Each row as the logarithms of probabilities."""
    shifted = log_weight - row_peaks(log_weight)[..., None]
    shifted -= np.log(bounded_exp(shifted) @ np.ones(shifted.shape[-1], dtype=shifted.dtype))[..., None]
    return shifted


def log_bell(
    mean: float | np.ndarray, sd: float | np.ndarray, grid: np.ndarray = _DIFFICULTIES_32
) -> np.ndarray:
    """A normal density on a grid, up to a constant."""
    return -0.5 * np.square((grid - mean) / sd)


def log_evidence(log_answers: np.ndarray, population: Population) -> Floats:
    """The log-likelihood of honest work, whatever the ability, from sums over the plain story's columns."""
    return log_total(log_answers + population.ability_prior)


def abilities(log_answers: np.ndarray, population: Population) -> tuple[Floats, Floats]:
    """Each row's ability and its standard error, from sums over the plain story's columns."""
    weight = probabilities((log_answers + population.ability_prior) @ _REFINE)
    mean = weight @ _FINE
    return mean, np.sqrt((weight @ _FINE**2 - mean**2).clip(0) + np.diff(_FINE[:2]) ** 2 / 12)


def moments(log_weight: np.ndarray, grid: Floats) -> tuple[Floats, Floats]:
    """Each row's mean and standard deviation, read off a parabola where the grid is too coarse for it."""
    weight = probabilities(log_weight)
    mean = weight @ grid
    sd = np.sqrt(np.maximum(weight @ grid**2 - mean**2, 0))
    step = grid[1] - grid[0]
    narrow = np.flatnonzero(sd < 0.55 * step)
    if len(narrow):
        peak = weight[narrow].argmax(axis=1).clip(1, len(grid) - 2)
        before, at, after = log_weight[narrow, peak + np.array([[-1], [0], [1]])]
        bend = np.maximum(2 * at - before - after, 1.0)
        mean[narrow] = grid[peak] + step * ((after - before) / (2 * bend)).clip(-1, 1)
        sd[narrow] = step / np.sqrt(bend)
    return mean, sd


def column(values: np.ndarray) -> Grid:
    return values.astype(np.float32)[:, None]


def probabilities(log_weight: np.ndarray) -> np.ndarray:
    """Each row, summing to one."""
    weight = bounded_exp(log_weight - row_peaks(log_weight)[:, None])
    weight /= (weight @ np.ones(weight.shape[1], dtype=weight.dtype))[:, None]
    return weight


def _cubic_weights(grid: Floats, points: Floats) -> Floats:
    """Grid × point: the matrix that interpolates through each point's four nearest neighbours."""
    near = (np.searchsorted(grid, points) - 2).clip(0, len(grid) - 4)[:, None] + np.arange(4)
    powers = (grid[near] - points[:, None])[:, :, None] ** np.arange(4)
    weights = np.zeros((len(points), len(grid)))
    np.put_along_axis(weights, near, np.linalg.inv(powers)[:, 0], axis=1)
    return weights.T


def _frozen(value: Any) -> Any:
    return tuple(map(_frozen, value)) if isinstance(value, list) else value


# A long record pins an ability down more closely than the grid's step.
_FINE = np.linspace(ABILITIES[0], ABILITIES[-1], 76)
_REFINE = _cubic_weights(ABILITIES, _FINE)
