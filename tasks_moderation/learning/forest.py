"""Extremely randomised trees (Geurts et al. 2006) on a posting's facts, kept as plain arrays."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from tasks_moderation.learning.validation import Calibration
from workers.stats.answers import Floats, Mask

_TREES = 100
_DEEPEST = 40
_SAMPLE_SHARE = 0.8
_MOST_OF_A_LABEL = 4000
"""Per tree, which bounds the time and the model's size. Together the trees see far more."""
_CAUTION = 0.03
# A linear SVM's margin of 1 is worth log-odds of about 4.
_MARGIN_PER_LOG_ODDS = 0.25


def _log_odds(share: Floats) -> Floats:
    return np.log((share + _CAUTION) / (1 - share + _CAUTION))


@dataclass(frozen=True)
class Forest:
    """Nodes of all the trees, end to end."""

    roots: NDArray[np.int32]
    column: NDArray[np.int32]
    """Negative at a leaf."""
    threshold: Floats
    children: NDArray[np.int32]
    """Node × (at most the threshold, above it)."""
    share: NDArray[np.float32]
    """Of improper postings at the node, were both labels equally common."""
    trust: float
    """From 0 to 1, by how well the trees did on postings they had not seen. Useless facts add no noise."""

    @classmethod
    def fit(cls, table: NDArray[np.float32], improper: Mask) -> Self:
        from sklearn.tree import ExtraTreeRegressor

        rng, state = np.random.default_rng(0), np.random.RandomState(0)
        sides = [np.flatnonzero(improper), np.flatnonzero(~improper)]
        sizes = [int(np.clip(_SAMPLE_SHARE * len(side), 1, _MOST_OF_A_LABEL)) for side in sides]
        labels, weights = np.repeat([1.0, 0.0], sizes), np.repeat(1 / np.array(sizes), sizes)
        trees, total, asked = [], np.zeros(len(table)), np.zeros(len(table))
        for _ in range(_TREES):
            drawn = [
                rng.choice(side, min(len(side), 2 * size), replace=False)
                for side, size in zip(sides, sizes, strict=True)
            ]
            seen = np.concatenate([rows[:size] for rows, size in zip(drawn, sizes, strict=True)])
            unseen = np.concatenate([rows[size:] for rows, size in zip(drawn, sizes, strict=True)])
            tree = ExtraTreeRegressor(
                min_samples_leaf=2, max_features=0.3, max_depth=_DEEPEST, random_state=state
            )
            trees.append(tree.fit(table[seen], labels, weights, check_input=False).tree_)
            total[unseen] += trees[-1].predict(table[unseen]).ravel()
            asked[unseen] += 1
        tried = asked > 0
        slope = Calibration.fit(_log_odds(total[tried] / asked[tried]), improper[tried]).slope
        roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])], dtype=np.int32)
        children = [
            np.column_stack((tree.children_left, tree.children_right)) + root
            for tree, root in zip(trees, roots, strict=True)
        ]
        return cls(
            roots,
            np.concatenate([tree.feature for tree in trees], dtype=np.int32),
            np.concatenate([tree.threshold for tree in trees]),
            np.concatenate(children, dtype=np.int32),
            np.concatenate([tree.value.ravel() for tree in trees], dtype=np.float32),
            min(slope, 1.0),
        )

    def gains(self, table: NDArray[np.float32]) -> Floats:
        """Posting × column: what each adds to the margin. A split's effect is credited to its column."""
        cells, changes = [np.zeros(0, np.intp)], [np.zeros(0)]
        node = np.tile(self.roots, len(table))
        row_start = np.repeat(np.arange(len(table)) * table.shape[1], len(self.roots))
        while (going := (column := self.column.take(node)) >= 0).any():
            node, row_start = node[going], row_start[going]
            cell = row_start + column[going]
            child = self.children.take(2 * node + (table.take(cell) > self.threshold.take(node)))
            cells.append(cell)
            changes.append(self.share.take(child) - self.share.take(node))
            node = child
        total = np.bincount(np.concatenate(cells), np.concatenate(changes), table.size)
        moved = total.reshape(table.shape) / len(self.roots)
        # Every root's share is a half, whose log-odds are 0. The secant spreads them over the columns.
        net = moved.sum(axis=1, keepdims=True)
        net[np.abs(net) < 1e-9] = 1e-9
        return moved * (self.trust * _MARGIN_PER_LOG_ODDS * _log_odds(0.5 + net) / net)
