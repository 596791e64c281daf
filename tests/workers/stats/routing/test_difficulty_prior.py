import numpy as np
import pytest

from workers.stats.routing.difficulty import SPREAD, Difficulties, difficulty_prior

SIZE = 1200
NO_HINTS = np.full(SIZE, np.nan)


def learned(truth, hints=NO_HINTS, groups=(), texts=()):
    """The prior of the second half of the questions, after noisy readings of the first half."""
    prior = difficulty_prior(hints, groups, texts)
    reading = truth + np.random.default_rng(1).normal(size=SIZE)
    variance = 1 / (1 / prior.sd**2 + 1)
    mean = variance * (prior.mean / prior.sd**2 + reading)
    mean[SIZE // 2 :] = np.nan
    fitted = Difficulties(mean, np.where(np.isnan(mean), np.nan, np.sqrt(variance)))
    return difficulty_prior(hints, groups, texts, prior=prior, fitted=fitted).mean[SIZE // 2 :]


@pytest.fixture
def truth():
    return np.random.default_rng(0).normal(0, SPREAD, SIZE)


def test_before_any_answer_a_larger_hint_is_harder_and_a_missing_one_is_average():
    prior = difficulty_prior([1, None, 1e300, 2])
    assert prior.mean[0] < prior.mean[3] < prior.mean[2] < 2
    assert prior.mean[1] == pytest.approx(0)
    assert (prior.sd < SPREAD).all()


@pytest.mark.parametrize("hints", [[], [5], [3, 3, 3], [None, None]])
def test_hints_that_say_nothing_leave_the_prior_flat(hints):
    prior = difficulty_prior(hints)
    assert prior.mean.tolist() == [0] * len(hints)
    assert prior.sd.tolist() == [SPREAD] * len(hints)


def test_hints_given_backwards_are_turned_round(truth):
    assert np.corrcoef(learned(truth, -truth), truth[SIZE // 2 :])[0, 1] > 0.95


def test_useless_hints_lose_their_weight(truth):
    assert learned(truth, np.random.default_rng(2).random(SIZE)).std() < 0.15


def test_a_group_passes_its_difficulty_to_its_unanswered_questions():
    group = np.arange(SIZE) % 3
    prior = learned(group - 1.0, groups=[f"batch {each}" for each in group])
    assert prior[:3] == pytest.approx([-1, 0, 1], abs=0.3)


def test_groups_that_do_not_differ_are_ignored(truth):
    assert learned(truth, groups=[str(each % 100) for each in range(SIZE)]).std() < 0.15


@pytest.mark.parametrize(
    ("easy", "hard"), [("Is this a cat {}", "Is this a yak {}"), ("这是猫吗{}", "这是貂吗{}")]
)
def test_words_that_mark_hard_questions_are_learned(easy, hard):
    is_hard = np.arange(SIZE) % 2
    texts = [(easy, hard)[each].format(index + 1000) for index, each in enumerate(is_hard)]
    prior = learned(2.0 * is_hard - 1, texts=texts)
    assert prior[1::2].mean() - prior[::2].mean() == pytest.approx(2, abs=0.5)


@pytest.mark.parametrize("text", ["", "Is this a cat?", "Question {}"])
def test_text_that_predicts_nothing_is_ignored(truth, text):
    assert learned(truth, texts=[text.format(index) for index in range(SIZE)]).std() == pytest.approx(0)
