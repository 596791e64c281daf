"""How well workers agree, beyond chance."""

import numpy as np

from workers.formats.ordering import distinct
from workers.stats.answers import Answers


def krippendorff_alpha(answers: Answers) -> float:
    """Ordinal where every label is on the scale, and otherwise nominal. NaN without overlap."""
    votes = np.bincount(answers.question, minlength=len(answers.questions))
    paired = votes[answers.question] > 1
    rows = slice(None) if paired.all() else paired
    question, label = answers.question[rows], answers.label[rows]
    totals, size = np.bincount(label, minlength=len(answers.labels)), len(label)
    if np.count_nonzero(totals) < 2:
        return np.nan
    if totals[answers.scale].sum() == size:
        # The ordinal distance between two labels is that between their mid-ranks.
        rank = np.zeros(len(totals))
        rank[answers.scale] = totals[answers.scale].cumsum() - totals[answers.scale] / 2
        value = rank[label]
        deviation = value - (np.bincount(question, value, len(votes)) / np.maximum(votes, 1))[question]
        within = (deviation**2 * votes[question] / (votes[question] - 1)).sum()
        return float(1 - within / size / value.var(ddof=1))
    cells, counts = distinct(question * len(totals) + label)
    agreeing = (counts * (counts - 1) / (votes[cells // len(totals)] - 1)).sum()
    return float(1 - (size - 1) * (size - agreeing) / (size**2 - (totals * 1.0) @ totals))
