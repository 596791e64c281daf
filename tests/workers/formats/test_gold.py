import pytest

from workers.formats.errors import InputError

ANSWERS = "task,worker,label\n1,a,yes\n2,a,no\n3,a,1\n"


@pytest.mark.parametrize(
    "gold",
    [
        "question,label\n1,yes\n3,1\n",
        "task,true_label\n1.0,Yes\n03,1.0\n",
        'id;solution\n1;" YES"\n3;1,0\n2;\n',
        "1,3\nyes,1\n",
        '{"1": "yes", "3": 1}',
    ],
)
def test_gold_is_matched_where_that_is_unambiguous(read, gold):
    assert read(ANSWERS, gold=gold).gold == {"1": ("yes",), "3": ("1",)}


def test_the_report_says_what_was_matched_and_what_was_not(read):
    report = read(ANSWERS, gold="task,label\n1,Yes\n2,maybe\n9,no\n").report
    assert (report.gold_questions, report.gold_answers, report.gold_missed) == (2, 2, 1)
    assert report.notes == [
        "Matched 1 gold label with another spelling, such as 'Yes' to 'yes'.",
        "Nobody answered 1 gold question: '9'.",
        "Nobody chose 1 gold label: 'maybe'. Check the key.",
    ]


def test_ids_that_both_occur_stay_apart(read):
    assert read("task,worker,label\n7,a,x\n007,a,y\n", gold="task,label\n7,x\n").gold == {"7": ("x",)}
    assert read("task,worker,label\n7,a,x\n", gold="task,label\n7,x\n007,y\n").gold["7"] == ("x",)


@pytest.mark.parametrize(
    ("gold", "message"),
    [
        (
            "task,label\nq1,yes\n",
            "no gold id matches the answers. The gold has 'q1' and the answers have '1'",
        ),
        ("task,label\n1,true\n2,false\n", "no gold label matches"),
        ("task,label\n1,true\n9,yes\n", "no gold label matches"),
        ("task,label\n1,\n", "every label is empty"),
        ("task,label\n,yes\n", "row 2: the answer 'yes' has no question"),
        (ANSWERS + "1,b,no\n", "looks like answers and not gold"),
    ],
)
def test_gold_that_would_fail_everyone_stops_the_run(read, gold, message):
    with pytest.raises(InputError, match=rf"^gold\.csv.*{message}"):
        read(ANSWERS, gold=gold)


def test_an_ambiguous_match_stops_the_run(read):
    with pytest.raises(InputError, match="'YES' could be any of 'Yes', 'yes'"):
        read(ANSWERS + "1,b,Yes\n", gold="task,label\n1,YES\n")


def test_a_question_may_have_several_accepted_answers(read):
    for gold in ("task,label\n1,yes\n1,no\n", "task,label\n1,yes|no\n"):
        assert read(ANSWERS, gold=gold).gold == {"1": ("no", "yes")}


def test_where_workers_tick_several_choices_a_gold_list_is_one_answer(read):
    assert read("task,worker,label\n1,a,x|y\n1,b,x\n", gold="task,label\n1,y|x\n").gold == {"1": ("x|y",)}


def test_a_gold_file_replaces_the_keys_in_the_answers(read):
    content = "task,worker,label,gold\n1,a,x,x\n2,a,y,x\n"
    assert read(content, gold="task,label\n2,y\n").gold == {"1": ("x",), "2": ("y",)}


def test_a_key_that_nobody_ticked_alone_still_matches(read):
    assert read("task,worker,label\n1,a,x|y\n", gold="task,label\n1,y\n").report.gold_missed == 1
