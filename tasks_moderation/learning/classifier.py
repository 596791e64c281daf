"""From features to margins, where higher means more likely improper.

The paper's recipe is a linear SVM on everything. The default adds trees for the facts, which act in
combination (a high reward from an unknown requester) in a way that no straight line captures.
"""

import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from tasks_moderation.learning.facts import GROUPS, Coded, FactCoder, Group
from tasks_moderation.learning.features import Features
from tasks_moderation.learning.forest import Forest
from tasks_moderation.learning.vocabulary import Vocabulary, stretches
from workers.stats.answers import Codes, Floats, Mask

SHARD_TERMS = 8_000_000
"""The solver takes some 40 bytes a term. Larger sets are fitted in shards, and the weights averaged."""

_REQUESTER_SCALE, _FACT_SCALE = 0.2, 0.03


@dataclass(frozen=True)
class Gains:
    """What each term and each fact adds to each posting's margin."""

    terms: csr_array
    facts: Floats
    margins: Floats


def _shards(features: Features, improper: Mask) -> Iterator[Codes]:
    sizes = np.array(list(map(len, features.terms)))
    count = 1 + int(sizes.sum() // SHARD_TERMS)
    for shard in range(count):
        parts = []
        for side in map(np.flatnonzero, (improper, ~improper)):
            # A scarce label is shared out less thinly, so that every shard learns from as much of it as fits.
            ways = min(count, len(side), 1 + int(2 * sizes[side].sum() // SHARD_TERMS))
            parts.append(side[shard % ways :: ways])
        yield np.sort(np.concatenate(parts))


@dataclass(frozen=True)
class Classifier:
    vocabulary: Vocabulary
    coder: FactCoder
    weights: NDArray[np.float32]
    """The vocabulary's, then the coder's."""
    bias: float = 0.0
    forest: Forest | None = None

    @classmethod
    def fit(cls, features: Features, improper: Mask, groups: Collection[Group] = GROUPS) -> Self:
        """Needs postings with each label. Only the features of `groups` are used."""
        vocabulary, coder = Vocabulary.fit(features, improper, groups), FactCoder.fit(features.facts, groups)
        blank = cls(vocabulary, coder, np.zeros(0, dtype=np.float32))
        shards = list(_shards(features, improper))
        line = np.zeros(len(vocabulary) + len(coder.sparse_facts) + 1)
        for rows in shards:
            line += blank._line(features[rows], improper[rows]) / len(shards)
        forest = None
        if features.recipe == "default" and coder.names:
            forest = Forest.fit(coder.dense(coder.code(features.facts), fitted_on=True), improper)
        return replace(blank, weights=line[:-1].astype(np.float32), bias=float(line[-1]), forest=forest)

    def _line(self, features: Features, improper: Mask) -> Floats:
        """The SVM's weights, then its bias."""
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.svm import LinearSVC

        if features.recipe == "paper":
            svm = LinearSVC(dual=True, tol=0.01, random_state=0)
        else:
            svm = LinearSVC(C=0.5, class_weight="balanced", dual=True, tol=0.1, max_iter=50, random_state=0)
        blocks = (
            self.vocabulary.vectors(features.terms),
            self._fact_vectors(self.coder.code(features.facts)),
        )
        table = hstack(blocks, format="csr")
        del blocks
        with warnings.catch_warnings():
            # The ranking settles long before the solver's own test is met.
            warnings.simplefilter("ignore", ConvergenceWarning)
            svm.fit(table, improper)
        return np.append(svm.coef_[0], svm.intercept_)

    @cached_property
    def _fact_scale(self) -> Floats:
        if self.vocabulary.recipe == "paper":
            return np.ones(len(self.coder.sparse_facts))
        scales = [_REQUESTER_SCALE if name == "requester" else _FACT_SCALE for name in self.coder.names]
        return np.array(scales)[self.coder.sparse_facts]

    def _fact_vectors(self, coded: Coded) -> csr_array:
        vectors = self.coder.sparse(coded)
        vectors.data *= self._fact_scale[vectors.indices]
        return vectors

    def gains(self, features: Features) -> Gains:
        terms, coded = self.vocabulary.vectors(features.terms), self.coder.code(features.facts)
        terms.data *= self.weights.take(terms.indices)
        linear = self._fact_vectors(coded)
        facts = np.zeros((len(features), len(self.coder.names)))
        cells = (
            np.repeat(np.arange(len(facts)), np.diff(linear.indptr)),
            self.coder.sparse_facts[linear.indices],
        )
        np.add.at(facts, cells, linear.data * self.weights[len(self.vocabulary) + linear.indices])
        if self.forest:
            np.add.at(facts.T, self.coder.dense_facts, self.forest.gains(self.coder.dense(coded)).T)
        return Gains(terms, facts, terms.sum(axis=1) + facts.sum(axis=1) + self.bias)

    def margins(self, features: Features) -> Floats:
        return np.concatenate([self.gains(features[rows]).margins for rows in stretches(features.terms)])
