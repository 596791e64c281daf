"""erm_values.json is written by `python -m benchmarks.rasch --test-values PATH`."""

import json
from dataclasses import replace
from itertools import combinations
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from workers.stats.answers import Answers
from workers.stats.rasch import Responses, alerts, calibrate, estimate_abilities
from workers.stats.rasch.abilities import chance

pytestmark = pytest.mark.filterwarnings("error")

ERM = json.loads(Path(__file__).with_name("erm_values.json").read_text(encoding="utf-8"))

designs = st.integers(1, 6).flatmap(
    lambda width: st.lists(st.text("01.", min_size=width, max_size=width), min_size=1, max_size=14)
)


def responses_of(rows):
    """A row per worker: 1 right, 0 wrong, and a dot for not answered."""
    marks = np.array([list(row) for row in rows])
    worker, question = np.nonzero(marks != ".")
    return Responses(worker, question, marks[worker, question] == "1", *marks.shape)


def fitted(rows):
    responses = responses_of(rows)
    calibration = calibrate(responses)
    return calibration, estimate_abilities(responses, calibration.difficulty, calibration.span)


def alerts_of(calibration):
    names = [f"q{number + 1}" for number in range(len(calibration.flags))]
    return {alert.code: alert.message for alert in alerts(calibration, names)}


def simulated(question, ability, difficulty):
    """`question` has a row per worker."""
    worker = np.repeat(np.arange(len(question)), question.shape[1])
    right = np.random.default_rng(1).logistic(ability[worker] - difficulty[question.ravel()]) > 0
    return Responses(worker, question.ravel(), right, len(ability), len(difficulty))


@pytest.mark.parametrize("design", ERM)
def test_estimates_and_fit_statistics_match_erm(design):
    calibration, abilities = fitted(ERM[design]["marks"])
    for name, own, tolerance in [
        ("difficulty", calibration.difficulty, 0.0005),
        ("difficulty_se", calibration.difficulty_se, 0.005),
        ("question_infit", calibration.infit, 0.001),
        ("question_outfit", calibration.outfit, 0.001),
        ("ability", abilities.ability, 0.0005),
        ("ability_se", abilities.ability_se, 0.001),
        ("infit", abilities.infit, 0.001),
        ("outfit", abilities.outfit, 0.001),
    ]:
        erm = np.array(ERM[design][name], dtype=float)
        known = ~np.isnan(erm)
        assert known.mean() > 0.7
        assert_allclose(own[known], erm[known], atol=tolerance, rtol=0, err_msg=name)


def test_two_questions_differ_by_the_log_odds_of_the_split_patterns():
    calibration, _ = fitted(["10"] * 6 + ["01"] * 2 + ["11", "00"])
    assert_allclose(calibration.difficulty, [-np.log(3) / 2, np.log(3) / 2], atol=1e-7)
    assert_allclose(calibration.difficulty_se, np.sqrt(1 / 6 + 1 / 2) / 2, atol=1e-6)


@given(designs)
def test_estimable_difficulties_solve_the_conditional_likelihood_equations(rows):
    calibration, _ = fitted(rows)
    estimable = [
        code
        for code, flags in enumerate(calibration.flags)
        if flags in ("", "unlinked") and calibration.group[code] >= 0
    ]
    surplus = np.zeros(len(rows[0]))
    for row in rows:
        right = [code for code in estimable if row[code] == "1"]
        patterns = [list(each) for each in combinations([c for c in estimable if row[c] != "."], len(right))]
        weights = np.exp([-calibration.difficulty[pattern].sum() for pattern in patterns])
        surplus[right] += 1
        for pattern, weight in zip(patterns, weights / weights.sum(), strict=True):
            surplus[pattern] -= weight
    assert_allclose(surplus, 0, atol=1e-5)
    assert calibration.difficulty[estimable].sum() == pytest.approx(0, abs=1e-9)


@given(designs)
def test_everything_answered_gets_a_finite_estimate(rows):
    calibration, abilities = fitted(rows)
    responses = responses_of(rows)
    answered = np.isin(np.arange(responses.questions), responses.question)
    assert np.array_equal(np.isfinite(calibration.difficulty + calibration.difficulty_se), answered)
    assert np.array_equal(np.isfinite(abilities.ability + abilities.ability_se), responses.length > 0)


@given(designs)
def test_the_order_of_workers_and_questions_changes_nothing(rows):
    calibration, abilities = fitted(rows)
    turned, turned_abilities = fitted([row[::-1] for row in reversed(rows)])
    assert_allclose(turned.difficulty[::-1], calibration.difficulty, atol=1e-6)
    assert_allclose(turned_abilities.ability[::-1], abilities.ability, atol=1e-6)
    assert turned.flags[::-1] == calibration.flags


def test_a_question_that_everyone_gets_right_or_wrong_is_flagged_and_moves_nothing_else():
    rows = ["110", "100", "011", "101", "010"]
    plain, plain_abilities = fitted(rows)
    calibration, abilities = fitted([f"1{row}0" for row in rows])
    assert calibration.flags == ["all_right", "", "", "", "all_wrong"]
    assert_allclose(calibration.difficulty[1:4], plain.difficulty, atol=1e-6)
    assert_allclose(abilities.ability, plain_abilities.ability, atol=1e-6)
    assert (calibration.difficulty.argmin(), calibration.difficulty.argmax()) == (0, 4)


@pytest.mark.parametrize("rows", [["10..", "01..", "..10", "..01"], ["11..", "00..", "..11", "..10"]])
def test_unlinked_groups_are_named_and_shared_gold_is_asked_for(rows):
    calibration, _ = fitted(rows)
    message = alerts_of(calibration)["unlinked_groups"]
    assert calibration.group.tolist() == [0, 0, 1, 1]
    assert all("unlinked" in flags for flags in calibration.flags)
    assert "group 1 has q1, q2; group 2 has q3, q4" in message
    assert "shared gold" in message


def test_a_stray_group_leaves_the_main_one_unflagged():
    calibration, _ = fitted(["...10", "...01", "110..", "011..", "101.."])
    assert calibration.flags == ["", "", "", "unlinked", "unlinked"]


def test_an_ill_conditioned_design_is_fitted_in_the_right_order_with_an_alert():
    # Nobody is right on q4 or q5 and wrong on one of the first three.
    calibration, _ = fitted(["10000", "01000", "00100", "11110", "11101"])
    assert calibration.flags == ["", "", "", "weak_link", "weak_link"]
    assert calibration.difficulty[3:].min() > calibration.difficulty[:3].max()
    assert "2 gold questions" in alerts_of(calibration)["ill_conditioned"]


def test_a_sound_design_raises_no_alert():
    assert alerts_of(fitted(["110", "011", "101"])[0]) == {}


def test_only_gold_answers_that_are_still_evidence_count():
    answers = Answers.from_columns(
        ["g", "g", "g", "plain"],
        ["a", "b", "c", "a"],
        ["x", "y", "x", "x"],
        gold={"g": "x"},
        judged=[1, 1, 0, 1],
    )
    responses = Responses.from_answers(answers)
    assert (responses.length.tolist(), responses.score.tolist()) == ([1, 1, 0], [1, 0, 0])


def test_no_gold_gives_no_estimates():
    calibration, abilities = fitted(["..", ".."])
    assert np.isnan([calibration.difficulty, abilities.ability]).all()
    assert alerts_of(calibration) == {}


def test_thousands_of_answers_per_worker_recover_the_difficulties_within_their_errors():
    rng = np.random.default_rng(0)
    truth = rng.normal(0, 1, 3000)
    responses = simulated(np.tile(np.arange(3000), (80, 1)), rng.normal(0, 1, 80), truth)
    calibration = calibrate(responses)
    errors = (calibration.difficulty - truth + truth.mean()) / calibration.difficulty_se
    assert errors.std() == pytest.approx(1, abs=0.05)


def test_very_long_records_solve_the_likelihood_equations():
    # With this many answers, conditioning on the score hardly changes an answer's chance.
    rng = np.random.default_rng(0)
    responses = simulated(
        np.tile(np.arange(6000), (25, 1)), rng.normal(0.5, 1.5, 25), rng.normal(0, 1.5, 6000)
    )
    calibration = calibrate(responses)
    ability = estimate_abilities(responses, calibration.difficulty, calibration.span).ability
    p = chance(ability[responses.worker], calibration.difficulty[responses.question])
    estimable = np.array(calibration.flags) == ""
    assert np.abs(responses.per_question(responses.right - p)[estimable]).max() < 0.02


def test_a_long_chain_of_overlapping_forms_is_put_on_one_scale():
    truth = np.linspace(-10, 10, 100)
    first = np.repeat(np.arange(93), 60)
    calibration = calibrate(simulated(first[:, None] + np.arange(8), truth[first + 4], truth))
    assert np.abs((calibration.difficulty - truth) / calibration.difficulty_se).max() < 4


def test_the_order_of_rows_changes_nothing():
    responses = responses_of(ERM["sparse, 60 × 6 of 10"]["marks"])
    shuffled = responses.take(np.random.default_rng(0).permutation(len(responses.right)))
    assert_allclose(calibrate(shuffled).difficulty, calibrate(responses).difficulty, atol=1e-7)


def test_swapping_right_and_wrong_mirrors_the_scale():
    responses = responses_of(ERM["one question all right, 50 × 7"]["marks"])
    mirrored = calibrate(replace(responses, right=~responses.right))
    assert_allclose(mirrored.difficulty, -calibrate(responses).difficulty, atol=1e-6)
