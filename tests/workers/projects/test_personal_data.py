import json

import pytest
from django.apps import apps
from django.urls import reverse

from tests import crowds
from tests.api import Api
from workers.hits import links
from workers.projects.models import Worker
from workers.screening import appeals, decisions


@pytest.fixture
def worker(project, actor):
    """Excluded along with others, with a link and a decided appeal."""
    crowds.fill(project)
    verdict = project.verdicts.proposed().first()
    Worker.objects.filter(pk=verdict.worker_id).update(external_id="zoë-77")
    decisions.confirm(project.verdicts.all(), actor)
    links.issue(verdict.worker, actor)
    appeals.decide(
        appeals.file(project, verdict.worker, "My eyesight is poor."), False, actor, "Sorry, zoë-77."
    )
    return verdict.worker


def address(name, worker):
    return reverse(f"admin:crowdqc_worker_{name}", args=[worker.pk])


def everything_stored():
    models = [model for model in apps.get_models() if model._meta.app_label.startswith("crowdqc")]
    return str([list(model._base_manager.values_list()) for model in models])


def test_the_export_has_their_record_and_nobody_elses(operator, worker):
    text = operator.post(address("export", worker)).text
    data = json.loads(text)
    assert (data["worker"], len(data["answer"])) == ("zoë-77", 60)
    assert data["answer"][0].keys() >= {"project", "question", "label"}
    assert [(each["project"], each["kind"]) for each in data["verdictchange"]] == [
        ("words", "screening"),
        ("words", "confirm"),
    ]
    assert data["appeal"][0]["message"] == "My eyesight is poor."
    for secret in ("w01", "tester", "accepted", worker.links.get().key):
        assert secret not in text


def test_erasing_leaves_no_trace_and_screens_the_project_again(member, project, worker, run_jobs):
    assert "zoë-77" in everything_stored()
    member("administrator").post(address("erase", worker), {"id": "zoë-77"})
    run_jobs()
    for trace in ("zoë-77", json.dumps("zoë-77")[1:-1].replace("\\", "\\\\"), "eyesight"):
        assert trace not in everything_stored()
    assert project.runs.last().answers == 29 * 60


def test_erasing_takes_an_administrator_who_types_the_id(member, outsider, worker):
    assert member("operator").post(address("erase", worker), {"id": "zoë-77"}).status_code == 403
    assert outsider.post(address("erase", worker), {"id": "zoë-77"}).status_code == 404
    member("administrator").post(address("erase", worker), {"id": "zoe-77"})
    assert Worker.objects.filter(pk=worker.pk).exists()


def test_the_api_exports_and_erases_as_the_admin_does(operator, platform, worker):
    api = Api(platform)
    exported = api.post("worker-exports/", {"worker": "zoë-77"}).json()
    assert exported == operator.post(address("export", worker)).json()
    assert [api.call("DELETE", "workers/zo%C3%AB-77/").status_code for _ in range(2)] == [204, 404]
    assert "zoë-77" not in everything_stored()
