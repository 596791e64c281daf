"""A trained model: it scores postings, says why, and is stored as data."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal, Self

import numpy as np

from tasks_moderation.learning import storage
from tasks_moderation.learning.classifier import Classifier
from tasks_moderation.learning.features import RECIPES, Features, Recipe
from tasks_moderation.learning.merging import Strategy
from tasks_moderation.learning.postings import Labels, Posting
from tasks_moderation.learning.reasons import Reason, explain
from tasks_moderation.learning.summary import Summary, measure
from tasks_moderation.learning.terms import Batch, batches
from tasks_moderation.learning.validation import (
    Calibration,
    check_target_recall,
    labels_needed,
    threshold_for,
)
from workers.formats.errors import InputError
from workers.stats.answers import Floats
from workers.stats.results import Progress


@dataclass(frozen=True)
class TrainingOptions:
    recipe: Recipe = "default"
    strategy: Strategy = field(default_factory=Strategy)
    target_recall: float = 0.95
    sensitive: bool = False
    """Whether attributes that hold gender or age are used."""

    def __post_init__(self) -> None:
        if self.recipe not in RECIPES:
            raise InputError(f"Unknown recipe {self.recipe!r}. Choose one of: {', '.join(RECIPES)}.")
        check_target_recall(self.target_recall)


@dataclass(frozen=True)
class Score:
    risk: float
    decision: Literal["allow", "review"]
    reasons: tuple[Reason, ...]
    """What raised the risk, strongest first."""


@dataclass(frozen=True)
class HeldOut:
    """Each labelled posting's risk by a fit that saw neither it nor the rest of its group."""

    ids: Sequence[str]
    risks: Floats


@dataclass(frozen=True)
class Model:
    options: TrainingOptions
    classifier: Classifier
    calibration: Calibration
    threshold: float
    """Postings at or above this risk go to review."""
    held_out: HeldOut
    summary: Summary

    def score(self, postings: Sequence[Posting], progress: Progress | None = None) -> list[Score]:
        """A posting's score does not depend on the others given with it."""
        scores = []
        for part in batches(postings):
            if progress:
                progress(part.start / len(postings), "Scoring")
            batch = Batch(postings[part], self.options.sensitive)
            features = Features.of_batch(batch, self.options.recipe)
            gains = self.classifier.gains(features)
            risks = self.calibration.risk(gains.margins).tolist()
            for risk, reasons in zip(risks, explain(self.classifier, batch, features, gains), strict=True):
                scores.append(Score(risk, "review" if risk >= self.threshold else "allow", reasons))
        return scores

    def for_recall(self, target_recall: float, expert: Labels) -> Self:
        """The same classifier, with the threshold and held-out figures for this recall."""
        options = replace(self.options, target_recall=target_recall)
        labels = np.array([expert.get(posting, "") for posting in self.held_out.ids])
        risks, improper = self.held_out.risks[labels != ""], labels[labels != ""] == "improper"
        needed = labels_needed(int(improper.sum()), int((~improper).sum()), target_recall)
        summary = replace(self.summary, labels_needed=needed, **measure(risks, improper, target_recall))
        threshold = 0.0 if needed.total else threshold_for(risks[improper], target_recall)
        return replace(self, options=options, threshold=threshold, summary=summary)

    def to_bytes(self) -> bytes:
        return storage.dump(self)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        return storage.load(cls, data)
