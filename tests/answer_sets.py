"""Small projects for the tests of screening."""

import numpy as np

from workers.simulation.crowds import ability_for, make_crowd, simulate_project
from workers.stats.answers import Answers


def from_rows(rows, **known):
    """Rows are (question, worker, label), perhaps with a time."""
    columns = list(zip(*rows, strict=True)) or [(), (), ()]
    times = {"submitted_at": columns[3]} if len(columns) > 3 else {}
    return Answers.from_columns(*columns[:3], **times, **known)


def rows_of(answers):
    codes = zip(answers.question, answers.worker, answers.label, strict=True)
    return [(answers.questions[q], answers.workers[w], answers.labels[label]) for q, w, label in codes]


def gold_of(answers):
    return {answers.questions[q]: answers.labels[label] for q, label in answers.gold}


def project(seed=0, honest=40, cheats=12, questions=60, accuracy=0.75, **layout):
    rng = np.random.default_rng(seed)
    ability = ability_for(accuracy, layout.get("options", 4), ability_sd=0.7)
    return simulate_project(
        rng, make_crowd(rng, honest, cheats, ability=ability, ability_sd=0.7), questions, **layout
    )


def joined_by(base, rows, **known):
    """A simulated project's answers, and these too."""
    return from_rows(rows_of(base.answers) + rows, **{"gold": gold_of(base.answers)} | known)


def by_worker(screening, column="verdict"):
    return dict(zip(screening.workers.worker, getattr(screening.workers, column), strict=True))


def by_question(screening, column="flags"):
    return dict(zip(screening.questions.question, getattr(screening.questions, column), strict=True))


def codes(screening):
    return {alert.code for alert in screening.alerts}
