from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import F, Q
from django.urls import reverse
from django.utils import timezone

from tasks_moderation.models.desks import Desk
from workers.projects.models import Project, Question, Worker
from workers.projects.models.projects import ID_LENGTH

HEADING_LENGTH = 120


class Label(models.TextChoices):
    PROPER = "proper"
    IMPROPER = "improper"


class Requester(models.Model):
    desk = models.ForeignKey(Desk, models.CASCADE, related_name="requesters", db_index=False)
    external_id = models.CharField("id", max_length=ID_LENGTH)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["desk", "external_id"], name="crowdqc_requester_id")]

    def __str__(self) -> str:
        return self.external_id


class PostingQuerySet(models.QuerySet["Posting"]):
    def current(self) -> Self:
        """The newest version of each posting."""
        return self.exclude(status=Posting.Status.REPLACED)

    def queue(self) -> Self:
        """What waits for a moderator, most urgent first."""
        return self.filter(rank__isnull=False).order_by("-rank", "pk")

    def disagreements(self) -> Self:
        return self.filter(crowd_risk__isnull=False, label__gt="").exclude(crowd_label=F("label"))


class Posting(models.Model):
    """One version of a task that a requester wants to publish.

    An edit adds a row, so a label or a vote always belongs to the text that was judged.
    """

    class Status(models.TextChoices):
        WAITING = "waiting"
        ALLOWED = "allowed"
        APPROVED = "approved"
        REJECTED = "rejected"
        REPLACED = "replaced"

    desk = models.ForeignKey(Desk, models.CASCADE, related_name="postings", db_index=False)
    external_id = models.CharField("id", max_length=ID_LENGTH)
    version = models.PositiveIntegerField(default=1)
    created_at = models.DateTimeField("received", default=timezone.now)
    requester = models.ForeignKey(
        Requester, models.CASCADE, null=True, related_name="postings", db_index=False
    )
    project = models.ForeignKey(Project, models.SET_NULL, null=True, related_name="+")
    holds_project = models.BooleanField(
        default=False, help_text="A rejection of it keeps the project paused."
    )

    status = models.CharField(max_length=10, choices=Status)
    risk = models.FloatField(default=0)
    rank = models.FloatField(
        null=True, help_text="Its place in the queue, highest first; empty if not in it."
    )
    audited = models.BooleanField(default=False, help_text="Drawn at random from the allowed postings.")
    copy_of = models.ForeignKey("self", models.SET_NULL, null=True, related_name="+")
    claimed_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    claimed_until = models.DateTimeField(null=True)

    label = models.CharField("expert label", max_length=10, choices=Label, blank=True)
    imported_label = models.CharField(
        max_length=10, choices=Label, blank=True, help_text="The label that last arrived with its text."
    )
    question = models.OneToOneField(Question, models.SET_NULL, null=True, related_name="crowdqc_posting")
    sent_at = models.DateTimeField("sent to the crowd", null=True)
    crowd_label = models.CharField(max_length=10, choices=Label, blank=True)
    crowd_risk = models.FloatField(null=True)
    crowd_votes = models.PositiveIntegerField(default=0)

    heading = models.CharField(
        max_length=HEADING_LENGTH,
        default="",
        help_text="The start of its title or instructions, for lists and search.",
    )
    title = models.TextField(blank=True)
    reward = models.FloatField(null=True)
    triggers = models.JSONField(default=dict, help_text="What forces a review, as words by code.")
    drivers = models.JSONField(default=list, help_text="The kind, text and weight of what drove the risk.")
    bands = models.BinaryField()
    signature = models.BinaryField()
    features = models.JSONField(default=dict)
    links = models.JSONField(default=list)
    questions = models.JSONField(default=list)
    project_questions = models.JSONField(default=list)
    instructions = models.TextField(blank=True)

    objects = PostingQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["desk", "external_id", "version"], name="crowdqc_posting_id")
        ]
        # Rows are wide, so every count and search that a page makes is answered from an index alone.
        indexes = [
            models.Index(
                fields=["desk", "id", "status", "requester", "external_id", "heading"],
                name="crowdqc_posting_search",
            ),
            models.Index(fields=["desk", "status", "id"], name="crowdqc_posting_status"),
            models.Index(fields=["desk", "label"], name="crowdqc_posting_label"),
            models.Index(fields=["requester", "status"], name="crowdqc_posting_requester"),
            models.Index(
                fields=["desk", "-rank", "id"], condition=Q(rank__isnull=False), name="crowdqc_posting_queue"
            ),
            models.Index(fields=["desk", "label"], condition=Q(audited=True), name="crowdqc_posting_audit"),
            models.Index(
                fields=["desk", "sent_at", "crowd_votes"],
                condition=Q(sent_at__isnull=False),
                name="crowdqc_posting_sent",
            ),
            models.Index(
                fields=["desk", "label", "crowd_label", "crowd_risk"],
                condition=Q(crowd_risk__isnull=False),
                name="crowdqc_posting_crowd",
            ),
        ]

    def __str__(self) -> str:
        return self.heading or self.external_id

    def get_absolute_url(self) -> str:
        return reverse("admin:crowdqc_desk_posting", args=[self.desk_id, self.pk])

    @property
    def decision(self) -> str:
        """Whether the platform may show it."""
        return "allow" if self.status in (self.Status.ALLOWED, self.Status.APPROVED) else "review"

    @property
    def tone(self) -> str:
        """The colour of its risk on a page."""
        return "bad" if self.risk >= 0.5 else "warn" if self.triggers else "good"

    @property
    def crowd_confidence(self) -> float | None:
        return None if self.crowd_risk is None else max(self.crowd_risk, 1 - self.crowd_risk)

    @property
    def is_claimed(self) -> bool:
        return self.claimed_until is not None and self.claimed_until > timezone.now()


class ExpertLabel(models.Model):
    """A person's decision on a posting. The newest that is not undone stands."""

    posting = models.ForeignKey(Posting, models.CASCADE, related_name="labels")
    label = models.CharField(max_length=10, choices=Label)
    rule = models.CharField(
        max_length=255, blank=True, help_text="A rule’s short name, or the platform’s words."
    )
    message = models.TextField(blank=True, help_text="For the requester.")
    actor = models.CharField("who", max_length=255)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    undone = models.BooleanField(default=False)
    before = models.JSONField(default=dict, help_text="The fields of the posting that undoing restores.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.label} by {self.actor}"


class Report(models.Model):
    """A worker's complaint about a posting."""

    posting = models.ForeignKey(Posting, models.CASCADE, related_name="reports", db_index=False)
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="+")
    reason = models.TextField(blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["posting", "worker"], name="crowdqc_one_report_each")]

    def __str__(self) -> str:
        return f"{self.worker} on {self.posting}"


class RejectedBand(models.Model):
    """One key of a rejected posting's fingerprint, by which its near-copies find it."""

    desk = models.ForeignKey(Desk, models.CASCADE, related_name="+", db_index=False)
    key = models.BigIntegerField()
    posting = models.ForeignKey(Posting, models.CASCADE, related_name="+")

    class Meta:
        indexes = [models.Index(fields=["desk", "key", "posting"], name="crowdqc_rejected_band")]

    def __str__(self) -> str:
        return str(self.key)
