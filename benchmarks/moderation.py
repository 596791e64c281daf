"""The posting classifier beside the paper's recipe: python -m benchmarks.moderation DATA [PART...]

DATA holds postings/SET/postings.csv, and votes.csv where a crowd voted. Prints Markdown tables.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from tasks_moderation.learning.experiments import SPLITTINGS, Split, Splitting, Trial
from tasks_moderation.learning.features import Recipe
from tasks_moderation.learning.files import read_corpus
from tasks_moderation.learning.merging import Strategy
from tasks_moderation.learning.model import TrainingOptions
from tasks_moderation.learning.phrases import Phrases
from tasks_moderation.learning.red_flags import DEFAULT_RULES
from tasks_moderation.learning.training import train

JOB_ADS = ("emscad", "emscad-natural", "orfd-zh")
WITH_VOTES = ("crowdtruth-cause", "dices350", "weather")
RECIPES: tuple[Recipe, ...] = ("paper", "default")
UNKNOWN_AT_POSTING_TIME = "applicants"
SEED = 2013


def row(*cells: object) -> None:
    print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells), "|", flush=True)


def header(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))


@cache
def trial_of(data: Path, name: str) -> Trial:
    folder = data / "postings" / name
    corpus = read_corpus(folder / "postings.csv", folder / "votes.csv" if name in WITH_VOTES else None)
    postings = [
        replace(each, features={k: v for k, v in each.features.items() if k != UNKNOWN_AT_POSTING_TIME})
        for each in corpus.postings
    ]
    return Trial(postings, corpus.expert, corpus.votes)


def splits_of(trial: Trial, splitting: Splitting, count: int) -> Iterator[Split]:
    rng = np.random.default_rng(SEED)
    return (trial.split(splitting, rng) for _ in range(count))


def ranking(data: Path, splits: int) -> None:
    header("Set", *(f"{name}, {splitting}" for splitting in SPLITTINGS for name in (*RECIPES, "ratio")))
    ratios = []
    for name in (*JOB_ADS, *WITH_VOTES):
        trial, cells = trial_of(data, name), []
        for splitting in SPLITTINGS:
            aucs = [
                [trial.auc(split, recipe, trial.expert_labels(split)) for recipe in RECIPES]
                for split in splits_of(trial, splitting, splits)
            ]
            paper, default = np.mean(aucs, axis=0)
            cells += [paper, default, (1 - default) / (1 - paper)]
        row(name, *cells)
        ratios.append(cells[2::3])
    random, grouped = np.exp(np.log(ratios[: len(JOB_ADS)]).mean(axis=0))
    row("geometric mean of the job ads", "", "", random, "", "", grouped)


def crowd(data: Path, splits: int) -> None:
    header(
        "Set", "Recipe", "All experts", "Random half alone", "Random half + crowd", "Suspected half + crowd"
    )
    for name in WITH_VOTES:
        trial, aucs = trial_of(data, name), []
        for split in splits_of(trial, "random", splits):
            halves = [trial.expert_labels(each, 0.5) for each in (split, trial.triaged(split))]
            merged = [Strategy().merge(half, trial.crowd_labels(split, half)) for half in halves]
            settings = (trial.expert_labels(split), halves[0], *merged)
            aucs.append([[trial.auc(split, recipe, labels) for labels in settings] for recipe in RECIPES])
        for recipe, (every, *rest) in zip(RECIPES, np.mean(aucs, axis=0), strict=True):
            row(name, recipe, every, *(f"{mean:.3f} ({mean - every:+.3f})" for mean in rest))


def recall(data: Path, splits: int) -> None:
    header("Set", "Splits", "Recipe", "Recall", "Lowest", "Sent to review", "Mean risk", "Share improper")
    for name in JOB_ADS:
        trial = trial_of(data, name)
        for splitting in SPLITTINGS:
            for recipe in RECIPES:
                found = []
                for split in splits_of(trial, splitting, splits):
                    model = train(split.training, trial.expert_labels(split), options=TrainingOptions(recipe))
                    risks = model.calibration.risk(
                        model.classifier.margins(trial.features[recipe][split.test])
                    )
                    sent, improper = risks >= model.threshold, trial.improper[split.test]
                    found.append([sent[improper].mean(), sent.mean(), risks.mean(), improper.mean()])
                caught, *rest = np.mean(found, axis=0)
                row(name, splitting, recipe, *(f"{each:.1%}" for each in (caught, min(found)[0], *rest)))


def false_alarms(data: Path, splits: int) -> None:
    listings = read_corpus(data / "postings/mturk-listings/postings.csv").postings
    header("Check", "Listings flagged")
    for name, phrases in (
        ("a hard phrase", Phrases(each for rule in DEFAULT_RULES for each in rule.hard_phrases)),
        ("a red flag", Phrases(each for rule in DEFAULT_RULES for each in rule.red_flags)),
    ):
        row(name, f"{sum(bool(phrases.find(each.text)) for each in listings)} of {len(listings)}")
    ads = trial_of(data, "emscad-natural")
    listings = [replace(each, id=f"hit {each.id}", requester=f"hit {each.requester}") for each in listings]
    shown = sorted({each.requester for each in listings})[::2]
    for name, requesters in (("job ads alone", []), ("job ads and half the listings' requesters", shown)):
        seen = [each for each in listings if each.requester in requesters]
        rest = [each for each in listings if each.requester not in requesters]
        expert = {**ads.expert, **dict.fromkeys((each.id for each in seen), "proper")}
        for recipe in RECIPES:
            model = train([*ads.postings, *seen], expert, options=TrainingOptions(recipe))
            sent = sum(score.decision == "review" for score in model.score(rest))
            row(f"{recipe}, trained on {name}", f"{sent} of {len(rest)}")


def main(arguments: Sequence[str] | None = None) -> None:
    parts = {part.__name__: part for part in (ranking, crowd, recall, false_alarms)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"of {', '.join(parts)}; default: all")
    parser.add_argument("--splits", type=int, default=10)
    options = parser.parse_args(arguments)
    for name in options.parts or parts:
        parts[name](options.data, options.splits)


if __name__ == "__main__":
    main()
