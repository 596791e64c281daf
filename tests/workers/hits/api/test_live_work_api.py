import pytest

from tests.api import Api, conform, error
from workers.platforms.api.schema import document

WORDS = "projects/words/"


@pytest.fixture
def api(platform):
    api = Api(platform)
    settings = {"hit_size": 4, "min_overlap": 1, "max_overlap": 1, "price_per_answer": 0.05}
    assert api.post("projects/", {"slug": "words", "name": "Words", **settings}).status_code == 201
    rows = [{"id": n, "text": f"Word {n}", "options": [0, 1], "gold": 1 if n < 2 else None} for n in range(8)]
    assert api.post(WORDS + "questions/", rows).status_code == 200
    return api


def ask(api, worker="w"):
    return api.post(WORDS + "assignments/", {"worker": worker})


def submit(api, hit, label=1):
    answers = [{"question": question["id"], "label": label} for question in hit["questions"]]
    return api.post(f"assignments/{hit['id']}/submit/", {"answers": answers})


def test_a_project_needs_only_a_slug_and_a_name(platform):
    api = Api(platform)
    made = api.post("projects/", {"slug": "a", "name": "A"})
    assert (made.status_code, made.json()["method"], made.json()["paused"]) == (201, "mixture", False)
    assert api.rows("projects/") == [made.json()] == [api.get("projects/a/").json()]
    assert error(api.post("projects/", {"slug": "a", "name": "Again"})) == (409, "conflict")


@pytest.mark.parametrize(
    "policy",
    [{"min_overlap": 5, "max_overlap": 2}, {"method": "magic"}, {"min_overlp": 2}, {"hit_size": True}],
)
def test_a_bad_policy_creates_no_project(platform, policy):
    assert error(Api(platform).post("projects/", {"slug": "a", "name": "A", **policy})) == (400, "invalid")
    assert not platform.projects.exists()


def test_a_change_of_settings_is_all_or_nothing(api):
    assert api.patch(WORDS, {"name": "New", "hit_size": 0}).status_code == 400
    changed = api.patch(WORDS, {"method": "rasch", "max_overlap": 3}).json()
    assert [changed[name] for name in ("name", "method", "max_overlap")] == ["Words", "rasch", 3]
    assert api.get(WORDS).json() == changed


def test_a_worker_keeps_one_open_hit_that_shows_no_gold(api):
    new, again = ask(api), ask(api)
    assert (new.status_code, again.status_code) == (201, 200)
    assert new.json() == again.json() == api.get(f"assignments/{new.json()['id']}/").json()
    assert {tuple(question) for question in new.json()["questions"]} == {
        ("id", "text", "options", "multiple", "image_url", "audio_url")
    }


def test_a_submission_can_be_repeated_but_not_changed(api):
    hit = ask(api).json()
    first, repeat = submit(api, hit, 1), submit(api, hit, "1")
    assert (first.status_code, repeat.status_code, first.json()) == (200, 200, repeat.json())
    assert error(submit(api, hit, 0)) == (409, "conflict")
    assert len(api.rows(WORDS + "answers/")) == 4
    [work] = api.rows(WORDS + "assignments/", worker="w")
    assert (work["id"], work["answers"], work["amount"]) == (hit["id"], 4, 0.2)


def test_a_label_that_is_no_option_is_refused_and_a_null_one_is_a_skip(api):
    hit = ask(api).json()
    assert error(submit(api, hit, "maybe")) == (400, "invalid")
    assert submit(api, hit, None).json()["skips"] == 4


def test_no_work_is_204_with_the_reason_in_a_header(api):
    api.patch(WORDS, {"paused": True})
    reply = ask(api)
    assert (reply.status_code, reply["Crowdqc-Reason"]) == (204, "paused")


def test_an_enforced_exclusion_is_403(api):
    api.post(
        WORDS + "decisions/", {"action": "override", "workers": ["w"], "verdict": "exclude", "reason": "Bot"}
    )
    assert error(ask(api)) == (403, "worker_excluded")


def test_a_finished_label_is_listed_and_announced(api):
    hit = ask(api).json()
    submit(api, hit)
    work = {question["id"] for question in hit["questions"]} - {"0", "1"}
    assert {row["question"] for row in api.rows(WORDS + "labels/", finished="true")} == work != set()
    announced = api.rows("events/", type="label.finished")
    assert {(event["data"]["question"], event["data"]["label"]) for event in announced} == {
        (q, "1") for q in work
    }
    described = document()["webhooks"]["label.finished"]["post"]["requestBody"]["content"]["application/json"]
    conform(announced[0], described["schema"])


def test_advice_stores_nothing_and_is_open_to_read_only_keys(api, platform):
    advice = (
        Api(platform, read_only=True).post(WORDS + "advice/", {"worker": 7, "questions": [3, "new"]}).json()
    )
    assert (advice["worker"], advice["verdict"]) == ("7", "probation")
    assert [fit["question"] for fit in advice["questions"]] == ["3", "new"]
    assert all(0 < fit["chance"] < 1 for fit in advice["questions"])
    assert not platform.workers.exists()


def test_a_link_works_until_it_is_revoked(api, client):
    invitation = {"worker": "a/b c", "projects": ["words"]}
    link = api.post("worker-links/", invitation).json()
    assert link == api.post("worker-links/", invitation).json()
    assert (link["projects"], client.get(link["url"]).status_code) == (["words"], 200)
    assert api.call("DELETE", "worker-links/a%2Fb%20c/").status_code == 204
    assert client.get(link["url"]).status_code >= 400


def test_a_redirection_holds_until_it_is_lifted(api):
    api.post("projects/", {"slug": "easy", "name": "Easy"})
    assert api.post(WORDS + "redirections/", {"workers": ["w"], "send_to": "easy"}).json() == {"workers": 1}
    assert ask(api)["Crowdqc-Reason"] == "sent_elsewhere"
    assert api.post(WORDS + "redirections/lift/", {"workers": ["w", "unknown"]}).json() == {"workers": 1}
    assert ask(api).status_code == 201
