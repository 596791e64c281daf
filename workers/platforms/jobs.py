"""Queueing, claiming and finishing background jobs."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import uuid4

from celery import current_app
from django.db import DatabaseError, IntegrityError, InterfaceError, OperationalError, connection, transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils import timezone

from workers.formats.errors import InputError
from workers.platforms import planner
from workers.platforms.models import Job

logger = logging.getLogger(__name__)

HEARTBEAT = timedelta(seconds=5)
PRESUMED_DEAD = timedelta(seconds=35)
MAX_ATTEMPTS = 8
PROGRESS_EVERY_SECONDS = 0.5

Status = Job.Status


class Superseded(Exception):
    """Another process has taken the job over, so this one must write nothing more."""


class Attempt:
    """One process's turn at a job: what a handler is given."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self._reported = 0.0

    def progress(self, share: float, step: str) -> None:
        if time.monotonic() - self._reported >= PROGRESS_EVERY_SECONDS:
            self._reported = time.monotonic()
            self._touch(progress=share, step=step)

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A transaction that starts only while this attempt holds the job, and holds it to the end."""
        with transaction.atomic():
            self._touch()
            yield
            self._touch()  # No heartbeat could be written meanwhile, however long it took.

    def _touch(self, **fields: Any) -> None:
        ours = Job.objects.filter(pk=self.job.pk, status=Status.RUNNING, attempts=self.job.attempts)
        if not ours.update(heartbeat_at=timezone.now(), **fields):
            raise Superseded

    def _finish(self, status: str, **fields: Any) -> None:
        self._touch(status=status, step="", finished_at=timezone.now(), **fields)

    @contextmanager
    def _beating(self) -> Iterator[None]:
        stop = threading.Event()

        def beat() -> None:
            while not stop.wait(HEARTBEAT.total_seconds()):
                try:
                    self._touch()
                except Superseded:
                    return
                except DatabaseError:
                    logger.warning("Job %s missed a heartbeat.", self.job.pk, exc_info=True)
                finally:
                    connection.close()

        threading.Thread(target=beat, daemon=True).start()
        try:
            yield
        finally:
            stop.set()


Handler = Callable[..., dict[str, Any] | None]


@dataclass(frozen=True)
class _Kind:
    handler: Handler
    long: bool


_kinds: dict[str, _Kind] = {}


def handler(kind: str, *, long: bool = False) -> Callable[[Handler], Handler]:
    """Register `function(attempt, **arguments)` for a kind of job. It must be safe to repeat.

    It may return the job's result. An `InputError` becomes the job's failure message. Long jobs have
    their own Celery task, so that a site can keep them from delaying the others.
    """

    def register(function: Handler) -> Handler:
        _kinds[kind] = _Kind(function, long)
        return function

    return register


def long_kinds() -> list[str]:
    return [name for name, kind in _kinds.items() if kind.long]


def enqueue(
    kind: str, platform_id: int, title: str, *, key: str = "", delay: float = 0, **arguments: Any
) -> Job:
    """Queue a job to start after the commit. If one with this key is waiting, return that one instead.

    A delay lets many requests share one job; it is honoured to within one sweep.
    """
    due_at = timezone.now() + timedelta(seconds=delay)
    with transaction.atomic():
        # The row lock keeps a waiting job from starting before the change that asked for it is committed.
        job, created = Job.objects.select_for_update().get_or_create(
            key=key or uuid4().hex,
            status=Status.QUEUED,
            defaults={
                "kind": kind,
                "platform_id": platform_id,
                "title": title,
                "arguments": arguments,
                "due_at": due_at,
            },
        )
        sooner = not created and due_at < job.due_at
        if sooner:
            job.due_at = due_at
            job.save(update_fields=["due_at"])
        if (created or sooner) and not delay:
            # Should the broker be down, the change still stands and the sweep sends the job later.
            transaction.on_commit(lambda: _send(Job.objects.filter(pk=job.pk)), robust=True)
    return job


def retry(job: Job) -> Job:
    return enqueue(job.kind, job.platform_id, job.title, key=job.key, **job.arguments)


def latest(key: str) -> Job | None:
    """The job with this key that is running or, if none is, the newest."""
    jobs = Job.objects.filter(key=key)
    return jobs.filter(status=Status.RUNNING).first() or jobs.last()


def run(job_id: int) -> None:
    """Do the job, unless it is finished, or it or another with its key is running."""
    job = _claim(job_id)
    if job is None:
        return
    attempt, started = Attempt(job), time.monotonic()
    try:
        with attempt._beating():
            planner.follow_growth()  # Whatever adds many rows is a job, or is followed by one.
            status, outcome = _outcome(attempt)
            planner.follow_growth()
        attempt._finish(status, **outcome)
    except Superseded:
        logger.warning("Job %s was taken over by another process.", job_id)
    else:
        seconds = round(time.monotonic() - started, 3)
        facts = {"job": job_id, "kind": job.kind, "status": status, "seconds": seconds}
        logger.info("Job %(job)s (%(kind)s) is %(status)s after %(seconds)s s.", facts, extra=facts)
        _send(Job.objects.filter(key=job.key, status=Status.QUEUED, due_at__lte=timezone.now()))


def run_queued() -> None:
    """Do every waiting job in this process, due or not, with those that they queue in turn."""
    running = Job.objects.filter(status=Status.RUNNING).values("key")
    while job := Job.objects.filter(status=Status.QUEUED).exclude(key__in=running).first():
        run(job.pk)


def sweep() -> None:
    """Send the jobs that have fallen due, lost their message or lost their process."""
    now = timezone.now()
    unsent = Q(sent_at=None) | Q(sent_at__lt=now - PRESUMED_DEAD)
    _send(Job.objects.filter(Q(status=Status.QUEUED, due_at__lte=now) & unsent | _abandoned()))


def _abandoned() -> Q:
    return Q(status=Status.RUNNING, heartbeat_at__lt=timezone.now() - PRESUMED_DEAD)


def _send(jobs: QuerySet[Job]) -> None:
    for pk, kind in list(jobs.values_list("pk", "kind")):
        Job.objects.filter(pk=pk, status=Status.QUEUED).update(sent_at=timezone.now())
        task = "crowdqc.run_long_job" if _kinds[kind].long else "crowdqc.run_job"
        current_app.send_task(task, [pk], retry=False, ignore_result=True)


def _claim(job_id: int) -> Job | None:
    job = Job.objects.filter(pk=job_id)
    # The constraint alone would do, but on PostgreSQL it waits for the running job's transaction to end.
    free = ~Exists(Job.objects.filter(key=OuterRef("key"), status=Status.RUNNING))
    try:
        with transaction.atomic():
            # Of two processes given the same message, only one sees its update match.
            claimed = job.filter(Q(free, status=Status.QUEUED) | _abandoned()).update(
                status=Status.RUNNING, attempts=F("attempts") + 1, heartbeat_at=timezone.now(), progress=0
            )
            return job.get() if claimed else None
    except IntegrityError:
        return None  # Another job with this key is running, and sends this one when it ends.


def _outcome(attempt: Attempt) -> tuple[str, dict[str, Any]]:
    job = attempt.job
    if job.attempts > MAX_ATTEMPTS:
        error = (
            f"It was cut short {MAX_ATTEMPTS} times. The server may be out of memory or disk space, "
            "or may keep losing its database."
        )
        return Status.FAILED, {"error": error}
    try:
        result = _kinds[job.kind].handler(attempt, **job.arguments)
    except (Superseded, InterfaceError, OperationalError):
        raise  # The database may be back soon. Left without a heartbeat, the job is then run again.
    except InputError as problem:
        return Status.FAILED, {"error": str(problem)}
    except Exception as problem:
        logger.exception("Job %s failed.", job.pk)
        error = (
            f"An unexpected {type(problem).__name__} stopped it. "
            f"The server's log has the details under job {job.pk}."
        )
        return Status.FAILED, {"error": error}
    return Status.DONE, {"result": result or {}, "progress": 1}
