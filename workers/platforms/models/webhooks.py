from base64 import b64encode
from secrets import token_bytes
from urllib.parse import urlsplit

from django.core.validators import URLValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from workers.platforms.models.events import Event
from workers.platforms.models.platforms import Platform


def new_secret() -> str:
    return "whsec_" + b64encode(token_bytes(32)).decode()


class Webhook(models.Model):
    """An address to which a platform's events are sent."""

    platform = models.ForeignKey(Platform, models.CASCADE, related_name="webhooks")
    url = models.CharField("address", max_length=2000, validators=[URLValidator(["http", "https"])])
    types = models.JSONField("events", default=list, blank=True, help_text="With none listed, it gets all.")
    active = models.BooleanField(default=True)
    secret = models.CharField(max_length=100, default=new_secret, editable=False)
    old_secret = models.CharField(max_length=100, blank=True, editable=False)
    rotated_at = models.DateTimeField(null=True, editable=False)
    created_at = models.DateTimeField(auto_now_add=True)

    position = models.BigIntegerField(default=0, help_text="Events up to here have their deliveries.")
    down_since = models.DateTimeField(null=True, blank=True)
    last_error = models.CharField(max_length=300, blank=True)
    slow = models.BooleanField(default=False)
    rests_until = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        """The address without a password or query, which may hold a token."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    def get_absolute_url(self) -> str:
        return reverse("admin:crowdqc_webhook", args=[self.pk])


class Delivery(models.Model):
    """One event on its way to one webhook."""

    class Status(models.TextChoices):
        WAITING = "waiting"
        DELIVERED = "delivered"
        FAILED = "failed"

    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    event = models.ForeignKey(Event, models.CASCADE, related_name="deliveries", db_index=False)
    status = models.CharField(max_length=10, choices=Status, default=Status.WAITING)
    due_at = models.DateTimeField("next try", default=timezone.now)
    tries = models.PositiveIntegerField(default=0, help_text="Since it was queued or last resent.")
    log = models.JSONField(default=list, help_text="For each try: when, the outcome and how long it took.")

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [models.UniqueConstraint(fields=["event", "webhook"], name="crowdqc_one_delivery_each")]
        indexes = [
            models.Index(
                fields=["webhook", "due_at", "id"], condition=Q(status="waiting"), name="crowdqc_delivery_due"
            ),
            models.Index(fields=["webhook"], condition=Q(status="failed"), name="crowdqc_delivery_failed"),
        ]

    def __str__(self) -> str:
        return f"Delivery {self.pk}"


class Integration(Platform):
    """Gives keys, webhooks and deliveries one entry in the admin."""

    class Meta:
        proxy = True
        default_permissions = ()
