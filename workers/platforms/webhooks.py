"""What an administrator can do with a webhook."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from workers.platforms import audit, deliveries, events
from workers.platforms.audit import Actor
from workers.platforms.models import Delivery, Platform, Webhook
from workers.platforms.models.webhooks import new_secret


def create(platform: Platform, url: str, actor: Actor, types: Sequence[str] = ()) -> Webhook:
    """It gets the events from now on."""
    position = events.end(platform.pk)
    with transaction.atomic():
        webhook = platform.webhooks.create(url=url, types=list(types), position=position)
        audit.record(platform.pk, actor, "Added a webhook", str(webhook))
    return webhook


@transaction.atomic
def update(webhook: Webhook, actor: Actor, url: str, types: Sequence[str], active: bool) -> None:
    """Events wait while a webhook is switched off, and go out when it is on again."""
    webhook.url, webhook.types, webhook.active = url, list(types), active
    webhook.last_error, webhook.down_since = "", None
    webhook.save(update_fields=["url", "types", "active", "last_error", "down_since"])
    audit.record(webhook.platform_id, actor, "Changed a webhook", str(webhook), types=types, active=active)
    _wake(webhook)


@transaction.atomic
def rotate_secret(webhook: Webhook, actor: Actor) -> None:
    """For a while requests carry both signatures, so that the receiver can change over at leisure."""
    webhook.old_secret, webhook.secret, webhook.rotated_at = webhook.secret, new_secret(), timezone.now()
    webhook.save(update_fields=["old_secret", "secret", "rotated_at"])
    audit.record(webhook.platform_id, actor, "Replaced a webhook's secret", str(webhook))


@transaction.atomic
def delete(webhook: Webhook, actor: Actor) -> None:
    audit.record(webhook.platform_id, actor, "Deleted a webhook", str(webhook))
    webhook.delete()


@transaction.atomic
def send_test(webhook: Webhook) -> None:
    events.emit(webhook.platform_id, deliveries.TEST_EVENT, {"webhook": webhook.pk})
    _wake(webhook)


@transaction.atomic
def resend(webhook: Webhook, selected: QuerySet[Delivery], actor: Actor) -> int:
    """Send deliveries again now, under the same ids and with a full set of retries."""
    _wake(webhook)
    count = selected.filter(webhook=webhook).update(
        status=Delivery.Status.WAITING, due_at=timezone.now(), tries=0
    )
    if count:
        audit.record(webhook.platform_id, actor, "Resent events", str(webhook), deliveries=count)
    return count


def _wake(webhook: Webhook) -> None:
    Webhook.objects.filter(pk=webhook.pk).update(rests_until=timezone.now())
    if webhook.active:
        deliveries.request(webhook)
