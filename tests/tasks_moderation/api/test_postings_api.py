import pytest

from tasks_moderation.api import shapes
from tasks_moderation.models import Posting
from tests.api import Api, error
from tests.postings import history, text

PLAIN = {"id": "a", "title": "Photos", "instructions": "Sort these photos."}


@pytest.fixture
def api(platform):
    return Api(platform)


def test_one_posting_is_answered_with_its_risk_decision_and_reasons(api):
    reply = api.post("postings/", PLAIN | {"instructions": "Send your password."})
    assert reply.status_code == 200
    assert reply.json() == {
        "id": "a",
        "version": 1,
        "risk": pytest.approx(0.4),
        "decision": "review",
        "reasons": [
            "A hard rule matches “password”.",
            "No model had been trained yet to judge it.",
            "Red flag: “password”",
        ],
        "triggers": ["hard_rule", "no_model"],
        "status": "waiting",
        **dict.fromkeys(["label", "rule", "message", "requester", "project"]),
    }


def test_a_list_is_answered_in_order_and_is_safe_to_repeat(api, trained):
    rows = [{"id": n, "instructions": text(label, "api")} for n, label in enumerate(["improper", "proper"])]
    first = api.post("postings/", [*rows, rows[0]]).json()
    assert [(row["id"], row["decision"]) for row in first["results"]] == [
        ("0", "review"),
        ("1", "allow"),
        ("0", "review"),
    ]
    assert first["next"] is None
    assert api.post("postings/", [*rows, rows[0]]).json() == first
    assert api.post("postings/", []).json() == {"results": [], "next": None}


def test_a_files_row_is_accepted_as_it_is(api):
    row = PLAIN | {
        "title": None,
        "label": "",
        "requester": "",
        "reward": "",
        "Batch Size": 20,
        "features": {"x": True},
    }
    assert api.post("postings/", row).status_code == 200
    stored = api.get("postings/a/").json()
    assert (stored["features"], stored["reward"]) == ({"batch_size": "20", "x": "True"}, None)
    assert stored.keys() == shapes.Posting().fields.keys()


@pytest.mark.parametrize(
    ("bad", "field"),
    [
        ({"id": ""}, "[1].id"),
        ({"reward": "inf"}, "[1].reward"),
        ({"reward": 10**400}, "[1].reward"),
        ({"reward": False}, "[1].reward"),
        ({"label": "spam"}, "[1].label"),
        ({"link": ["https://example.com"]}, "[1].link"),
        ({"instructions": ["a"]}, "[1].instructions"),
    ],
)
def test_one_bad_row_is_named_and_nothing_is_stored(api, bad, field):
    reply = api.post("postings/", [PLAIN, PLAIN | {"id": "b"} | bad])
    assert (reply.status_code, reply.json()["error"]["details"][0]["field"]) == (400, field)
    assert not Posting.objects.exists()


def test_a_platform_sends_and_undoes_its_own_decision(api, project):
    api.post("postings/", PLAIN | {"project": "words"})
    state = api.post("postings/a/decision/", {"label": "improper", "rule": "off-platform"}).json()
    assert (state["status"], state["decision"], state["rule"]) == ("rejected", "review", "off-platform")
    assert api.get("postings/a/").json() == state
    assert api.post("postings/", PLAIN).json()["status"] == "rejected"
    assert api.rows("events/", type="posting.decided")[0]["data"]["message"] == state["message"]
    for _ in range(2):
        assert api.call("DELETE", "postings/a/decision/").json()["status"] == "waiting"
    assert api.post("postings/a/decision/", {"label": "proper", "rule": None}).json()["decision"] == "allow"
    assert error(api.post("postings/a/decision/", {"label": "maybe"})) == (400, "invalid")


def test_repeating_an_undo_leaves_the_decision_before_it(api):
    api.post("postings/", PLAIN)
    for label in ("improper", "proper"):
        api.post("postings/a/decision/", {"label": label})
    assert [api.call("DELETE", "postings/a/decision/").json()["status"] for _ in range(2)] == ["rejected"] * 2
    assert len(api.rows("events/", type="posting.decided")) == 3


@pytest.mark.parametrize("name", ["007", "a/b", "x/decision", "日本語 1.5"])
def test_any_id_can_be_read_and_decided(api, name):
    api.post("postings/", PLAIN | {"id": name})
    assert api.post(f"postings/{name}/decision/", {"label": "proper"}).json()["id"] == name
    assert api.get(f"postings/{name}/").json()["status"] == "approved"
    assert api.get(f"postings/{name}/decision/").status_code == 405


def test_a_workers_report_forces_review(api, trained):
    assert (
        api.post("postings/", {"id": "a", "instructions": text("proper", "api")}).json()["decision"]
        == "allow"
    )
    state = api.post("postings/a/reports/", {"worker": "w", "reason": "Odd"}).json()
    assert (state["decision"], state["triggers"]) == ("review", ["report"])


def test_postings_are_listed_by_status_without_old_versions(api):
    api.post("postings/", [PLAIN, PLAIN | {"id": "b", "label": "proper", "requester": "r"}])
    api.post("postings/", PLAIN | {"title": "Edited"})
    assert [row["id"] for row in api.rows("postings/", limit=1)] == ["b", "a"]
    assert [row["title"] for row in api.rows("postings/", status="waiting")] == ["Edited"]
    assert [row["id"] for row in api.rows("postings/", requester="r")] == ["b"]


def test_outside_votes_show_as_the_crowds_view(api, run_jobs):
    api.post("postings/", PLAIN)
    votes = [{"posting": "a", "worker": n, "label": "improper"} for n in range(3)]
    assert api.post("moderation/votes/", votes).json() == {"received": 3, "stored": 3}
    assert api.post("moderation/votes/", votes).json() == {"received": 3, "stored": 0}
    run_jobs()
    crowd = api.get("postings/a/").json()["crowd"]
    assert (crowd["label"], crowd["votes"]) == ("improper", 3)


def test_training_is_refused_until_there_are_labels_enough(api, run_jobs):
    assert api.get("moderation/").json()["labels_needed"] == {"improper": 19, "proper": 20}
    assert error(api.post("moderation/trainings/")) == (409, "too_few_labels")
    api.post("postings/", [vars(each) for each in history()])
    job = api.post("moderation/trainings/")
    run_jobs()
    assert job.status_code == 202
    assert api.get(f"jobs/{job.json()['id']}/").json()["result"]["live"] is True
    assert api.get("moderation/").json()["model"]["version"] == 1


@pytest.mark.parametrize(
    ("method", "path", "body", "status"),
    [
        ("GET", "postings/proper-0/", b"", 404),
        ("POST", "postings/proper-0/decision/", {"label": "improper"}, 404),
        ("DELETE", "postings/proper-0/decision/", b"", 404),
        ("POST", "postings/proper-0/reports/", {"worker": "w"}, 404),
        ("POST", "postings/", PLAIN | {"project": "words"}, 400),
        ("POST", "moderation/votes/", [{"posting": "proper-0", "worker": "w", "label": "proper"}], 400),
        ("POST", "moderation/trainings/", {}, 409),
    ],
)
def test_another_platforms_key_reaches_nothing(api, project, other_platform, method, path, body, status):
    api.post("postings/", [vars(each) for each in history()])
    assert Api(other_platform).call(method, path, body).status_code == status
    assert api.get("postings/proper-0/").json()["status"] == "approved"


def test_another_platform_has_its_own_ids_model_and_list(trained, other_platform):
    theirs = Api(other_platform)
    state = theirs.post("postings/", PLAIN | {"id": "proper-0"}).json()
    assert (state["version"], state["triggers"]) == (1, ["no_model"])
    assert len(theirs.rows("postings/")) == 1
    assert theirs.get("moderation/").json()["model"] is None


def test_a_long_list_is_stored_as_a_short_one_is(api):
    rows = [PLAIN | {"id": n, "links": ["https://example.com"], "size": "大"} for n in range(600)]
    assert api.post("postings/", rows).json() == api.post("postings/", rows).json()
    assert api.get("postings/599/").json()["features"] == {"size": "大"}


def test_the_number_of_queries_does_not_grow_with_the_list(api, trained, django_assert_max_num_queries):
    rows = [{"id": n, "instructions": text("proper", f"q{n}"), "requester": n} for n in range(200)]
    with django_assert_max_num_queries(30):
        assert len(api.post("postings/", rows).json()["results"]) == 200


def test_a_decision_on_a_version_that_has_been_edited_is_refused(api):
    api.post("postings/", PLAIN)
    api.post("postings/", PLAIN | {"instructions": "Something else."})
    assert api.post("postings/a/decision/", {"label": "proper", "version": 1}).status_code == 409
    assert api.post("postings/a/decision/", {"label": "proper", "version": 2}).json()["decision"] == "allow"
