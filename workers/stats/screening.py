"""Screen a project's workers by all five methods, and label its questions."""

from collections.abc import Collection, Mapping
from dataclasses import replace

import numpy as np

from workers.stats import published, rasch, states
from workers.stats.alerts import hold, run_alerts
from workers.stats.answers import Answers, Floats, Mask
from workers.stats.choices import REST, Choices
from workers.stats.judging import judge
from workers.stats.labelling import label_table
from workers.stats.mixture import evidence, flags, mistakes
from workers.stats.mixture.agreement import Reference
from workers.stats.mixture.fit import Fit
from workers.stats.mixture.model import DIFFICULTIES, KNOWS, Population, moments
from workers.stats.mixture.verdicts import Standing
from workers.stats.mixture.votes import Votes
from workers.stats.policy import Policy
from workers.stats.results import LabelTable, Progress, QuestionTable, Screening


def screen(
    answers: Answers,
    policy: Policy = Policy(),  # noqa: B008 (frozen)
    *,
    excluded: Collection[str] = (),
    trusted: Collection[str] = (),
    difficulty_prior: Mapping[str, tuple[float, float]] | None = None,
    progress: Progress | None = None,
) -> Screening:
    """Judge every worker, and label every question without the votes of those whom the policy excludes.

    The votes of `excluded` workers count for nothing, and those of `trusted` ones count whatever their verdict.
    Both are still judged. `difficulty_prior` gives questions a (mean, sd) on the mixture's scale.
    """
    report = progress or (lambda share, step: None)
    report(0.0, "Calibrating the gold questions")
    responses = rasch.Responses.from_answers(answers)
    calibration = rasch.calibrate(responses)
    records = _counted(answers)
    states.store_published(records, published.weigh(responses, calibration.difficulty, calibration.span))

    votes = _votes(answers)
    ruled_out = _named(answers, excluded)
    ruled_in = _named(answers, trusted) & ~ruled_out
    unknown = (np.nan, np.nan)
    priors = (
        [difficulty_prior.get(name, unknown) for name in answers.questions] if difficulty_prior else unknown
    )
    fit = Fit(
        votes,
        mistakes.ranks(answers.scale, len(answers.labels)),
        np.broadcast_to(np.array(priors, dtype=float).reshape(-1, 2), (len(answers.questions), 2)),
        voice=~ruled_out[answers.worker] * 1.0,
    )
    fit.trusted = np.resize(ruled_in, votes.voters)
    if len(answers):
        fit.run(lambda share: report(0.05 + 0.8 * share, "Weighing the answers"))

    report(0.85, "Reaching verdicts")
    population, records["mixture"] = _weigh(answers, fit, calibration)
    workers = judge(
        answers.workers, records, _worker_states(records, responses, calibration), population, policy
    )
    alerts = [
        *run_alerts(answers, workers, population.hold, fit.ease[votes.gold]),
        *rasch.alerts(calibration, answers.questions),
    ]

    report(0.92, "Labelling the questions")
    out = np.array([each == "exclude" for each in workers.verdict], dtype=bool)
    fit.recount(np.resize(out & ~ruled_in, votes.voters))
    questions, labels = _questions(answers, fit, calibration, policy)
    report(1.0, "Done")
    return Screening(policy, workers, questions, labels, alerts, population.to_bytes())


def _named(answers: Answers, names: Collection[str]) -> Mask:
    chosen = set(names)
    return np.array([name in chosen for name in answers.workers], dtype=bool)


def _counted(answers: Answers) -> np.ndarray:
    size = len(answers.workers)
    records = states.new_workers(size)
    records["answers"] = np.bincount(answers.worker, minlength=size)
    records["gold_answers"] = np.bincount(answers.worker, answers.is_gold[answers.question], size)
    records["gold_right"] = np.bincount(answers.worker, answers.right, size)
    return records


def _votes(answers: Answers) -> Votes:
    """Work from before a reinstatement is a voter of its own: it says nothing of the worker, but still votes."""
    choices, workers = Choices.from_answers(answers), len(answers.workers)
    voter = answers.worker + workers * ~answers.judged
    voters = workers if answers.judged.all() else 2 * workers
    return Votes(choices, choices.find(answers.question, answers.label), voter, voters)


def _weigh(answers: Answers, fit: Fit, calibration: rasch.Calibration) -> tuple[Population, np.ndarray]:
    """What the workers share, and the evidence on each."""
    votes, choices = fit.votes, fit.votes.choices
    scale = tuple(answers.labels[each] for each in answers.scale)
    population = replace(fit.population, scale=scale, gold_span=calibration.span)
    if len(votes):
        floor = np.maximum(choices.keys, 1) / choices.options
        accuracy = floor.mean() + KNOWS @ ((1 - floor) @ fit.difficulty) / len(floor)
        options = float(np.median(choices.options))
        population = replace(population, accuracy=tuple(accuracy.tolist()), options=options)
    if fit.class_shares is not None and fit.confusion is not None:
        confusion = tuple(map(tuple, fit.confusion.round(5).tolist()))
        shares = tuple(fit.class_shares.tolist())
        population = replace(population, labels=answers.labels, class_shares=shares, confusion=confusion)

    reference = Reference.of(votes, fit.truth, fit.agreement, fit.ease)
    found = np.zeros(votes.voters, evidence.EVIDENCE)
    found["sums"] = evidence.gather(votes, fit.tally, reference, fit.rank)
    sums = found["sums"]
    sums["log_answers"], sums["log_habits"] = fit.log_voters, fit.habits
    evidence.note_labels(found, fit.tally, evidence.label_keys(answers.labels), answers.labels)
    checked = reference.checkable
    evidence.note_easiest(found, votes.voter[checked], reference.ease[checked], ~reference.agreed[checked])
    standing = Standing.of(sums, population)
    late = flags.late_answers(votes, answers.submitted_at)
    flags.note_surprises(sums, votes, reference, standing.ability, population, late)
    return replace(population, hold=hold(votes, fit.tally, reference, standing)), found[
        : len(answers.workers)
    ]


def _worker_states(
    records: np.ndarray, responses: rasch.Responses, calibration: rasch.Calibration
) -> states.Packed:
    order = np.argsort(responses.worker, kind="stable")
    marks = np.zeros(len(order), states.MARK)
    marks["difficulty"], marks["right"] = (
        calibration.difficulty[responses.question[order]],
        responses.right[order],
    )
    ends = np.append(0, responses.length.cumsum())
    return states.Packed(
        len(records), lambda i: records[i].tobytes() + states.thinned(marks[ends[i] : ends[i + 1]]).tobytes()
    )


def _questions(
    answers: Answers, fit: Fit, calibration: rasch.Calibration, policy: Policy
) -> tuple[QuestionTable, LabelTable]:
    votes, choices, size = fit.votes, fit.votes.choices, len(answers.questions)
    count, counted = np.bincount(votes.question, minlength=size), np.bincount(votes.question, fit.voice, size)
    labels = label_table(answers.questions, answers.labels, choices, fit.truth, counted, count)
    difficulty, difficulty_se = moments(np.log(fit.difficulty), DIFFICULTIES)
    question_flags = list(calibration.flags)
    honest = np.bincount(votes.cell, fit.honest_votes, len(choices))
    log_wrong, log_gain = fit.log_wrong - fit.log_wrong.max(axis=1, keepdims=True), fit.log_gain
    first = choices.start + (choices.label[choices.start] == REST)
    ends = np.append(choices.start[1:], len(choices))
    log_seconds: Floats = np.full(size, np.nan)

    def pack(i: int) -> bytes:
        if not count[i]:
            return b""
        cells = slice(first[i], ends[i])
        return states.QuestionState(
            answers=count[i],
            options=int(choices.options[i]),
            difficulty=difficulty[i],
            difficulty_se=difficulty_se[i],
            rasch_difficulty=calibration.difficulty[i],
            rasch_difficulty_se=calibration.difficulty_se[i],
            log_seconds=log_seconds[i],
            votes=counted[i],
            log_wrong=log_wrong[i],
            labels=[answers.labels[each] for each in choices.label[cells].tolist()],
            log_gain=log_gain[cells],
            honest=honest[cells],
            flags=question_flags[i],
        ).to_bytes()

    by_mixture = policy.method == "mixture"
    questions = QuestionTable(
        question=answers.questions,
        gold=answers.is_gold,
        difficulty=difficulty if by_mixture else calibration.difficulty,
        difficulty_se=difficulty_se if by_mixture else calibration.difficulty_se,
        mixture_difficulty=difficulty,
        mixture_difficulty_se=difficulty_se,
        rasch_difficulty=calibration.difficulty,
        answers=count,
        flags=question_flags,
        state=states.Packed(size, pack),
    )
    return questions, labels
