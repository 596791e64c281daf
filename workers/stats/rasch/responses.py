"""Gold answers marked right or wrong: all that the Rasch model sees."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from workers.stats.answers import Answers, Codes, Floats, Mask


@dataclass(frozen=True)
class Responses:
    """One entry per gold answer, in any order, and the numbers of workers and questions that codes index."""

    worker: Codes
    question: Codes
    right: Mask
    workers: int
    questions: int

    @classmethod
    def from_answers(cls, answers: Answers) -> Self:
        """The gold answers that are still evidence."""
        rows = np.flatnonzero(answers.is_gold[answers.question] & answers.judged)
        return cls(
            answers.worker[rows],
            answers.question[rows],
            answers.right[rows],
            len(answers.workers),
            len(answers.questions),
        )

    def take(self, rows: Mask | Codes) -> Self:
        return replace(self, worker=self.worker[rows], question=self.question[rows], right=self.right[rows])

    def per_worker(self, values: Floats | Mask) -> Floats:
        """Sum one value per answer over each worker."""
        return np.bincount(self.worker, values, self.workers).astype(float, copy=False)

    def per_question(self, values: Floats | Mask) -> Floats:
        """Sum one value per answer over each question."""
        return np.bincount(self.question, values, self.questions).astype(float, copy=False)

    @cached_property
    def length(self) -> Codes:
        """Per worker: the number of answers."""
        return np.bincount(self.worker, minlength=self.workers)

    @cached_property
    def score(self) -> Codes:
        """Per worker: the number right."""
        return self.per_worker(self.right).astype(np.intp)

    @cached_property
    def mixed(self) -> Mask:
        """Per worker: some right and some wrong. Only such a score tells questions apart."""
        return (self.score > 0) & (self.score < self.length)
