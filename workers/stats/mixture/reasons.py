"""Verdicts in plain words, fit to be read to the worker."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workers.stats.mixture.verdicts import Ground, Standing
from workers.stats.policy import Policy


class _Facts(NamedTuple):
    judged: int
    checked: int
    right: int
    near: int
    by_chance: float
    easiest: int
    easiest_missed: int
    favourite: bytes
    favourite_count: float
    favourite_expected: float
    expected_accuracy: float


def reasons(evidence: np.ndarray, standing: Standing, grounds: Sequence[Ground], policy: Policy) -> list[str]:
    sums, favourite = evidence["sums"], evidence["labels"][:, 0]
    columns = [
        *(sums[name] for name in ("judged", "checked", "right", "near", "by_chance")),
        (evidence["easiest"]["ease"] > 0).sum(axis=1),
        evidence["easiest"]["missed"].sum(axis=1),
        evidence["favourite"],
        favourite["count"],
        favourite["expected"],
        standing.expected_accuracy,
    ]
    rows = map(_Facts._make, zip(*(each.tolist() for each in columns), strict=True))
    return [_reason(ground, facts, policy) for ground, facts in zip(grounds, rows, strict=True)]


def _reason(ground: Ground, facts: _Facts, policy: Policy) -> str:
    if not facts.judged:
        return "No answers to judge yet."
    match ground:
        case "retain" | "redirect":
            return f"{_score(facts)} {_outlook(ground, facts.expected_accuracy, policy.required_accuracy)}"
        case "exclude":
            return f"{_signs(facts)} The answers do not appear to depend on the questions."
        case "held":
            return f"{_signs(facts)} Nobody is excluded until the project's gold questions have been checked."
        case "too_hard":
            return (
                f"{_score(facts)} These questions were hard for everyone, so easier ones are needed to tell."
            )
        case "beats_chance":
            return f"{_score(facts)} That is better than chance, but more answers are needed to be sure."
        case "undecided":
            return f"{_score(facts)} That is too little to tell either way; more answers will decide."


def _score(facts: _Facts) -> str:
    if not facts.checked:
        answers = f"{facts.judged} answer{'s' * (facts.judged > 1)}"
        return f"Gave {answers}, with no gold or firm consensus to check against."
    questions = f"{facts.checked} question{'s' * (facts.checked > 1)}"
    near = f", and was one step off on {facts.near}" if facts.near else ""
    return f"Got {facts.right} of {questions} with a known or agreed answer right{near}."


def _outlook(ground: Ground, expected: float, required: float) -> str:
    # Rounded away from the limit: "70%, below the required 70%" would read as a mistake.
    percent = (
        int(100 * expected)
        if ground == "redirect"
        else max(round(100 * expected), int(np.ceil(100 * required)))
    )
    outlook = f"Expected to get about {percent}% of this project's questions right"
    if ground == "retain":
        return f"{outlook}, which meets the required {100 * required:g}%."
    return (
        f"The work is honest. {outlook}, below the required {100 * required:g}%, so easier ones fit better."
    )


def _signs(facts: _Facts) -> str:
    count = int(facts.favourite_count)
    signs = []
    leans = count > 0.5 * facts.judged and count >= 1.4 * facts.favourite_expected
    if leans:
        share = f"all {count}" if count == facts.judged else f"{count} of {facts.judged}"
        signs.append(f"Chose “{facts.favourite.decode()}” on {share} questions.")
    if facts.checked and not (leans and facts.right > 1.3 * facts.by_chance):
        signs.append(f"{_score(facts)[:-1]}, where guessing gets about {facts.by_chance:.0f}.")
    elif facts.checked:
        signs.append(f"{_score(facts)[:-1]}, about what that habit gets without reading.")
    if facts.easiest >= 3 and facts.easiest_missed >= 2:
        missed = "all" if facts.easiest_missed == facts.easiest else facts.easiest_missed
        signs.append(f"Missed {missed} of the {facts.easiest} easiest questions.")
    return " ".join(signs) or _score(facts)
