import csv
from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from tests.live_work import TESTER, rule, stock, work, worker, wrong
from workers.formats.errors import InputError
from workers.hits import links, redirection, reviews
from workers.hits.admin.settings import WorkForm
from workers.hits.models import WorkSettings
from workers.projects.admin.pages import url
from workers.screening import appeals

PAGES = ["live", "redirection", "probation", "completed", "allow_list", "block_list", "preview"]
ACTIONS = ["pause", "invite", "redirect", "work_settings", "entry", "add_question", "probation"]


def rows(response):
    return list(csv.DictReader(response.getvalue().decode("utf-8-sig").splitlines()))


def test_a_first_time_operator_gets_from_an_empty_site_to_a_working_link(operator_page, live_server):
    page = operator_page
    page.goto(f"{live_server.url}/admin/")
    page.get_by_role("link", name="New project").first.click()
    page.get_by_label("Name").fill("Pets")
    page.get_by_role("button", name="Create the project").click()
    page.get_by_role("link", name="Type a question").click()
    page.get_by_label("Question", exact=True).fill("Which one barks?")
    page.get_by_label("Options", exact=True).fill("cat\ndog")
    page.get_by_role("button", name="Save and finish").click()
    page.get_by_placeholder("Worker’s name or id").fill("ann")
    page.get_by_role("button", name="Make a worker link").click()
    page.goto(page.get_by_label("Worker link").input_value())
    page.get_by_role("link", name="Pets").click()
    page.get_by_role("button", name="Start a HIT").click()
    page.get_by_label("dog").check()
    page.get_by_role("button", name="Send my answers").click()
    assert "Your answer is saved" in page.locator("main", has_text="Thank you").inner_text()


def test_another_platform_sees_nothing_and_a_reader_changes_nothing(project, outsider, member):
    stock(project)
    reader, ann = member("read-only"), worker(project, "ann")
    link = links.issue(ann, TESTER, [project])
    assert {outsider.get(url(name, project)).status_code for name in PAGES + ACTIONS} == {404}
    assert {reader.get(url(name, project), follow=True).status_code for name in PAGES} == {200}
    assert {reader.post(url(name, project)).status_code for name in ACTIONS} == {403}
    assert links.token(link) not in reader.get(url("live_worker", project, ann.pk)).text


def test_a_preview_leases_nothing(project, operator):
    stock(project)
    assert "Question 1 of 20" in operator.get(url("preview", project), follow=True).text
    assert not project.assignments.exists()


def test_editing_a_question_can_clear_its_gold_and_hint(project, operator):
    form = {"text": "Which?", "options": "a\nb"}
    operator.post(url("add_question", project), form | {"gold": "a", "difficulty_hint": 2})
    assert project.openings.get().kind == "gold"
    operator.post(url("edit_question", project, project.questions.get().pk), form)
    assert (project.openings.get().kind, project.questions.get().difficulty_hint) == ("work", None)
    assert "not among the options" in operator.post(url("add_question", project), form | {"gold": "c"}).text
    work(project, "ann", "a")
    operator.post(url("delete_question", project, project.questions.get().pk))
    assert project.questions.exists()


def test_shares_are_typed_as_percentages(project, operator):
    form = {field.name: field.value() for field in WorkForm(instance=WorkSettings.of(project))}
    operator.post(url("work_settings", project), form | {"success_floor": 82, "open_to_all": ""})
    settings = WorkSettings.of(project)
    assert (settings.success_floor, settings.first_gold_share) == (0.82, 0.4)


def test_completed_work_counts_gold_and_excluded_workers_by_period(project, operator):
    stock(project, gold=10, price_per_answer=1)
    work(project, "ann")
    rule(project, "ann", "exclude")
    [row] = rows(operator.get(url("completed", project), {"period": "month"}))
    month = str(timezone.localdate().replace(day=1))
    assert [row[name] for name in ("period", "answers", "gold_answers", "amount")] == [
        month,
        "20",
        "8",
        "20.00",
    ]
    assert rows(operator.get(url("completed", project), {"last": "2020-01-01"})) == []


def test_the_block_list_leaves_out_exclusions_that_nobody_confirmed(project, operator):
    for name, value in (("ann", "exclude"), ("bob", "redirect"), ("cat", "probation")):
        verdict = rule(project, name, value)
    verdict.update(value="exclude", ruling="")
    assert rows(operator.get(url("block_list", project))) == [{"worker": "ann"}]
    assert rows(operator.get(url("allow_list", project))) == [{"worker": "bob"}]


def test_the_redirection_page_compares_accuracy_and_warns_in_a_constant_number_of_queries(project, operator):
    stock(project, work=30, gold=10)
    counts = []
    for name in ("ann", "bob"):
        work(project, name, wrong)
        operator.post(url("redirect", project), {"typed": name})
        work(project, name)
        with CaptureQueriesContext(connection) as queries:
            page = operator.get(url("redirection", project)).text
        counts.append(len(queries))
        if name == "ann":
            assert "went from 0% right to 100%" in page
            assert "Easy work is running out" in page
            assert "Gold is running out" in page
    assert counts[1] <= counts[0]


def test_an_undecided_worker_is_settled_from_the_queue(project, operator):
    stock(project, work=2, probation_limit=2)
    work(project, "ann")
    assert "1 undecided worker" in operator.get("/admin/", follow=True).text
    assert "Still undecided" in operator.get(url("probation", project)).text
    ticked = {"selected": worker(project, "ann").pk, "decision": "retain", "reason": "Looks fine."}
    operator.post(url("probation", project), ticked)
    assert (project.verdicts.get().value, reviews.waiting().count()) == ("retain", 0)


def test_an_overdue_appeal_tops_the_home_page_and_upholding_it_reinstates(project, operator, outsider):
    rule(project, "ann", "exclude")
    appeal = appeals.file(project, worker(project, "ann"), "Please look again.")
    project.appeals.update(due_at=timezone.now() - timedelta(hours=1))
    assert operator.get("/admin/", follow=True).context["waiting"][0].title == "1 overdue appeal"
    assert outsider.get(appeal.get_absolute_url()).status_code == 404
    assert "Please look" not in outsider.get("/admin/crowdqc_screening/appeal/").text
    operator.post(appeal.get_absolute_url(), {"uphold": "", "response": "Sorry."})
    assert project.verdicts.get().value == "probation"
    with pytest.raises(appeals.AlreadyDecided):
        appeals.decide(appeal, False, TESTER, "No.")


def test_an_appeal_needs_a_decision_to_be_against_and_lifts_an_operators_redirection(project):
    ann = worker(project, "ann")
    with pytest.raises(InputError, match="no exclusion or redirection"):
        appeals.file(project, ann, "Why?")
    redirection.redirect(project, [ann], TESTER, ceiling=0)
    appeal = appeals.file(project, ann, "Why?")
    assert appeals.file(project, ann, "Why?") == appeal
    with pytest.raises(appeals.AlreadyOpen):
        appeals.file(project, ann, "Well?")
    appeals.decide(appeal, True, TESTER, "Fair enough.")
    assert project.participations.values_list("redirected", "ceiling").get() == (False, None)


def test_a_search_of_live_work_shows_just_the_workers_found(project, operator):
    stock(project, work=30, gold=10)
    for name in ("ann", "bo"):
        work(project, name)
    assert "HITs completed" in operator.get(url("live", project)).text
    found = operator.get(url("live", project), {"q": "AN"})
    assert [place.worker.external_id for place, _ in found.context["rows"]] == ["ann"]
    assert "HITs completed" not in found.text
