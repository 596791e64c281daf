"""Training a model on expert and crowd labels."""

from collections.abc import Sequence

import numpy as np

from tasks_moderation.learning.classifier import Classifier
from tasks_moderation.learning.features import Features
from tasks_moderation.learning.model import HeldOut, Model, TrainingOptions
from tasks_moderation.learning.near_copies import copy_groups
from tasks_moderation.learning.postings import Labels, Posting, labelled
from tasks_moderation.learning.reasons import top_features
from tasks_moderation.learning.summary import Summary
from tasks_moderation.learning.validation import Calibration, deal, labels_needed, strictest_groups
from workers.formats.errors import InputError
from workers.stats.results import Progress

_MANY_POSTINGS = 20_000
"""From here on three folds measure as well as five, in half the time."""
_POSTINGS_EXPLAINED = 500


def train(
    postings: Sequence[Posting],
    expert: Labels,
    crowd: Labels | None = None,
    *,
    options: TrainingOptions | None = None,
    progress: Progress | None = None,
) -> Model:
    """Learn from the merged labels, and measure on the experts' alone. Row order changes nothing."""
    crowd, options = crowd or {}, options or TrainingOptions()
    report = progress or (lambda share, step: None)
    postings = sorted(
        (each for each in postings if each.id in expert or each.id in crowd), key=lambda p: p.id
    )
    taught, improper = labelled(postings, options.strategy.merge(expert, crowd))
    judged, rejected = labelled(postings, expert)
    if min(improper.sum(), (taught & ~improper).sum()) < 2:
        raise InputError(
            "Training needs at least 2 improper and 2 proper postings, "
            f"and there are {improper.sum()} and {(taught & ~improper).sum()}."
        )

    features = Features.of(
        postings, options.recipe, options.sensitive, lambda done, step: report(0.25 * done, step)
    )
    report(0.25, "Finding near-copies")
    groups, grouping = strictest_groups(postings, copy_groups(postings), improper, taught)
    count = 3 if len(postings) >= _MANY_POSTINGS else 5
    folds = deal(groups, (improper, ~improper), [1 / count] * count, np.random.default_rng(0))
    margins = np.zeros(len(postings))
    for fold in np.unique(folds):
        report(0.35 + 0.45 * fold / count, "Cross-validating")
        inside, outside = np.flatnonzero(taught & (folds != fold)), np.flatnonzero(folds == fold)
        if 0 < improper[inside].sum() < len(inside):
            margins[outside] = Classifier.fit(features[inside], improper[inside]).margins(features[outside])

    report(0.8, "Fitting")
    classifier = Classifier.fit(features[np.flatnonzero(taught)], improper[taught])
    calibration = Calibration.fit(margins, np.where(judged, rejected, improper))
    shown = np.random.default_rng(0).permutation(np.flatnonzero(improper))[:_POSTINGS_EXPLAINED]
    summary = Summary(
        expert_labels=int(judged.sum()),
        crowd_labels=sum(each.id in crowd for each in postings),
        disagreements=sum(crowd.get(p.id, label) != label for p in postings if (label := expert.get(p.id))),
        trained_on=int(taught.sum()),
        trained_on_improper=int(improper.sum()),
        labels_needed=labels_needed(0, 0),
        grouping=grouping,
        top_features=top_features(classifier, [postings[row] for row in shown], options.sensitive),
    )
    held_out = HeldOut([posting.id for posting in postings], calibration.risk(margins))
    model = Model(options, classifier, calibration, 0.0, held_out, summary)
    report(1.0, "Done")
    # The threshold, and the figures that depend on it, come from the held-out risks.
    return model.for_recall(options.target_recall, expert)
