import csv
from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest
from django.core.management import call_command
from django.db.models import Q
from django.urls import reverse

from tests import crowds
from tests.uploads import files, preview, store, undo
from workers.formats import sources
from workers.formats.tables import Table
from workers.platforms import jobs
from workers.projects import answers, gold, questions
from workers.projects.admin import pages
from workers.projects.imports import steps, storing, undoing
from workers.projects.models import Answer, Batch, Import, ImportFile, Project, Question

HEAD = "task,worker,label\n"
ANSWERS = HEAD + "1,ann,yes\n1,bo,no\n2,ann,no\n"
GOLD = "task,label\n1,yes\n"


def stored(project):
    return sorted(
        Answer.objects.of(project).values_list("question__external_id", "worker__external_id", "label")
    )


def keys(project):
    return dict(project.gold.values_list("question__external_id", "accepted"))


def page_text(client, upload):
    return client.get(upload.get_absolute_url()).text


def test_a_preview_stores_nothing_and_the_import_stores_everything(operator, project, run_jobs):
    content = "task,worker,label,seconds,submitted_at,text\n007,ann,yes,1.5,2024-02-14 18:30:00.25,Is it?\n"
    upload = preview(operator, project, answers=content, gold="task,label\n007,Yes\n")
    assert "Import 1 answer" in page_text(operator, upload)
    assert not project.questions.exists()
    operator.post(upload.get_absolute_url(), {"import": ""})
    run_jobs()
    assert Answer.objects.of(project).values_list("question__text", "seconds", "submitted_at").get() == (
        "Is it?",
        1.5,
        datetime(2024, 2, 14, 18, 30, 0, 250_000, tzinfo=UTC),
    )
    assert (keys(project), project.verdicts.count()) == ({"007": ["yes"]}, 1)
    assert "Stored 1 answer, 1 gold key" in page_text(operator, upload)


def test_the_admin_and_the_command_give_the_same_verdicts(operator, project, tmp_path):
    simulated = crowds.simulate().answers
    rows = [",".join(row) for row in zip(*crowds.columns(simulated), strict=True)]
    contents = {
        "answers": HEAD + "\n".join([*rows, rows[0], "unanswered,w01,"]),
        "gold": "task,label\n" + "\n".join(f"{name},{key}" for name, [key] in crowds.keys(simulated).items()),
    }
    for kind, text in contents.items():
        (tmp_path / kind).write_text(text)
    call_command("screen", tmp_path / "answers", "--gold", tmp_path / "gold", "--out", tmp_path / "out")
    store(operator, project, **contents)
    with (tmp_path / "out" / "workers.csv").open() as file:
        by_command = {row["worker"]: (row["verdict"], float(row["p_fraud"])) for row in csv.DictReader(file)}
    assert {
        each.worker.external_id: (each.value, each.p_fraud) for each in project.verdicts.all()
    } == by_command


def test_the_same_file_imported_twice_changes_nothing(operator, project):
    store(operator, project, answers=ANSWERS, gold=GOLD)
    before, runs = stored(project), project.runs.count()
    assert "The same contents were" in page_text(
        operator, preview(operator, project, answers=ANSWERS, gold=GOLD)
    )
    again = store(operator, project, answers=ANSWERS, gold=GOLD)
    assert (again.changes, again.outcome["existing"]) == ({}, 3)
    assert (stored(project), project.runs.count()) == (before, runs)


def test_a_stored_answer_stands_and_the_report_says_so(operator, project):
    store(operator, project, answers=ANSWERS)
    later = store(operator, project, answers=HEAD + "1,ann,no\n1,bo,no\n3,bo,no\n")
    assert ("1", "ann", "yes") in stored(project)
    assert "2 answers were already in the project. For 1 of them" in page_text(operator, later)


def test_faulty_rows_are_listed_and_nothing_can_be_imported(operator, project, run_jobs):
    upload = preview(operator, project, answers=ANSWERS + "3,,<b>yes\n")
    assert "the answer &#x27;&lt;b&gt;yes&#x27; has no worker" in page_text(operator, upload)
    operator.post(upload.get_absolute_url(), {"import": ""})
    run_jobs()
    assert stored(project) == []


def test_an_unreadable_or_oversized_file_is_refused_at_once(operator, monkeypatch):
    first = reverse("admin:crowdqc_projects_import_add")
    platform = {"platform": operator.get(first).context["form"]["platform"].value()}
    assert "Choose at least one file" in operator.post(first, platform).text
    assert "has a header and no rows" in operator.post(first, platform | files(answers=HEAD)).text
    monkeypatch.setattr(sources, "MAX_BYTES", 10)
    assert "more than the limit" in operator.post(first, platform | files(answers=ANSWERS)).text
    assert not Project.objects.exists()


def test_discarding_a_first_upload_takes_its_project_too(operator, platform):
    operator.post(
        reverse("admin:crowdqc_projects_import_add"), {"platform": platform.pk, **files(answers=ANSWERS)}
    )
    upload = Import.objects.get(project__name="answers")
    operator.post(pages.url("import_discard", upload.project, upload.pk))
    assert (Project.objects.count(), ImportFile.objects.count()) == (0, 0)


def test_personal_data_is_never_stored_and_the_file_goes_once_imported(operator, project):
    content = "task,worker,label,ip,City\n1,ann,yes,192.0.2.7,Faro\n"
    upload = preview(operator, project, answers=content)
    assert Table.from_bytes(bytes(upload.files.get().table)).header == ["task", "worker", "label"]
    assert "Faro" not in str(upload.preview)
    done = store(operator, project, answers=content)
    assert not done.files.exists()
    assert "'ann'" not in str(done.preview)


def test_abandoned_previews_are_dropped(operator, project):
    old = preview(operator, project, answers=ANSWERS)
    old.change(created_at=old.created_at - timedelta(days=8))
    assert [preview(operator, project, answers=ANSWERS)] == list(project.imports.all())


def test_the_operator_is_asked_which_column_is_the_answer(operator, project):
    upload = preview(operator, project, answers="task,worker,tone,topic\n1,ann,calm,sport\n")
    assert "Which column holds the answer?" in page_text(operator, upload)
    operator.post(upload.get_absolute_url(), {"choice": "topic"})
    upload.refresh_from_db()
    assert upload.preview["labels"] == [["sport", 1]]


def test_each_of_several_answer_columns_gets_its_own_question_and_gold(operator, project, run_jobs):
    upload = preview(operator, project, answers="task,worker,q2,a1,a2,k2\nh,w,dog,x,y,y\n")
    operator.post(upload.get_absolute_url(), {"label_column": ["a1", "a2"]})
    assert "Gold for a2" in page_text(operator, upload)
    mapping = {"label_column": ["a1", "a2"], "question_1": "q2", "gold_1": "k2", "import": ""}
    operator.post(upload.get_absolute_url(), mapping)
    run_jobs()
    assert (stored(project), keys(project)) == ([("dog", "w", "y"), ("h", "w", "x")], {"dog": ["y"]})


def test_declared_options_and_their_order_reach_the_project_and_are_undone(operator, project):
    store(operator, project, answers=HEAD + "1,cy,no\n")
    upload = store(operator, project, {"ordered": "on", "options": "no\nmaybe\nyes"}, answers=ANSWERS)
    project.refresh_from_db()
    assert (
        [project.scale] * 2
        == [["no", "maybe", "yes"]] * 2
        == [each.options for each in project.questions.all()]
    )
    undo(operator, upload)
    project.refresh_from_db()
    assert (project.scale, project.questions.get().options) == ([], [])


def test_gold_and_answers_are_matched_whichever_comes_first(operator, project, platform):
    store(operator, project, answers=ANSWERS)
    store(operator, project, gold="task,label\n1.0,YES\n")
    assert keys(project) == {"1": ["yes"]}
    other = platform.projects.create(name="Other", slug="other")
    store(operator, other, gold="task,label\n1.0,YES\n")
    store(operator, other, answers=ANSWERS)
    assert stored(other) == [("1.0", "ann", "YES"), ("1.0", "bo", "no"), ("2", "ann", "no")]


@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ({"answers": ANSWERS}, {"gold": "task,label\n9,yes\n"}, "no gold id matches"),
        ({"answers": ANSWERS}, {"gold": "task,label\n1,true\n"}, "no gold label matches"),
        ({"gold": "task,label\n1,true\n"}, {"answers": ANSWERS}, "no gold label matches"),
        ({"answers": ANSWERS}, {"questions": "id,text,gold\n1,Is it?,true\n"}, "no gold label matches"),
        ({"questions": "id,options\n1,yes|maybe\n"}, {"answers": ANSWERS}, "row 3: 'no' is not an option"),
        ({"answers": ANSWERS}, {"questions": "id,options\n1,A|B\n"}, "already has the answer"),
    ],
)
def test_files_that_do_not_fit_the_project_are_stopped(operator, project, first, second, message):
    store(operator, project, **first)
    assert message in preview(operator, project, **second).preview["problem"]["text"]


def test_an_export_imported_again_keeps_a_corrected_key_but_a_gold_file_replaces_it(operator, project, actor):
    export = "task,worker,label,gold\n1,ann,yes,yes\n1,bo,no,yes\n"
    store(operator, project, answers=export)
    gold.set_keys(project, {"1": ["no"]}, actor)
    store(operator, project, answers=export)
    assert keys(project) == {"1": ["no"]}
    assert (
        "replaces the stored gold of 1 question" in store(operator, project, gold=GOLD).preview["advice"][0]
    )
    assert keys(project) == {"1": ["yes"]}


def test_undo_takes_back_one_import_and_leaves_the_others(operator, project):
    store(operator, project, answers=ANSWERS, gold=GOLD)
    before = stored(project)
    more = "task,worker,label,banned\n1,cy,no,yes\n3,cy,no,\n1,ann,yes,\n"
    upload = store(operator, project, answers=more, gold="task,label\n1,no\n3,no\n4,no\n")
    assert "2 answers, 3 gold keys, 1 ban" in operator.get(pages.url("import_undo", project, upload.pk)).text
    undo(operator, upload)
    assert (stored(project), keys(project), Answer.objects.count()) == (before, {"1": ["yes"]}, 3)
    assert (project.questions.count(), project.verdicts.count(), project.bans.count()) == (2, 2, 0)


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_undoing_imports_in_any_order_leaves_just_what_the_others_have(operator, project, order):
    rows = [
        [("1", "ann", "yes"), ("1", "bo", "no"), ("2", "ann", "no")],
        [("1", "ann", "no"), ("2", "ann", "no"), ("3", "cy", "yes")],
        [("1", "ann", "yes"), ("3", "cy", "no")],
    ]
    golds = [{"1": "yes", "2": "no"}, {"1": "yes", "2": "yes"}, {"3": "no"}]
    left = {
        n: store(
            operator,
            project,
            answers=HEAD + "\n".join(map(",".join, rows[n])),
            gold="task,label\n" + "\n".join(map(",".join, golds[n].items())),
        )
        for n in range(3)
    }
    for undone in order:
        undo(operator, left.pop(undone))
        first_given = {row[:2]: row for n in reversed(left) for row in rows[n]}
        assert stored(project) == sorted(first_given.values())
        assert keys(project) == {name: [key] for n in left for name, key in golds[n].items()}
        assert sum(each.outcome["answers"] for each in project.imports.filter(state="stored")) == len(
            first_given
        )
    assert not project.questions.exists()


def test_a_corrected_file_takes_the_place_of_the_one_that_is_undone(operator, project):
    head, asked = "task,worker,label,seconds,submitted_at\n", "id,options\n1,a|b\n2,a|b\n"
    wrong = store(operator, project, answers=head + "1,ann,a,4000,\n", questions=asked)
    store(operator, project, answers=head + "1,ann,b,4,2024-05-06T07:08:09Z\n", questions=asked)
    undo(operator, wrong)
    assert list(Answer.objects.of(project).values_list("label", "seconds", "submitted_at")) == [
        ("b", 4, datetime(2024, 5, 6, 7, 8, 9, tzinfo=UTC))
    ]
    assert project.openings.count() == 2


def test_undo_leaves_what_was_changed_or_answered_since(operator, project, actor):
    store(operator, project, questions="id,text,options\n1,Old,a|b\n")
    upload = store(
        operator, project, questions="id,text,options,gold\n1,New,a|b,a\n2,Two,a|b,\n3,Three,a|b,a\n"
    )
    gold.set_keys(project, {"1": ["b"]}, actor)
    answers.store(project, Batch.Kind.API, ["2"], ["w"], ["a"])
    undo(operator, upload)
    assert dict(project.questions.values_list("external_id", "text")) == {"1": "Old", "2": "Two"}
    assert keys(project) == {"1": ["b"]}


def test_questions_that_others_answered_stay_in_sight_while_their_import_is_undone(
    operator, project, monkeypatch
):
    first = store(operator, project, answers=ANSWERS)
    store(operator, project, answers=HEAD + "1,cy,yes\n")
    monkeypatch.setattr(undoing, "remove_hidden", lambda *_: None)
    undo(operator, first)
    assert [each.external_id for each in Question.objects.of(project)] == ["1"]
    assert stored(project) == [("1", "cy", "yes")]


@pytest.fixture
def interrupted(operator, project, monkeypatch):
    """Import with `problem` raised after the first transaction of answers."""

    def interrupted(problem):
        add = answers.add

        def add_once(batch, columns):
            if Answer.objects.exists():
                assert (stored(project), Question.objects.of(project).count()) == ([], 0)
                raise problem
            return add(batch, columns)

        upload = preview(operator, project, answers=ANSWERS, gold=GOLD)
        operator.post(upload.get_absolute_url(), {"import": ""})
        with monkeypatch.context() as patch:
            patch.setattr(storing, "ROWS_PER_TRANSACTION", 2)
            patch.setattr(answers, "add", add_once)
            jobs.run_queued()
        return upload

    return interrupted


def test_an_error_half_way_leaves_nothing_and_can_be_tried_again(operator, project, interrupted, run_jobs):
    upload = interrupted(OSError("The disk is full."))
    assert "An unexpected OSError" in page_text(operator, upload)
    assert (Answer.objects.count(), project.questions.count(), project.batches.count()) == (0, 0, 0)
    jobs.retry(steps.latest_job(upload))
    run_jobs()
    assert len(stored(project)) == 3


def test_a_failed_import_holds_up_the_next_until_it_is_given_up(operator, project, interrupted):
    failed = interrupted(OSError())
    second = preview(operator, project, answers=ANSWERS)
    assert "has not finished" in operator.post(second.get_absolute_url(), {"import": ""}, follow=True).text
    undo(operator, failed)
    assert store(operator, project, answers=ANSWERS).outcome["answers"] == 3


def test_after_a_crash_half_way_nothing_shows_and_the_next_attempt_finishes(project, interrupted):
    upload = interrupted(jobs.Superseded())
    assert (Answer.objects.count(), stored(project), keys(project)) == (2, [], {})
    job = steps.latest_job(upload)
    job.heartbeat_at -= jobs.PRESUMED_DEAD
    job.save()
    jobs.run(job.pk)
    upload.refresh_from_db()
    assert (len(stored(project)), upload.changes) == (3, {"answer": 3, "gold key": 1})


def test_a_worker_erased_during_an_import_leaves_no_answers(operator, project, monkeypatch):
    add = answers.add

    def erase_and_add(batch, columns):
        project.platform.workers.filter(external_id="ann").delete()
        return add(batch, columns)

    monkeypatch.setattr(answers, "add", erase_and_add)
    assert store(operator, project, answers=ANSWERS).outcome["answers"] == Answer.objects.count() == 1


def test_an_answer_that_the_api_also_sent_outlasts_the_undo_and_keeps_its_age(operator, project):
    upload = store(operator, project, answers=ANSWERS)
    later = project.batches.create(kind=Batch.Kind.API)
    assert answers.store(project, Batch.Kind.API, ["1"], ["ann"], ["yes"]).existing == 1
    undo(operator, upload)
    assert stored(project) == [("1", "ann", "yes")]
    assert Answer.objects.get().batch_id < later.pk


def test_an_answer_out_of_sight_gives_way_to_one_from_the_api(project, interrupted):
    interrupted(jobs.Superseded())
    assert answers.store(project, Batch.Kind.API, ["1"], ["ann"], ["no"]).created == 1
    assert stored(project) == [("1", "ann", "no")]


def test_undo_leaves_the_questions_that_a_higher_app_uses(operator, project, monkeypatch):
    monkeypatch.setattr(questions, "in_use", [Q(external_id="2")])
    undo(operator, store(operator, project, questions="id,options\n1,a|b\n2,a|b\n"))
    assert project.questions.get().external_id == "2"


def test_only_the_platforms_operators_can_import_and_outsiders_see_nothing(
    member, outsider, operator, project
):
    upload = preview(operator, project, answers=ANSWERS)
    posts = [pages.url(name, project, upload.pk) for name in ("import", "import_undo", "import_discard")]
    posts += [pages.url("upload", project), pages.url("label_studio", project)]
    reader = member("read-only")
    assert {reader.post(url, {"import": ""}).status_code for url in posts} == {403}
    assert {outsider.post(url, {"import": ""}).status_code for url in posts} == {404}
    assert "Import 3 answers" not in page_text(reader, upload)
    assert "answers.csv" not in outsider.get(reverse("admin:crowdqc_projects_import_changelist")).text
    theirs = outsider.user.crowdqc_memberships.get().platform.projects.create(name="Theirs", slug="theirs")
    assert outsider.get(pages.url("import", theirs, upload.pk)).status_code == 404


def test_the_list_takes_the_same_queries_however_long(operator, project, django_assert_max_num_queries):
    for _ in range(12):
        project.imports.create(name="a.csv", state="stored", outcome={"answers": 1})
    with django_assert_max_num_queries(8):
        assert operator.get(pages.url("imports", project)).text.count("1 answer") == 12
