"""A whole project under the mixture: a fit, a search for what would mislead it, and a second fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from workers.stats.answers import Answers, Codes, Floats, Mask
from workers.stats.choices import REST, Choices
from workers.stats.cores import in_runs
from workers.stats.mixture import evidence, flags, mistakes, rings, sleepers
from workers.stats.mixture.agreement import Reference
from workers.stats.mixture.fit import Fit
from workers.stats.mixture.gold_health import GoldHealth
from workers.stats.mixture.habits import Tally
from workers.stats.mixture.model import KNOWS, PLAIN, WORKERS_AT_A_TIME, Population, abilities
from workers.stats.mixture.verdicts import Standing
from workers.stats.mixture.votes import Votes

_MOST_SUSPECT = 0.3
"""The share of the keys past which the consensus is as doubtful as they are."""


@dataclass(frozen=True)
class Rulings:
    """What operators have decided."""

    excluded: Mask
    trusted: Mask
    """Both per worker."""
    confirmed: Mask
    """Per question: its key was checked."""


@dataclass(frozen=True)
class Crowd:
    fit: Fit
    population: Population
    evidence: np.ndarray
    """An `EVIDENCE` record per worker."""
    health: GoldHealth
    keys_in_doubt: bool
    """So many keys are suspect that the consensus may be what is wrong, and they all still count."""
    log_seconds: Floats
    """Per question: of the time that an honest answer takes."""


def fit_crowd(
    answers: Answers,
    rulings: Rulings,
    difficulty_prior: Floats,
    progress: Callable[[float], None],
    *,
    patterns: bool = True,
) -> Crowd:
    """`difficulty_prior` has a (mean, sd) row per question, NaN for none.

    Without `patterns` the evidence decides the same verdicts, but lacks what only explains them.
    """
    choices, workers = Choices.from_answers(answers), len(answers.workers)
    cell = choices.find(answers.question, answers.label)
    votes = _spells(answers, Votes(choices, cell, answers.worker, workers), ~answers.judged)

    # A ring that is the consensus can be seen only on gold, so likenesses there are discounted at once.
    accounts = rings.Accounts(votes, answers.worker)
    blocs = rings.find_links(accounts, votes.gold & ~votes.right & answers.judged, votes.gold)
    fit = Fit(votes, mistakes.ranks(answers.scale, len(answers.labels)), difficulty_prior, Tally.of(votes))
    fit.muted = rulings.excluded[answers.worker]
    fit.trusted = np.flatnonzero(rulings.trusted)
    fit.share = _shares(answers, votes, rulings, blocs.groups(workers))
    fit.run(lambda done: progress(0.7 * done))

    reference = Reference.of(votes, fit.truth, fit.agreement, fit.ease)
    ring, shared = _rings(answers, accounts, fit, reference, rulings)
    del accounts
    share = _shares(answers, votes, rulings, ring)
    asleep = _asleep(answers, fit, reference)
    health = GoldHealth.of(votes, fit.honest_votes, fit.ability_without(votes.gold))
    health = replace(health, suspect=health.suspect & ~rulings.confirmed)
    answered_gold = np.count_nonzero(np.diff(votes.first)[choices.keys > 0])
    keys_in_doubt = bool(health.suspect.sum() > max(1, _MOST_SUSPECT * answered_gold))
    ignored = health.suspect[votes.question] & (not keys_in_doubt)
    if asleep.any():
        earlier = np.isin(answers.worker, answers.worker[asleep]) & ~asleep
        votes = _spells(answers, votes, earlier | ~answers.judged)
        fit.recast(votes, Tally.of(votes))
    if asleep.any() or ignored.any() or (share != fit.share).any():
        fit.share, fit.ignored = share, ignored
        fit.run(lambda done: progress(0.7 + 0.25 * done))
        reference = Reference.of(fit.votes, fit.truth, fit.agreement, fit.ease)

    log_seconds, usual_seconds = flags.usual_log_seconds(fit.votes, answers.seconds, fit.honest_votes)
    population = replace(_described(answers, fit), log_seconds=usual_seconds)
    # The commonest class is a fair bet on a question that nobody else answered, but it marks no answer.
    alone = ~votes.gold & (np.diff(votes.first) == 1)[votes.question]
    reference = reference.without(ignored | alone)
    found = _evidence(fit, reference)
    if patterns:
        _note_patterns(found, answers, fit, reference, population, log_seconds)
    _note_findings(found, np.unique(answers.worker[asleep]), ring, shared)
    return Crowd(fit, population, found[:workers], health, keys_in_doubt, log_seconds)


def _spells(answers: Answers, votes: Votes, earlier: Mask) -> Votes:
    """Earlier work is a voter of its own: it says nothing of the worker now, but votes on its own merits."""
    workers = len(answers.workers)
    if not earlier.any():
        return votes
    return replace(votes, voter=answers.worker + workers * earlier, voters=2 * workers)


def _shares(answers: Answers, votes: Votes, rulings: Rulings, group: Codes) -> Floats:
    share = np.ones(len(votes))
    rows = np.flatnonzero(((np.bincount(group)[group] > 1) & ~rulings.trusted)[answers.worker])
    share[rows] = rings.one_voice(votes.question[rows], group[answers.worker[rows]])
    return share


def _rings(
    answers: Answers, accounts: rings.Accounts, fit: Fit, reference: Reference, rulings: Rulings
) -> tuple[Codes, Floats]:
    votes, workers = fit.votes, len(answers.workers)
    marked = reference.checkable & answers.judged
    wrong = marked & ~reference.agreed
    links = rings.find_links(accounts, wrong, marked)
    if not len(links.first):
        return np.arange(workers), np.zeros(workers)
    # A ring makes its own wrong answers look like popular distractors, unless it is counted once.
    honest = _shares(answers, votes, rulings, links.groups(workers))
    honest *= fit.honest[votes.voter]
    honest[fit.muted] = 0
    rows = np.flatnonzero(np.isin(np.arange(workers), [links.first, links.second])[answers.worker])
    linked = replace(votes, cell=votes.cell[rows], voter=votes.voter[rows])
    popularity = fit.distraction_by(honest)[rows] / fit.distraction_by(fit.honest_votes)[rows]
    likeliest = (fit.log_voters[:, PLAIN] + fit.population.ability_prior).argmax(axis=1)[linked.voter]
    as_honest = np.exp(fit.log_answers[rows, likeliest]) * np.where(wrong[rows], popularity, 1)
    by_habit = fit.tally.habit(linked) * (1 - fit.honest[linked.voter])
    by_model = np.maximum(as_honest, by_habit) / votes.choices.options[linked.question]
    chance = np.zeros(len(votes))
    chance[rows] = np.maximum(by_model, rings.own_rates(linked, reference.cell[rows]))
    return rings.rings(links, rings.copying_odds(accounts, links, chance), workers)


def _asleep(answers: Answers, fit: Fit, reference: Reference) -> Mask:
    """Per answer: whether a worker who had earned their standing gave it after they stopped reading."""
    votes, shares = fit.votes, fit.class_shares
    if np.isnan(answers.submitted_at).all():
        return np.zeros(len(votes), dtype=bool)
    usual = int(shares.argmax()) if shares is not None and shares.max() >= 0.55 else REST
    times = np.where(answers.judged, answers.submitted_at, np.nan)
    after = sleepers.since_turning(votes, times, fit.log_answers, fit.population, usual)
    turned = np.unique(answers.worker[after])
    if not len(turned):
        return after
    rows = np.flatnonzero(np.isin(votes.voter, turned))
    spell = 2 * np.searchsorted(turned, votes.voter[rows]) + after[rows]
    parts = Votes(votes.choices, votes.cell[rows], spell, 2 * len(turned))
    tally = Tally.of(parts)
    sums = evidence.gather(parts, tally, reference.take(rows), fit.rank)
    np.add.at(sums["log_answers"], spell, fit.log_answers[rows])
    sums["log_habits"] = tally.log_likelihoods()
    earlier, recent = (Standing.of(sums[side::2], fit.population) for side in (0, 1))
    return after & np.isin(answers.worker, turned[earlier.cleared & sleepers.asleep(sums[1::2], recent)])


def _described(answers: Answers, fit: Fit) -> Population:
    """The fitted population, with what `live` needs to know of the project."""
    choices = fit.votes.choices
    population = replace(fit.population, scale=tuple(answers.labels[each] for each in answers.scale))
    if len(answers):
        floor = np.maximum(choices.keys, 1) / choices.options
        accuracy = floor.mean() + KNOWS @ (np.einsum("q,qd->d", 1 - floor, fit.difficulty)) / len(floor)
        population = replace(
            population, accuracy=tuple(accuracy.tolist()), options=float(np.median(choices.options))
        )
    if fit.class_shares is not None and fit.confusion is not None:
        confusion = tuple(map(tuple, fit.confusion.round(5).tolist()))
        shares = tuple(fit.class_shares.tolist())
        population = replace(population, labels=answers.labels, class_shares=shares, confusion=confusion)
    return population


def _evidence(fit: Fit, reference: Reference) -> np.ndarray:
    votes = fit.votes
    found = np.zeros(votes.voters, evidence.EVIDENCE)
    found["sums"] = evidence.gather(votes, fit.tally, reference, fit.rank)
    sums = found["sums"]
    sums["log_answers"], sums["log_habits"] = fit.log_voters, fit.habits
    sums["log_gold"] = fit.sum_by_voter(votes.gold)[:, PLAIN]
    return found


def _note_patterns(
    found: np.ndarray,
    answers: Answers,
    fit: Fit,
    reference: Reference,
    population: Population,
    log_seconds: Floats,
) -> None:
    votes, sums = fit.votes, found["sums"]
    evidence.note_labels(found, fit.tally, evidence.label_keys(answers.labels), answers.labels)
    checked = np.flatnonzero(reference.checkable)
    evidence.note_easiest(found, votes.voter[checked], reference.ease[checked], ~reference.agreed[checked])
    ability = in_runs(
        lambda rows: abilities(fit.log_voters[rows, PLAIN], population)[0], votes.voters, WORKERS_AT_A_TIME
    )
    late = flags.late_answers(votes, answers.submitted_at)
    flags.note_surprises(sums, votes, reference, ability, population, late)
    flags.note_speed(sums, votes, answers.seconds, log_seconds)


def _note_findings(found: np.ndarray, asleep: Codes, ring: Codes, shared: Floats) -> None:
    workers = len(ring)
    for name in "checked", "right":
        found[f"earlier_{name}"][asleep] = found["sums"][name][workers + asleep]
    found["sleeper"][asleep] = True
    size = np.bincount(ring)[ring]
    members = np.flatnonzero(size > 1)
    found["ring"][members] = np.unique(ring[members], return_inverse=True)[1] + 1
    found["ring_size"][members], found["ring_shared"][members] = size[members], shared[members]
