"""The paper's three experiments, with its recipe and the default on the same splits."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, get_args

import numpy as np

from tasks_moderation.learning.classifier import Classifier
from tasks_moderation.learning.crowd import CrowdLabel, crowd_labels, keep_votes
from tasks_moderation.learning.facts import GROUPS, Group, group_of
from tasks_moderation.learning.features import RECIPES, Features, Recipe
from tasks_moderation.learning.merging import STRATEGIES, Strategy
from tasks_moderation.learning.metrics import auc
from tasks_moderation.learning.near_copies import copy_groups
from tasks_moderation.learning.postings import Label, Labels, Posting, labelled
from tasks_moderation.learning.validation import Grouping, deal, strictest_groups
from workers.formats.errors import InputError
from workers.stats.answers import Answers, Codes
from workers.stats.results import Progress

Splitting = Literal["random", "grouped"]
SPLITTINGS: tuple[Splitting, ...] = get_args(Splitting)
Experiment = Literal["feature groups", "merge strategies", "expert labels saved"]

TRAINING_SHARE = 0.6
EXPERT_SHARES = (0.0, 0.25, 0.5, 0.75, 1.0)
ALL_FEATURES, EXPERTS_ALONE = "all", "experts alone"
SUSPECTED_HALF = "the 50% the crowd most suspects"
_FEWEST_LABELS = 5
_DEALS = 50


def share_name(share: float, crowd: bool) -> str:
    return f"{share:.0%} {'with the crowd' if crowd else 'alone'}"


@dataclass(frozen=True)
class Split:
    training: Sequence[Posting]
    """In the order in which experts take them."""
    test: Codes
    """Rows of the trial's postings, all labelled by experts."""


@dataclass(frozen=True)
class Result:
    experiment: Experiment
    setting: str
    splitting: Splitting
    recipe: Recipe
    aucs: Sequence[float]
    """One per split; NaN where the setting left training with only one label."""

    @property
    def mean(self) -> float:
        return float(np.mean(self.aucs))

    @property
    def standard_error(self) -> float:
        """Over splits of these postings. Other postings would vary more."""
        return float(np.std(self.aucs, ddof=1) / np.sqrt(len(self.aucs))) if len(self.aucs) > 1 else np.nan


class Trial:
    """Postings to experiment on. Nothing of a test posting, whether text, label or vote, reaches training."""

    def __init__(
        self,
        postings: Sequence[Posting],
        expert: Labels,
        votes: Answers | None = None,
        sensitive: bool = False,
    ) -> None:
        known = {*expert, *(votes.questions if votes else ())}
        self.postings = sorted((each for each in postings if each.id in known), key=lambda each: each.id)
        self.expert, self.votes = expert, votes
        self.judged, self.improper = labelled(self.postings, expert)
        counts = self.improper.sum(), (self.judged & ~self.improper).sum()
        if min(counts) < _FEWEST_LABELS:
            raise InputError(
                f"Evaluation needs expert labels on at least {_FEWEST_LABELS} improper and "
                f"{_FEWEST_LABELS} proper postings, and there are {counts[0]} and {counts[1]}."
            )
        self.features = {recipe: Features.of(self.postings, recipe, sensitive) for recipe in RECIPES}

    @cached_property
    def groups(self) -> tuple[Codes, Grouping]:
        return strictest_groups(self.postings, copy_groups(self.postings), self.improper, self.judged)

    def split(self, splitting: Splitting, rng: np.random.Generator) -> Split:
        groups = self.groups[0] if splitting == "grouped" else np.arange(len(self.postings))
        sides = (self.improper, self.judged & ~self.improper)
        for _ in range(_DEALS):
            tested = deal(groups, sides, (TRAINING_SHARE, 1 - TRAINING_SHARE), rng) == 1
            if all(0 < side[tested].sum() < side.sum() for side in sides):
                training = [self.postings[row] for row in rng.permutation(np.flatnonzero(~tested))]
                return Split(training, np.flatnonzero(tested & self.judged))
        raise InputError("No split keeps requesters and near-copies together with both labels on each side.")

    def expert_labels(self, split: Split, share: float = 1.0) -> dict[str, Label]:
        """The first so many of the training side's."""
        ids = [posting.id for posting in split.training if posting.id in self.expert]
        return {name: self.expert[name] for name in ids[: round(share * len(ids))]}

    def _crowd(self, split: Split, gold: Labels) -> dict[str, CrowdLabel]:
        if not self.votes:
            return {}
        training = {posting.id for posting in split.training}
        kept = np.array([name in training for name in self.votes.questions])[self.votes.question]
        return crowd_labels(keep_votes(self.votes, kept), gold)

    def crowd_labels(self, split: Split, gold: Labels) -> dict[str, Label]:
        return {name: each.label for name, each in self._crowd(split, gold).items()}

    def triaged(self, split: Split) -> Split:
        """The same split with the postings that the crowd, given no gold, most suspects first."""
        chances = {name: each.p_improper for name, each in self._crowd(split, {}).items()}
        return replace(split, training=sorted(split.training, key=lambda each: -chances.get(each.id, 1.0)))

    def auc(self, split: Split, recipe: Recipe, labels: Labels, groups: Collection[Group] = GROUPS) -> float:
        taught, improper = labelled(self.postings, labels)
        if not 0 < improper.sum() < taught.sum():
            return np.nan
        features = self.features[recipe]
        classifier = Classifier.fit(features[np.flatnonzero(taught)], improper[taught], groups)
        return auc(classifier.margins(features[split.test]), self.improper[split.test])

    @cached_property
    def _groups_present(self) -> list[Group]:
        present = {"task text", *map(group_of, set().union(*self.features["paper"].facts))}
        return [group for group in GROUPS if group in present]

    def settings(self, split: Split) -> Iterator[tuple[Experiment, str, Labels, Collection[Group]]]:
        """What each cell of the three tables trains on. Without votes there is only the first table."""
        expert = self.expert_labels(split)
        for group in self._groups_present:
            yield "feature groups", group, expert, (group,)
        yield "feature groups", ALL_FEATURES, expert, self._groups_present
        if not self.votes:
            return
        crowd = self.crowd_labels(split, expert)
        yield "merge strategies", EXPERTS_ALONE, expert, self._groups_present
        for strategy in STRATEGIES:
            yield "merge strategies", strategy.name, strategy.merge(expert, crowd), self._groups_present
        for share in EXPERT_SHARES:
            # Labels that are saved cannot serve as the crowd's gold either.
            kept = self.expert_labels(split, share)
            merged = Strategy().merge(kept, crowd if share == 1 else self.crowd_labels(split, kept))
            yield "expert labels saved", share_name(share, False), kept, self._groups_present
            yield "expert labels saved", share_name(share, True), merged, self._groups_present
        kept = self.expert_labels(self.triaged(split), 0.5)
        merged = Strategy().merge(kept, self.crowd_labels(split, kept))
        yield "expert labels saved", SUSPECTED_HALF, merged, self._groups_present

    def run(self, splits: int, rng: np.random.Generator, progress: Progress | None = None) -> list[Result]:
        aucs: dict[tuple[Experiment, str, Splitting, Recipe], list[float]] = {}
        for done, splitting in enumerate(SPLITTINGS * splits):
            if progress:
                progress(done / (len(SPLITTINGS) * splits), "Training on each split")
            split = self.split(splitting, rng)
            fitted: dict[object, float] = {}
            for experiment, setting, labels, groups in self.settings(split):
                for recipe in RECIPES:
                    if (key := (recipe, frozenset(labels.items()), tuple(groups))) not in fitted:
                        fitted[key] = self.auc(split, recipe, labels, groups)
                    aucs.setdefault((experiment, setting, splitting, recipe), []).append(fitted[key])
        return [Result(*key, values) for key, values in aucs.items()]
