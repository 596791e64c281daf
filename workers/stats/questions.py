"""What a screening says about each question: its label, difficulty, flags and state."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from workers.stats.answers import Answers, Floats
from workers.stats.choices import REST
from workers.stats.labelling import label_table
from workers.stats.mixture import labels, mistakes
from workers.stats.mixture.crowd import Crowd
from workers.stats.mixture.flags import joined
from workers.stats.mixture.model import DIFFICULTIES, Grid, column, moments
from workers.stats.policy import Policy
from workers.stats.rasch import Calibration
from workers.stats.results import LabelTable, QuestionTable
from workers.stats.states import Packed, QuestionState

_CANDIDATE_CONFIDENCE, _CANDIDATE_VOTES = 0.98, 4


@dataclass(frozen=True)
class Consensus:
    labels: LabelTable
    lure: float
    dependence: float
    pooling: Floats
    """Per cell: what the confusion matrices and subtypes add to the mixture's log-likelihood."""
    honest: Floats
    """Per cell: its honest votes."""
    votes: Floats
    """Per question: those that count."""


def consensus(answers: Answers, crowd: Crowd) -> Consensus:
    fit = crowd.fit
    votes, choices, voice = fit.votes, fit.votes.choices, fit.voice
    support = labels.log_support(choices, fit.log_wrong, fit.log_gain)
    honest = votes.per_cell(fit.honest_votes)
    lure = mistakes.learn_lure(votes, fit.truth, honest)
    clustering = np.concatenate(
        votes.in_parts(lambda part, run: mistakes.lure_support(part.choices, honest[run.cells], lure))
    )
    blind = support + clustering + choices.log_prior(fit.class_shares, keyed=False)
    pooling = np.zeros(len(choices))
    if choices.shared and len(votes):
        pooling = labels.pooling(votes, voice, fit.truth, support, blind)
    dependence = labels.learn_dependence(votes, blind + pooling, fit.strength)
    pooling[choices.spread(choices.keys > 0)] = 0
    log_weight = support + pooling + clustering + choices.log_prior(fit.class_shares)
    truth = np.concatenate(
        votes.in_parts(
            lambda part, run: labels.calibrated(
                part.choices, log_weight[run.cells], fit.strength[run.questions], dependence
            )
        )
    )
    count, counted = np.diff(votes.first), choices.total(votes.per_cell(voice))
    table = label_table(answers.questions, answers.labels, choices, truth, counted, count)
    return Consensus(table, lure, dependence, pooling, honest, counted)


def question_table(
    answers: Answers, crowd: Crowd, found: Consensus, calibration: Calibration, policy: Policy
) -> QuestionTable:
    fit, health, count = crowd.fit, crowd.health, found.labels.answers
    choices = fit.votes.choices
    difficulty, difficulty_se = moments(np.log(fit.difficulty), DIFFICULTIES)
    honest = found.honest
    sure = (found.labels.confidence >= _CANDIDATE_CONFIDENCE) & (
        choices.total(honest) >= _CANDIDATE_VOTES - 0.5
    )
    named = {
        "suspect_key": health.suspect,
        "undiscriminating": health.undiscriminating,
        "overexposed": health.overexposed,
        "gold_candidate": sure & ~answers.is_gold,
    }
    flags = [
        f"{theirs} {ours}".strip() if theirs else ours
        for theirs, ours in zip(calibration.flags, joined(named), strict=True)
    ]
    log_wrong, log_gain, strength, log_seconds = fit.log_wrong, fit.log_gain, fit.strength, crowd.log_seconds
    set_aside = health.suspect & (not crowd.keys_in_doubt)
    names = np.array([*answers.labels, ""], dtype=object)  # The last is `REST`'s.

    @cache
    def columns() -> tuple[list[tuple], Grid, list[str]]:
        """What `pack` reads, as Python's own values: taking them from arrays one by one is slow."""
        first = choices.start + (choices.label[choices.start] == REST)
        stop, options = np.append(choices.start[1:], len(choices)), choices.options.astype(int)
        rasch = calibration.difficulty, calibration.difficulty_se
        heads = first, stop, count, options, set_aside, *rasch, log_seconds, found.votes
        rows = list(zip(*(each.tolist() for each in heads), strict=True))
        return rows, log_gain + column(found.pooling), names[choices.label].tolist()

    def pack(i: int) -> bytes:
        rows, pooled, spelled = columns()
        first, stop, given, options, aside, rasch, rasch_se, seconds, votes = rows[i]
        if not given:
            return b""
        return QuestionState(
            answers=given,
            options=options,
            set_aside=aside,
            rasch_difficulty=rasch,
            rasch_difficulty_se=rasch_se,
            log_seconds=seconds,
            votes=votes,
            strength=strength[i],
            log_wrong=log_wrong[i],
            log_gain=pooled[first:stop],
            honest=honest[first:stop],
            labels=spelled[first:stop],
            flags=flags[i],
            likely_label=likely[i],
        ).to_bytes()

    likely = names[np.where(health.suspect, choices.label[health.rival], REST)].tolist()
    by_mixture = policy.method == "mixture"
    return QuestionTable(
        question=answers.questions,
        gold=answers.is_gold,
        difficulty=difficulty if by_mixture else calibration.difficulty,
        difficulty_se=difficulty_se if by_mixture else calibration.difficulty_se,
        mixture_difficulty=difficulty,
        mixture_difficulty_se=difficulty_se,
        rasch_difficulty=calibration.difficulty,
        answers=count,
        flags=flags,
        likely_label=likely,
        state=Packed(len(count), pack),
    )
