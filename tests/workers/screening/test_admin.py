import csv
import io
import re

import pytest
from django.db.models import F
from django.urls import reverse

from tests import crowds
from workers.platforms import jobs
from workers.projects import answers
from workers.projects.admin.pages import url
from workers.projects.models import Batch
from workers.report.tables import LABEL_COLUMNS, WORKER_COLUMNS
from workers.screening import decisions
from workers.screening.admin import listing, overview
from workers.screening.models import Verdict
from workers.screening.sampling import sample

QUEUE = reverse("admin:crowdqc_screening_verdict_changelist")


def listed(client, address, **query):
    return [row.worker.external_id for row in client.get(address, query).context["rows"]]


def downloaded(client, project, name):
    body = b"".join(client.get(url("download", project, name)).streaming_content)
    return list(csv.DictReader(io.StringIO(body.decode("utf-8-sig"))))


def test_the_home_page_leads_to_the_exclusions_that_wait(operator, outsider, screened):
    count = screened.verdicts.proposed().count()
    assert f"{count} exclusions to review in Words" in operator.get("/admin/").text
    assert len(listed(operator, QUEUE)) == count
    assert "Words" not in outsider.get("/admin/").text
    assert listed(outsider, QUEUE, show="all") == []


def test_each_count_on_the_overview_opens_the_workers_it_counts(operator, screened):
    page = operator.get(url("overview", screened)).text
    counts = re.findall(r'href="([^"]+\?show=[\w-]+)"[^>]*>(?:<strong>)?(\d+)<', page)
    assert len(counts) == 4 + 5 + 4
    for address, count in counts:
        assert len(listed(operator, address)) == int(count), address


@pytest.mark.parametrize("order", listing._ORDERS)
def test_every_order_lists_everyone(operator, screened, order):
    assert len(set(listed(operator, url("workers", screened), order=order))) == 30


def test_a_bulk_decision_can_be_undone_whole(operator, screened):
    address, ids = url("workers", screened), list(screened.verdicts.values_list("pk", flat=True))
    reply = operator.post(address, {"decision": "confirm", "selected": ids}, follow=True)
    confirmed = screened.verdicts.filter(enforced=True).count()
    assert f"Confirmed the verdict of {confirmed} workers." in reply.text
    assert f"{30 - confirmed} workers had nothing to confirm." in reply.text

    operator.post(address, {"decision": "undo", "undo": reply.context["last_decision"].pk})
    assert screened.verdicts.proposed().count() == confirmed


def test_deciding_on_a_whole_list_is_refused_if_the_list_has_changed(operator, screened):
    count, address = screened.verdicts.proposed().count(), url("workers", screened) + "?show=proposed"
    operator.post(address, {"decision": "confirm", "everything": count - 1})
    assert screened.verdicts.proposed().count() == count
    operator.post(address, {"decision": "confirm", "everything": count})
    assert screened.verdicts.filter(enforced=True).count() == count


def test_an_override_needs_a_reason(operator, cheat):
    assert (
        "Give a reason" in operator.post(cheat.get_absolute_url(), {"decision": "retain"}, follow=True).text
    )
    assert not Verdict.objects.exclude(ruling="").exists()


@pytest.mark.parametrize("role", ["read-only", "moderator"])
def test_lower_roles_see_the_evidence_but_change_nothing(member, screened, cheat, role):
    client = member(role)
    assert "Your decision" not in client.get(cheat.get_absolute_url()).text
    posted = {"decision": "confirm", "selected": cheat.pk, "method": "gold", "accepted": "option 1"}
    question = url("question", screened, screened.questions.first().pk)
    for address in (
        cheat.get_absolute_url(),
        QUEUE,
        url("workers", screened),
        url("methods", screened),
        question,
    ):
        assert client.post(address, posted).status_code == 403, address


def test_an_operator_elsewhere_cannot_decide_where_they_only_read(outsider, screened, cheat):
    screened.platform.memberships.create(user=outsider.user, role="read-only")
    assert cheat.worker.external_id in listed(outsider, QUEUE)
    outsider.post(QUEUE, {"decision": "confirm", "selected": cheat.pk})
    assert not Verdict.objects.filter(enforced=True).exists()


def test_the_worker_page_runs_from_easiest_to_hardest_with_the_zone_first(operator, screened):
    verdict = screened.verdicts.filter(gold_accuracy__range=(0.5, 0.8)).first()
    gold = operator.get(verdict.get_absolute_url()).context["gold"]
    assert [each.difficulty for each in gold] == sorted(each.difficulty for each in gold)
    assert [each.in_zone for each in gold] == [each.difficulty <= verdict.rasch_ability for each in gold]
    assert sum(each.right for each in gold) / len(gold) == pytest.approx(verdict.gold_accuracy)


def test_the_worker_page_tells_the_gold_from_the_checkable_questions_of_the_reason(operator, screened):
    verdict = screened.verdicts.filter(flags__contains="random", computed_reason__contains="easiest").first()
    page = operator.get(verdict.get_absolute_url()).text
    assert "easiest checkable questions" in page
    assert "the easiest of them need not be gold" in page
    assert "On gold alone" in page
    link = re.search(r'href="([^"]*)#others"', page)[1]
    assert re.search(
        r'id="others">\s*<h2>.*\s*<details open>', operator.get(verdict.get_absolute_url() + link).text
    )


def test_the_worker_page_warns_that_a_habit_can_look_like_skill(operator, project):
    simulated = crowds.simulate().answers
    crowds.fill(project)
    names = simulated.questions
    answers.store(project, Batch.Kind.API, names, ["same"] * len(names), [simulated.labels[0]] * len(names))
    jobs.run_queued()
    habit, honest = (
        project.verdicts.get(worker__external_id="same"),
        project.verdicts.filter(value="retain")[0],
    )
    warned = ["need not show skill" in operator.get(each.get_absolute_url()).text for each in (habit, honest)]
    assert warned == [True, False]


def test_the_worker_page_shows_the_labels_that_an_exclusion_changed(operator, screened, actor, run_jobs):
    honest = screened.verdicts.filter(worker__external_id__lte="w23")
    decisions.override(honest, "exclude", actor, "A slip.")
    run_jobs()
    shown = operator.get(honest.first().get_absolute_url()).context["labels_changed"]
    assert set(shown) == set(screened.runs.last().label_changes.all()) != set()


@pytest.mark.parametrize("change", [{"method": "gold"}, {"required_accuracy": "50"}, {"method": "entropy"}])
def test_the_preview_changes_nothing_and_names_exactly_who_then_changes(operator, screened, run_jobs, change):
    def computed():
        return dict(screened.verdicts.values_list("worker__external_id", "computed"))

    before = computed()
    moves = operator.get(url("methods", screened), change).context["page"]
    run_jobs()
    assert computed() == before
    operator.post(url("methods", screened), change)
    run_jobs()
    assert computed() == before | {move.worker: move.after for move in moves} != before


def test_a_threshold_out_of_range_is_refused(operator, screened):
    assert (
        "less than or equal to 100"
        in operator.post(url("methods", screened), {"required_accuracy": "170"}).text
    )


def test_a_gold_key_is_corrected_or_dropped_on_its_page(operator, screened, run_jobs):
    question = screened.gold.first().question
    operator.post(url("question", screened, question.pk), {"accepted": ["option 2", "option 1"]})
    assert screened.gold.get(pk=question.pk).accepted == ["option 1", "option 2"]
    operator.post(url("question", screened, question.pk), {})
    run_jobs()
    assert set(screened.verdicts.values_list("gold_answers", flat=True)) == {23}


def test_downloads_carry_the_commands_columns_and_the_operators_decisions(operator, screened, cheat, actor):
    decisions.override(Verdict.objects.filter(pk=cheat.pk), "retain", actor, "Known to us.")
    workers = {row["worker"]: row for row in downloaded(operator, screened, "workers")}
    row = workers[cheat.worker.external_id]
    assert list(row)[: len(WORKER_COLUMNS)] == list(WORKER_COLUMNS)
    assert (row["verdict"], row["mixture"], row["ruling"]) == ("retain", "exclude", "retain")
    assert (row["reason"], float(row["p_fraud"])) == ("Decided by an operator: Known to us.", cheat.p_fraud)
    labels = downloaded(operator, screened, "labels")
    assert (list(labels[0]), len(labels)) == (list(LABEL_COLUMNS), 60)
    assert sum(row["gold"] == "true" for row in downloaded(operator, screened, "questions")) == 24


def test_users_text_stays_text(operator, project, run_jobs):
    hostile = "=1+1<script>alert(1)</script>"
    answers.store(project, Batch.Kind.API, [hostile], [hostile], [hostile])
    run_jobs()
    for address in (
        url("workers", project),
        url("questions", project),
        url("question", project, project.questions.get().pk),
        project.verdicts.get().get_absolute_url(),
    ):
        page = operator.get(address).text
        assert "&lt;script&gt;" in page
        assert "<script>alert" not in page
    assert not downloaded(operator, project, "workers")[0]["worker"].startswith("=")


def test_query_counts_do_not_grow_with_the_crowd(operator, platform):
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    def queries(project):
        addresses = [url(name, project) for name in ("overview", "workers", "questions", "map")]
        addresses += [url("methods", project) + "?method=gold", project.verdicts.first().get_absolute_url()]
        addresses += [url("download", project, name) for name in ("workers", "labels")]
        counts = []
        for address in addresses:
            with CaptureQueriesContext(connection) as made:
                operator.get(address).getvalue()
            counts.append(len(made))
        return counts

    small, large = (platform.projects.create(name=name, slug=name) for name in ("small", "large"))
    crowds.fill(small, honest=6, cheats=2, questions=40)
    crowds.fill(large, honest=60, cheats=20, questions=120)
    queries(small)  # Makes whatever is made on first sight.
    queries(large)
    assert queries(small) == queries(large)


def test_a_large_crowd_is_previewed_from_a_sample_and_the_page_says_so(operator, project, monkeypatch):
    crowds.fill(project, honest=240, cheats=60, questions=40)
    address = url("methods", project) + "?method=gold"
    exact = operator.get(address)
    monkeypatch.setattr("workers.screening.standings.MOST_PREVIEWED", 100)
    estimated = operator.get(address)
    assert "estimated from" not in exact.text
    assert "estimated from one worker in 3" in estimated.text
    moved = project.verdicts.exclude(by_gold=F("computed"))
    assert exact.context["moved"] == moved.count()
    assert estimated.context["moved"] == 3 * sample(moved, 300, 100)[0].count() > 0


def test_too_many_matches_to_sort_are_cut_short_and_the_page_says_so(operator, screened, monkeypatch):
    def search(**query):
        reply = operator.get(url("questions", screened), {"q": "1", "show": "other"} | query)
        return "Only the first" in reply.text, reply.context["rows"]

    cut, by_difficulty = search(order="easy")
    assert (cut, len(by_difficulty)) == (False, len(search()[1]))
    assert by_difficulty == sorted(by_difficulty, key=lambda row: row[1].difficulty)
    monkeypatch.setattr("workers.screening.admin.questions.MOST_MATCHES_SORTED", 2)
    assert search(order="easy") == (True, [row for row in by_difficulty if row in search()[1][:2]])
    assert search()[0] is False


def test_a_chart_is_not_thinned_out_by_rows_that_it_leaves_out(screened, monkeypatch):
    monkeypatch.setattr(overview, "MOST_CHARTED", 40)
    [drawn] = overview._for_chart(screened.verdicts.all(), 10_000, ability=float)
    assert sorted(drawn) == sorted(screened.verdicts.values_list("ability", flat=True))
