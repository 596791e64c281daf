from django.db import models
from django.utils import timezone

from workers.platforms.models.platforms import Platform


class Event(models.Model):
    """Something that happened on a platform, written in the same transaction as the change itself."""

    platform = models.ForeignKey(Platform, models.CASCADE, related_name="+", db_index=False)
    position = models.BigIntegerField(
        null=True, help_text="Its place in the platform's feed, once it has one."
    )
    type = models.CharField(max_length=50)
    created_at = models.DateTimeField(default=timezone.now)
    data = models.TextField(help_text="JSON, kept as text so that every delivery has the same bytes.")

    class Meta:
        indexes = [models.Index(fields=["platform", "position", "id"], name="crowdqc_event_feed")]

    def __str__(self) -> str:
        return f"{self.type} {self.pk}"
