"""The questions' side of the fit, a few thousand answers at a time."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csc_array

from workers.stats.answers import Floats
from workers.stats.mixture.model import Grid, across, bounded_exp, log_bell, row_peaks
from workers.stats.mixture.votes import Run, Votes, summing

SIZE = 8192
"""Answers handled at a time: few enough for their grids to stay in the processor's cache."""


@dataclass(frozen=True)
class Block:
    """A run of whole questions. Each matrix has an entry per row that it sums, which names that row's sum."""

    run: Run
    by_cell: csc_array
    by_question: csc_array
    cells_by_question: csc_array

    @classmethod
    def covering(cls, votes: Votes) -> list["Block"]:
        def block(run: Run) -> Block:
            rows, cells, questions = run
            size = questions.stop - questions.start
            return cls(
                run,
                summing(votes.backs[rows] - cells.start, cells.stop - cells.start),
                summing(votes.question[rows] - questions.start, size),
                summing(votes.choices.question[cells] - questions.start, size),
            )

        return [block(run) for run in votes.runs(SIZE)]

    def joint(self, log_wrong: Grid, log_gain: Grid, log_prior: np.ndarray) -> tuple[Grid, Grid]:
        """The odds of each true cell and difficulty, and their sums by question."""
        owner = self.cells_by_question.indices.astype(np.intp)
        joint = log_wrong.take(owner, axis=0)
        joint += log_gain
        peak = np.full(len(log_wrong), -np.inf, dtype=np.float32)
        np.maximum.at(peak, owner, row_peaks(joint) + log_prior)
        joint += across(log_prior - peak[owner])
        joint = bounded_exp(joint)
        return joint, self.cells_by_question @ joint

    def without_each(
        self, joint: Grid, difficulty: Grid, if_right: Grid, if_wrong: Grid
    ) -> tuple[Grid, Grid]:
        """Each answer's `hit` and `miss`: dividing a vote out of its question leaves what the others say."""
        hit, miss = (
            joint.take(self.by_cell.indices, axis=0),
            difficulty.take(self.by_question.indices, axis=0),
        )
        miss -= hit
        hit /= if_right
        miss /= if_wrong
        return hit, miss


def log_difficulty_prior(prior: Floats, usual_sd: float) -> Grid:
    """From a (mean, sd) row per question, NaN for none."""
    usual = np.array([0, usual_sd], dtype=np.float32)
    if np.isnan(prior).all():
        return log_bell(*usual)
    return log_bell(*np.where(np.isnan(prior), usual, prior).astype(np.float32).T[:, :, None])
