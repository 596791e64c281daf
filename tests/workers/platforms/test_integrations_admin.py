import re

import pytest
from django.urls import reverse

from tests.receivers import Receiver
from workers.platforms import deliveries, events, keys, webhooks
from workers.platforms.models import ApiKey, AuditEntry, Delivery, Webhook


def url(name, *arguments):
    return reverse(f"admin:crowdqc_{name}", args=arguments)


@pytest.fixture
def administrator(member):
    return member("administrator")


@pytest.fixture
def receiver():
    with Receiver() as server:
        yield server


@pytest.fixture
def delivery(platform, actor, receiver, settings, run_jobs):
    """One that its receiver refused."""
    settings.CROWDQC_WEBHOOKS_ALLOW_PRIVATE = True
    receiver.answer = lambda body: 500
    webhooks.create(platform, receiver.url + "?token=hush", actor)
    events.emit(platform.pk, "verdict.changed", {"worker": "<b>w</b>"})
    deliveries.sweep()
    run_jobs()
    return Delivery.objects.get()


def test_a_key_is_shown_once_and_can_be_revoked(administrator, platform):
    form = {"platform": platform.pk, "name": "Backend", "read_only": "on", "requests_per_minute": 60}
    secret = re.search(r"cqc_\w{48}", administrator.post(url("keys"), form).text)[0]
    assert keys.find(secret).read_only
    assert secret not in administrator.get(url("keys")).text + str(list(AuditEntry.objects.values()))
    administrator.post(url("key_revoke", ApiKey.objects.get().pk))
    assert keys.find(secret) is None


def test_only_the_platforms_own_administrators_see_or_touch_anything(
    operator, outsider, delivery, platform, actor
):
    key, _ = keys.create(platform, "Backend", actor)
    hook = delivery.webhook_id
    actions = [url("webhook_action", hook, action) for action in ("test", "resend", "rotate", "delete")]
    for address in [url("key_revoke", key.pk), url("webhook", hook), url("delivery", delivery.pk), *actions]:
        assert (operator.post(address).status_code, outsider.post(address).status_code) == (403, 404)
    for name in ("keys", "webhooks", "deliveries"):
        assert operator.get(url(name)).status_code == 403
        assert not re.search("Backend|/hook", outsider.get(url(name), {"webhook": hook}).text)
    outsider.post(url("keys"), {"platform": platform.pk, "name": "Mine", "requests_per_minute": 1})
    outsider.post(url("webhooks"), {"platform": platform.pk, "url": delivery.webhook.url})
    assert (ApiKey.objects.count(), Webhook.objects.count()) == (1, 1)


def test_the_form_refuses_a_private_address_and_names_the_setting(administrator, platform, receiver):
    reply = administrator.post(url("webhooks"), {"platform": platform.pk, "url": receiver.url})
    assert "CROWDQC_WEBHOOKS_ALLOW_PRIVATE" in reply.text
    assert not Webhook.objects.exists()


def test_a_failure_shows_on_the_home_page_and_can_be_resent(administrator, delivery, receiver, run_jobs):
    home = administrator.get(reverse("admin:index")).text
    assert "A webhook is failing" in home
    assert "hush" not in home
    page = administrator.get(url("delivery", delivery.pk)).text
    assert "HTTP 500" in page
    assert "&lt;b&gt;w" in page
    receiver.answer = lambda body: 200
    administrator.post(url("delivery", delivery.pk))
    run_jobs()
    assert Delivery.objects.get().status == "delivered"
    assert "A webhook is failing" not in administrator.get(reverse("admin:index")).text


def test_the_log_pages_back_in_a_fixed_number_of_queries(
    administrator, delivery, platform, receiver, run_jobs, django_assert_max_num_queries
):
    receiver.answer = lambda body: 200
    events.emit(platform.pk, "verdict.changed", *[{}] * 60)
    deliveries.sweep()
    run_jobs()
    with django_assert_max_num_queries(9):
        first = administrator.get(url("deliveries"), {"status": "delivered"}).context
    rest = administrator.get(url("deliveries"), {"status": "delivered", "before": first["older"]}).context
    assert (len(first["deliveries"]), len(rest["deliveries"]), rest["older"]) == (50, 10, None)


def test_an_administrator_adds_tests_and_deletes_a_webhook_in_a_browser(
    page, live_server, administrator, receiver, settings, run_jobs
):
    settings.CROWDQC_WEBHOOKS_ALLOW_PRIVATE = True
    session = administrator.cookies["sessionid"].value
    page.context.add_cookies([{"name": "sessionid", "value": session, "url": live_server.url}])
    page.goto(live_server.url + reverse("admin:index"))
    page.get_by_role("link", name="Integrations").click()
    page.get_by_role("link", name="Webhooks").click()
    page.get_by_label("Address").fill(receiver.url)
    page.get_by_role("button", name="Add the webhook").click()
    page.get_by_role("button", name="Send a test event").click()
    page.get_by_text("on its way").wait_for()
    run_jobs()
    page.reload()
    assert page.get_by_text("HTTP 204").is_visible()
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_role("button", name="Delete the webhook").click()
    page.get_by_text("No webhooks yet").wait_for()
