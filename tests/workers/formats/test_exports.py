import csv
import io
import json

import pytest

from workers.formats.errors import ChoiceNeeded, InputError
from workers.formats.privacy import pseudonym, without_personal_data
from workers.formats.reading import read_table
from workers.formats.sources import Upload

MTURK = """\
"HITId","AssignmentId","WorkerId","AssignmentStatus","SubmitTime","WorkTimeInSeconds","Input.text",\
"Answer.comments","Answer.radio-input","Approve","Reject"
"H1","A1","W1","Approved","Fri Apr 08 12:36:06 PDT 2022","12","Is it red?","{}","1"
"H1","A2","W2","Rejected","Sat Jan 08 12:36:06 PST 2022","2","Is it red?","{}","2"
"H2","A3","W2","Submitted","Sat Jan 08 12:37:06 PST 2022","3","Is it big?","{}","2"
"""
TURKLE = """\
HITId,AssignmentId,WorkerId,SubmitTime,Input.text,Answer.tags,Turkle.Username
1,11,5,Tue Feb 08 18:14:26 UTC 2022,Red?,"['b', 'a']",jo.bloggs
1,12,,Tue Feb 08 18:15:26 UTC 2022,Red?,a,
1,13,,Tue Feb 08 18:16:26 UTC 2022,Red?,b,
"""
TOLOKA = """\
INPUT:text\tOUTPUT:rate\tGOLDEN:rate\tHINT:text\tASSIGNMENT:assignment_id\tASSIGNMENT:worker_id\t\
ASSIGNMENT:status\tASSIGNMENT:started\tASSIGNMENT:submitted
"Two\r\nlines"\t\t0\t\tp1\tw1\tEXPIRED\t2024-02-14T19:00:00.500\t
"Two\r\nlines"\t0\t0\t\tp2\tw1\tAPPROVED\t2024-02-14T19:10:00\t2024-02-14T19:10:30.000
Other\t3\t\t\tp2\tw1\tAPPROVED\t2024-02-14T19:10:00\t2024-02-14T19:10:30.000
Other\t\t\t\tp3\tw2\tSKIPPED\t2024-02-14T19:20:00\t
"Two\r\nlines"\t1\t0\t\tp4\tw2\tREJECTED\t2024-02-14T19:30:00\t2024-02-14T19:30:04
"""
CROWDFLOWER = """\
_unit_id,_created_at,_golden,_id,_missed,_started_at,_tainted,_trust,_worker_id,_country,_city,_ip,tone,tweet,tone_gold
1,7/3/2015 22:31:50,true,101,,7/3/2015 22:31:30,false,1,9,PRT,Faro,192.0.2.1,calm,Nice day,"calm
happy"
2,7/3/2015 22:31:50,false,102,,7/3/2015 22:31:30,false,1,9,PRT,Faro,192.0.2.1,happy,Go away,angry
1,7/3/2015 22:40:05,true,103,true,7/3/2015 22:40:00,true,0.5,8,USA,Reno,192.0.2.2,angry,Nice day,"calm
happy"
"""
EXPORTS = {"mturk": MTURK, "turkle": TURKLE, "toloka": TOLOKA, "crowdflower": CROWDFLOWER}


def annotation(number, person, *choices, **more):
    return {
        "id": number,
        "completed_by": {"id": person, "email": "someone@example.org", "first_name": "Someone"},
        "lead_time": 4.5,
        "created_at": "2024-03-28T22:02:29.441579Z",
        "result": [
            {"from_name": "topic", "type": "choices", "value": {"choices": list(choices)}},
            {"from_name": "names", "type": "labels", "value": {"start": 0, "end": 3, "labels": ["Person"]}},
            {"from_name": "why", "type": "textarea", "value": {"text": ["Because."]}},
            {"from_id": "a", "to_id": "b", "type": "relation"},
        ],
        **more,
    }


TASK = {
    "id": 1,
    "data": {"text": "A match report"},
    "predictions": [annotation(90, 9, "news")],
    "drafts": [{"user": "someone@example.org", "result": []}],
    "annotations": [
        annotation(1, 1, "sport", "news", ground_truth=True),
        annotation("2", 2, "news", "sport") | {"completed_by": 2},
        annotation(
            3, 3, "news", reviews=[{"accepted": False, "created_by": {"email": "someone@example.org"}}]
        ),
        annotation(4, 4, was_cancelled=True),
    ],
}


def test_mturk_rejections_stay_answers_and_are_held_against_the_worker(read):
    file = read(MTURK)
    assert file.frame.drop("row").rows() == [
        ("H1", "W1", "1", 12, 1649446566, "A1"),
        ("H1", "W2", "2", 2, 1641674166, "A2"),
        ("H2", "W2", "2", 3, 1641674226, "A3"),
    ]
    assert (file.report.kind, file.banned) == ("MTurk results", {"W2": "1 of 2 answers rejected"})
    assert file.texts == {"H1": "Is it red?", "H2": "Is it big?"}


@pytest.mark.parametrize(
    ("names", "cells"),
    [
        ("Answer.taskAnswers", '"[{""tone"": {""label"": ""calm""}}]"'),
        ("Answer.taskAnswers", '"[{""tone"": {""calm"": true, ""angry"": false}}]"'),
        ("Answer.tone.calm,Answer.tone.angry", "true,false"),
        ("Answer.tone.label", "calm"),
    ],
)
def test_mturk_form_elements_are_read(triples, names, cells):
    assert triples(f"HITId,AssignmentId,WorkerId,{names}\nH,A,W,{cells}\n") == [("H", "W", "calm")]


def test_turkle_anonymous_work_is_not_merged_into_one_worker(read, triples):
    assert triples(TURKLE) == [("1", "5", "a|b"), ("1", "anonymous-12", "a"), ("1", "anonymous-13", "b")]
    assert read(TURKLE).report.kind == "Turkle results"


def test_toloka_expired_and_skipped_rows_are_not_answers(read):
    file = read(TOLOKA)
    ids = {text: question for question, text in file.texts.items()}
    assert set(file.frame.select("question", "worker", "label", "seconds").rows()) == {
        (ids["Two\nlines"], "w1", "0", 15),
        (ids["Other"], "w1", "3", 15),
        (ids["Two\nlines"], "w2", "1", 4),
    }
    assert (file.gold, file.banned) == ({ids["Two\nlines"]: ("0",)}, {"w2": "1 of 1 answer rejected"})
    assert file.report.skipped == {"expired before it was submitted": 1, "skipped by the worker": 1}
    assert file.report.repeated == 0


def test_crowdflower_gives_alternatives_bans_and_month_first_dates(read):
    file = read(CROWDFLOWER)
    assert file.frame.drop("row").rows() == [
        ("1", "8", "angry", 5, 1435963205, "103"),
        ("1", "9", "calm", 10, 1435962710, "101"),
        ("2", "9", "happy", 10, 1435962710, "102"),
    ]
    assert (file.gold, file.banned) == ({"1": ("calm", "happy")}, {"8": "Banned by the platform"})
    assert file.report.gold_missed == 1


def test_with_several_choices_what_crowdflower_accepted_is_accepted(read):
    file = read(CROWDFLOWER.replace(",happy,Go", ',"happy\nangry",Go'))
    assert file.gold == {"1": ("calm", "calm|happy")}


def test_label_studio_ground_truth_is_gold_and_only_submitted_choices_are_votes(read):
    file = read(json.dumps([TASK]))
    assert file.frame.select("worker", "label", "seconds", "source_id").rows() == [
        ("2", "news|sport", 4.5, "2"),
        ("3", "news", 4.5, "3"),
    ]
    assert (file.gold, list(file.banned)) == ({"1": ("news|sport",)}, ["3"])
    assert sorted(file.report.skipped.values()) == [1, 1, 1]


@pytest.mark.parametrize(("control", "reason"), [("names", "spans or regions"), ("why", "free text")])
def test_label_studio_spans_and_text_are_refused_with_the_reason(read, control, reason):
    with pytest.raises(InputError, match=f"'{control}' holds {reason}"):
        read(json.dumps([TASK]), label_column=control)


def test_a_misshapen_label_studio_task_is_named(read):
    with pytest.raises(InputError, match="task 2: this is not shaped like a Label Studio task"):
        read(json.dumps([TASK, TASK | {"annotations": ["x"]}]))


def test_json_min_exports_of_teammates_are_kept_apart_and_joined_on_the_image(triples):
    def export(task, prefix):
        image = f"/data/upload/3/{prefix}-cat.jpg"
        return json.dumps([{"image": image, "id": task, "kind": "Cat", "annotator": 1, "annotation_id": 7}])

    assert triples(export(5, "77d6712f"), source_name="a") == [("a/5", "a/1", "Cat")]
    assert triples(export(9, "b3e221f1"), source_name="b", question_column="image") == [
        ("cat.jpg", "b/1", "Cat")
    ]


def test_an_annotator_known_only_by_email_gets_a_pseudonym(triples):
    content = "id,annotator,annotation_id,kind\n1,Someone@example.org,7,Cat\n"
    assert triples(content) == [("1", pseudonym("someone@example.org"), "Cat")]


@pytest.mark.parametrize(
    "content", [CROWDFLOWER, TURKLE, json.dumps([TASK])], ids=["report", "turkle", "tasks"]
)
def test_no_personal_data_is_left_in_the_table(content):
    cells = str(without_personal_data(read_table(Upload("a", content.encode()))).frame.rows()).lower()
    assert [word for word in ("192.0.2", "faro", "prt", "bloggs", "someone") if word in cells] == []


def test_several_answer_columns_are_listed_with_gold_ones_first(read):
    with pytest.raises(ChoiceNeeded) as error:
        read(CROWDFLOWER.replace("tone,tweet", "tone,mood").replace("angry,Nice day", "angry,Bad day"))
    assert list(error.value.choices) == ["tone", "mood"]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("platform", EXPORTS)
def test_an_export_reads_the_same_after_a_trip_through_a_spreadsheet(read, platform, encoding):
    header, *rows = csv.reader(
        io.StringIO(EXPORTS[platform]), delimiter="\t" if platform == "toloka" else ","
    )
    text = io.StringIO()
    csv.writer(text, delimiter=";").writerows(
        [["Résultats"], [], [name.upper() for name in header], [], *rows]
    )
    clean, resaved = read(EXPORTS[platform]), read(text.getvalue().encode(encoding))
    assert (resaved.frame.drop("row").rows(), resaved.gold, resaved.banned) == (
        clean.frame.drop("row").rows(),
        clean.gold,
        clean.banned,
    )
