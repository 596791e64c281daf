"""The words and facts that raised a posting's risk."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tasks_moderation.learning.classifier import Classifier, Features
from tasks_moderation.learning.facts import describe
from tasks_moderation.learning.postings import Posting
from tasks_moderation.learning.terms import Batch


@dataclass(frozen=True)
class Reason:
    kind: Literal["word", "fact"]
    text: str
    """Words are spelled as in the posting. A fact reads like `reward: 500`."""
    weight: float
    """What it added to the classifier's margin."""

    def __str__(self) -> str:
        return f'"{self.text}"' if self.kind == "word" else self.text


def explain(
    classifier: Classifier, postings: Sequence[Posting], features: Features
) -> list[tuple[Reason, ...]]:
    words, facts = classifier.blocks(features)
    batch = Batch([posting.text for posting in postings])
    found = batch.runs(2)
    explained = []
    for row in range(len(postings)):
        reasons = []
        part = slice(*words.indptr[row : row + 2])
        gains = words.data[part] * classifier.weights[words.indices[part]]
        for at in np.argsort(-gains)[:5]:
            use = np.argmax(
                (found.row == row) & (found.column == classifier.columns[words.indices[part][at]])
            )
            text = batch.quote(row, np.array([[found.start[use], found.end[use]]]))[0]
            reasons.append(Reason("word", text, float(gains[at])))
        part = slice(*facts.indptr[row : row + 2])
        for column, value in zip(facts.indices[part], facts.data[part], strict=True):
            name, gain = classifier.coder.names[column], value * classifier.weights[words.shape[1] + column]
            reasons.append(Reason("fact", describe(name, features.facts[row].get(name, "")), float(gain)))
        explained.append(
            tuple(each for each in sorted(reasons, key=lambda r: -r.weight)[:6] if each.weight > 0)
        )
    return explained


def top_features(
    classifier: Classifier, postings: Sequence[Posting], features: Features
) -> tuple[Reason, ...]:
    """What raises risk most across `postings`."""
    totals: dict[tuple[Literal["word", "fact"], str], float] = {}
    for reasons in explain(classifier, postings, features):
        for reason in reasons:
            key = (reason.kind, reason.text.lower())
            totals[key] = totals.get(key, 0) + reason.weight / len(postings)
    return tuple(Reason(*key, totals[key]) for key in sorted(totals, key=lambda key: -totals[key])[:30])
