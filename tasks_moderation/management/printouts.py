"""What `crowdqc moderate` prints about a model or an evaluation."""

import math
from collections.abc import Iterator, Sequence
from itertools import product

from tasks_moderation.learning.experiments import (
    EXPERT_SHARES,
    EXPERTS_ALONE,
    SPLITTINGS,
    SUSPECTED_HALF,
    TRAINING_SHARE,
    Result,
    share_name,
)
from tasks_moderation.learning.features import Recipe
from tasks_moderation.learning.merging import STRATEGIES, Strategy
from tasks_moderation.learning.model import Model
from tasks_moderation.learning.validation import Grouping

_RECIPES: tuple[Recipe, ...] = ("paper", "default")
_TOLERANCE = 0.005


def table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> Iterator[str]:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    for first, *rest in (header, *rows):
        yield "  " + "   ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])])


def describe_model(model: Model) -> Iterator[str]:
    summary = model.summary
    yield f"Trained on {summary.trained_on:,} postings, {summary.trained_on_improper:,} of them improper."
    if summary.crowd_labels:
        yield (
            f"Experts labelled {summary.expert_labels:,} and the crowd {summary.crowd_labels:,}. "
            f"They disagree on {summary.disagreements:,}, settled as {model.options.strategy.name}."
        )
    if summary.auc is not None:
        yield f"AUC on held-out expert labels: {summary.auc:.3f}. Kept on one side: {summary.grouping}."
    if (needed := summary.labels_needed).total:
        yield (
            f"Every posting will go to review: measuring {model.options.target_recall:.1%} recall takes "
            f"expert labels on {needed.improper} more improper and {needed.proper} more proper postings."
        )
    else:
        yield f"Postings with a risk of {model.threshold:.3g} or more will go to review.\n"
        rows = [
            (
                f"{100 * each.target_recall:g}%"
                + " (chosen)" * (each.target_recall == model.options.target_recall),
                *(f"{share:.1%}" for share in (each.recall, each.review_share, each.precision)),
            )
            for each in summary.workload
        ]
        yield from table(("Target recall", "Caught", "Sent to review", "Improper among them"), rows)
    yield ""
    for kind in ("word", "fact"):
        if signs := [str(each) for each in summary.top_features if each.kind == kind]:
            yield f"Most telling {kind}s: {'; '.join(signs[:6])}"


def _cell(result: Result) -> str:
    if math.isnan(result.mean):
        return "-"
    return f"{result.mean:.3f}" + ("" if len(result.aucs) == 1 else f" ± {result.standard_error:.3f}")


def describe_results(results: Sequence[Result], grouping: Grouping) -> Iterator[str]:
    found = {(each.setting, each.splitting, each.recipe): each for each in results}
    columns = list(product(SPLITTINGS, _RECIPES))
    names = [f"{recipe}, {splitting}" for splitting, recipe in columns]

    def cells(setting: str) -> list[str]:
        return [_cell(found[setting, *column]) for column in columns]

    yield (
        f"Mean AUC ± standard error on expert labels, over {len(results[0].aucs)} splits of each kind that "
        f"train on {TRAINING_SHARE:.0%}.\nGrouped splits keep {grouping} on one side; random ones flatter."
    )
    yield "\n1. Feature groups"
    groups = dict.fromkeys(each.setting for each in results if each.experiment == "feature groups")
    yield from table(("Features", *names), [(group, *cells(group)) for group in groups])
    if all(each.experiment == "feature groups" for each in results):
        yield "\nThe merge strategies and the expert labels saved need the crowd's votes: add --votes FILE."
        return

    yield "\n2. Merge strategies: what a disagreement becomes when the expert says improper / proper"
    strategies = [EXPERTS_ALONE, *(strategy.name for strategy in STRATEGIES)]
    yield from table(("Strategy", *names), [(name, *cells(name)) for name in strategies])

    yield f"\n3. Expert labels saved, merging as {Strategy().name}"
    shares = [
        share_name(share, crowd) for share in EXPERT_SHARES for crowd in (False, True) if share or crowd
    ]
    saved = []
    for column in columns:
        goal = found[EXPERTS_ALONE, *column].mean - _TOLERANCE
        enough = [share for share in EXPERT_SHARES if found[share_name(share, True), *column].mean >= goal]
        saved.append(f"{1 - min(enough, default=1):.0%}")
    rows = [(name, *cells(name)) for name in shares]
    rows += [(f"saved, within {_TOLERANCE}", *saved), (SUSPECTED_HALF, *cells(SUSPECTED_HALF))]
    yield from table(("Expert labels", *names), rows)
