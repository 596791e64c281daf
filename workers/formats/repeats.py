"""Which answer stands when a worker answered a question more than once."""

import numpy as np
from numpy.typing import NDArray

from workers.formats.ordering import stable_order

RULE = (
    "Of a worker's conflicting answers to one question, the latest is kept. "
    "Without times it is the one given most often, and then the first in sort order."
)


def standing_rows(
    question: NDArray[np.integer],
    worker: NDArray[np.integer],
    label: NDArray[np.integer],
    submitted_at: NDArray[np.float64] | None = None,
) -> NDArray[np.intp]:
    """One row per question and worker, by `RULE`, ordered by question and then worker.

    Codes must follow the sort order of what they stand for. An unknown time is NaN.
    """
    if not len(question):
        return np.empty(0, dtype=np.intp)
    pair = question.astype(np.int64) * (int(worker.max()) + 1) + worker
    order = stable_order(pair)
    ordered = pair[order]
    first = np.append(True, ordered[1:] != ordered[:-1])
    # Only the repeated pairs need ranking, and they are usually few.
    repeated = ~(first & np.append(first[1:], True))
    if not repeated.any():
        return order
    rows = order[repeated]
    choice = np.cumsum(first[repeated]) * (int(label.max()) + 1) + label[rows]
    _, inverse, counts = np.unique(choice, return_inverse=True, return_counts=True)
    time = np.zeros(len(rows)) if submitted_at is None else np.nan_to_num(submitted_at[rows], nan=-np.inf)
    order[repeated] = rows[np.lexsort((label[rows], -counts[inverse], -time, pair[rows]))]
    return order[first]
