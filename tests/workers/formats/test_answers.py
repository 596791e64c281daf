import argparse
import json

import pytest

from workers.formats.errors import ChoiceNeeded, InputError
from workers.formats.layout import Layout, add_arguments
from workers.stats.answers import Answers

HEAD = "task,worker,label\n"


def test_repeats_count_once_and_are_reported(read):
    file = read(HEAD + "t,a,x\n" * 3 + "t,b,y\nt,c,y\n")
    assert file.columns()["label"][:] == ["x", "y", "y"]
    assert file.report.remarks() == ["Left out 2 repeated answers, none conflicting."]


def test_of_conflicting_repeats_the_latest_stands(read):
    file = read(
        "task,worker,label,submitted_at\nt,a,new,2024-02-01\nt,a,old,2024-01-01\nt,a,old,2024-01-02\n"
    )
    assert file.names("label") == ["new"]
    assert (file.report.repeated, file.report.conflicting) == (2, 2)
    assert "the latest is kept" in file.report.remarks()[0]


def test_without_times_the_commonest_repeat_stands_and_then_the_first_in_sort_order(triples):
    rows = ["t,a,z", "t,a,b", "t,a,z", "u,a,z", "u,a,b", "v,a,c"]
    expected = [("t", "a", "z"), ("u", "a", "b"), ("v", "a", "c")]
    assert triples(HEAD + "\n".join(rows)) == triples(HEAD + "\n".join(reversed(rows))) == expected


def test_an_empty_label_is_no_answer_but_its_question_is_known(read):
    file = read(HEAD + "t,a,\nu,a,0\n")
    answers = Answers.from_columns(**file.columns())
    assert (answers.questions, len(answers)) == (("t", "u"), 1)
    assert file.report.skipped == {"an empty label, which is no answer": 1}


def test_a_file_of_empty_labels_is_refused(read):
    with pytest.raises(InputError, match=r"has no answers\. Skipped 1: an empty label"):
        read(HEAD + "t,a,\n")


def test_declared_options_count_whether_or_not_anyone_chose_them(read):
    file = read(HEAD + "t,a,Yes\n", options="yes,no,maybe")
    assert Answers.from_columns(**file.columns()).labels == ("maybe", "no", "yes")
    with pytest.raises(InputError, match="row 2: the answer 'never' is not among the options 'yes', 'no'"):
        read(HEAD + "t,a,never\n", options="yes,no")


def test_an_ordered_scale_follows_the_numbers_or_the_options(read):
    assert read(HEAD + "t,a,10\nt,b,9\nt,c,-1\n", ordered=True).scale == ("-1", "9", "10")
    words = HEAD + "t,a,high\nt,b,low\n"
    assert read(words, ordered=True, options="low,mid,high").scale == ("low", "mid", "high")
    with pytest.raises(ChoiceNeeded, match="--options"):
        read(words, ordered=True)


@pytest.mark.parametrize(
    "cells",
    [("b|a", "a | b"), ('"b\na"', '"a\r\nb"'), ('"[""b"", ""a""]"', "\"['a', 'b']\""), ("b;a", "a; b")],
)
def test_several_choices_are_one_answer_in_any_order(read, cells):
    assert read(HEAD + "t,v,{}\nt,w,{}\n".format(*cells)).columns()["label"][:] == ["a|b", "a|b"]


def test_punctuation_in_a_label_is_left_alone(read):
    assert read(HEAD + 't,a,"Yes, mostly"\nt,b,[none]\nt,c,|\n').names("label") == [
        "Yes, mostly",
        "[none]",
        "|",
    ]
    assert read(HEAD + "t,a,b|a\nt,b,a|b\n", choice_separator="none").names("label") == ["a|b", "b|a"]


def test_free_text_is_refused_unless_the_user_insists(read):
    content = HEAD + "".join(f"t{n % 3},w{n},I think it is number {n}\n" for n in range(12))
    with pytest.raises(InputError, match="'label' holds free text"):
        read(content)
    assert read(content, not_free_text=True).report.answers == 12


def test_long_options_that_differ_by_question_are_not_free_text(read):
    content = HEAD + "".join(f"t{q},w{w},meaning {w // 2} of word {q}\n" for q in range(12) for w in range(3))
    assert read(content).report.answers == 36


def test_spans_are_refused(read):
    with pytest.raises(InputError, match="holds spans or regions"):
        read(json.dumps([{"task": 1, "worker": 1, "label": [{"start": 0, "end": 4, "labels": ["City"]}]}]))


def test_several_possible_answer_columns_are_listed(read, triples):
    content = "task,worker,tone,topic\nt,a,calm,sport\n"
    with pytest.raises(ChoiceNeeded, match="--label-column") as error:
        read(content)
    assert error.value.choices == {"tone": "'calm'", "topic": "'sport'"}
    assert triples(content, label_column="Topic") == [("t", "a", "sport")]
    with pytest.raises(InputError, match=r"no column 'mood'\. Its columns are 'task', 'worker'"):
        read(content, label_column="mood")


def test_several_questions_in_a_row_can_be_mapped(read, triples):
    content = "hit,worker,q1,q2,a1,a2,k1,k2,seconds\nh,w,cat,dog,x,y,x,,10\n"
    layout = {"label_column": ["a1", "a2"], "gold_column": ["k1", "k2"]}
    assert triples(content, question_column="hit", **layout) == [("h/a1", "w", "x"), ("h/a2", "w", "y")]
    file = read(content, question_column=["q1", "q2"], **layout)
    assert (file.gold, file.frame["seconds"].to_list()) == ({"cat": ("x",)}, [5, 5])


def test_wide_tables_read_like_the_long_one(read):
    long = read(HEAD + "1,ann,a\n1,bo,b\n2,ann,b\n", gold="task,label\n1,a\n")
    by_worker = read("task,text,gold,ann,bo\n1,Why?,a,a,b\n2,How?,,b,\n")
    by_question = read("worker,1,2\nkey,a,\nann,a,b\nbo,b,NA\n", missing="NA")
    for wide in (by_worker, by_question):
        assert (wide.frame.drop("row").rows(), wide.gold) == (long.frame.drop("row").rows(), long.gold)
    assert by_worker.texts == {"1": "Why?", "2": "How?"}


def test_a_wide_table_with_an_unnamed_first_column_asks_which_way_it_runs(read, triples):
    content = ",x,y\nr,1,2\ns,2,\n"
    with pytest.raises(ChoiceNeeded, match="--wide"):
        read(content)
    assert triples(content, wide="questions") == [("x", "r", "1"), ("x", "s", "2"), ("y", "r", "2")]


def test_a_wide_table_leaves_out_columns_that_are_no_workers(read):
    file = read("task,file,ann,bo\n" + "".join(f"{n},f{n}.png,{n % 2},1\n" for n in range(10)))
    assert file.names("worker") == ["ann", "bo"]
    assert "'file'" in file.report.notes[0]


def test_a_long_table_with_unknown_names_is_not_taken_for_a_wide_one(read):
    with pytest.raises(ChoiceNeeded, match="no column named 'worker'"):
        read("task,who,says\nt,a,x\nt,b,x\n")


def test_personal_columns_are_dropped_by_name_or_content_but_ids_are_kept(read):
    content = "task,worker,label,E-mail,contact,City\nt,a@example.org,x,none,192.0.2.1,Oslo\n"
    file = read(content)
    assert file.report.notes == ["Dropped as personal data: E-mail, contact, City."]
    assert file.names("worker") == ["a@example.org"]
    with pytest.raises(InputError, match="'city' was dropped as personal data"):
        read(content, label_column="city")


def test_command_line_options_become_a_layout():
    parser = argparse.ArgumentParser()
    add_arguments(parser)
    arguments = parser.parse_args(
        ["--label-column", "a", "--label-column", "b", "--options", "1, 2", "--ordered"]
    )
    assert Layout.from_arguments(vars(arguments)) == Layout(("a", "b"), options=("1", "2"), ordered=True)
    assert vars(arguments).keys() == vars(Layout()).keys()


def test_bans_and_rejections_are_read_from_a_plain_table(read):
    content = "task,worker,label,banned,rejected\n1,a,x,TRUE,\n1,b,x,no,Too fast\n2,b,x,,0\n1,c,x,,false\n"
    assert read(content).banned == {"a": "Banned by the platform", "b": "1 of 2 answers rejected"}


def test_an_unreadable_time_column_can_be_left_out(read):
    content = "task,worker,label,duration,date\n1,a,x,a while,Monday\n"
    assert read(content, seconds_column="none", time_column="none").report.answers == 1


def test_tasks_that_share_a_wording_stay_apart(read):
    assert read("question,task,worker,label\nWhy?,1,w,x\nWhy?,2,w,y\n").texts == {"1": "Why?", "2": "Why?"}


def test_an_id_that_may_number_the_rows_is_not_taken_for_the_question(read):
    assert read("id,worker,label\n1,v,x\n2,w,y\n").names("question") == ["1", "2"]
    with pytest.raises(ChoiceNeeded, match="--question-column"):
        read("id,image,worker,label\n1,a.png,v,x\n2,a.png,w,y\n")


def test_decimal_commas_do_not_part_choices(read):
    assert read("task;worker;label\nt;v;0,5\nt;w;5,0\n").names("label") == ["0,5", "5,0"]


def test_a_question_may_be_named_total(read):
    assert read(HEAD + "q,1,2\ntotal,1,1\n").names("question") == ["q", "total"]
