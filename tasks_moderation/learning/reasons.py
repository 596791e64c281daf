"""The words and facts that raised a posting's risk."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tasks_moderation.learning.classifier import Classifier, Gains
from tasks_moderation.learning.facts import describe
from tasks_moderation.learning.features import CHANNELS, Features
from tasks_moderation.learning.normalising import normalise, original_spans
from tasks_moderation.learning.postings import Posting
from tasks_moderation.learning.terms import BITS, Batch, batches
from workers.stats.answers import Codes, Floats

Kind = Literal["word", "fact"]

_MOST_WORDS, _MOST_FACTS, _MOST_FEATURES = 5, 3, 30
_MOST_TERMS = 12
_LONGEST_QUOTE = 60
# A word is worth naming if it is at least twice as common in improper postings, which "the" never is.
_TELLING = np.log(2)
_SLIGHTEST_FACT = 0.02


@dataclass(frozen=True)
class Reason:
    kind: Kind
    text: str
    """Words are spelled as in the posting. A fact reads like `reward: 500`."""
    weight: float
    """What it added to the classifier's margin."""

    def __str__(self) -> str:
        return f'"{self.text}"' if self.kind == "word" else self.text


def _strongest_terms(classifier: Classifier, batch: Batch, gains: Gains) -> tuple[Codes, Codes, Floats]:
    """The row, first span and gain of each posting's most telling words and pairs, in order of position."""
    vocabulary, terms = classifier.vocabulary, gains.terms
    channel = CHANNELS[vocabulary.recipe][0]
    quotable = np.searchsorted(vocabulary.columns, np.int32(1 << channel.bits))
    at = np.flatnonzero((terms.data > 0) & (terms.indices < quotable))
    at = at[vocabulary.lean[terms.indices[at]] >= _TELLING]
    row = np.searchsorted(terms.indptr, at, side="right") - 1
    rank = np.arange(len(at)) - np.searchsorted(row, row)
    best = np.sort(np.lexsort((-terms.data[at], row))[rank < _MOST_TERMS])
    at, row = at[best], row[best]
    cells = (row << BITS | vocabulary.columns[terms.indices[at]]).astype(np.uint32)

    runs = channel.cut(batch)
    uses = channel.cells(runs)
    hits = np.flatnonzero(np.append(cells, -1)[np.searchsorted(cells, uses)] == uses)
    use = hits[np.unique(uses[hits], return_index=True)[1]]
    spans = np.column_stack((batch.text.tokens.start[runs.first[use]], batch.text.tokens.end[runs.last[use]]))
    order = np.argsort(spans[:, 0], kind="stable")
    return row[order], (spans - batch.text.starts[row, None])[order], terms.data[at][order]


def _quoted(text: str, spans: Codes, gains: Floats) -> list[Reason]:
    """Terms that overlap or touch read as one phrase."""
    phrases: list[tuple[int, int, float]] = []
    for (start, end), gain in zip(original_spans(text, spans).tolist(), gains.tolist(), strict=True):
        if phrases and start <= phrases[-1][1]:
            start, last_end, last_gain = phrases.pop()
            end, gain = max(end, last_end), gain + last_gain
        phrases.append((start, end, gain))
    return [Reason("word", " ".join(text[a:b][:_LONGEST_QUOTE].split()), gain) for a, b, gain in phrases]


def _strongest(reasons: Iterable[Reason], count: int) -> list[Reason]:
    return sorted(reasons, key=lambda reason: -reason.weight)[:count]


def explain(
    classifier: Classifier, batch: Batch, features: Features, gains: Gains
) -> list[tuple[Reason, ...]]:
    """For each posting, strongest first."""
    rows, spans, term_gains = _strongest_terms(classifier, batch, gains)
    ends = np.searchsorted(rows, np.arange(len(features) + 1)).tolist()
    explained = []
    for row, (text, known) in enumerate(zip(batch.text.texts, features.facts, strict=True)):
        part = slice(ends[row], ends[row + 1])
        facts = [
            Reason("fact", describe(name, known.get(name, "")), gain)
            for name, gain in zip(classifier.coder.names, gains.facts[row].tolist(), strict=True)
            if gain >= _SLIGHTEST_FACT
        ]
        words = _quoted(text, spans[part], term_gains[part])
        chosen = _strongest(words, _MOST_WORDS) + _strongest(facts, _MOST_FACTS)
        explained.append(tuple(_strongest(chosen, len(chosen))))
    return explained


def top_features(classifier: Classifier, postings: Sequence[Posting], sensitive: bool) -> list[Reason]:
    """The reasons that weigh most over `postings`, each with its mean weight."""
    totals: Counter[tuple[Kind, str]] = Counter()
    spelling: dict[str, str] = {}
    for part in batches(postings):
        batch = Batch(postings[part], sensitive)
        features = Features.of_batch(batch, classifier.vocabulary.recipe)
        for reasons in explain(classifier, batch, features, classifier.gains(features)):
            totals.update(
                {(r.kind, spelling.setdefault(normalise(r.text), r.text)): r.weight for r in reasons}
            )
    return [
        Reason(kind, text, total / len(postings))
        for (kind, text), total in totals.most_common(_MOST_FEATURES)
    ]
