"""The flat gold rule and the screening paper's three techniques (Definitions 4 to 6).

`weigh` turns gold answers into evidence, whatever the policy. `verdicts` and `reasons` apply a policy to it.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from workers.stats.answers import Codes, Floats, Mask
from workers.stats.policy import Method, Policy, Verdict
from workers.stats.rasch.abilities import Abilities, Span, chance, estimate_abilities, ratio
from workers.stats.rasch.responses import Responses
from workers.stats.zones import in_zone

ENTROPY_LIMIT = 0.89
"""Bits, from Definition 5."""

MIN_GOLD_ANSWERS = 4
"""With fewer, a worker is on probation."""


@dataclass(frozen=True)
class Evidence(Abilities):
    """One entry per worker."""

    gold_answers: Codes
    gold_right: Codes
    zone_size: Codes
    zone_right: Codes
    zone_sum: Floats
    """Definition 6: Σ (2x − 1)·P over the success zone."""

    @property
    def gold_accuracy(self) -> Floats:
        return ratio(self.gold_right, self.gold_answers)

    @property
    def zone_accuracy(self) -> Floats:
        """Definition 4: Σ x / |SZ|."""
        return ratio(self.zone_right, self.zone_size)

    @property
    def zone_entropy(self) -> Floats:
        """Definition 5: −Σ p·log₂ p over the shares right and wrong in the success zone."""
        shares = np.stack([self.zone_accuracy, 1 - self.zone_accuracy])
        return (shares * np.log2(1 / np.where(shares > 0, shares, 1))).sum(axis=0)


def weigh(responses: Responses, difficulty: Floats, span: Span) -> Evidence:
    """Every worker's evidence, given a difficulty per question. An unknown one counts as average."""
    difficulty = np.where(np.isnan(difficulty), 0.0, difficulty)
    abilities = estimate_abilities(responses, difficulty, span)
    theta, beta = abilities.ability[responses.worker], difficulty[responses.question]
    zone = in_zone(beta, theta)
    return Evidence(
        **vars(abilities),
        gold_answers=responses.length,
        gold_right=responses.score,
        zone_size=responses.per_worker(zone).astype(np.intp),
        zone_right=responses.per_worker(zone & responses.right).astype(np.intp),
        zone_sum=responses.per_worker(zone * (2 * responses.right - 1) * chance(theta, beta)),
    )


def weigh_one(right: ArrayLike, difficulty: ArrayLike, span: Span) -> Evidence:
    """One worker's evidence, from the mark and the difficulty of each of their gold answers."""
    marks = np.asarray(right, dtype=bool)
    responses = Responses(np.zeros(len(marks), dtype=np.intp), np.arange(len(marks)), marks, 1, len(marks))
    return weigh(responses, np.asarray(difficulty, dtype=float), span)


def eliminated(evidence: Evidence, required_accuracy: float) -> dict[Method, Mask]:
    """Whom each rule eliminates, as published. So does an empty success zone."""
    empty = evidence.zone_size == 0
    return {
        "gold": evidence.gold_accuracy < required_accuracy,
        "skill-adapted": empty | (evidence.zone_accuracy < required_accuracy),
        "entropy": empty | (evidence.zone_entropy > ENTROPY_LIMIT),
        "rasch": empty | (evidence.zone_sum < required_accuracy),
    }


def verdicts(evidence: Evidence, policy: Policy) -> dict[Method, list[Verdict]]:
    """Under each of the four methods. A worker who is kept but fails the flat rule is redirected."""
    failed = eliminated(evidence, policy.required_accuracy)
    outcomes = np.array(["retain", "redirect", "exclude", "probation"], dtype=object)
    too_few = evidence.gold_answers < MIN_GOLD_ANSWERS
    return {
        method: outcomes[np.where(too_few, 3, np.where(out, 2, failed["gold"]))].tolist()
        for method, out in failed.items()
    }


def reasons(evidence: Evidence, policy: Policy) -> list[str]:
    """Each worker's verdict in plain words, under the policy's method, which must be a published one."""
    measure = evidence.zone_entropy if policy.method == "entropy" else evidence.zone_sum
    columns = evidence.gold_right, evidence.gold_answers, evidence.zone_right, evidence.zone_size, measure
    rows = zip(verdicts(evidence, policy)[policy.method], *(each.tolist() for each in columns), strict=True)
    return [_reason(policy, *row) for row in rows]


def _reason(
    policy: Policy,
    verdict: Verdict,
    right: int,
    answers: int,
    zone_right: int,
    zone_size: int,
    measure: float,
) -> str:
    if verdict == "probation":
        seen = f"only {answers} gold question{'s' * (answers > 1)}" if answers else "no gold questions"
        return f"Answered {seen}; at least {MIN_GOLD_ANSWERS} are needed for a verdict."

    needed = policy.required_accuracy
    required = f"the required {100 * needed:g}%"
    overall = (
        f"{right} of {answers} gold questions right ({_beside(100 * right / answers, 100 * needed, 0)}%)"
    )
    if policy.method == "gold":
        return f"Got {overall}, {'below' if verdict == 'exclude' else 'which meets'} {required}."
    if not zone_size:
        return f"Got {overall}. Even the easiest of them was above the ability that this shows."

    failed = verdict == "exclude"
    against = "below" if failed else "which meets"
    zone = (
        f"Got {zone_right} of the {zone_size} gold question{'s' * (zone_size > 1)} within their ability right"
    )
    if policy.method == "skill-adapted":
        finding = f"{zone} ({_beside(100 * zone_right / zone_size, 100 * needed, 0)}%), {against} {required}."
    elif policy.method == "entropy":
        pattern = "a mix that looks random" if failed else "a consistent pattern"
        finding = f"{zone}, {pattern} (entropy {_beside(measure, ENTROPY_LIMIT, 2)}, limit {ENTROPY_LIMIT})."
    else:
        points = f"{_beside(measure, needed, 2)}, {against} the required {needed:g}"
        finding = f"{zone}. With easier ones counting more, that scores {points}."
    if verdict == "redirect":
        return f"{finding} Overall got {overall}, below {required}, so easier work fits better."
    return f"{finding} Overall got {overall}."


def _beside(value: float, limit: float, digits: int) -> str:
    """Rounded, but never onto a limit that it differs from: "70%, below 70%" would read as a mistake."""
    while (
        digits < 6 and abs(value - limit) > 1e-9 and (round(value, digits) - limit) * (value - limit) < 1e-12
    ):
        digits += 1
    return f"{value:.{digits}f}"
