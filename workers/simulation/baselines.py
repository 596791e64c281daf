"""How projects are usually run: random HITs, a fixed share of gold, and a flat pass mark on it."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

import numpy as np

from workers.simulation.marketplace import Setup, label_codes
from workers.simulation.scenarios import Project
from workers.stats.aggregation import aggregate
from workers.stats.answers import Codes, Floats
from workers.stats.routing.overlap import votes_wanted
from workers.stats.routing.policy import RoutingPolicy

_PASS_MARK = 0.70
_FEWEST_GOLD = 4
_USUAL_ACCURACY = 0.75
_USUAL_WEIGHT = 4


@dataclass(frozen=True)
class Baseline:
    policy: RoutingPolicy
    """Its HIT size, first gold share, overlap and target confidence apply."""
    aggregation: Literal["majority", "dawid-skene"]
    replaces_votes: bool = True
    """Whether an excluded worker's votes are dropped and bought again."""


CONVENTIONAL = Baseline(RoutingPolicy(first_gold_share=0.4, min_overlap=5, max_overlap=5), "majority")
STRONG = Baseline(RoutingPolicy(first_gold_share=0.1, target_confidence=0.96), "dawid-skene")
"""Its confidence runs high, as it knows nothing of difficulty, so it needs a higher target than ours."""


class FlatRule(Setup):
    """Excludes anyone below the pass mark. Where overlap may vary, votes are weighed by gold accuracy."""

    def __init__(self, project: Project, rng: np.random.Generator, baseline: Baseline) -> None:
        super().__init__(project, rng)
        self.baseline = baseline
        self.wanted[:] = baseline.policy.min_overlap
        self._gold_seen: Counter[int] = Counter()
        self._gold_right: Counter[int] = Counter()
        self._weight: dict[int, float] = {}
        self._support = np.zeros((len(project.key), project.options))

    def compose(self, worker: int, free: Codes, gold: Codes) -> Codes:
        size, share = self.baseline.policy.hit_size, self.baseline.policy.first_gold_share
        count = int(min(share * size, len(free) * share / (1 - share)) + self.rng.random())
        hidden = self.rng.permutation(gold)[:count]
        return self.rng.permutation(np.concatenate([hidden, free[: size - len(hidden)]]))

    def judge(self, worker: int, questions: Codes, labels: Codes) -> None:
        self._gold_seen[worker] += int(self.is_gold[questions].sum())
        self._gold_right[worker] += int(np.sum(self.project.key[questions] == labels))
        seen, right = self._gold_seen[worker], self._gold_right[worker]
        every, chosen = np.array(list(self.answers[worker].items())).T
        before, weight = self._weight.get(worker, 0.0), self._vote_weight(seen, right)
        if seen >= _FEWEST_GOLD and right < _PASS_MARK * seen:
            self.excluded.add(worker)
            if self.baseline.replaces_votes:
                self.votes[every] -= 1
                weight = 0.0
        self._weight[worker] = weight
        self._support[questions, labels] += before
        self._support[every, chosen] += weight - before
        self.wanted[every] = votes_wanted(
            self.baseline.policy, self.votes[every], self._confidence(every), False
        )

    def labels(self) -> Codes:
        dropped = self.excluded if self.baseline.replaces_votes else set()
        return label_codes(aggregate(self.table(dropped), self.baseline.aggregation).label)

    def _vote_weight(self, seen: int, right: int) -> float:
        accuracy = (right + _USUAL_WEIGHT * _USUAL_ACCURACY) / (seen + _USUAL_WEIGHT)
        return float(np.log(accuracy / (1 - accuracy) * (self.project.options - 1)))

    def _confidence(self, questions: Codes) -> Floats:
        support = self._support[questions]
        return 1 / np.exp(support - support.max(axis=1, keepdims=True)).sum(axis=1)
