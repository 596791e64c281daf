"""Maximising the conditional likelihood of the difficulties (Andersen 1970), and its curvature."""

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from workers.formats.ordering import stable_order
from workers.stats.answers import Codes, Floats, Mask
from workers.stats.rasch.abilities import match_scores
from workers.stats.rasch.conditional import ScoreCondition
from workers.stats.rasch.responses import Responses

TOLERANCE = 1e-7
"""The fit ends when no difficulty moves by more than this many logits."""

LARGEST_INVERSE = 2_000
"""With more questions than this, a standard error treats the other difficulties as known."""


def maximise(
    responses: Responses, start: Floats, free: Mask, *, group: Codes | None = None, precision: float = 0.0
) -> tuple[Floats, Floats]:
    """The difficulties and standard errors of the free questions; the others stay at `start`.

    The origin is set either by `group`, within each of which difficulties sum to zero, or by a normal
    prior around zero with the given `precision`.
    """
    rows = np.flatnonzero(responses.mixed[responses.worker])
    responses = responses.take(rows[stable_order(responses.worker[rows])])
    condition = ScoreCondition(responses)
    observed = responses.per_question(responses.right)
    member = None if group is None else np.unique(group[free], return_inverse=True)[1]
    difficulty, ability = start.copy(), None
    for _ in range(200):
        ability, p = match_scores(responses, difficulty[responses.question], ability, tolerance=0.5)
        p = condition.chances(p)
        gradient = (responses.per_question(p) - observed - precision * difficulty)[free]
        information = _Information(responses, p, free, precision)
        step = _centred(information.solve(_centred(gradient, member)), member)
        size = np.abs(step).max()
        difficulty[free] += _damped(step, size)
        if size < TOLERANCE:
            break
    else:
        raise ArithmeticError(f"The Rasch fit did not converge: its last step was {size:.2g} logits.")
    return _centred(difficulty[free], member), np.sqrt(information.variances(member))


def _damped(step: Floats, size: float) -> Floats:
    """Newton's step as it is when short, and shrunk to the logarithm of its size when long."""
    return step if size <= 1 else step * (1 + np.log(size)) / size


def _centred(values: Floats, member: Codes | None) -> Floats:
    return values if member is None else values - (np.bincount(member, values) / np.bincount(member))[member]


class _Information:
    """The information matrix as diagonal − LᵀL, with a row of L per worker.

    Given the score, two answers covary nearly in proportion to the product of their variances (Hájek 1964).
    That sets only the direction of the steps and the standard errors: the maximum itself is exact.
    """

    def __init__(self, responses: Responses, p: Floats, free: Mask, precision: float) -> None:
        variance = p * (1 - p)
        total = np.maximum(responses.per_worker(variance), 1e-300)
        pairs = np.maximum(total**2 - responses.per_worker(variance**2), 1e-300)
        loading = variance * np.sqrt(total / pairs)[responses.worker]
        row_ends = np.concatenate([[0], np.cumsum(responses.length)])
        shape = (responses.workers, responses.questions)
        whole = sparse.csr_array((loading, responses.question, row_ends), shape=shape)
        self.loadings = whole if free.all() else whole[:, free]
        self.diagonal = (whole.T @ responses.per_worker(loading))[free] + precision
        self.exact_diagonal = responses.per_question(variance)[free] + precision

    def solve(self, gradient: Floats) -> Floats:
        shape, transposed = (len(gradient),) * 2, self.loadings.T
        matrix = LinearOperator(
            shape, lambda x: self.diagonal * x - transposed @ (self.loadings @ x), dtype=float
        )
        scaling = LinearOperator(shape, lambda x: x / self.exact_diagonal, dtype=float)
        return cg(matrix, gradient, rtol=1e-3, atol=1e-12, M=scaling)[0]

    def variances(self, member: Codes | None) -> Floats:
        if len(self.diagonal) > LARGEST_INVERSE:
            return 1 / self.exact_diagonal
        matrix = np.diag(self.diagonal) - self._cross_product()
        correction = matrix.diagonal() / self.exact_diagonal
        if member is None:
            return np.linalg.inv(matrix).diagonal() * correction
        # Adding each group's averaging matrix, and taking it off the inverse, gives the pseudo-inverse.
        averaging = (member[:, None] == member) / np.bincount(member)[member]
        return (np.linalg.inv(matrix + averaging) - averaging).diagonal() * correction

    def _cross_product(self) -> Floats:
        workers, questions = self.loadings.shape
        if self.loadings.nnz < workers * questions / 10:
            return (self.loadings.T @ self.loadings).toarray()
        slices = (self.loadings[first : first + 1024].toarray() for first in range(0, workers, 1024))
        return sum((rows.T @ rows for rows in slices), np.zeros((questions, questions)))
