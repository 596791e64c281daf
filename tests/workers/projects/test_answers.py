from datetime import UTC, datetime

import pytest

from workers.formats.errors import InputError
from workers.formats.question_rows import QuestionRow
from workers.platforms import bulk
from workers.projects import answers, questions
from workers.projects.answers import Stored
from workers.projects.models import Answer, Batch


def store(project, *rows, **more):
    return answers.store(project, Batch.Kind.API, *zip(*rows, strict=True), **more)


def labels(project):
    return sorted(Answer.objects.of(project).values_list("label", flat=True))


def test_of_repeats_the_latest_is_stored_and_an_empty_label_is_no_answer(project):
    times = [datetime(2024, 1, day, tzinfo=UTC) for day in (2, 1, 3)]
    stored = store(project, ("q", "w", "new"), ("q", "w", "early"), ("q", "w", ""), submitted_at=times)
    assert (stored, labels(project)) == (Stored(1, 0, repeated=1, empty=1, conflicting=0), ["new"])


def test_a_stored_answer_stands(project):
    store(project, ("q", "a", "x"), ("q", "b", "x"))
    assert store(project, ("q", "a", "x"), ("q", "b", "y")) == Stored(0, 2, 0, 0, conflicting=1)
    assert (labels(project), project.batches.count()) == (["x", "x"], 1)


def test_a_batch_large_enough_to_be_copied_in_can_be_sent_again(project):
    rows = [(f"q{n}", "w", "x") for n in range(bulk.COPY_FROM_ROWS)]
    store(project, *rows)
    assert store(project, *rows, ("new", "w", "x")) == Stored(1, len(rows), 0, 0, 0)


def test_a_label_must_be_an_option_or_where_allowed_a_set_of_them(project, actor):
    options = ("a", "b")
    questions.store(
        project, [QuestionRow("one", options=options), QuestionRow("many", "", options, several=True)], actor
    )
    with pytest.raises(InputError, match=r"'a\|b' is not an option of question 'one'"):
        store(project, ("many", "w", "a"), ("one", "w", "a|b"))
    store(project, ("many", "w", "a|b"))
    assert labels(project) == ["a|b"]


def test_no_answers_is_no_error(project):
    assert answers.store(project, Batch.Kind.API, [], [], []) == Stored(0, 0, 0, 0, 0)
