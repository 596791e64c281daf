import secrets

from django.db import models
from django.db.models import Q

from workers.projects.models import Project, Worker
from workers.projects.models.projects import ID_LENGTH


class Participation(models.Model):
    """A worker's place in a project's live work, with what an operator has arranged for them."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="participations", db_index=False)
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="participations")
    participant = models.CharField(
        max_length=ID_LENGTH, blank=True, help_text="Their id on the panel, if they came by the entry link."
    )

    redirected = models.BooleanField(default=False, help_text="By an operator, whatever the verdict.")
    ceiling = models.FloatField(null=True, blank=True)
    sent_to = models.ForeignKey(Project, models.SET_NULL, null=True, blank=True, related_name="+")

    skips = models.PositiveIntegerField(default=0)
    gold_skips = models.PositiveIntegerField(default=0)
    window_start = models.BigIntegerField(default=0, help_text="The verdict's, when the skips were counted.")
    review = models.CharField(max_length=20, blank=True, help_text="Why an operator should look at them.")
    review_from = models.PositiveIntegerField(
        default=0, help_text="No review before they have been through this many questions."
    )

    last_submitted_at = models.DateTimeField(null=True, blank=True)
    turned_away_at = models.DateTimeField(null=True, blank=True, help_text="Cleared by their next HIT.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "worker"], name="crowdqc_one_place_each")]
        indexes = [
            models.Index(fields=["project"], condition=~Q(review=""), name="crowdqc_review_due"),
            models.Index(fields=["project"], condition=Q(redirected=True), name="crowdqc_place_redirected"),
        ]

    def __str__(self) -> str:
        return f"{self.worker} in {self.project}"


def new_key() -> str:
    return secrets.token_hex(8)


class WorkerLink(models.Model):
    """A worker's way in to their pages. Deleting the row revokes it."""

    key = models.CharField(max_length=40, unique=True, default=new_key)
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="links")
    only_project = models.ForeignKey(
        Project,
        models.CASCADE,
        null=True,
        blank=True,
        related_name="+",
        help_text="Set for a panel participant, whose id nobody has vouched for.",
    )
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["worker"], condition=Q(only_project=None), name="crowdqc_one_link_each"
            )
        ]

    def __str__(self) -> str:
        return f"Link for {self.worker}"
