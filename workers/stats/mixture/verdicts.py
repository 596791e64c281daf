"""From evidence to verdicts, with the guards that keep a wrong model from costing anyone their work."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy.special import expit, logit

from workers.stats.answers import Floats, Mask
from workers.stats.cores import in_runs
from workers.stats.mixture.agreement import z_score
from workers.stats.mixture.habits import stories
from workers.stats.mixture.model import (
    ABILITIES,
    BIASED,
    KNOWS,
    NOT_READING,
    PLAIN,
    WORKERS_AT_A_TIME,
    Population,
    abilities,
    log_bell,
    log_evidence,
    log_normalise,
    log_total,
)
from workers.stats.policy import Policy, Verdict

Ground = Literal[
    "retain",
    "redirect",
    "exclude",
    "copying",
    "gold_leak",
    "contrary",
    "beats_chance",
    "too_hard",
    "held",
    "undecided",
]
"""Why a verdict was reached. Those not named for a verdict are kinds of probation."""

CLEAR_BELOW = 0.2
CLEARING_Z = 1.64
"""Clearing needs positive evidence: on a very hard quiz, the weak and the random fit the model alike."""

_FEWEST_ANSWERS = 5
"""On fewer, the z-score is no guide: a coin gets four right once in sixteen times."""

PROTECTING_Z = 2.0
"""Nobody who beats their own answers shuffled by this much is excluded."""

CERTAIN_ABOVE = 0.99
_CERTAIN_MISSES = 6
_CERTAIN_ODDS = 200
"""How much likelier not reading must make the answers: a high share of cheats cannot supply the odds."""

_LEAST_ABILITY, _PATIENCE = -1.25, (25, 50)
"""Where a worker knows about a quarter of the questions, and the answers over which less is excused."""

_HABIT_ODDS = 3
_MODEST = Population()

_UNMODELLED = 0.05
"""Workers who read in some way that the model lacks, for each who does not read."""

_LEAK_ODDS = 4.0
"""The logarithm of how much likelier not reading must make their other answers."""

_FAIR_CHANCE = 2.5
"""The checked questions that a typical honest worker would have known, below which nobody is excluded."""


@dataclass(frozen=True)
class Standing:
    """What the evidence shows, whatever the policy. One entry per worker."""

    p_fraud: Floats
    log_odds: Floats
    """Of the answers if not reading against if honest, however little an honest worker may know."""
    z: Floats
    """Agreement with gold and consensus, against their own answers shuffled."""
    ability: Floats
    ability_se: Floats
    expected_accuracy: Floats
    cleared: Mask

    @classmethod
    def of(cls, sums: np.ndarray, population: Population) -> Self:
        def estimates(rows: slice) -> Floats:
            plain = sums["log_answers"][rows, PLAIN]
            return np.array([*_log_odds(sums[rows], population), *abilities(plain, population)]).T

        log_odds, in_time, ability, ability_se = in_runs(estimates, len(sums), WORKERS_AT_A_TIME).T
        z = z_score(sums["agreement"])
        ranked = sums["rank_agreement"][:, 1] > 0
        z = np.where(ranked, np.maximum(z, z_score(sums["rank_agreement"])), z)
        # Beating a shuffle by a wide margin shows reading even where neither honest story fits.
        unmodelled = _UNMODELLED * np.expm1((z.clip(PROTECTING_Z, 30) ** 2 - PROTECTING_Z**2) / 2)
        not_reading = expit(in_time + logit(population.stories[-1]))
        p_fraud = not_reading / (1 + not_reading * unmodelled)
        return cls(
            p_fraud=p_fraud,
            cleared=(p_fraud < CLEAR_BELOW) & (z >= CLEARING_Z) & (sums["judged"] >= _FEWEST_ANSWERS),
            log_odds=log_odds,
            z=z,
            ability=ability,
            ability_se=ability_se,
            expected_accuracy=_expected_accuracy(sums, ability, population),
        )


def grounds(
    sums: np.ndarray, standing: Standing, flags: dict[str, Mask], population: Population, policy: Policy
) -> list[Ground]:
    """For each worker, the first rule that applies."""
    suspect = (standing.p_fraud >= policy.exclude_above) & (standing.z < PROTECTING_Z)
    # Where every true answer is the same, a constant answer is also a perfect one.
    missed = sums["checked"] >= sums["right"] + 2
    excludable = suspect & missed & (sums["knowable"] >= _FAIR_CHANCE)
    too_hard = (sums["knowable"] < _FAIR_CHANCE) & (sums["checked"] >= 4)
    rules: dict[Ground, Mask] = {
        "gold_leak": flags["gold_leak"],
        "contrary": flags["contrary"],
        "exclude": excludable & (not population.hold),
        "copying": flags["copying"],
        "retain": standing.cleared & (standing.expected_accuracy >= policy.required_accuracy),
        "redirect": standing.cleared,
        "beats_chance": standing.z >= PROTECTING_Z,
        "held": excludable,
        "too_hard": too_hard & (sums["knowable"] < 0.25 * sums["checked"]),
        "undecided": np.ones(len(sums), dtype=bool),
    }
    return np.array(list(rules), dtype=object)[np.argmax(list(rules.values()), axis=0)].tolist()


def gold_leak(sums: np.ndarray, population: Population) -> Mask:
    """Nearly always right on gold, and at chance on questions where someone that able would not be."""
    leaks = (sums["gold"] >= 5) & (sums["gold_right"] >= 0.85 * sums["gold"])
    leaks &= z_score((sums["agreement"] - sums["gold_agreement"]).clip([-np.inf, 0])) < CLEARING_Z
    if leaks.any():
        on_gold, overall = sums["log_gold"][leaks], sums["log_answers"][leaks, PLAIN]
        leaks[leaks] = log_evidence(on_gold, population) - log_evidence(overall, population) >= _LEAK_ODDS
    return leaks


def verdict(ground: Ground) -> Verdict:
    return ground if ground == "retain" or ground == "redirect" or ground == "exclude" else "probation"


def certain(evidence: np.ndarray, standing: Standing) -> Mask:
    """Whether an exclusion would be sure enough to enforce, though it is looked for after every HIT."""
    sums = evidence["sums"]
    # A sleeper is judged on a stretch that was picked for being their worst.
    odds = _CERTAIN_ODDS * np.where(evidence["sleeper"], 10, 1)
    return (
        (standing.p_fraud >= CERTAIN_ABOVE)
        & (standing.log_odds >= np.log(odds))
        & (standing.z < CLEARING_Z)
        & (sums["checked"] >= sums["right"] + _CERTAIN_MISSES)
    )


def _log_odds(sums: np.ndarray, population: Population) -> tuple[Floats, Floats]:
    """Not reading against honest: with every doubt in the worker's favour, and as that favour runs out."""
    weight = stories(sums["log_answers"], sums["log_habits"])
    prior = population.log_prior[:NOT_READING] - np.log1p(-population.stories[-1])
    # Knowing next to nothing is no different from not reading, so as answers add up it stops being an excuse.
    edge = min(_LEAST_ABILITY, population.ability - 1.6 * population.ability_sd)
    excuse = np.logaddexp(0, 4 * (edge - np.tile(ABILITIES, 2)))
    worn = np.interp(sums["judged"], _PATIENCE, [0, 1])[:, None] * excuse
    excused = weight[:, :NOT_READING] + prior
    honest = np.array([log_total(excused), log_total(excused - worn)])

    # Where one class is by far the commonest, careful workers choose it over and over too. So a habit counts
    # for only so much, and the rest must come from missing what a modest reader would get.
    modest = _MODEST if population.ability > _MODEST.ability else population
    despite_habit = np.log(_HABIT_ODDS) - log_evidence(sums["log_answers"][:, BIASED], modest)
    odds = np.minimum(weight[:, NOT_READING] - honest, np.maximum(-honest, despite_habit))
    return odds[0], odds[1]


def _expected_accuracy(sums: np.ndarray, ability: Floats, population: Population) -> Floats:
    if population.accuracy:
        return np.interp(ability, ABILITIES, population.accuracy)
    floor = (sums["by_chance"] + 0.25 * 1e-3) / (sums["checked"] + 1e-3)
    knows = KNOWS @ np.exp(log_normalise(log_bell(0.0, population.difficulty_sd)))
    return floor + (1 - floor) * np.interp(ability, ABILITIES, knows)
