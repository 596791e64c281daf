from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from workers.projects.models import Project, Worker
from workers.screening.models.verdicts import Standing


class Appeal(models.Model):
    """A worker's request that a person look again at their exclusion or redirection."""

    class Status(models.TextChoices):
        OPEN = "open"
        UPHELD = "upheld"
        REJECTED = "rejected"

    project = models.ForeignKey(Project, models.CASCADE, related_name="appeals")
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="appeals")
    against = models.CharField(max_length=10, choices=Standing)
    message = models.TextField()
    created_at = models.DateTimeField("received", default=timezone.now)
    due_at = models.DateTimeField("due")
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    response = models.TextField(blank=True, help_text="The worker reads this.")
    decided_at = models.DateTimeField(null=True, blank=True)
    decided_by = models.CharField(max_length=255, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "worker"], condition=Q(status="open"), name="crowdqc_one_open_appeal"
            )
        ]
        indexes = [models.Index(fields=["status", "due_at"], name="crowdqc_appeal_due")]

    def __str__(self) -> str:
        return f"Appeal by {self.worker}"

    def get_absolute_url(self) -> str:
        return reverse("admin:crowdqc_screening_appeal_change", args=[self.pk])

    @property
    def is_overdue(self) -> bool:
        return self.status == self.Status.OPEN and self.due_at < timezone.now()
