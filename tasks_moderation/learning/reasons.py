"""The words and facts that raised a posting's risk."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from tasks_moderation.learning.classifier import Classifier, Gains
from tasks_moderation.learning.features import CHANNELS, Features
from tasks_moderation.learning.normalising import normalise, original_spans
from tasks_moderation.learning.postings import Posting
from tasks_moderation.learning.terms import BITS, Batch, batches
from workers.stats.answers import Codes, Floats

Kind = Literal["word", "fact"]

_MOST_WORDS, _MOST_FACTS = 5, 3
_TOP_FEATURES = {"word": 20, "fact": 10}
_MOST_TERMS = 12
_LONGEST_QUOTE = 60
_PUNCTUATION = ' .,;:"()-\u2022\u3001\u3002\uff0c\uff1a\uff1b'
# A word is worth naming if it is at least twice as common in improper postings, which "the" never is.
_TELLING = np.log(2)
_SLIGHTEST_FACT = 0.02
_KATAKANA_PAIR = re.compile("[\u30a1-\u30fa\u30fc\uff66-\uff9f]{2}")
# One letter, a hiragana ending, or only function words: true as a reason, but no use to a reader.
_SAYS_NOTHING = re.compile(
    r"\w?|[\W_]+|[\u3041-\u3096]+|(?:(?:an?|and|are|as|at|be|by|for|from|if|in|is|it|of|on|or|our|that|the|then|this"
    r"|to|us|we|will|with|you|your)\b[ ,.]*)+",
    re.IGNORECASE,
)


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


def _whole(text: str, start: int, end: int) -> tuple[int, int]:
    """A run of katakana is one word, though its letters are separate tokens."""
    while start and end - start < _LONGEST_QUOTE and _KATAKANA_PAIR.match(text, start - 1):
        start -= 1
    while end - start < _LONGEST_QUOTE and _KATAKANA_PAIR.match(text, end - 1):
        end += 1
    return start, end


def _quoted(text: str, spans: Codes, gains: Floats) -> list[Reason]:
    """Terms that overlap or touch read as one phrase."""
    phrases: list[tuple[int, int, float]] = []
    for span, gain in zip(original_spans(text, spans).tolist(), gains.tolist(), strict=True):
        start, end = _whole(text, *span)
        if phrases and start <= phrases[-1][1]:
            start, last_end, last_gain = phrases.pop()
            end, gain = max(end, last_end), gain + last_gain
        phrases.append((start, end, gain))
    quotes = [
        (" ".join(text[a:b][:_LONGEST_QUOTE].split()).strip(_PUNCTUATION), gain) for a, b, gain in phrases
    ]
    return [Reason("word", quote, gain) for quote, gain in quotes if not _SAYS_NOTHING.fullmatch(quote)]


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
            Reason("fact", classifier.coder.explain(name, known.get(name, "")), gain)
            for name, gain in zip(classifier.coder.names, gains.facts[row].tolist(), strict=True)
            if gain >= _SLIGHTEST_FACT
        ]
        words = _quoted(text, spans[part], term_gains[part])
        chosen = _strongest(words, _MOST_WORDS) + _strongest(facts, _MOST_FACTS)
        explained.append(tuple(_strongest(chosen, len(chosen))))
    return explained


def top_features(classifier: Classifier, postings: Sequence[Posting], sensitive: bool) -> list[Reason]:
    """The words, then the facts, that weigh most over `postings`, each with its mean weight."""
    totals: dict[tuple[Kind, str], float] = defaultdict(float)
    numbers = {name.replace("_", " ") for name in classifier.coder.numbers}
    spelling: dict[str, str] = {}
    for part in batches(postings):
        batch = Batch(postings[part], sensitive)
        features = Features.of_batch(batch, classifier.vocabulary.recipe)
        for reasons in explain(classifier, batch, features, classifier.gains(features)):
            for reason in reasons:
                name = reason.text.partition(": ")[0]
                # A number takes a new value on nearly every posting, so it counts under its name alone.
                text = name if reason.kind == "fact" and name in numbers else reason.text
                totals[reason.kind, spelling.setdefault(normalise(text), text)] += reason.weight
    ranked = [Reason(kind, text, total / len(postings)) for (kind, text), total in totals.items()]
    return [
        reason
        for kind, count in _TOP_FEATURES.items()
        for reason in _strongest((each for each in ranked if each.kind == kind), count)
    ]
