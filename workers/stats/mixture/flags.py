"""The response patterns of the paper's Table 3. A flag describes; it decides nothing."""

import numpy as np

from workers.stats.answers import Floats, Mask
from workers.stats.mixture.agreement import Reference, z_score
from workers.stats.mixture.evidence import difficulty_of
from workers.stats.mixture.model import Population
from workers.stats.mixture.verdicts import CLEARING_Z, PROTECTING_Z, Standing
from workers.stats.mixture.votes import Votes
from workers.stats.rasch.abilities import chance

_UNEXPECTED_Z = 2.5
_FEWEST_ANSWERS = 8


def note_surprises(
    sums: np.ndarray, votes: Votes, reference: Reference, ability: Floats, population: Population, late: Mask
) -> None:
    """Add how far each voter's hard successes, easy misses and `late` misses exceed what their ability explains."""
    knows = chance(ability[votes.voter], difficulty_of(reference.ease, population))
    expected = 0.97 * (knows + (1 - knows) / votes.reach)
    surprise, variance = reference.agreed - expected, expected * (1 - expected)
    patterns = {
        "lucky": (knows < 0.25, 1),
        "careless": (knows > 0.75, -1),
        "rushing": (late & (knows > 0.5), -1),
    }
    for name, (rows, sign) in patterns.items():
        rows = rows & reference.checkable
        sums[name] += np.column_stack(
            [votes.per_voter(sign * surprise * rows), votes.per_voter(variance * rows)]
        )


def late_answers(votes: Votes, submitted_at: Floats) -> Mask:
    """The last quarter of each voter's timed answers. Answers with one time stay together."""
    timed = np.flatnonzero(~np.isnan(submitted_at))
    late = np.zeros(len(votes), dtype=bool)
    voter, time = votes.voter[timed], submitted_at[timed]
    count = np.bincount(voter, minlength=votes.voters)
    cut = count.cumsum() - count + (3 * count - 1) // 4
    late[timed] = time > time[np.lexsort((time, voter))][cut[voter]]
    return late


def patterns(evidence: np.ndarray, standing: Standing) -> dict[str, Mask]:
    """Per flag: the workers who show it."""
    sums = evidence["sums"]
    enough = sums["judged"] >= _FEWEST_ANSWERS
    same = evidence["labels"]["count"][:, 0] >= 0.9 * sums["judged"]
    constant = enough & same & (standing.z < PROTECTING_Z)
    random = enough & ~constant & (standing.p_fraud >= 0.75) & (standing.z < CLEARING_Z)

    def shown(name: str) -> Mask:
        # One surprise is no pattern, and in a long record neither is a slight excess.
        excess = sums[name][:, 0]
        strong = (z_score(sums[name]) >= _UNEXPECTED_Z) & (excess >= 1.5 + 0.5 * sums[name][:, 1])
        return strong & ~constant & ~random

    return {
        "lucky_guessing": shown("lucky"),
        "careless": shown("careless"),
        "rushing": shown("rushing"),
        "random": random,
        "constant": constant,
    }


def joined(flags: dict[str, Mask]) -> list[str]:
    """Space-separated names, one string per entry of the masks."""
    combination = sum(shown.astype(np.intp) << bit for bit, shown in enumerate(flags.values()))
    codes = np.asarray(combination).tolist()
    text = {code: " ".join(name for bit, name in enumerate(flags) if code >> bit & 1) for code in set(codes)}
    return [text[code] for code in codes]
