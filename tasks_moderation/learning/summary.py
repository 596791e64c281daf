"""What an operator needs to know about a trained model, in plain numbers that fit JSON."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from tasks_moderation.learning.metrics import Curve, auc
from tasks_moderation.learning.reasons import Reason
from tasks_moderation.learning.validation import Grouping, LabelsNeeded, labels_needed, threshold_for
from workers.stats.answers import Floats, Mask

_RECALLS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.98, 0.99)
_CURVE_POINTS = 200


@dataclass(frozen=True)
class Workload:
    """What promising a recall would cost, on held-out expert labels."""

    target_recall: float
    threshold: float
    recall: float
    review_share: float
    precision: float

    @classmethod
    def at(cls, target_recall: float, risks: Floats, improper: Mask) -> Self:
        """With too few labels to measure that recall, everything is reviewed."""
        needed = labels_needed(int(improper.sum()), int((~improper).sum()), target_recall)
        threshold = 0.0 if needed.total else threshold_for(risks[improper], target_recall)
        sent = risks >= threshold
        shares = (sent[improper].mean(), sent.mean(), improper[sent].mean())
        return cls(target_recall, threshold, *map(float, shares))


@dataclass(frozen=True)
class Summary:
    expert_labels: int
    crowd_labels: int
    disagreements: int
    trained_on: int
    trained_on_improper: int
    labels_needed: LabelsNeeded
    """While any are, every posting goes to review."""
    grouping: Grouping
    """What cross-validation kept on one side."""
    top_features: Sequence[Reason]
    auc: float | None = None
    """This and the rest are on held-out expert labels, and empty unless there are some of each kind."""
    recall: float | None = None
    review_share: float | None = None
    roc: Sequence[Sequence[float]] = ()
    """(false alarm rate, recall) points."""
    precision_recall: Sequence[Sequence[float]] = ()
    """(recall, precision) points."""
    workload: Sequence[Workload] = ()


def measure(risks: Floats, improper: Mask, target_recall: float) -> dict:
    """The held-out fields of a `Summary`."""
    if improper.all() or not improper.any():
        return {}
    curve, chosen = Curve.of(risks, improper), Workload.at(target_recall, risks, improper)
    # Points are spaced evenly along the curve, so its steep start is drawn as finely as its long tail.
    along = curve.recall + curve.false_alarms
    shown = np.unique(np.searchsorted(along, np.linspace(0, 2, _CURVE_POINTS)))
    return {
        "auc": auc(risks, improper),
        "recall": chosen.recall,
        "review_share": chosen.review_share,
        "roc": [[0.0, 0.0], *np.column_stack((curve.false_alarms, curve.recall))[shown].round(5).tolist()],
        "precision_recall": np.column_stack((curve.recall, curve.precision))[shown].round(5).tolist(),
        "workload": [Workload.at(each, risks, improper) for each in sorted({*_RECALLS, target_recall})],
    }
