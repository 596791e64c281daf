"""The crowd's label for each posting: reviewers are screened, and their votes merged by Dawid-Skene."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from zlib import crc32

import numpy as np

from tasks_moderation.learning.postings import Label, Labels
from workers.formats.errors import InputError
from workers.stats.aggregation import class_probabilities
from workers.stats.answers import Answers, Codes, Mask
from workers.stats.screening import screen

_LABELS: tuple[Label, Label] = ("improper", "proper")
_PARTS = 3


@dataclass(frozen=True)
class CrowdLabel:
    label: Label
    p_improper: float
    votes: int
    """Those that counted."""


def keep_votes(votes: Answers, kept: Mask) -> Answers:
    """`votes` with only some of its rows."""
    columns = ("question", "worker", "label", "seconds", "submitted_at", "judged")
    return replace(votes, **{name: getattr(votes, name)[kept] for name in columns})


def _balanced(gold: Codes) -> Codes:
    """As many of each label, so that always answering `proper` earns nothing."""
    sides = [gold[gold[:, 1] == label] for label in range(len(_LABELS))]
    kept = np.concatenate([side[: min(map(len, sides))] for side in sides])
    return kept[np.argsort(kept[:, 0])]


def crowd_labels(votes: Answers, expert: Labels, trusted: Collection[str] = ()) -> dict[str, CrowdLabel]:
    """By posting id, wherever a vote counts. Expert labels are the gold, but never for their own posting.

    The votes of `trusted` reviewers count whatever the screening makes of them.
    """
    if unknown := set(votes.labels) - set(_LABELS):
        raise InputError(f"A vote is proper or improper, not {min(unknown)!r}.")
    if not len(votes):
        return {}
    size = len(votes.questions)
    votes = replace(
        votes,
        labels=_LABELS,
        label=np.array([_LABELS.index(label) for label in votes.labels])[votes.label],
        options=np.indices((size, len(_LABELS))).reshape(2, -1).T,
    )
    scrambled = np.array([crc32(name.encode()) for name in votes.questions])
    voted = np.unique(votes.question)
    keys = [
        (row, _LABELS.index(expert[name]))
        for row in voted[np.argsort(scrambled[voted], kind="stable")].tolist()
        if (name := votes.questions[row]) in expert
    ]
    gold = np.array(keys, dtype=np.intp).reshape(-1, 2)
    part = scrambled % _PARTS if keys else np.zeros(size, dtype=int)
    vouched_for = np.isin(votes.workers, list(trusted))
    found = {}
    for each in np.unique(part[voted]):
        # This part's postings are labelled with the other parts' gold.
        others = gold[part[gold[:, 0]] != each]
        verdicts = screen(replace(votes, gold=_balanced(others)), trusted=trusted).workers.verdict
        counted = keep_votes(votes, ((np.array(verdicts) != "exclude") | vouched_for)[votes.worker])
        chances = class_probabilities(replace(counted, gold=others[np.argsort(others[:, 0])]))[:, 0]
        counts = np.bincount(counted.question, minlength=size)
        for row in np.flatnonzero((part == each) & (counts > 0)).tolist():
            chance = float(chances[row])
            found[votes.questions[row]] = CrowdLabel(_LABELS[chance < 0.5], chance, int(counts[row]))
    return found
