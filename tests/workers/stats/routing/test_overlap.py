import pytest
from hypothesis import given
from hypothesis import strategies as st

from workers.stats.routing.overlap import refit_due, votes_wanted
from workers.stats.routing.policy import RoutingPolicy

POLICY = RoutingPolicy(min_overlap=2, max_overlap=5, target_confidence=0.9)


@pytest.mark.parametrize(
    ("votes", "confidence", "wanted"),
    [(0, float("nan"), 2), (1, 0.99, 1), (2, 0.9, 0), (2, 0.8, 1), (5, 0.5, 0)],
)
def test_a_question_closes_at_a_confident_label_within_the_overlap(votes, confidence, wanted):
    assert votes_wanted(POLICY, votes, confidence, False) == wanted


def test_a_tie_asks_for_another_vote():
    assert votes_wanted(RoutingPolicy(target_confidence=0.5), 2, 0.5, [True, False]).tolist() == [1, 0]


def test_changing_the_overlap_closes_and_reopens():
    wanted = [votes_wanted(RoutingPolicy(min_overlap=n, max_overlap=n), 3, 0.99, False) for n in (4, 3, 4)]
    assert wanted == [1, 0, 1]


def test_a_question_that_nobody_can_answer_is_given_up():
    assert votes_wanted(POLICY, 0, 0, False, skips=[4, 5]).tolist() == [2, 0]


@given(st.integers(1, 9), st.integers(0, 9), st.integers(0, 20), st.floats(0, 1), st.booleans())
def test_votes_asked_for_never_pass_the_maximum(low, extra, votes, confidence, tie):
    policy = RoutingPolicy(min_overlap=low, max_overlap=low + extra)
    assert 0 <= votes_wanted(policy, votes, confidence, tie) <= max(0, policy.max_overlap - votes)


def test_refits_grow_rarer_as_answers_pile_up():
    assert refit_due(0, 100)
    assert not refit_due(100_000, 100)
    assert refit_due(100_000, 20_000)
