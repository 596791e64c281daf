import pytest

from tasks_moderation.learning.crowd import crowd_labels
from tasks_moderation.learning.merging import STRATEGIES, Strategy
from workers.formats.errors import InputError
from workers.stats.answers import Answers


@pytest.mark.parametrize("strategy", STRATEGIES, ids=lambda each: each.name)
def test_a_strategy_settles_disagreements_and_nothing_else(strategy):
    expert = {"a": "improper", "b": "proper", "agreed": "proper", "expert": "improper"}
    crowd = {"a": "proper", "b": "improper", "agreed": "proper", "crowd": "improper"}
    merged = Strategy.named(strategy.name).merge(expert, crowd)
    assert f"{merged.pop('a', 'skip')}/{merged.pop('b', 'skip')}" == strategy.name
    assert merged == {"agreed": "proper", "expert": "improper", "crowd": "improper"}


def test_there_are_nine_strategies_and_the_default_is_the_papers_best():
    assert (len(set(STRATEGIES)), Strategy().name) == (9, "improper/skip")
    with pytest.raises(InputError, match="Choose one of"):
        Strategy.named("best")


def test_a_postings_own_expert_label_has_no_part_in_its_crowd_label(market, votes_on):
    _, truth = market(60)
    votes = votes_on(truth)
    disputed = crowd_labels(votes, truth | {"0-0": "proper"})["0-0"]
    assert disputed == crowd_labels(votes, truth)["0-0"]
    assert disputed.label == "improper"


def test_a_majority_that_always_says_proper_does_not_decide(market, votes_on):
    _, truth = market(120)
    found = crowd_labels(votes_on(truth, cheats=7), dict(list(truth.items())[:60]))
    assert sum(found[name].label == label for name, label in truth.items()) >= 116


@pytest.mark.parametrize("label", ["proper", "improper"])
def test_one_vote_and_no_gold_give_that_vote(label):
    assert crowd_labels(Answers.from_columns(["a"], ["w"], [label]), {})["a"].label == label
