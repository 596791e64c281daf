import pytest

from workers.formats.errors import InputError
from workers.formats.question_rows import QuestionRow
from workers.projects import answers, questions
from workers.projects.models import Batch

SKY = QuestionRow("sky", "Its colour?", ("red", "blue"), ("Blue",), difficulty_hint=0, group="nature")


def counts(stored):
    return stored.created, stored.updated, stored.unchanged, stored.gold


def test_storing_the_same_questions_again_changes_nothing(project, actor):
    assert counts(questions.store(project, [SKY, QuestionRow("sea")], actor)) == (2, 0, 0, 1)
    assert counts(questions.store(project, [SKY, SKY], actor)) == (0, 0, 1, 0)
    assert project.gold.get().accepted == ["blue"]


def test_what_a_row_leaves_empty_is_kept(project, actor):
    questions.store(project, [SKY], actor)
    stored = questions.store(project, [QuestionRow("sky", difficulty_hint=2)], actor)
    assert stored.edits == {"sky": {"difficulty_hint": [0, 2]}}
    assert project.questions.values_list("text", "options", "gold__accepted").get() == (
        "Its colour?",
        ["red", "blue"],
        ["blue"],
    )


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (
            QuestionRow("q", options=("a", "b"), gold=("c",)),
            "Question 'q': the gold 'c' is not among the options",
        ),
        (QuestionRow("q", options=("a", "a")), "must differ"),
        (QuestionRow(""), "has no id"),
        (QuestionRow("new", "Another text"), "given twice"),
        (QuestionRow("sky", options=("red", "green")), "its gold 'blue' is not among the new options"),
        (QuestionRow("sky", options=("blue", "green")), "already has the answer 'red'"),
    ],
)
def test_one_bad_question_stops_them_all(project, actor, row, message):
    questions.store(project, [SKY], actor)
    answers.store(project, Batch.Kind.API, ["sky"], ["w"], ["red"])
    with pytest.raises(InputError, match=message):
        questions.store(project, [QuestionRow("new"), row], actor)
    assert list(project.questions.values_list("external_id", "options")) == [("sky", ["red", "blue"])]
