"""Workers who read at first and then stop. What they did before and after is judged apart."""

import numpy as np

from workers.stats import cores
from workers.stats.answers import Codes, Floats, Mask
from workers.stats.mixture.model import PLAIN, Grid, Population, log_evidence
from workers.stats.mixture.verdicts import Standing
from workers.stats.mixture.votes import Votes

_FEWEST_ANSWERS = 8
_ROWS_AT_A_TIME = 10_000


def since_turning(
    votes: Votes, submitted_at: Floats, log_answers: Grid, population: Population, usual: int
) -> Mask:
    """Per answer: whether it follows the moment at which its voter most likely stopped reading, if any.

    Afterwards they are taken to answer evenly, or nearly always with the `usual` label (`REST` for none).
    """
    rows = votes.in_time_order(submitted_at)
    after = np.zeros(len(votes), dtype=bool)
    starts = np.flatnonzero(np.diff(votes.voter[rows], prepend=-1))
    label, reach = votes.label, votes.reach

    def search(batch: Codes) -> None:
        constant = np.log(0.05 + 0.95 * (label[batch] == usual) * reach[batch])
        plain = log_answers.take(batch, axis=0)[:, PLAIN]
        after[batch] = _after(votes.voter[batch], submitted_at[batch], plain, constant, population)

    batches = np.split(rows, starts[np.flatnonzero(np.diff(starts // _ROWS_AT_A_TIME)) + 1])
    cores.each(search, [each for each in batches if len(each)], shared=len(rows) >= cores.SHARED_FROM)
    return after


def threshold(answers: np.ndarray) -> Floats:
    """The log-odds of recent answers, not reading against reading as before, from which they stand apart.

    A long record offers more moments at which a bad streak could start.
    """
    return 4 + np.log(np.maximum(answers / 20, 1))


def asleep(sums: np.ndarray, recent: Standing) -> Mask:
    """Whether the recent answers look like not reading on their own too, and not just like a bad day."""
    return (sums["judged"] >= _FEWEST_ANSWERS) & (recent.log_odds >= 1.5) & (recent.z < 2.5)


def _after(voter: Codes, time: Floats, log_answers: Grid, constant: Floats, population: Population) -> Mask:
    """For answers ordered by voter and then time."""
    new = np.diff(voter, prepend=-1) != 0
    starts, run = np.flatnonzero(new), new.cumsum() - 1
    ends = np.append(starts[1:], len(voter))
    totals = np.zeros((len(voter) + 1, log_answers.shape[1]))
    totals[1:] = log_answers
    totals.cumsum(axis=0, out=totals)
    before = log_evidence(totals[:-1] - totals.take(starts[run], axis=0), population)
    whole = log_evidence(totals[ends] - totals[starts], population)
    constant = np.append(0, constant.cumsum())
    # A turn must explain the answers better than honest work throughout, and than never reading at all.
    odds = before - np.maximum(whole, 0)[run] + np.maximum(constant[ends[run]] - constant[:-1] - 1, 0)
    place = np.arange(len(voter))
    room = np.minimum(place - starts[run], ends[run] - place) >= _FEWEST_ANSWERS
    # Answers with one time have no order, so a turn can only fall between times.
    odds = np.where(room & (np.diff(time, prepend=np.nan) > 0), odds, -np.inf)
    best = np.maximum.reduceat(odds, starts)
    turn = np.minimum.reduceat(np.where(odds == best[run], place, len(voter)), starts)
    return (best >= threshold(ends - starts))[run] & (place >= turn[run])
