import base64
import hmac
import json
import threading
from datetime import timedelta

import pytest
from django.utils import timezone
from standardwebhooks import Webhook as Verifier

from tests.api import Api
from tests.receivers import Receiver
from workers.platforms import deliveries, events, sending, tasks, webhooks
from workers.platforms.models import Delivery, Job, Webhook


@pytest.fixture
def receiver(settings):
    settings.CROWDQC_WEBHOOKS_ALLOW_PRIVATE = True
    with Receiver() as server:
        yield server


@pytest.fixture
def webhook(platform, receiver, actor):
    return webhooks.create(platform, receiver.url, actor)


@pytest.fixture
def deliver(run_jobs):
    """One sweep and its jobs. With `later`, every wait is over first."""

    def run(later=False):
        if later:
            Webhook.objects.update(rests_until=timezone.now())
            Delivery.objects.update(due_at=timezone.now())
        tasks.sweep()
        run_jobs()

    return run


def emit(platform, count=1, kind="verdict.changed"):
    events.emit(platform.pk, kind, *({"n": n, "worker": "作業者"} for n in range(count)))


def statuses():
    return list(Delivery.objects.order_by("event").values_list("status", flat=True))


def test_a_webhook_gets_the_feeds_events_signed(webhook, receiver, deliver, platform, other_platform):
    emit(platform, 450)
    emit(other_platform)
    deliver()
    got = [Verifier(webhook.secret).verify(body, headers) for headers, body in receiver.requests]
    assert sorted(got, key=lambda event: event["sequence"]) == Api(platform).rows("events/")
    assert Job.objects.count() == 1
    headers, body = receiver.requests[0]
    signed = f"{json.loads(body)['id']}.{headers['webhook-timestamp']}.".encode() + body
    digest = hmac.digest(base64.b64decode(webhook.secret.removeprefix("whsec_")), signed, "sha256")
    assert headers["webhook-signature"] == f"v1,{base64.b64encode(digest).decode()}"


def test_a_webhook_gets_only_later_events_of_its_types_and_its_own_tests(platform, receiver, actor, deliver):
    emit(platform, kind="appeal.decided")
    mine, other = (webhooks.create(platform, receiver.url, actor, [kind]) for kind in ("appeal.decided", "x"))
    emit(platform, 3)
    emit(platform, kind="appeal.decided")
    webhooks.send_test(mine)
    deliver()
    assert sorted(mine.deliveries.values_list("event__type", flat=True)) == ["appeal.decided", "webhook.test"]
    assert not other.deliveries.exists()
    deliveries.sweep()
    assert not Job.objects.filter(status="queued").exists()


@pytest.mark.parametrize("status", [302, 400, 500])
def test_a_failure_is_retried_later_under_the_same_id(webhook, receiver, deliver, platform, status):
    receiver.answer = lambda body: status
    emit(platform)
    deliver()
    deliver()
    assert (len(receiver.requests), statuses()) == (1, ["waiting"])
    receiver.answer = lambda body: 200
    deliver(later=True)
    assert len({(headers["webhook-id"], body) for headers, body in receiver.requests}) == 1
    assert [line["outcome"][:8] for line in Delivery.objects.get().log] == [f"HTTP {status}", "HTTP 200"]
    assert (statuses(), Webhook.objects.get().last_error) == (["delivered"], "")


def test_a_refused_event_blocks_no_other_and_fails_for_good_until_resent(
    webhook, receiver, deliver, platform, actor
):
    receiver.answer = lambda body: 500 if b'"n":0' in body else 200
    emit(platform, 3)
    for _ in range(len(deliveries.RETRY_SECONDS) + 3):
        deliver(later=True)
    assert statuses() == ["failed", "delivered", "delivered"]
    assert len(receiver.requests) == len(deliveries.RETRY_SECONDS) + 3
    receiver.answer = lambda body: 200
    assert webhooks.resend(webhook, Delivery.objects.filter(status="failed"), actor) == 1
    deliver()
    assert statuses() == ["delivered"] * 3


def test_a_receiver_that_is_down_is_only_probed_and_then_catches_up(webhook, receiver, deliver, platform):
    receiver.answer = lambda body: 503
    emit(platform, 300)
    deliver()
    deliver(later=True)
    assert len(receiver.requests) == sending.Sender.AT_ONCE + 1
    receiver.answer = lambda body: 200
    deliver(later=True)
    assert statuses() == ["delivered"] * 300


@pytest.mark.parametrize(("status", "days_down"), [(410, 0), (503, 6)])
def test_a_webhook_that_is_gone_is_switched_off_and_loses_nothing(
    webhook, receiver, deliver, platform, actor, status, days_down
):
    receiver.answer = lambda body: status
    Webhook.objects.update(down_since=timezone.now() - timedelta(days=days_down) if days_down else None)
    emit(platform)
    deliver()
    emit(platform)
    deliver(later=True)
    assert (Webhook.objects.get().active, len(receiver.requests)) == (False, 1)
    receiver.answer = lambda body: 200
    webhooks.update(webhook, actor, receiver.url, [], active=True)
    deliver()
    assert statuses() == ["delivered"] * 2


def test_a_silent_receiver_times_out_and_is_marked_slow(webhook, receiver, deliver, platform, monkeypatch):
    monkeypatch.setattr(sending, "TIMEOUT_SECONDS", 0.1)
    monkeypatch.setattr(deliveries, "SLOW_SECONDS", 0.05)
    released = threading.Event()
    receiver.answer = lambda body: released.wait(10) and 200
    emit(platform)
    deliver()
    released.set()
    webhook.refresh_from_db()
    assert (webhook.slow, webhook.last_error[:9], statuses()) == (True, "No answer", ["waiting"])


def test_slow_receivers_take_only_a_few_threads(platform, receiver, actor):
    *slow, quick = (webhooks.create(platform, receiver.url, actor) for _ in range(6))
    Webhook.objects.exclude(pk=quick.pk).update(slow=True)
    emit(platform)
    deliveries.sweep()
    deliveries.sweep()
    queued = {job.arguments["webhook_id"] for job in Job.objects.all()}
    assert queued == {quick.pk, slow[0].pk, slow[1].pk}


def test_a_private_address_is_refused_unless_the_site_allows_it(
    webhook, receiver, deliver, platform, settings
):
    del settings.CROWDQC_WEBHOOKS_ALLOW_PRIVATE
    emit(platform)
    deliver()
    assert (receiver.requests, Delivery.objects.get().log[0]["outcome"]) == ([], sending.PRIVATE)


def test_for_a_day_after_rotation_either_secret_verifies(webhook, receiver, deliver, platform, actor):
    old = webhook.secret
    webhooks.rotate_secret(webhook, actor)
    emit(platform)
    deliver()
    Webhook.objects.update(rotated_at=timezone.now() - timedelta(hours=25))
    emit(platform)
    deliver()
    (headers, body), (later, _) = receiver.requests
    assert Verifier(old).verify(body, headers) == Verifier(webhook.secret).verify(body, headers)
    assert " " not in later["webhook-signature"]
