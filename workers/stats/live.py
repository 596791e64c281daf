"""Verdicts between screenings: under another policy, or after one more submission."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from workers.formats.errors import InputError
from workers.stats import published
from workers.stats.judging import judge, muted
from workers.stats.mixture import sleepers
from workers.stats.mixture.evidence import EVIDENCE
from workers.stats.mixture.habits import stories
from workers.stats.mixture.model import (
    NOT_READING,
    PLAIN,
    Population,
    log_evidence,
    log_normalise,
    trusted_belief,
)
from workers.stats.mixture.verdicts import Standing
from workers.stats.policy import Policy
from workers.stats.results import LabelTable, QuestionTable, WorkerTable
from workers.stats.states import MARK, WorkerState, load_workers, store_published
from workers.stats.submission import LiveAnswer, Submission

__all__ = ["Absorbed", "LiveAnswer", "absorb", "reconsider"]


class Absorbed(NamedTuple):
    """One row for the worker, and one for each answer's question in the order given."""

    workers: WorkerTable
    questions: QuestionTable
    labels: LabelTable


def reconsider(
    workers: Sequence[str], states: Sequence[bytes], population: bytes, policy: Policy
) -> WorkerTable:
    """The verdicts that a screening would have given under this policy. An empty state is a newcomer's."""
    return judge(workers, load_workers(states), states, Population.from_bytes(bytes(population)), policy)


def absorb(
    population: bytes,
    policy: Policy,
    worker: str,
    state: bytes,
    answers: Sequence[LiveAnswer],
    *,
    excluded: bool = False,
    trusted: bool = False,
    scale: Sequence[str] = (),
) -> Absorbed:
    """Judge a worker on one more submission, and add its votes to their questions.

    The worker is compared with each question as it stood before their vote, and no other worker is touched.
    `population` is empty before the first screening, and `state` for a new or reinstated worker.
    """
    if not all(each.label for each in answers) or len({each.question for each in answers}) < len(answers):
        raise InputError("A submission needs a label for each answer, and at most one answer to a question.")
    shared = Population.from_bytes(bytes(population))
    submission = Submission(answers, shared, scale or shared.scale)
    current = WorkerState.from_bytes(state)
    evidence = current.record["mixture"]
    before = evidence["sums"].copy()
    log_answers, habit = submission.weigh(evidence)
    _watch(current, before, submission, shared)
    _mark_gold(current, submission, shared)
    workers = judge([worker], current.record, [current.to_bytes()], shared, policy)

    sums = evidence["sums"]
    if trusted and not excluded:
        submission.vote(trusted_belief(sums["log_answers"], shared), log_answers, habit, 1.0)
    elif not (excluded or muted(workers, shared)[0]):
        belief = log_normalise(stories(sums["log_answers"], sums["log_habits"]) + shared.log_prior)
        submission.vote(belief, log_answers, habit, 1 / max(int(evidence["ring_size"][0]), 1))
    return Absorbed(workers, *submission.tables(policy))


def _watch(state: WorkerState, before: np.ndarray, submission: Submission, population: Population) -> None:
    """Page's cumulative sum: keep a cleared worker's answers apart while they look like not reading."""
    evidence = state.record["mixture"]
    sums = evidence["sums"]
    earlier, now = log_evidence(
        np.vstack([each["log_answers"][:, PLAIN] for each in (before, sums)]), population
    )
    surprise = float(state.record["watch"][0] + earlier - now)
    recent, state.recent, state.record["watch"] = state.recent, None, 0
    if recent is None:
        if surprise <= 0 and not submission.one_label:
            return
        if not Standing.of(before, population).cleared[0]:
            return
        recent = np.zeros(1, EVIDENCE)
    submission.weigh(recent)
    odds = surprise + stories(recent["sums"]["log_answers"], recent["sums"]["log_habits"])[0, NOT_READING]
    if odds >= sleepers.threshold(sums["judged"])[0] and _fallen(sums, recent["sums"], population):
        for name in "checked", "right":
            recent[f"earlier_{name}"] = sums[name] - recent["sums"][name]
        for name in "ring", "ring_size", "ring_shared":
            recent[name] = evidence[name]
        recent["sleeper"] = True
        evidence[:] = recent
    elif odds > 0:
        state.recent, state.record["watch"] = recent, surprise or 1e-6


def _fallen(whole: np.ndarray, recent: np.ndarray, population: Population) -> bool:
    overall, lately = Standing.of(whole, population), Standing.of(recent, population)
    return bool(sleepers.asleep(recent, lately)[0] and lately.ability[0] <= overall.ability[0])


def _mark_gold(state: WorkerState, submission: Submission, population: Population) -> None:
    """Count the answers in the worker's record, and judge their gold by the published methods."""
    record, votes = state.record, submission.votes
    record["answers"] += len(votes)
    new = np.zeros(np.count_nonzero(votes.gold), MARK)
    if not len(new):
        return
    new["difficulty"], new["right"] = submission.rasch_difficulty[votes.gold], votes.right[votes.gold]
    state.marks, right = np.concatenate([state.marks, new]), int(new["right"].sum())
    record["gold_answers"] += len(new)
    record["gold_right"] += right
    found = published.weigh_one(state.marks["right"], state.marks["difficulty"], population.gold_span)
    # The marks may be a sample, but the flat rule's counts stay exact.
    last = record["published"]
    exact = replace(
        found, gold_answers=last["gold_answers"] + len(new), gold_right=last["gold_right"] + right
    )
    store_published(record, exact)
