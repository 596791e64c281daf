"""One label per question, from its votes."""

from typing import Literal, get_args

import numpy as np

from workers.formats.errors import InputError
from workers.stats.answers import Answers, Floats
from workers.stats.choices import Choices
from workers.stats.dawid_skene import dawid_skene, vote_shares
from workers.stats.labelling import label_table
from workers.stats.results import LabelTable, Progress
from workers.stats.screening import default_labels

Aggregation = Literal["default", "majority", "dawid-skene"]
AGGREGATIONS: tuple[Aggregation, ...] = get_args(Aggregation)


def aggregate(answers: Answers, method: str = "default", progress: Progress | None = None) -> LabelTable:
    """The default gives the labels of a default screening. A gold question's label is its key."""
    if method not in AGGREGATIONS:
        raise InputError(f"Unknown method {method!r}. Choose one of: {', '.join(AGGREGATIONS)}.")
    if method == "default" or not len(answers):
        return default_labels(answers, progress)
    choices = Choices.from_answers(answers)
    if method == "majority":
        cell = choices.find(answers.question, answers.label)
        truth = vote_shares(choices, np.bincount(cell, minlength=len(choices)))
    else:
        truth = dawid_skene(answers, choices, progress)
    votes = np.bincount(answers.question, minlength=len(answers.questions))
    return label_table(answers.questions, answers.labels, choices, truth, votes, votes)


def class_probabilities(answers: Answers) -> Floats:
    """Question × label, by Dawid-Skene. Dense, so it suits a few classes that all questions share."""
    if not len(answers.questions):
        return np.zeros((0, len(answers.labels)))
    choices = Choices.from_answers(answers)
    return choices.table(dawid_skene(answers, choices))
