"""From each option's chance of being true to one label per question."""

from collections.abc import Sequence

import numpy as np

from workers.stats.answers import Codes, Floats
from workers.stats.choices import REST, TIE, Choices
from workers.stats.results import LabelTable


def label_table(
    questions: Sequence[str],
    labels: Sequence[str],
    choices: Choices,
    truth: Floats,
    votes: np.ndarray,
    answers: Codes,
) -> LabelTable:
    """`truth` is per cell, and `votes` are each question's that count. Gold is labelled with its key."""
    gold = choices.keys > 0
    chance = np.where(choices.label == REST, -1, truth)
    best = np.where(gold, choices.key, choices.best(chance, TIE))
    labelled = gold | (votes > 0)
    level = choices.total(chance >= chance[best][choices.question] - TIE) > 1
    names = np.array([*labels, ""], dtype=object)
    return LabelTable(
        question=questions,
        label=names[np.where(labelled, choices.label[best], REST)].tolist(),
        confidence=np.where(gold, 1.0, np.where(labelled, truth[best].clip(0, 1), np.nan)),
        answers=answers,
        tie=level & labelled & ~gold,
    )
