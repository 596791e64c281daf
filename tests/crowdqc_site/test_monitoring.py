import logging
from datetime import timedelta

from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from crowdqc_site import monitoring, tasks
from crowdqc_site.celery import LONG_QUEUE, QUEUES
from crowdqc_site.models import Pulse
from tests import crowds
from workers.platforms.models import Job
from workers.screening import runs


def test_readiness_notices_a_dead_worker_but_not_a_busy_one(client, project):
    for queue in QUEUES:
        tasks.pulse(queue)
    assert client.get("/readyz").status_code == 200

    Pulse.objects.filter(queue=LONG_QUEUE).update(
        at=timezone.now() - monitoring.SILENCE - timedelta(seconds=1)
    )
    reply = client.get("/readyz")
    assert (reply.status_code, reply.json()["checks"][f"queue {LONG_QUEUE}"]) == (503, False)
    assert client.get("/healthz").status_code == 200

    Job.objects.filter(pk=runs.request(project).pk).update(status="running", heartbeat_at=timezone.now())
    assert client.get("/readyz").status_code == 200


def test_metrics_are_off_without_a_key_and_need_it_when_on(client, settings, project):
    assert client.get("/metrics", headers={"Authorization": "Bearer "}).status_code == 404
    settings.CROWDQC_METRICS_KEY = "sesame"
    assert client.get("/metrics", headers={"Authorization": "Bearer barley"}).status_code == 401

    crowds.fill(project)
    text = client.get("/metrics", headers={"Authorization": "Bearer sesame"}).text
    samples = {family.name: family.samples for family in text_string_to_metric_families(text)}
    assert sum(sample.value for sample in samples["crowdqc_verdicts"]) == 30
    assert samples["crowdqc_waiting_exclusions"][0].value == project.verdicts.proposed().count()


def test_the_request_log_names_the_route_and_not_the_secret_in_the_address(client, db, caplog):
    with caplog.at_level(logging.INFO, "crowdqc_site"):
        client.get("/setup/my-secret/")
    record = next(each for each in caplog.records if each.name == monitoring.__name__)
    assert (record.route, record.status) == ("setup/<str:token>/", 404)
    assert "my-secret" not in record.getMessage()


def test_repeated_wrong_passwords_lock_one_name_and_not_the_office(client, django_user_model):
    def log_in(name, password):
        return client.post("/admin/login/", {"username": name, "password": password}).status_code

    for name in ("target", "colleague"):
        django_user_model.objects.create_superuser(name, password="right")
    for _ in range(8):
        log_in("target", "wrong")
    assert (log_in("target", "right"), log_in("colleague", "right")) == (429, 302)
