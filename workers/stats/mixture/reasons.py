"""Verdicts in plain words, fit to be read to the worker."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from workers.formats.report import counted
from workers.stats.answers import Mask
from workers.stats.mixture.verdicts import Ground, Standing
from workers.stats.policy import Policy


class _Facts(NamedTuple):
    judged: int
    checked: int
    right: int
    near: int
    by_chance: float
    gold: int
    gold_right: int
    timed: int
    too_fast: int
    earlier_checked: int
    earlier_right: int
    ring_size: int
    ring_shared: int
    favourite: bytes
    favourite_count: float
    favourite_expected: float
    easiest: int
    easiest_missed: int
    expected_accuracy: float
    sleeper: bool
    hurried: bool


def reasons(
    evidence: np.ndarray,
    standing: Standing,
    grounds: Sequence[Ground],
    flags: dict[str, Mask],
    policy: Policy,
) -> list[str]:
    sums, favourite = evidence["sums"], evidence["labels"][:, 0]
    columns = [
        *(sums[name] for name in _Facts._fields[:9]),
        *(evidence[name] for name in _Facts._fields[9:14]),
        favourite["count"],
        favourite["expected"],
        (evidence["easiest"]["ease"] > 0).sum(axis=1),
        evidence["easiest"]["missed"].sum(axis=1),
        standing.expected_accuracy,
        flags["sleeper"],
        flags["too_fast"],
    ]
    rows = map(_Facts._make, zip(*(each.tolist() for each in columns), strict=True))
    return [_reason(ground, facts, policy) for ground, facts in zip(grounds, rows, strict=True)]


def _reason(ground: Ground, facts: _Facts, policy: Policy) -> str:
    if not facts.judged:
        return "No answers to judge yet."
    text = _finding(ground, facts, policy)
    if facts.sleeper:
        earlier = f"{facts.earlier_right} of {facts.earlier_checked} right"
        text = f"Worked well at first ({earlier}), which still counts. Then {text[0].lower()}{text[1:]}"
    if facts.ring_size:
        others = counted(facts.ring_size - 1, "other account")
        text += (
            f" Answers closely match those of {others}, including {facts.ring_shared} identical wrong ones."
        )
    if facts.hurried:
        text += f" {facts.too_fast} of {facts.timed} answers took under a third of the usual time."
    return text


def _finding(ground: Ground, facts: _Facts, policy: Policy) -> str:
    score = _score(facts)
    match ground:
        case "retain" | "redirect":
            return f"{score}. {_outlook(ground, facts.expected_accuracy, policy.required_accuracy)}"
        case "exclude":
            return f"{_signs(facts)} The answers do not appear to depend on the questions."
        case "held":
            return f"{_signs(facts)} No decision is made until the project's own questions have been checked."
        case "copying":
            return f"{score}, but it is unclear whose work that is, so a person needs to look."
        case "gold_leak":
            return (
                f"Got {facts.gold_right} of {facts.gold} gold questions right, but only "
                f"{facts.right - facts.gold_right} of {facts.checked - facts.gold} others with an agreed "
                "answer, which is about what guessing gets. A person needs to look."
            )
        case "contrary":
            return (
                f"{score}, far fewer than the {facts.by_chance:.0f} that guessing gets. "
                "The instructions may have been misread, so a person needs to look."
            )
        case "too_hard":
            return f"{score}. These questions are hard for everyone, so easier ones are needed to tell."
        case "beats_chance":
            return f"{score}. That is better than chance, but more answers are needed to be sure."
        case "undecided":
            return f"{score}. That is not enough to tell either way; more answers will decide."


def _score(facts: _Facts) -> str:
    if not facts.checked:
        return f"Gave {counted(facts.judged, 'answer')}, with no gold or firm consensus to check against"
    near = f" and was one step off on {facts.near}" if facts.near else ""
    return f"Got {facts.right} of {counted(facts.checked, 'checkable question')} right{near}"


def _outlook(ground: Ground, expected: float, required: float) -> str:
    # Rounded away from the limit: "70%, below the required 70%" would read as a mistake.
    limit = f"the required {100 * required:g}%"
    if ground == "retain":
        percent = max(round(100 * expected), math.ceil(100 * required - 1e-9))
        return f"Likely to get about {percent}% right on this project, which meets {limit}."
    return (
        f"The work looks honest, but is likely to be about {int(100 * expected)}% right on this project, "
        f"below {limit}, so easier questions fit better."
    )


def _signs(facts: _Facts) -> str:
    # Anyone is one step off now and then by chance.
    facts = facts._replace(near=0)
    count, signs = int(facts.favourite_count), []
    leans = count > 0.5 * facts.judged and count >= 1.4 * facts.favourite_expected
    if leans:
        share = f"all {count}" if count == facts.judged else f"{count} of {facts.judged}"
        signs.append(f"Chose “{facts.favourite.decode()}” on {share} questions.")
    if leans and facts.right > 1.3 * facts.by_chance:
        signs.append(f"{_score(facts)}, about what that habit gets without reading.")
    elif facts.checked:
        signs.append(f"{_score(facts)}, where guessing gets about {facts.by_chance:.0f}.")
    if facts.easiest >= 3 and facts.easiest_missed >= 2:
        missed = "all" if facts.easiest_missed == facts.easiest else facts.easiest_missed
        signs.append(f"Missed {missed} of the {facts.easiest} easiest checkable questions.")
    return " ".join(signs) or f"{_score(facts)}."
