"""What the operator should know about a run as a whole, and when it is too doubtful to exclude anyone."""

import re
from collections.abc import Iterator

import numpy as np

from workers.formats.report import counted
from workers.stats.answers import Mask
from workers.stats.mixture.agreement import z_score
from workers.stats.mixture.crowd import Crowd
from workers.stats.mixture.gold_health import uncovered
from workers.stats.mixture.verdicts import Standing, gold_leak
from workers.stats.results import Alert, QuestionTable, WorkerTable

_FEWEST_GOLD = 30
"""Gold answers in a group of workers, below which its record on gold says too little to compare."""

_HARD = 0.2
"""A share of questions known, beyond guessing, that cannot tell honest work from random."""

_HOLDS = {
    "gold_too_hard": (
        "Hardly anyone does better on the gold questions than guessing would, so they cannot tell honest "
        "workers from the rest, and the mixture method excludes nobody. Check the keys, and add easier gold."
    ),
    "no_consensus": (
        "With no gold, and no workers who agree more than chance would have it, nothing shows what a right "
        "answer is, so the mixture method excludes nobody."
    ),
    "gold_disagrees": (
        "The gold questions and the consensus disagree about who is working well, so the mixture method "
        "excludes nobody. Several keys may be wrong, or a group may be sharing answers. Check the keys and "
        "some labels, and add easy gold."
    ),
}


def hold(crowd: Crowd) -> str:
    """The code of the alert because of which nobody may be excluded, or nothing."""
    sums = crowd.evidence["sums"]
    gold = sums["gold"]

    def known(group: Mask) -> float:
        by_chance = sums["gold_by_chance"][group].sum()
        return (sums["gold_right"][group].sum() - by_chance) / max(gold[group].sum() - by_chance, 1)

    standing = Standing.of(sums, crowd.population)
    cleared = standing.cleared & (crowd.evidence["ring"] == 0)
    suspect = (standing.p_fraud >= 0.9) | gold_leak(sums, crowd.population)
    if not gold.any():
        return "no_consensus" if suspect.any() and not cleared.any() else ""
    if not cleared.any() and known(~cleared) < _HARD:
        return "gold_too_hard"
    if crowd.keys_in_doubt:
        return "gold_disagrees"
    if gold[cleared].sum() < _FEWEST_GOLD:
        return ""
    if gold[suspect].sum() >= _FEWEST_GOLD:
        # Measured against shuffling, or always giving the commonest answer would pass for doing well.
        theirs, others = (sums["gold_agreement"][group].sum(axis=0) for group in (suspect, cleared))
        as_good = theirs[0] / gold[suspect].sum() >= 0.6 * others[0] / gold[cleared].sum()
        # A few who know the keys and nothing else are a leak. Many may be the only ones reading.
        if as_good and z_score(theirs) >= 3 and suspect.sum() >= 0.2 * cleared.sum():
            return "gold_disagrees"
    return "gold_too_hard" if known(cleared) < _HARD / 2 else ""


def run_alerts(crowd: Crowd, workers: WorkerTable, questions: QuestionTable, held: str) -> list[Alert]:
    found = [(held, _HOLDS[held])] if held else []
    found += [*_about_gold(crowd, questions, held), *_about_workers(workers, questions)]
    if _looks_ordered(crowd):
        message = (
            "The labels look like a rating, and most misses are one step off. If so, declare the options "
            "ordered, so that near misses count as signs of honest work."
        )
        found.append(("maybe_ordered", message))
    return [Alert(code, message) for code, message in found]


def _about_gold(crowd: Crowd, questions: QuestionTable, held: str) -> Iterator[tuple[str, str]]:
    ease = crowd.fit.ease[crowd.fit.votes.gold]
    easier, harder = uncovered(questions.mixture_difficulty, questions.gold, questions.answers > 0)
    if not len(ease):
        unanswered = int(np.count_nonzero(questions.gold))
        advice = (
            f"The {counted(unanswered, 'gold question')} will count once answered."
            if unanswered
            else "Add some gold, most of it easy."
        )
        yield (
            "no_gold",
            (
                "No gold questions were answered, so workers are judged only on how they agree with each "
                f"other, and the published methods cannot judge anyone. {advice}"
            ),
        )
    elif not held and np.quantile(ease, 0.9) < 0.3:
        yield (
            "gold_too_hard",
            (
                "Every gold question is hard for this crowd, so weak workers and random ones look alike on "
                "it. Add easier gold."
            ),
        )
    elif not held and easier + harder > 0.25:
        yield (
            "gold_gap",
            (
                f"{easier + harder:.0%} of the other questions have no gold of about their difficulty. "
                f"Add some {'easier' if easier >= harder else 'harder'} gold."
            ),
        )
    suspect = np.flatnonzero(crowd.health.suspect)
    if len(suspect):
        examples = ", ".join(
            f"{questions.question[i]} (likely “{questions.likely_label[i]}”)" for i in suspect[:5]
        )
        effect = (
            "" if crowd.keys_in_doubt else " Under the mixture method a suspect key counts against nobody."
        )
        yield (
            "suspect_keys",
            (
                f"The abler workers disagree with the key of {counted(len(suspect), 'gold question')}: "
                f"{examples}{' and others' * (len(suspect) > 5)}.{effect} Correct or confirm each key."
            ),
        )


def _looks_ordered(crowd: Crowd) -> bool:
    """Whether the labels are a run of whole numbers, not declared a scale, and honest misses stay close."""
    labels, votes = crowd.population.labels, crowd.fit.votes
    if (
        crowd.population.scale
        or len(labels) < 3
        or not all(re.fullmatch("-?[0-9]{1,3}", each) for each in labels)
    ):
        return False
    value = np.array(labels, dtype=int)
    true = value[votes.choices.label[votes.choices.best(crowd.fit.truth)]][votes.question]
    steps, honest = np.abs(value[votes.label] - true), crowd.fit.honest_votes
    misses = honest * (steps > 0)
    neighbours = np.add(true > value.min(), true < value.max(), dtype=int)
    by_chance, near = misses @ neighbours / (len(labels) - 1), misses @ (steps == 1)
    run = np.ptp(value) == len(labels) - 1
    return bool(run and misses.sum() >= 20 and near - by_chance >= 0.3 * (misses.sum() - by_chance) + 3)


def _about_workers(workers: WorkerTable, questions: QuestionTable) -> Iterator[tuple[str, str]]:
    if workers.ring.any():
        yield (
            "rings",
            (
                f"{np.count_nonzero(workers.ring):,} accounts in {counted(workers.ring.max(), 'group')} give "
                "the same wrong answers. Each group's votes count as one, and its members are not cleared."
            ),
        )
    undecided, everyone = list(workers.verdicts["mixture"]).count("probation"), len(workers.worker)
    if everyone < 3 or undecided > everyone / 2:
        yield (
            "little_known",
            (
                f"Little is known: after {counted(workers.answers.sum(), 'answer')} on "
                f"{counted(len(questions.question), 'question')}, the mixture method is undecided on "
                f"{undecided:,} of {counted(everyone, 'worker')}. More answers per worker, more workers per "
                "question or more gold would settle it."
            ),
        )
