"""The recipes: from postings to margins, where higher means more likely improper."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self, get_args

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack, vstack

from tasks_moderation.learning.facts import GROUPS, FactCoder, Facts, Group, facts_of
from tasks_moderation.learning.postings import Posting
from tasks_moderation.learning.terms import COLUMNS, Batch, batches
from workers.stats.answers import Codes, Floats, Mask

Recipe = Literal["default", "paper"]
RECIPES: tuple[Recipe, ...] = get_args(Recipe)


@dataclass(frozen=True)
class Features:
    """What a recipe reads from postings. No label or other posting has any part in a row."""

    recipe: Recipe
    words: csr_array
    facts: Sequence[Facts]

    @classmethod
    def of(cls, postings: Sequence[Posting], recipe: Recipe, sensitive: bool = False) -> Self:
        texts = [posting.text for posting in postings]
        parts = [
            (batch := Batch(texts[part])).count(batch.runs(1 if recipe == "paper" else 2))
            for part in batches(texts)
        ]
        return cls(
            recipe, vstack(parts, format="csr"), [facts_of(posting, sensitive) for posting in postings]
        )

    def __getitem__(self, rows: Codes) -> "Features":
        return Features(self.recipe, self.words[rows], [self.facts[row] for row in rows.tolist()])


@dataclass(frozen=True)
class Classifier:
    recipe: Recipe
    columns: NDArray[np.int32]
    rarity: NDArray[np.float32]
    coder: FactCoder
    weights: NDArray[np.float32]
    bias: float

    @classmethod
    def fit(cls, features: Features, improper: Mask, groups: Sequence[Group] = GROUPS) -> Self:
        from sklearn.svm import LinearSVC

        paper = features.recipe == "paper"
        postings = np.bincount(features.words.indices, minlength=COLUMNS)
        columns = np.flatnonzero(postings).astype(np.int32)
        rarity = (np.log((1 + len(improper)) / (1 + postings[columns])) + 1).astype(np.float32)
        blank = cls(features.recipe, columns, rarity, FactCoder.fit(features.facts, groups), rarity, 0.0)
        svm = LinearSVC(class_weight=None if paper else "balanced", random_state=0, tol=0.01)
        svm.fit(hstack(blank.blocks(features), format="csr"), improper)
        return cls(
            blank.recipe,
            columns,
            rarity,
            blank.coder,
            svm.coef_[0].astype(np.float32),
            float(svm.intercept_[0]),
        )

    @cached_property
    def _place(self) -> NDArray[np.int32]:
        place = np.full(COLUMNS, -1, dtype=np.int32)
        place[self.columns] = np.arange(len(self.columns))
        return place

    def blocks(self, features: Features) -> tuple[csr_array, csr_array]:
        counts = features.words
        place = self._place[counts.indices]
        known = place >= 0
        ends = np.append(0, known.cumsum())[counts.indptr].astype(np.int32)
        data = np.ones(known.sum(), dtype=np.float32)
        words = csr_array((data, place[known], ends), shape=(counts.shape[0], len(self.columns)))
        if self.recipe == "paper":
            return words, self.coder.code(features.facts)
        words.data = (1 + np.log(counts.data[known].astype(np.float32))) * self.rarity[words.indices]
        words.data /= np.repeat(np.sqrt(words.power(2).sum(axis=1)), np.diff(ends))
        return words, self.coder.code(features.facts) * np.float32(0.2)

    def margins(self, features: Features) -> Floats:
        return (hstack(self.blocks(features), format="csr") @ self.weights).astype(float) + self.bias
