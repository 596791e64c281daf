"""Getting events to webhooks: a job for each webhook that has some waiting, with retries."""

import random
import time
from collections.abc import Sequence
from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from workers.platforms import audit, bulk, events, jobs
from workers.platforms.audit import Actor
from workers.platforms.models import Delivery, Event, Job, Webhook
from workers.platforms.sending import Outcome, Sender

JOB = "webhook"
TEST_EVENT = "webhook.test"

RETRY_SECONDS = (5, 60, 300, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400)
BATCH = 200
TURN_SECONDS = 10
SLOW_SECONDS = 2
SLOW_AT_ONCE = 2
FAILURES_MEAN_DOWN = 8
SHORTEST_REST, LONGEST_REST = timedelta(seconds=5), timedelta(minutes=5)
SWITCHED_OFF_AFTER = timedelta(days=5)
TRIES_LOGGED = 30

Status = Delivery.Status
Tried = list[tuple[Delivery, Outcome]]


def sweep() -> None:
    """Queue a job for each webhook with something to send. Emitting an event therefore costs nothing more."""
    theirs = Event.objects.filter(platform=OuterRef("platform"))
    has_work = (
        Exists(theirs.filter(position__gt=OuterRef("position")))
        | Exists(theirs.filter(position=None))
        | Exists(_due().filter(webhook=OuterRef("pk")))
    )
    ready = list(Webhook.objects.filter(has_work, active=True, rests_until__lte=timezone.now()))
    if not ready:
        return
    busy = Job.objects.filter(kind=JOB, status__in=[Job.Status.QUEUED, Job.Status.RUNNING])
    underway = {arguments["webhook_id"] for arguments in busy.values_list("arguments", flat=True)}
    # Slow receivers share a few threads, in turn, and leave the rest to everything else.
    room = SLOW_AT_ONCE - Webhook.objects.filter(pk__in=underway, slow=True).count()
    for webhook in sorted(ready, key=lambda webhook: (webhook.slow, webhook.rests_until)):
        if webhook.pk not in underway and (room > 0 or not webhook.slow):
            room -= webhook.slow
            request(webhook)


def request(webhook: Webhook) -> None:
    title = f"Sending events to {urlsplit(webhook.url).hostname}"
    jobs.enqueue(JOB, webhook.platform_id, title, key=f"{JOB}:{webhook.pk}", webhook_id=webhook.pk)


@jobs.handler(JOB)
def deliver(attempt: jobs.Attempt, webhook_id: int) -> dict[str, Any]:
    """Send for one short turn, and queue another if there is more."""
    # The deliveries are the record; a finished job every few seconds would bury all the others.
    Job.objects.filter(key=attempt.job.key, status=Job.Status.DONE).delete()
    ends, arrived = time.monotonic() + TURN_SECONDS, 0
    awake = Webhook.objects.filter(pk=webhook_id, active=True)
    with Sender() as sender:
        while webhook := awake.filter(rests_until__lte=timezone.now()).first():
            if time.monotonic() > ends:
                if not webhook.slow:
                    request(webhook)
                break
            more = _queue_new(attempt, webhook)
            due = _due().filter(webhook=webhook).select_related("event").order_by("due_at", "pk")
            if tried := _try(sender, webhook, list(due[:BATCH]), ends):
                _record(attempt, webhook, tried)
                arrived += sum(outcome.arrived for _, outcome in tried)
            elif not more:
                break
    return {"delivered": arrived}


def _due() -> QuerySet[Delivery]:
    return Delivery.objects.filter(status=Status.WAITING, due_at__lte=timezone.now())


def _queue_new(attempt: jobs.Attempt, webhook: Webhook) -> bool:
    """Make deliveries for the next events, and say whether there are more."""
    kinds = [*webhook.types, TEST_EVENT] if webhook.types else []
    found, position, more = events.read(webhook.platform_id, webhook.position, BATCH, kinds)
    if position != webhook.position:
        ours = [
            event.pk
            for event in found
            if event.type != TEST_EVENT or events.message(event)["data"]["webhook"] == webhook.pk
        ]
        with attempt.writing():
            if Webhook.objects.filter(pk=webhook.pk).update(position=position):
                bulk.insert(Delivery, {"event_id": ours}, {"webhook_id": webhook.pk})
    return more


def _try(sender: Sender, webhook: Webhook, due: Sequence[Delivery], ends: float) -> Tried:
    tried: Tried = []
    for wave in bulk.slices(due, 1 if webhook.down_since else sender.AT_ONCE):
        tried += zip(wave, sender.send(webhook, [delivery.event for delivery in wave]), strict=True)
        if webhook.down_since or _is_down(tried) or time.monotonic() > ends:
            break
    return tried


def _is_down(tried: Tried) -> bool:
    """Whether the receiver itself is failing, as opposed to refusing one event."""
    last = [outcome for _, outcome in tried[-FAILURES_MEAN_DOWN:]]
    if any(outcome.status in (410, 429) for outcome in last):
        return True
    silent = any(outcome.status in (None, 502, 503, 504) for outcome in last)
    return not any(outcome.arrived for outcome in last) and (silent or len(last) == FAILURES_MEAN_DOWN)


def _record(attempt: jobs.Attempt, webhook: Webhook, tried: Tried) -> None:
    now = timezone.now()
    for delivery, outcome in tried:
        line = {"at": now.isoformat(), "outcome": outcome.words, "seconds": round(outcome.seconds, 3)}
        delivery.log = [*delivery.log, line][-TRIES_LOGGED:]
        if outcome.arrived:
            delivery.status = Status.DELIVERED
        elif delivery.tries >= len(RETRY_SECONDS):
            delivery.status = Status.FAILED
        else:
            delivery.due_at = now + timedelta(seconds=RETRY_SECONDS[delivery.tries] * random.uniform(1, 1.2))
        delivery.tries += 1
    changed = ["status", "due_at", "tries", "log"]
    columns = {name: [getattr(each, name) for each, _ in tried] for name in ["event_id", *changed]}
    health = _health(webhook, tried)
    with attempt.writing():
        # No row matches if the webhook was deleted or given a new address while we were sending.
        if Webhook.objects.filter(pk=webhook.pk, url=webhook.url).update(**health):
            same = {"webhook_id": webhook.pk}
            bulk.insert(Delivery, columns, same, unique=["event_id", "webhook_id"], update=changed)
            if "active" in health:
                action, reason = "Switched off a webhook", health["last_error"]
                audit.record(webhook.platform_id, Actor("crowdqc"), action, str(webhook), reason)


def _health(webhook: Webhook, tried: Tried) -> dict[str, Any]:
    now = timezone.now()
    outcomes = [outcome for _, outcome in tried]
    failures = [outcome for outcome in outcomes if not outcome.arrived]
    health: dict[str, Any] = {
        "slow": max(outcome.seconds for outcome in outcomes) > SLOW_SECONDS,
        "last_error": failures[-1].words if failures else "",
        "down_since": None,
        "rests_until": now,
    }
    if _is_down(tried) or (webhook.down_since and failures):
        health["down_since"] = since = webhook.down_since or now
        health["rests_until"] += min(max((now - since) / 2, SHORTEST_REST), LONGEST_REST)
        if now - since > SWITCHED_OFF_AFTER or any(outcome.status == 410 for outcome in failures):
            health["active"] = False
    return health
