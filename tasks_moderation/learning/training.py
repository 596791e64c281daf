"""Training a model on expert and crowd labels."""

from collections.abc import Sequence

import numpy as np

from tasks_moderation.learning.classifier import Classifier
from tasks_moderation.learning.features import Features
from tasks_moderation.learning.model import HeldOut, Model, TrainingOptions
from tasks_moderation.learning.near_copies import copy_groups
from tasks_moderation.learning.postings import Labels, Posting, labelled
from tasks_moderation.learning.reasons import top_features
from tasks_moderation.learning.summary import Summary, Workload, measure
from tasks_moderation.learning.validation import Calibration, deal, labels_needed, strictest_groups
from workers.formats.errors import InputError
from workers.stats.results import Progress

FOLDS = 5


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

    report(0.0, "Reading the postings")
    features = Features.of(postings, options.recipe, options.sensitive)
    groups, grouping = strictest_groups(postings, copy_groups(postings), improper, taught)
    folds = deal(groups, (improper, ~improper), [1 / FOLDS] * FOLDS, np.random.default_rng(0))
    margins = np.zeros(len(postings))
    for fold in np.unique(folds):
        report(0.2 + 0.6 * fold / FOLDS, "Cross-validating")
        inside, outside = np.flatnonzero(taught & (folds != fold)), np.flatnonzero(folds == fold)
        if 0 < improper[inside].sum() < len(inside):
            margins[outside] = Classifier.fit(features[inside], improper[inside]).margins(features[outside])

    report(0.8, "Fitting")
    classifier = Classifier.fit(features[np.flatnonzero(taught)], improper[taught])
    calibration = Calibration.fit(margins, np.where(judged, rejected, improper))
    risks = calibration.risk(margins)
    needed = labels_needed(int(rejected.sum()), int((judged & ~rejected).sum()), options.target_recall)
    threshold = (
        0.0 if needed.total else Workload.at(options.target_recall, risks[judged], rejected[judged]).threshold
    )
    shown = np.flatnonzero(improper)[:300]
    summary = Summary(
        expert_labels=int(judged.sum()),
        crowd_labels=sum(each.id in crowd for each in postings),
        disagreements=sum(crowd.get(p.id, label) != label for p in postings if (label := expert.get(p.id))),
        trained_on=int(taught.sum()),
        trained_on_improper=int(improper.sum()),
        labels_needed=needed,
        grouping=grouping,
        top_features=top_features(classifier, [postings[row] for row in shown], options.sensitive),
        **measure(risks[judged], rejected[judged], options.target_recall),
    )
    report(1.0, "Done")
    return Model(
        options, classifier, calibration, threshold, HeldOut([p.id for p in postings], risks), summary
    )
