"""What a question's wording says of its difficulty, used only where it predicts held-out questions."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from workers.stats.answers import Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_matrix

_FEWEST_QUESTIONS = 50
_MOST_QUESTIONS = 10_000
_CHARACTERS_READ = 1000
_BATCH = 20_000
_FOLDS = 4
_PENALTY = 1.0
_NEEDED_Z = 2.5


def text_effect(texts: Sequence[str], weight: Floats, pull: Floats) -> Floats:
    """Ridge regression on words and length. `weight` is each reading's precision, `pull` weight × reading."""
    effect = np.zeros(len(texts))
    rows = np.argsort(-weight, kind="stable")[: min(_MOST_QUESTIONS, np.count_nonzero(weight))]
    if len(rows) < _FEWEST_QUESTIONS:
        return effect
    sample = [texts[row] for row in rows]
    usual_length = float(_log_lengths(sample).mean())
    features = _features(sample, usual_length)
    # A floor under the weights keeps a nearly unanswered question from posing as an extreme reading.
    weight, pull = np.maximum(weight[rows], weight[rows].mean() / 2), pull[rows]
    pull = pull - weight * pull.sum() / weight.sum()

    held_out = np.zeros(len(rows))
    for fold in range(_FOLDS):
        test = np.arange(len(rows)) % _FOLDS == fold
        held_out[test] = features[test] @ _ridge(features[~test], weight[~test], pull[~test])
    held_out -= np.average(held_out, weights=weight)
    agreement = held_out @ pull
    if agreement <= _NEEDED_Z * np.linalg.norm(held_out * pull):
        return effect

    coefficients = _ridge(features, weight, pull) * agreement / (weight @ held_out**2)
    for start in range(0, len(texts), _BATCH):
        batch = slice(start, start + _BATCH)
        effect[batch] = _features(texts[batch], usual_length) @ coefficients
    return effect


def _log_lengths(texts: Sequence[str]) -> Floats:
    return np.log1p([len(text) for text in texts])


def _features(texts: Sequence[str], usual_length: float) -> "csr_matrix":
    from scipy.sparse import hstack
    from sklearn.feature_extraction.text import HashingVectorizer

    # Chinese and Japanese have no spaces, so each of their characters counts as a word.
    words = HashingVectorizer(n_features=2**16, token_pattern=r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+")
    length = _log_lengths(texts)[:, None] - usual_length
    return hstack([words.transform(text[:_CHARACTERS_READ] for text in texts), length], format="csr")


def _ridge(features: "csr_matrix", weight: Floats, pull: Floats) -> Floats:
    from scipy.sparse.linalg import lsqr

    root = np.sqrt(weight)
    return lsqr(features.multiply(root[:, None]).tocsr(), pull / root, damp=_PENALTY, atol=1e-4, btol=1e-4)[0]
