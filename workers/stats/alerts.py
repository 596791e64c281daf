"""What the operator should know about a run as a whole, and when it is too doubtful to exclude anyone."""

import numpy as np

from workers.stats.answers import Answers, Floats, Mask
from workers.stats.mixture.agreement import Reference, surplus, z_score
from workers.stats.mixture.habits import Tally
from workers.stats.mixture.verdicts import Standing
from workers.stats.mixture.votes import Votes
from workers.stats.results import Alert, WorkerTable

_FEWEST_GOLD = 30
"""Gold answers in a group of workers, below which its record on gold says too little to compare."""

_HARD = 0.2
"""A share of questions known, beyond guessing, that cannot tell honest work from random."""

HOLDS = {
    "gold_too_hard": (
        "Hardly anyone does better on the gold questions than guessing would, so they cannot tell honest "
        "workers from the rest, and the mixture method excludes nobody. Check the keys, and add easier gold."
    ),
    "gold_disagrees": (
        "The workers who disagree with the consensus do about as well on gold as those who form it, so the "
        "mixture method excludes nobody. A group may be sharing answers: check some labels, and add easy gold."
    ),
}


def hold(votes: Votes, tally: Tally, reference: Reference, standing: Standing) -> str:
    """The key in `HOLDS` of the reason to exclude nobody, or nothing."""
    gold = votes.per_voter(votes.gold)
    if not gold.any():
        return ""
    floor = votes.per_voter(votes.gold / votes.reach)
    beyond = votes.per_voter(votes.right) - floor
    shuffled = surplus(votes, tally, reference, votes.gold * 1.0)

    def known(group: Mask) -> float:
        return beyond[group].sum() / max((gold - floor)[group].sum(), 1)

    cleared, suspect = standing.cleared, standing.p_fraud >= 0.9
    everyone = np.ones_like(cleared)
    if not cleared.any():
        return "gold_too_hard" if known(everyone) < _HARD else ""
    if gold[cleared].sum() < _FEWEST_GOLD:
        return ""
    if gold[suspect].sum() >= _FEWEST_GOLD:
        # Measured against shuffling, or always giving the commonest answer would pass for doing well.
        theirs, others = (shuffled[group, 0].sum() / gold[group].sum() for group in (suspect, cleared))
        if theirs >= 0.6 * others and z_score(shuffled[suspect].sum(axis=0)) >= 3:
            return "gold_disagrees"
    return "gold_too_hard" if known(cleared) < _HARD / 2 else ""


def run_alerts(answers: Answers, workers: WorkerTable, held: str, gold_ease: Floats) -> list[Alert]:
    """`gold_ease` has, for each gold answer, the chance that a typical honest worker knows it."""
    alerts = [Alert(held, HOLDS[held])] if held else []
    if not len(gold_ease):
        message = (
            "No gold questions were answered, so workers are judged only on how they agree with each other, "
            "and the four published methods cannot judge anyone. Add some gold, most of it easy."
        )
        alerts.append(Alert("no_gold", message))
    elif not held and np.quantile(gold_ease, 0.9) < 0.3:
        message = (
            "Every gold question is hard for this crowd, so weak workers and random ones look alike on it. "
            "Add easier gold."
        )
        alerts.append(Alert("gold_too_hard", message))
    undecided, everyone = list(workers.verdicts["mixture"]).count("probation"), len(workers.worker)
    if everyone < 3 or undecided > everyone / 2:
        message = (
            f"Little is known: {_counted(len(answers), 'answer')} by {_counted(everyone, 'worker')} on "
            f"{_counted(len(answers.questions), 'question')} leave {undecided:,} undecided. More answers "
            "per worker, more workers per question or more gold would settle it."
        )
        alerts.append(Alert("little_known", message))
    return alerts


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
