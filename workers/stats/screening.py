"""Screen a project's workers by all five methods, and label its questions."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from workers.formats.ordering import stable_order
from workers.stats import published, rasch, states
from workers.stats.alerts import hold, run_alerts
from workers.stats.answers import Answers, Floats, Mask
from workers.stats.cores import serial_blas
from workers.stats.judging import judge, mixture_findings, muted, silenced
from workers.stats.mixture.crowd import Rulings, fit_crowd
from workers.stats.policy import Policy
from workers.stats.questions import consensus, question_table
from workers.stats.reliability import krippendorff_alpha
from workers.stats.results import LabelTable, Progress, Screening


@serial_blas()
def screen(
    answers: Answers,
    policy: Policy = Policy(),  # noqa: B008 (frozen)
    *,
    excluded: Collection[str] = (),
    trusted: Collection[str] = (),
    confirmed_keys: Collection[str] = (),
    difficulty_prior: Mapping[str, tuple[float, float]] | None = None,
    progress: Progress | None = None,
) -> Screening:
    """Judge every worker, and label every question without the votes of those whom the policy excludes.

    The votes of `excluded` workers count for nothing, and those of `trusted` ones count whatever their
    verdict. Both are still judged. `confirmed_keys` are gold questions that an operator has checked, which
    are never set aside as suspect. `difficulty_prior` gives questions a (mean, sd) on the mixture's scale.
    """
    report = progress or (lambda share, step: None)
    report(0.0, "Calibrating the gold questions")
    responses = rasch.Responses.from_answers(answers)
    calibration = rasch.calibrate(responses)
    records = _counted(answers)
    states.store_published(records, published.weigh(responses, calibration.difficulty, calibration.span))

    ruled_out = _among(answers.workers, excluded)
    ruled_in = _among(answers.workers, trusted) & ~ruled_out
    rulings = Rulings(ruled_out, ruled_in, _among(answers.questions, confirmed_keys))
    priors = _priors(answers.questions, difficulty_prior)
    crowd = fit_crowd(
        answers, rulings, priors, lambda share: report(0.05 + 0.8 * share, "Weighing the answers")
    )

    report(0.85, "Reaching verdicts")
    records["mixture"] = crowd.evidence
    population = replace(crowd.population, gold_span=calibration.span, hold=hold(crowd))
    workers = judge(
        answers.workers, records, _worker_states(records, responses, calibration), population, policy
    )

    report(0.9, "Labelling the questions")
    crowd.fit.recount(muted(workers, population) & ~ruled_in)
    found = consensus(answers, crowd)
    questions = question_table(answers, crowd, found, calibration, policy)
    alerts = [
        *run_alerts(crowd, workers, questions, population.hold),
        *rasch.alerts(calibration, answers.questions),
    ]
    population = replace(population, lure=found.lure, dependence=found.dependence)
    agreement = krippendorff_alpha(answers)
    report(1.0, "Done")
    return Screening(policy, workers, questions, found.labels, alerts, population.to_bytes(), agreement)


@serial_blas()
def default_labels(answers: Answers, progress: Progress | None = None) -> LabelTable:
    """The labels of a default `screen`, without the work that does not bear on them."""
    report = progress or (lambda share, step: None)
    nobody = _among(answers.workers, ())
    rulings, priors = Rulings(nobody, nobody, _among(answers.questions, ())), _priors(answers.questions, None)
    crowd = fit_crowd(
        answers, rulings, priors, lambda share: report(0.9 * share, "Weighing the answers"), patterns=False
    )
    report(0.9, "Labelling the questions")
    population = replace(crowd.population, hold=hold(crowd))
    _, shown, grounds = mixture_findings(crowd.evidence, population, Policy())
    crowd.fit.recount(silenced(grounds, shown["gold_leak"], population))
    labels = consensus(answers, crowd).labels
    report(1.0, "Done")
    return labels


def _among(names: Sequence[str], chosen: Collection[str]) -> Mask:
    if not chosen:
        return np.zeros(len(names), dtype=bool)
    return np.fromiter(map(set(chosen).__contains__, names), dtype=bool, count=len(names))


def _priors(questions: Sequence[str], given: Mapping[str, tuple[float, float]] | None) -> Floats:
    if not (given and questions):
        return np.broadcast_to(np.nan, (len(questions), 2))
    return np.array([given.get(name, (np.nan, np.nan)) for name in questions], dtype=float)


def _counted(answers: Answers) -> np.ndarray:
    size = len(answers.workers)
    records = states.new_workers(size)
    records["answers"] = np.bincount(answers.worker, minlength=size)
    records["gold_answers"] = np.bincount(answers.worker, answers.is_gold[answers.question], size)
    records["gold_right"] = np.bincount(answers.worker, answers.right, size)
    return records


def _worker_states(
    records: np.ndarray, responses: rasch.Responses, calibration: rasch.Calibration
) -> states.Packed:
    order = stable_order(responses.worker)
    marks = np.zeros(len(order), states.MARK)
    marks["difficulty"] = calibration.difficulty[responses.question[order]]
    marks["right"] = responses.right[order]
    ends = np.append(0, responses.length.cumsum())
    return states.Packed(
        len(records),
        lambda i: states.WorkerState(records[i : i + 1], marks[ends[i] : ends[i + 1]]).to_bytes(),
    )
