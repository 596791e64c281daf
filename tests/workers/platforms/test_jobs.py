from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from workers.formats.errors import InputError
from workers.platforms import jobs
from workers.platforms.models import Job


@pytest.fixture
def queue(platform, monkeypatch):
    """`queue(handler)` registers a handler and queues a job for it."""
    monkeypatch.setattr(jobs, "_kinds", dict(jobs._kinds))

    def queued(handler, **options):
        jobs.handler("trial")(handler)
        return jobs.enqueue("trial", platform.pk, "A trial", **options)

    return queued


@pytest.fixture
def sent(monkeypatch):
    """The ids of the jobs whose messages reach the broker."""
    from celery.signals import before_task_publish

    ids = []

    def note(body, **details):
        ids.append(body[0][0])

    before_task_publish.connect(note)
    yield ids
    before_task_publish.disconnect(note)


def ran(job):
    jobs.run(job.pk)
    job.refresh_from_db()
    return job


def abandon(job, attempts=1):
    long_ago = timezone.now() - jobs.PRESUMED_DEAD - timedelta(seconds=1)
    Job.objects.filter(pk=job.pk).update(status="running", attempts=attempts, heartbeat_at=long_ago)


def test_a_job_runs_once_however_often_its_message_comes(queue):
    calls = []
    job = queue(lambda attempt, number: calls.append(number) or {"twice": 2 * number}, number=21)
    ran(ran(job))
    assert (calls, job.status, job.result, job.progress) == ([21], "done", {"twice": 42}, 1)


def test_a_job_is_sent_only_after_the_commit(queue, sent, django_capture_on_commit_callbacks):
    with django_capture_on_commit_callbacks(execute=True):
        job = queue(lambda attempt: None)
        assert sent == []
    assert sent == [job.pk]


def test_requests_with_one_key_share_the_waiting_job_at_the_earliest_time(queue):
    late = queue(lambda attempt: None, key="k", delay=600)
    soon = queue(lambda attempt: None, key="k")
    assert soon.pk == late.pk
    assert soon.due_at < late.due_at


def test_a_job_waits_for_the_running_one_with_its_key_and_is_then_sent(queue, sent):
    seen = []

    def handler(attempt):
        second = queue(handler, key="k")
        seen.append((second.pk, ran(second).status))

    ran(queue(handler, key="k"))
    assert seen == [(sent[0], "queued")]


def test_bad_input_fails_the_job_with_its_message(queue):
    def handler(attempt):
        raise InputError("Row 3 has no worker.")

    job = ran(queue(handler))
    assert (job.status, job.error) == ("failed", "Row 3 has no worker.")


def test_a_bug_fails_the_job_without_showing_its_internals(queue):
    job = ran(queue(lambda attempt: {}["another platform's secret"]))
    assert job.status == "failed"
    assert "KeyError" in job.error
    assert "secret" not in job.error


def test_the_sweep_sends_due_and_abandoned_jobs_only(queue, sent):
    due, dead = queue(lambda attempt: None), queue(lambda attempt: None)
    queue(lambda attempt: None, delay=600)
    alive = queue(lambda attempt: None)
    Job.objects.filter(pk=alive.pk).update(status="running", heartbeat_at=timezone.now())
    abandon(dead)
    jobs.sweep()
    assert sorted(sent) == [due.pk, dead.pk]
    assert (ran(dead).status, dead.attempts, ran(alive).status) == ("done", 2, "running")


def test_a_job_that_keeps_killing_its_process_is_given_up(queue):
    job = queue(lambda attempt: pytest.fail("It ran again."))
    abandon(job, attempts=jobs.MAX_ATTEMPTS)
    assert ran(job).status == "failed"
    assert "cut short 8 times" in job.error


def test_a_superseded_attempt_writes_nothing(queue, platform):
    def handler(attempt):
        Job.objects.update(attempts=2)
        with attempt.writing():
            platform.projects.create(name="Late", slug="late")

    assert ran(queue(handler)).status == "running"
    assert not platform.projects.exists()


def test_a_job_that_loses_its_database_is_left_to_be_run_again(queue):
    def handler(attempt):
        raise OperationalError("server closed the connection")

    job = queue(handler)
    with pytest.raises(OperationalError):
        jobs.run(job.pk)
    assert Job.objects.get().status == "running"
