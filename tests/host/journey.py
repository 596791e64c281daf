"""crowdqc inside the host project. `tests/test_host.py` runs this with the host's settings."""

import numpy as np
import pytest
from celery.contrib.testing.worker import start_worker
from django.core.management import call_command
from django.dispatch import Signal

from tests import crowds
from tests.host import app
from tests.sites import eventually
from tests.walking import crawl
from workers.hits.signals import labels_finished
from workers.platforms import jobs, keys
from workers.platforms.audit import Actor
from workers.platforms.demo_context import Demo
from workers.platforms.discovery import app_modules
from workers.screening import appeals, decisions
from workers.screening.signals import verdicts_changed


@pytest.fixture
def person(platform, client, django_user_model):
    person = django_user_model.objects.create(email="operator@host.example", is_staff=True)
    platform.memberships.create(user=person, role="administrator")
    client.force_login(person)
    return person


@pytest.fixture
def heard():
    """What the host's receivers were sent, by signal."""
    calls: dict[Signal, list] = {verdicts_changed: [], labels_finished: [], appeals.appeal_decided: []}

    def receive(signal, **details):
        calls[signal].append(details)

    for signal in calls:
        signal.connect(receive)
    yield calls
    for signal in calls:
        signal.disconnect(receive)


def test_the_apps_need_no_migration_of_the_hosts_making(db):
    call_command("makemigrations", "--check", "--dry-run")


def test_every_page_and_form_works_in_the_hosts_admin_which_keeps_its_own_look(client, platform, person):
    demo = Demo(platform, Actor(person.email, person.pk), "http://testserver", np.random.default_rng(0))
    for module in app_modules("demo"):
        module.seed(demo)
        jobs.run_queued()
    assert "The host’s own first page" in client.get("/office/").text
    pages, posts = crawl(client, "/office/")
    assert "/office/crowdqc_platforms/home/" in pages
    assert "The host’s back office" in client.get(platform.projects.first().get_absolute_url()).text
    assert len(pages) > 50
    for address, data in posts:
        assert client.post(address, data).status_code < 500, address


def test_a_platform_works_through_the_api_and_the_hosts_celery_worker(
    transactional_db, client, platform, heard
):
    _, secret = keys.create(platform, "host", Actor("host"))

    def call(address, body=None):
        send = client.get if body is None else client.post
        reply = send(
            f"/quality/api/v1/{address}",
            body,
            content_type="application/json",
            headers={"Authorization": f"Bearer {secret}"},
        )
        assert reply.status_code < 300, reply.text
        return reply.json()

    simulated = crowds.simulate().answers
    key, options = crowds.keys(simulated), list(simulated.labels)
    questions = [
        {"id": name, "text": "Which?", "options": options} for name in [*simulated.questions, "open"]
    ]
    rows = zip(*crowds.columns(simulated), strict=True)
    with start_worker(app, perform_ping_check=False):
        call("projects/", {"slug": "words", "name": "Words", "min_overlap": 1, "max_overlap": 1})
        call(
            "projects/words/questions/",
            [each | ({"gold": key[each["id"]]} if each["id"] in key else {}) for each in questions],
        )
        call(
            "projects/words/answers/",
            [dict(zip(("question", "worker", "label"), row, strict=True)) for row in rows],
        )
        job = call("projects/words/screenings/", {})
        eventually(lambda: call(f"jobs/{job['id']}/")["status"] == "done")

        workers = call("projects/words/workers/")["results"]
        assert {change.worker for each in heard[verdicts_changed] for change in each["changes"]} == set(
            simulated.workers
        )
        hit = call("projects/words/assignments/", {"worker": "w01"})
        call(f"assignments/{hit['id']}/submit/", {"answers": [{"question": "open", "label": options[0]}]})
        assert "open" in [label.question for each in heard[labels_finished] for label in each["labels"]]

        cheat = platform.workers.get(
            external_id=next(each for each in workers if each["verdict"] == "exclude")["worker"]
        )
        project = platform.projects.get()
        decisions.confirm(project.verdicts.filter(worker=cheat), Actor("host"))
        appeals.decide(appeals.file(project, cheat, "Please look again."), True, Actor("host"), "We did.")
        assert heard[appeals.appeal_decided][0]["appeal"].status == "upheld"

        link = call("worker-links/", {"worker": "w01"})["url"]
        assert "/quality/work/" in link
        assert "Words" in client.get(link, follow=True).text
        assert (
            call("postings/", {"id": "1", "title": "", "instructions": "Send us your password."})["decision"]
            == "review"
        )
        assert {"verdict.changed", "label.finished"} <= {each["type"] for each in call("events/")["results"]}
        assert client.get("/quality/api/v1/docs/").status_code == 200
        eventually(lambda: not platform.jobs.filter(status="running").exists())
