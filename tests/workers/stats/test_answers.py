import pytest

from tests.answer_sets import from_rows, rows_of
from workers.formats.errors import InputError
from workers.stats.answers import Answers
from workers.stats.choices import REST, Choices
from workers.stats.policy import Policy


def options(rows, **known):
    answers = from_rows(rows, **known)
    return dict(zip(answers.questions, Choices.from_answers(answers).options, strict=True))


def test_ids_are_text():
    rows = [("007", "worker", "NA"), ("7", "worker", "task")]
    assert rows_of(from_rows(rows)) == rows


def test_columns_of_different_lengths_are_refused():
    with pytest.raises(InputError, match="differ in length"):
        Answers.from_columns(["q"], ["a", "b"], ["x"])


@pytest.mark.parametrize("setting", [{"method": "x"}, {"required_accuracy": 0}, {"exclude_above": 1}])
def test_a_policy_out_of_range_is_refused(setting):
    with pytest.raises(InputError):
        Policy(**setting)


def test_a_declared_option_counts_though_nobody_chose_it():
    rows = [("q", "a", "x"), ("r", "a", "x")]
    assert options(rows, options={"q": "xyz", "r": "vwxyz"}) == {"q": 3, "r": 5}


def test_labels_that_questions_share_are_options_of_them_all():
    rows = [(f"q{i}", "a", "xyz"[i % 3]) for i in range(9)]
    assert set(options(rows).values()) == {3}


def test_a_question_whose_many_dissenters_avoid_a_label_does_not_offer_it():
    rows = [(f"q{q}", f"w{i}", "abcdef"[i % (6 if q else 3)]) for q in range(4) for i in range(90)]
    assert options(rows) == {"q0": 3, "q1": 6, "q2": 6, "q3": 6}


def test_questions_with_labels_of_their_own_are_taken_to_offer_the_usual_number():
    rows = [(f"q{q}", f"w{i}", f"{q}-{i % (4 if q else 1)}") for q in range(10) for i in range(4)]
    assert set(options(rows).values()) == {4}


def test_a_long_list_of_options_takes_one_cell_for_all_that_nobody_chose():
    answers = from_rows([("q", "a", "7")], options={"q": [str(i) for i in range(5000)]})
    choices = Choices.from_answers(answers)
    assert choices.label.tolist() == [REST, answers.labels.index("7")]
    assert choices.size.tolist() == [4999, 1]
