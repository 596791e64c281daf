from urllib.parse import quote

import pytest

from tests.api import Api, error
from workers.projects.models import Answer

QUESTIONS, ANSWERS, GOLD = (f"projects/words/{name}/" for name in ("questions", "answers", "gold"))


@pytest.fixture
def api(project):
    return Api(project.platform)


def accepted(api):
    return {row["question"]: row["accepted"] for row in api.rows(QUESTIONS)}


def test_sending_questions_twice_changes_nothing(api):
    rows = [
        {"id": "a", "text": "A?", "options": ["x", "y", "z"], "gold": ["x", "y"], "group": 3},
        {"id": "b", "text": "B?", "options": [0, 1], "gold": 0, "difficulty_hint": -2},
        {"id": "c"},
    ]
    assert api.post(QUESTIONS, rows).json() == {"created": 3, "updated": 0, "unchanged": 0, "gold": 2}
    assert api.post(QUESTIONS, rows).json() == {"created": 0, "updated": 0, "unchanged": 3, "gold": 0}
    assert accepted(api) == {"a": ["x", "y"], "b": ["0"], "c": []}
    assert [row["question"] for row in api.rows(QUESTIONS, gold="false")] == ["c"]
    assert [row["question"] for row in api.rows(QUESTIONS, group="3")] == ["a"]


def test_one_bad_question_stores_none(api):
    rows = [{"id": "a", "options": ["x", "y"]}, {"id": "b", "options": ["x", "y"], "gold": "z"}]
    assert "'b'" in api.post(QUESTIONS, rows).json()["error"]["message"]
    assert api.rows(QUESTIONS) == []


def test_where_several_options_may_be_ticked_a_gold_list_is_one_answer(api):
    api.post(QUESTIONS, [{"id": "a", "options": ["x", "y", "z"], "multiple": True, "gold": ["y", "x"]}])
    assert accepted(api) == {"a": [["x", "y"]]}
    api.post(GOLD, [{"question": "a", "gold": [["x"], ["z", "y"]]}])
    assert accepted(api) == {"a": [["x"], ["y", "z"]]}
    api.post(ANSWERS, [{"question": "a", "worker": "w", "label": ["z", "y"]}])
    assert api.rows(ANSWERS)[0]["label"] == "y|z"


def test_gold_can_be_corrected_and_removed(api):
    api.post(QUESTIONS, [{"id": name, "options": ["x", "y"], "gold": "x"} for name in "abc"])
    keys = [{"question": "a", "gold": "y"}, {"question": "b", "gold": None}, {"question": "c", "gold": "x"}]
    assert api.post(GOLD, keys).json() == {"changed": 2, "unchanged": 1}
    assert error(api.post(GOLD, [keys[0], {"question": "a", "gold": "x"}])) == (400, "invalid")
    assert accepted(api) == {"a": ["y"], "b": [], "c": ["x"]}


def test_numbers_and_their_strings_are_one_label(api, run_jobs):
    votes = [1, "1", "1", 1.0, 0, 0, 0]
    api.post(ANSWERS, [{"question": 5, "worker": n, "label": vote} for n, vote in enumerate(votes)])
    run_jobs()
    [row] = api.rows("projects/words/labels/", question="5")
    assert (row["label"], row["answers"], row["tie"]) == ("1", 7, False)


@pytest.mark.parametrize("name", ["007", "a/b/", " a b ", "../x.json", "作業者😀", "50%25?#&", "two\nlines"])
def test_an_id_comes_back_exactly_as_sent(api, run_jobs, name):
    api.post(ANSWERS, [{"question": each, "worker": each, "label": "NA"} for each in (name, 7)])
    run_jobs()
    assert [row["question"] for row in api.rows(ANSWERS, worker=name)] == [name]
    assert api.get(f"projects/words/workers/{quote(name, safe='')}/").json()["worker"] == name


def test_answers_are_safe_to_repeat_and_an_empty_label_is_no_answer(api):
    rows = [
        {
            "question": "q",
            "worker": "a",
            "label": "x",
            "seconds": 2,
            "submitted_at": "2026-01-01T09:00+09:00",
        },
        {"question": "q", "worker": "b", "label": ""},
    ]
    assert api.post(ANSWERS, rows).json() == {
        "created": 1,
        "existing": 0,
        "repeated": 0,
        "empty": 1,
        "conflicting": 0,
    }
    assert api.post(ANSWERS, rows).json()["existing"] == 1
    assert api.rows(ANSWERS) == [rows[0] | {"submitted_at": "2026-01-01T00:00:00Z"}]


def test_an_empty_list_is_fine(api):
    assert {api.post(path, []).status_code for path in (QUESTIONS, ANSWERS, GOLD)} == {200}


def test_each_bad_row_is_named_and_nothing_is_stored(api):
    good = {"question": "q", "worker": "a", "label": "x"}
    rows = [good, {"question": "q", "label": "x"}, good | {"seconds": -1}, good | {"lable": "x"}, "x", None]
    details = api.post(ANSWERS, rows).json()["error"]["details"]
    assert [each["field"] for each in details] == ["[1].worker", "[2].seconds", "[3].lable", "[4]", "[5]"]
    assert "'label'" in details[2]["message"]
    assert not Answer.objects.exists()


def test_each_label_outside_the_options_is_named_by_its_row(api):
    api.post(QUESTIONS, [{"id": "a", "options": ["x", "y"]}])
    reply = api.post(
        ANSWERS, [{"question": "a", "worker": n, "label": each} for n, each in enumerate("xzyz")]
    )
    cause = reply.json()["error"]
    assert [each["field"] for each in cause["details"]] == ["[1].label", "[3].label"]
    assert cause["message"] == "[1].label: 'z' is not an option of question 'a', which has 'x', 'y'."
    assert not Answer.objects.exists()
