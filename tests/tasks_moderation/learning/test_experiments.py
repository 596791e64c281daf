import numpy as np
import pytest

from tasks_moderation.learning.experiments import SPLITTINGS, Trial


def test_a_grouped_split_keeps_each_requester_on_one_side(market):
    trial = Trial(*market())
    split = trial.split("grouped", np.random.default_rng(0))
    assert not {each.requester for each in split.training} & {
        trial.postings[row].requester for row in split.test
    }
    assert len(split.training) == pytest.approx(120, abs=6)


@pytest.mark.parametrize("splitting", SPLITTINGS)
def test_test_labels_are_the_experts_and_reach_no_training(market, votes_on, splitting):
    postings, truth = market(90)
    expert, votes = dict(list(truth.items())[:70]), votes_on(truth, honest=3)
    trial = Trial(postings, expert, votes)
    split = trial.split(splitting, np.random.default_rng(0))
    tested = {trial.postings[row].id for row in split.test}
    settings = list(trial.settings(split))
    assert tested <= set(expert)
    assert not any(tested & set(labels) for _, _, labels, _ in settings)
    flipped = expert | {name: "proper" if expert[name] == "improper" else "improper" for name in tested}
    assert list(Trial(postings, flipped, votes).settings(split)) == settings
