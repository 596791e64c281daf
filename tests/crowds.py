"""Simulated projects, stored and screened."""

import numpy as np

from workers.platforms import jobs
from workers.platforms.audit import Actor
from workers.projects import answers, gold
from workers.projects.models import Batch
from workers.simulation.crowds import make_crowd, simulate_project


def simulate(honest=24, cheats=6, questions=60, seed=1):
    rng = np.random.default_rng(seed)
    return simulate_project(rng, make_crowd(rng, honest, cheats), questions)


def columns(coded):
    """The question, worker and label of each of a simulation's `answers`."""
    names = (coded.questions, coded.workers, coded.labels)
    codes = (coded.question, coded.worker, coded.label)
    return [[each[code] for code in column] for each, column in zip(names, codes, strict=True)]


def keys(coded):
    return {coded.questions[question]: [coded.labels[label]] for question, label in coded.gold}


def fill(project, **sizes):
    """Workers w01 to w24 are honest and w25 to w30 are cheats, unless `sizes` says otherwise."""
    simulated = simulate(**sizes)
    answers.store(project, Batch.Kind.API, *columns(simulated.answers))
    gold.set_keys(project, keys(simulated.answers), Actor("tester"))
    jobs.run_queued()
    return simulated
