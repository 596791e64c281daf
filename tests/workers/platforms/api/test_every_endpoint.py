"""Rules that hold for each operation in the schema. A new operation needs its line in `BODIES`.

The moderation app tests its own.
"""

import pytest
from django.apps import apps
from django.db import transaction

from tests.api import Api, error
from workers.platforms import jobs
from workers.platforms.api.schema import document

OPERATIONS = {
    operation["operationId"]: (method.upper(), path[1:])
    for path, methods in document()["paths"].items()
    for method, operation in methods.items()
    if operation["tags"] != ["Postings"]
}
WORKER, QUESTION = "hush-worker", "hush-question"
BODIES = {
    "create_project": {"slug": "new", "name": "New"},
    "update_project": {"name": "Renamed"},
    "add_questions": [{"id": "new"}],
    "add_answers": [{"question": "new", "worker": "new", "label": "x"}],
    "set_gold": [{"question": QUESTION, "gold": "y"}],
    "start_screening": {},
    "decide_verdicts": {"action": "release", "workers": [WORKER]},
    "file_appeal": {"worker": WORKER, "message": "hush"},
    "decide_appeal": {"status": "upheld", "response": "Yes"},
    "request_assignment": {"worker": "new"},
    "submit_assignment": {"answers": [{"question": QUESTION, "label": "x"}]},
    "get_advice": {"worker": WORKER, "questions": [QUESTION]},
    "issue_worker_link": {"worker": WORKER, "projects": ["hush"]},
    "redirect_workers": {"workers": [WORKER]},
    "lift_redirections": {"workers": [WORKER]},
    "export_worker": {"worker": WORKER},
}
NAME_NOTHING = {"create_project", "list_projects", "list_appeals", "list_events"}


@pytest.fixture
def calls(platform):
    """`calls(api)` makes each call on `platform`'s objects, and says whether it changed the database."""
    api, project = Api(platform), "projects/hush/"
    api.post("projects/", {"slug": "hush", "name": "Hush"})
    api.post(project + "questions/", [{"id": QUESTION, "options": ["x", "y"]}])
    ids = {
        "workers": WORKER,
        "assignments": api.post(project + "assignments/", {"worker": WORKER}).json()["id"],
    }
    api.post(project + "answers/", [{"question": "other", "worker": WORKER, "label": "x"}])
    api.post(
        project + "decisions/",
        {"action": "override", "workers": [WORKER], "verdict": "exclude", "reason": "hush"},
    )
    ids["appeals"] = api.post(project + "appeals/", BODIES["file_appeal"]).json()["id"]
    ids["jobs"] = api.post(project + "screenings/").json()["id"]
    jobs.run_queued()
    api.get("events/")

    def make(caller):
        before = everything()
        for name, (method, path) in OPERATIONS.items():
            kind = path.partition("/{id}")[0].rpartition("/")[2]
            address = path.format(slug="hush", worker=WORKER, id=ids.get(kind))
            with transaction.atomic():
                reply = caller.call(method, address, BODIES[name] if method in ("POST", "PATCH") else b"")
                yield name, reply, everything() != before
                transaction.set_rollback(True)

    return make


def everything():
    ours = [model for model in apps.get_models() if model._meta.app_label.startswith("crowdqc")]
    return [list(model._default_manager.values_list()) for model in ours if model.__name__ != "ApiKey"]


def test_the_platforms_own_key_can_make_every_call(calls, platform):
    assert [name for name, reply, _ in calls(Api(platform)) if reply.status_code >= 300] == []


def test_another_platforms_key_finds_nothing_and_changes_nothing(calls, other_platform):
    for name, reply, changed in calls(Api(other_platform)):
        assert reply.status_code < 300 if name in NAME_NOTHING else error(reply) == (404, "not_found"), name
        assert b"hush" not in reply.content.lower(), name
        assert changed == (name == "create_project"), name


def test_platforms_with_the_same_names_share_nothing(calls, platform, other_platform):
    other_platform.projects.create(slug="hush", name="Same slug")
    for name, reply, _ in calls(Api(other_platform)):
        if name.startswith("list_") and name != "list_projects":
            assert reply.json()["results"] == [], name
        if name in (
            "get_worker",
            "decide_verdicts",
            "file_appeal",
            "revoke_worker_link",
            "export_worker",
            "erase_worker",
        ):
            assert reply.status_code == 404, name
        if name == "get_advice":
            assert reply.json()["verdict"] == "probation"
        assert platform.projects.get().name == "Hush"


def test_a_read_only_key_reads_everything_and_changes_nothing(calls, platform):
    for name, reply, changed in calls(Api(platform, read_only=True)):
        reads = OPERATIONS[name][0] == "GET" or name == "get_advice"
        assert reply.status_code == 200 if reads else error(reply) == (403, "read_only_key"), name
        assert not changed, name


def test_every_call_needs_a_key(calls, platform):
    api = Api(platform)
    api.key.delete()
    assert {(reply.status_code, changed) for _, reply, changed in calls(api)} == {(401, False)}
