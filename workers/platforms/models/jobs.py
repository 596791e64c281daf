from django.db import models
from django.db.models import Q
from django.utils import timezone

from workers.platforms.models.platforms import Platform


class Job(models.Model):
    """Background work. The row is the truth; a broker message only says "look at this row"."""

    class Status(models.TextChoices):
        QUEUED = "queued"
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"

    platform = models.ForeignKey(Platform, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=50)
    key = models.CharField(max_length=100, db_index=True, help_text="Jobs with one key run one at a time.")
    title = models.TextField()
    arguments = models.JSONField(default=dict)
    status = models.CharField(max_length=10, choices=Status, default=Status.QUEUED, db_index=True)
    progress = models.FloatField(default=0)
    step = models.CharField(max_length=200, blank=True)
    result = models.JSONField(default=dict, blank=True)
    error = models.TextField(blank=True)
    attempts = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField("queued", auto_now_add=True)
    due_at = models.DateTimeField(default=timezone.now)
    sent_at = models.DateTimeField(null=True, blank=True)
    heartbeat_at = models.DateTimeField(null=True, blank=True)
    finished_at = models.DateTimeField("finished", null=True, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["key"], condition=Q(status="queued"), name="crowdqc_one_queued"),
            models.UniqueConstraint(
                fields=["key"], condition=Q(status="running"), name="crowdqc_one_running"
            ),
        ]

    def __str__(self) -> str:
        return self.title

    @property
    def is_finished(self) -> bool:
        return self.status in (self.Status.DONE, self.Status.FAILED)
