"""Patterns in a worker's answers: those of the paper's Table 3, and cheats that gold misses."""

from itertools import chain

import numpy as np

from workers.stats.answers import Codes, Floats, Mask
from workers.stats.mixture.agreement import Reference, z_score
from workers.stats.mixture.evidence import difficulty_of
from workers.stats.mixture.model import Population
from workers.stats.mixture.verdicts import CLEARING_Z, PROTECTING_Z, Standing, gold_leak
from workers.stats.mixture.votes import Run, Votes
from workers.stats.rasch.abilities import chance

_UNEXPECTED_Z = 2.5
_CONTRARY_Z = -3.0
_FEWEST_ANSWERS = 8
_TOO_FAST = 0.3
"""Of the time that honest workers take on the same question."""


def note_surprises(
    sums: np.ndarray, votes: Votes, reference: Reference, ability: Floats, population: Population, late: Mask
) -> None:
    """Add how far hard successes, easy misses and `late` misses exceed what each voter's ability explains."""

    def surprises(part: Votes, run: Run) -> tuple[Codes, list[tuple[Floats, Floats]]]:
        held = reference.take(run.answers)
        rows = np.flatnonzero(held.checkable)
        voter = part.voter[rows]
        margin = ability[voter] - difficulty_of(held.ease[rows], population)
        knows = chance(margin, 0.0)
        expected = 0.98 * (knows + (1 - knows) / part.reach[rows])
        surprise, variance = held.agreed[rows] - expected, expected * (1 - expected)
        # The further a question is from their level, the more a surprise on it counts.
        far = ((np.abs(margin) - 1) / 2).clip(0, 1) ** 2
        weights = far * (margin < 0), -far * (margin > 0), -1.0 * late[run.answers][rows] * (margin > 0)
        return voter, [(weight * surprise, weight**2 * variance) for weight in weights]

    totals = np.zeros((3, 2, votes.voters))
    for voter, values in votes.in_parts(surprises):
        for total, each in zip(totals.reshape(6, -1), chain(*values), strict=True):
            np.add.at(total, voter, each)
    for name, total in zip(("lucky", "careless", "rushing"), totals, strict=True):
        sums[name] += total.T


def late_answers(votes: Votes, submitted_at: Floats) -> Mask:
    """The last quarter of each voter's timed answers. Answers with one time stay together."""
    timed = votes.in_time_order(submitted_at)
    late = np.zeros(len(votes), dtype=bool)
    voter, time = votes.voter[timed], submitted_at[timed]
    count = np.bincount(voter, minlength=votes.voters)
    cut = count.cumsum() - count + (3 * count - 1) // 4
    late[timed] = time > time[cut[voter]]
    return late


def usual_log_seconds(votes: Votes, seconds: Floats, honest: Floats) -> tuple[Floats, float | None]:
    """Of an honest answer: per question, drawn towards the project's where it has few, and the project's."""
    timed, questions = np.flatnonzero(seconds > 0), len(votes.choices.start)
    if not len(timed):
        return np.full(questions, np.nan), None
    question, weight, value = votes.question[timed], honest[timed] + 1e-9, np.log(seconds[timed])
    usual = float(np.average(value, weights=weight))
    excess = np.bincount(question, weight * (value - usual), questions)
    return usual + excess / (np.bincount(question, weight, questions) + 3), usual


def note_speed(sums: np.ndarray, votes: Votes, seconds: Floats, log_seconds: Floats) -> None:
    if np.isnan(seconds).all():
        return
    limit = _TOO_FAST * np.exp(log_seconds)[votes.question]
    timed = (seconds >= 0) & (limit > 0)
    sums["timed"] += votes.per_voter(timed).astype(np.uint32)
    sums["too_fast"] += votes.per_voter(timed & (seconds < limit)).astype(np.uint32)


def patterns(evidence: np.ndarray, standing: Standing, population: Population) -> dict[str, Mask]:
    """Per flag: the workers who show it."""
    sums = evidence["sums"]
    enough = sums["judged"] >= _FEWEST_ANSWERS
    same = evidence["labels"]["count"][:, 0] >= 0.9 * sums["judged"]
    constant = enough & same & (standing.z < PROTECTING_Z)
    # With every question too hard there is nothing to be contrary to.
    opposed = (standing.z <= _CONTRARY_Z) & (sums["right"] <= 0.5 * sums["by_chance"])
    contrary = opposed & (sums["knowable"] >= 0.25 * sums["checked"])
    random = enough & ~constant & ~contrary & (standing.p_fraud >= 0.75) & (standing.z < CLEARING_Z)
    leak = gold_leak(sums, population)

    def shown(name: str) -> Mask:
        # One surprise is no pattern, and in a long record neither is a slight excess.
        excess = sums[name][:, 0]
        strong = (z_score(sums[name]) >= _UNEXPECTED_Z) & (excess >= 1.1 + 0.5 * sums[name][:, 1])
        return strong & ~(constant | random | contrary | leak)

    return {
        "lucky_guessing": shown("lucky"),
        "careless": shown("careless"),
        "rushing": shown("rushing"),
        "random": random,
        "constant": constant,
        "sleeper": evidence["sleeper"] & ~standing.cleared,
        "copying": evidence["ring"] > 0,
        "gold_leak": leak,
        "contrary": contrary,
        "too_fast": (sums["timed"] >= _FEWEST_ANSWERS) & (sums["too_fast"] >= 0.5 * sums["timed"]),
    }


def joined(flags: dict[str, Mask]) -> list[str]:
    """Space-separated names, one string per entry of the masks."""
    combination = sum(shown.astype(np.intp) << bit for bit, shown in enumerate(flags.values()))
    counts = np.bincount(combination)
    text = np.empty(len(counts), dtype=object)
    for code in np.flatnonzero(counts).tolist():
        text[code] = " ".join(name for bit, name in enumerate(flags) if code >> bit & 1)
    return text[combination].tolist()
