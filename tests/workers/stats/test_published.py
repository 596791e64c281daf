import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workers.stats import published
from workers.stats.policy import Policy
from workers.stats.rasch import Responses, calibrate
from workers.stats.rasch.abilities import chance
from workers.stats.zones import in_zone, skill_graded

pytestmark = pytest.mark.filterwarnings("error")

SPAN = (-4.0, 4.0)
logits = st.floats(*SPAN)
answer_lists = st.lists(st.tuples(st.booleans(), logits), min_size=1, max_size=12)


def weighed(marks, difficulty=None):
    """`marks` runs from the easiest question to the hardest."""
    difficulty = np.linspace(-2, 2, len(marks)) if difficulty is None else difficulty
    return published.weigh_one([mark == "1" for mark in marks], difficulty, SPAN)


def verdicts(evidence, **policy):
    return [found[0] for found in published.verdicts(evidence, Policy(**policy)).values()]


def zone_of_six(marks):
    """Further answers, each far harder than the six, hold the success zone to exactly those."""
    evidence = weighed(marks + "1100", [-2, -1.9, -1.8, -1.7, -1.6, -1.5, 4, 4, 4, 4])
    assert evidence.zone_size == [6]
    return evidence


def test_definition_1_gives_even_odds_at_ones_ability_and_about_75_percent_a_logit_below():
    assert chance(1.0, np.array([1.0, 0.0, 2.0])) == pytest.approx([0.5, 0.731, 0.269], abs=0.001)


def test_definition_2_orders_answers_from_easiest_to_hardest():
    assert skill_graded(np.array([0.5, -1.0, 2.0, 0.0])).tolist() == [1, 3, 0, 2]


def test_definition_3_includes_a_question_exactly_at_the_workers_ability():
    assert in_zone(np.array([-1.0, 0.3, 0.31]), 0.3).tolist() == [True, True, False]
    assert weighed("1010", [0.3] * 4).zone_size == [4]


@pytest.mark.parametrize(
    ("marks", "verdict"), [("111000000", "redirect"), ("111110000", "redirect"), ("111111100", "retain")]
)
def test_table_1s_ideal_workers_are_right_on_exactly_their_zone_and_are_kept(marks, verdict):
    evidence = weighed(marks, np.linspace(-4, 4, 9))
    assert evidence.zone_size == evidence.zone_right == [marks.count("1")]
    assert verdicts(evidence)[1:] == [verdict] * 3


@pytest.mark.parametrize(
    ("marks", "zone_right", "zone_size"), [("110111100", 5, 6), ("111010010", 4, 5), ("101110010", 4, 5)]
)
def test_table_2s_realistic_workers_are_judged_on_their_zone_alone(marks, zone_right, zone_size):
    evidence = weighed(marks, np.linspace(-4, 4, 9))
    assert (evidence.zone_right, evidence.zone_size) == ([zone_right], [zone_size])
    assert verdicts(evidence)[:2] == ["exclude", "redirect"]


def test_section_5_3s_two_patterns_share_an_entropy_but_the_earlier_miss_costs_more_under_rasch():
    early, late = zone_of_six("101011"), zone_of_six("111100")
    assert [early.zone_entropy[0], late.zone_entropy[0]] == pytest.approx([0.9182, 0.9182], abs=1e-4)
    assert early.zone_sum < late.zone_sum
    assert verdicts(early) == verdicts(late) == ["exclude", "exclude", "exclude", "redirect"]


def test_definition_6_is_a_sum_and_not_a_mean():
    evidence = weighed("11110000", [0.0] * 8)
    assert evidence.zone_sum == pytest.approx([0])
    assert weighed("11111100", [0.0] * 8).zone_sum == pytest.approx([(6 - 2) * 0.75])


def test_section_6_2s_worker_below_the_easiest_question_is_excluded():
    evidence = weighed("10000000", [-1.21, -1, -0.5, 0, 0.2, 0.5, 0.9, 1.11])
    assert evidence.ability < -1.21
    assert evidence.zone_size == [0]
    assert verdicts(evidence) == ["exclude"] * 4


def test_example_2_a_weaker_crowd_does_not_make_the_same_questions_harder():
    rng = np.random.default_rng(0)
    truth = np.linspace(-1.5, 1.5, 8)
    worker, question = np.divmod(np.arange(3000 * 8), 8)
    for mean in (-1.5, 1.5):
        right = rng.logistic(rng.normal(mean, 1, 3000)[worker] - truth[question]) > 0
        assert calibrate(Responses(worker, question, right, 3000, 8)).difficulty == pytest.approx(
            truth, abs=0.2
        )


def test_example_2_the_same_score_on_harder_questions_shows_more_ability():
    assert weighed("1110", [2, 2, 3, 3]).ability - weighed("1110", [0, 0, 1, 1]).ability == pytest.approx([2])


def test_exactly_the_required_accuracy_passes():
    evidence = weighed("1110101101", [0.0] * 10)
    assert verdicts(evidence) == ["retain"] * 4
    assert verdicts(evidence, required_accuracy=0.71) == ["exclude", "exclude", "redirect", "redirect"]


@pytest.mark.parametrize("marks", ["", "0", "000", "111"])
def test_fewer_than_four_gold_answers_is_probation(marks):
    assert verdicts(weighed(marks)) == ["probation"] * 4


@pytest.mark.parametrize("marks", ["111", "000"])
def test_an_extreme_score_has_a_finite_ability_and_a_wide_interval(marks):
    evidence = weighed(marks)
    json.dumps([evidence.ability[0], evidence.ability_se[0]], allow_nan=False)
    assert evidence.ability_se > weighed("110").ability_se
    assert np.isnan(evidence.person_fit)


@given(st.lists(logits, min_size=4, max_size=12))
def test_all_right_is_retained_and_all_wrong_excluded_by_every_method(difficulty):
    assert verdicts(weighed("1" * len(difficulty), difficulty)) == ["retain"] * 4
    assert verdicts(weighed("0" * len(difficulty), difficulty)) == ["exclude"] * 4


@given(answer_lists, logits)
def test_a_wrong_answer_never_raises_ability_and_a_right_one_never_lowers_it(answers, added):
    def ability(rows):
        return published.weigh_one(*zip(*rows, strict=True), SPAN).ability[0]

    assert (
        ability([*answers, (False, added)]) - 1e-7
        <= ability(answers)
        <= ability([*answers, (True, added)]) + 1e-7
    )


def test_missing_only_very_hard_gold_does_not_make_a_worker_look_able():
    assert weighed("0000", [4.0] * 4).ability < 0


def test_gold_that_has_no_difficulty_yet_counts_as_average():
    assert weighed("110", [np.nan, 1, 2]).ability == weighed("110", [0, 1, 2]).ability


def test_person_fit_is_standard_normal_under_the_model_and_negative_for_a_reversed_pattern():
    rng = np.random.default_rng(0)
    difficulty = np.linspace(-2, 2, 30)
    worker, question = np.divmod(np.arange(2000 * 30), 30)
    right = rng.logistic(rng.normal(0, 1, 2000)[worker] - difficulty[question]) > 0
    fit = published.weigh(Responses(worker, question, right, 2000, 30), difficulty, SPAN).person_fit
    assert (np.nanmean(fit), np.nanstd(fit)) == pytest.approx((0, 1), abs=0.15)
    assert weighed("00001111").person_fit < -3


@given(st.lists(answer_lists, min_size=1, max_size=4))
def test_one_worker_alone_gets_the_same_evidence_as_in_a_crowd(crowd):
    right, difficulty = map(np.array, zip(*(row for answers in crowd for row in answers), strict=True))
    worker = np.repeat(np.arange(len(crowd)), [len(answers) for answers in crowd])
    together = published.weigh(
        Responses(worker, np.arange(len(right)), right, len(crowd), len(right)), difficulty, SPAN
    )
    alone = published.weigh_one(right[worker == 0], difficulty[worker == 0], SPAN)
    for name, values in vars(alone).items():
        assert values[0] == pytest.approx(getattr(together, name)[0], abs=1e-5, nan_ok=True), name


@pytest.mark.parametrize(
    ("marks", "method", "words"),
    [
        ("", "rasch", "Answered no gold questions; at least 4 are needed"),
        ("1", "gold", "Answered only 1 gold question; at least 4 are needed"),
        ("11110000", "gold", "Got 4 of 8 gold questions right (50%), below the required 70%."),
        (
            "11110000",
            "skill-adapted",
            "4 of the 4 gold questions within their ability right (100%), which meets",
        ),
        ("11110000", "rasch", "below the required 70%, so easier work fits better."),
        ("01010101", "entropy", "a mix that looks random (entropy 1.00, limit 0.89)"),
        ("00000000", "entropy", "Even the easiest of them was above the ability"),
        ("1" * 37 + "0" * 16, "gold", "(69.8%), below the required 70%"),
    ],
)
def test_a_reason_gives_the_counts_behind_the_verdict(marks, method, words):
    assert words in published.reasons(weighed(marks), Policy(method))[0]
