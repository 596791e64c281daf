import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.metrics import roc_auc_score

from tasks_moderation.learning.metrics import auc
from tasks_moderation.learning.validation import Calibration, LabelsNeeded, deal, labels_needed, threshold_for


@given(st.lists(st.tuples(st.integers(0, 5), st.booleans())))
def test_auc_agrees_with_scikit_learn_on_ties(pairs):
    scores, improper = map(np.array, zip(*pairs, (2, True), (3, False), strict=True))
    assert auc(scores * 1.0, improper) == pytest.approx(roc_auc_score(improper, scores))


@pytest.mark.parametrize(("count", "reached"), [(19, 0.55), (60, 0.93), (500, 0.93)])
def test_the_threshold_keeps_its_promise_on_new_postings(count, reached):
    recalls = 1 - np.array(
        [threshold_for(risks, 0.95) for risks in np.random.default_rng(0).random((2000, count))]
    )
    assert 0.947 <= recalls.mean() < 0.99
    assert (recalls >= 0.95).mean() >= reached


def test_a_higher_recall_needs_more_labels():
    assert labels_needed(4, 30) == LabelsNeeded(15, 0)
    assert labels_needed(4, 0, 0.99) == LabelsNeeded(95, 20)


def test_a_deal_keeps_groups_whole_and_shares_out_each_label():
    rng = np.random.default_rng(0)
    groups, improper = rng.integers(300, size=1000), rng.random(1000) < 0.1
    part = deal(groups, (improper, ~improper), (0.6, 0.4), rng)
    assert not set(groups[part == 0]) & set(groups[part == 1])
    assert [part[improper].mean(), part[~improper].mean()] == pytest.approx([0.4, 0.4], abs=0.03)


def test_calibration_recovers_the_true_chances():
    rng = np.random.default_rng(0)
    margins = rng.normal(size=20_000)
    fitted = Calibration.fit(margins, rng.random(20_000) < expit(3 * margins - 2))
    assert (fitted.slope, fitted.offset) == pytest.approx((3, -2), abs=0.15)
