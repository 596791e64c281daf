import pytest
from django.db import transaction

from tests.api import Api, conform, error
from tests.crowds import fill
from workers.platforms.api.schema import document
from workers.projects.models import Answer
from workers.report.tables import LABEL_COLUMNS, QUESTION_COLUMNS, WORKER_COLUMNS
from workers.screening import decisions

WORDS = "projects/words/"


@pytest.fixture
def api(project):
    fill(project)
    return Api(project.platform)


def decide(api, action, worker, **more):
    return api.post(WORDS + "decisions/", {"action": action, "workers": [worker], **more})


def described(event):
    conform(
        event,
        document()["webhooks"][event["type"]]["post"]["requestBody"]["content"]["application/json"]["schema"],
    )
    return event["data"]


@pytest.mark.parametrize(
    ("name", "columns", "count"),
    [("workers", WORKER_COLUMNS, 30), ("questions", QUESTION_COLUMNS, 60), ("labels", LABEL_COLUMNS, 60)],
)
def test_lists_carry_the_columns_of_the_files(api, django_assert_max_num_queries, name, columns, count):
    rows = api.rows(f"{WORDS}{name}/", limit=7)
    assert len({row[columns[0]] for row in rows}) == len(rows) == count
    assert set(columns) <= rows[0].keys()
    with django_assert_max_num_queries(3):
        assert api.get(f"{WORDS}{name}/").json() == {"results": rows, "next": None}


def test_pages_of_answers_hold_each_answer_once(api, project):
    rows = api.rows(WORDS + "answers/", limit=97)
    assert len({(row["question"], row["worker"]) for row in rows}) == len(rows) == Answer.objects.count() > 97
    question = rows[0]["question"]
    assert api.rows(WORDS + "answers/", question=question, limit=2) == [
        row for row in rows if row["question"] == question
    ]


def test_a_screening_is_a_job_to_follow(api, run_jobs):
    started = api.post(WORDS + "screenings/", {})
    assert (started.status_code, started.json()["status"]) == (202, "queued")
    run_jobs()
    job = api.get(f"jobs/{started.json()['id']}/").json()
    assert (job["status"], job["progress"]) == ("done", 1)
    assert api.get(started["Location"]).json() == job
    assert [row["current"] for row in api.rows(WORDS + "screenings/")] == [False, True]


def test_workers_can_be_filtered_across_pages(api):
    everyone = api.rows(WORDS + "workers/")
    wanted = [row for row in everyone if row["verdict"] in ("exclude", "retain")]
    assert 2 < len(wanted) < len(everyone)
    assert api.rows(WORDS + "workers/", verdict=["exclude", "retain"], limit=2) == wanted
    assert api.rows(WORDS + "workers/", changed_since="2999-01-01T00:00:00Z") == []


@pytest.mark.parametrize(
    "query", [{"verdit": "exclude"}, {"verdict": "banned"}, {"cursor": "x"}, {"limit": 0}]
)
def test_a_mistaken_filter_is_refused_instead_of_listing_everyone(api, query):
    assert error(api.get(WORDS + "workers/", **query)) == (400, "invalid")


def test_an_override_outlasts_screenings_until_it_is_released(api, run_jobs):
    before = api.get(WORDS + "workers/w01/").json()["verdict"]
    assert error(decide(api, "override", "w01", verdict="exclude")) == (400, "invalid")
    assert [
        decide(api, "override", "w01", verdict="exclude", reason="Bot").json()["changed"] for _ in "12"
    ] == [1, 0]
    run_jobs()
    worker = api.get(WORDS + "workers/w01/").json()
    assert (worker["verdict"], worker["enforced"], worker["overridden"]) == ("exclude", True, True)
    assert worker["history"][0]["actor"] == f"API key {api.key}"
    decide(api, "release", "w01")
    run_jobs()
    assert api.get(WORDS + "workers/w01/").json()["verdict"] == before


def test_a_decision_that_names_a_stranger_changes_nobody(api):
    cheat = api.rows(WORDS + "workers/", verdict="exclude")[0]["worker"]
    assert api.post(WORDS + "decisions/", {"action": "confirm", "workers": [cheat, "?"]}).status_code == 404
    assert api.rows(WORDS + "workers/", enforced="true") == []
    assert decide(api, "confirm", cheat).json()["workers"][0]["enforced"]


def test_every_verdict_of_a_run_is_an_event(api):
    announced = {
        data["worker"]: data["verdict"]
        for data in map(described, api.rows("events/", type="verdict.changed"))
    }
    assert announced == {row["worker"]: row["verdict"] for row in api.rows(WORDS + "workers/")}


def test_a_decisions_event_gives_the_operators_own_words(api, project, actor):
    cursor = api.get("events/", cursor="end").json()["cursor"]
    decisions.override(project.verdicts.filter(value="exclude"), "retain", actor, "Known to us.")
    assert {described(event)["reason"] for event in api.rows("events/", cursor=cursor)} == {"Known to us."}


def test_a_change_that_is_rolled_back_leaves_no_event(api, project, actor):
    poll = api.get("events/", cursor="end").json()["poll"]
    with transaction.atomic():
        decisions.override(project.verdicts.all(), "exclude", actor, "Oops")
        transaction.set_rollback(True)
    assert api.get(poll).json()["results"] == []


def test_an_upheld_appeal_reinstates_the_worker_once(api):
    decide(api, "override", "w01", verdict="exclude", reason="Bot")
    appeal = api.post(WORDS + "appeals/", {"worker": "w01", "message": "I am a person."}).json()
    assert error(api.post(WORDS + "appeals/", {"worker": "w01", "message": "Hello?"})) == (409, "conflict")
    assert api.rows("appeals/", status="open") == [appeal] == [api.get(f"appeals/{appeal['id']}/").json()]
    address, answer = f"appeals/{appeal['id']}/decision/", {"status": "upheld", "response": "Sorry."}
    decided = api.post(address, answer).json()
    assert api.post(address, answer).json() == decided
    assert error(api.post(address, answer | {"status": "rejected"})) == (409, "conflict")
    assert api.get(WORDS + "workers/w01/").json()["verdict"] == "probation"
    assert list(map(described, api.rows("events/", type="appeal.decided"))) == [decided]
