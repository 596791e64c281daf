from decimal import Decimal
from uuid import uuid4

from django.db import models
from django.db.models import Q

from workers.projects.models import Batch, Project, Question, Worker


def money(amount: Decimal) -> Decimal:
    """With two decimal places, or as many of the stored four as it needs."""
    exact = round(amount, 4)
    return round(exact, 2) if exact == round(exact, 2) else exact.normalize()


class Opening(models.Model):
    """What routing needs to know of a question that has options, indexed for handing it out."""

    class Kind(models.TextChoices):
        WORK = "work"
        GOLD = "gold"
        PRACTICE = "practice"

    question = models.OneToOneField(Question, models.CASCADE, primary_key=True, related_name="opening")
    project = models.ForeignKey(Project, models.CASCADE, related_name="openings", db_index=False)
    kind = models.CharField(max_length=10, choices=Kind)
    shuffle = models.FloatField(help_text="Random, so that the order of upload shows nowhere.")
    options = models.PositiveIntegerField()
    difficulty = models.FloatField()
    difficulty_se = models.FloatField()
    votes = models.PositiveIntegerField(help_text="Answers that count.")
    has_votes = models.BooleanField()
    confidence = models.FloatField()
    wanted = models.PositiveIntegerField(help_text="Votes that it can take now, live leases included.")
    finished_label = models.TextField(blank=True, help_text="Empty while it is open.")

    class Meta:
        indexes = [
            models.Index(
                fields=["project", "has_votes", "difficulty", "shuffle"],
                condition=Q(wanted__gt=0),
                name="crowdqc_open_question",
            ),
            models.Index(fields=["project", "kind", "shuffle"], name="crowdqc_opening_kind"),
        ]

    def __str__(self) -> str:
        return str(self.question)


class Assignment(models.Model):
    """A HIT, leased to one worker."""

    class Status(models.TextChoices):
        OPEN = "open"
        LAPSED = "lapsed", "Lapsed, and replaced by another"
        SUBMITTED = "submitted"

    id = models.UUIDField(primary_key=True, default=uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="assignments", db_index=False)
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="assignments", db_index=False)
    status = models.CharField(max_length=10, choices=Status, default=Status.OPEN)
    question_ids = models.JSONField(help_text="In the order shown.")
    redirected = models.BooleanField(default=False, help_text="Made easier for a redirected worker.")
    price = models.DecimalField(max_digits=10, decimal_places=4, help_text="Per answer, when it was leased.")
    created_at = models.DateTimeField()
    expires_at = models.DateTimeField()

    replies = models.JSONField(
        default=dict, help_text="A label and seconds by question row: a draft until it is submitted."
    )
    saved_at = models.DateTimeField(null=True, blank=True)
    submitted_at = models.DateTimeField(null=True, blank=True)
    batch = models.OneToOneField(Batch, models.SET_NULL, null=True, blank=True, related_name="assignment")
    answers = models.PositiveIntegerField(default=0, help_text="Gold included.")
    gold_answers = models.PositiveIntegerField(default=0)
    skips = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["project", "worker"], condition=Q(status="open"), name="crowdqc_one_open_hit"
            )
        ]
        indexes = [
            models.Index(fields=["worker", "project", "status"], name="crowdqc_assignment_worker"),
            models.Index(fields=["project", "submitted_at"], name="crowdqc_assignment_time"),
            models.Index(fields=["project"], condition=Q(redirected=True), name="crowdqc_assignment_eased"),
        ]

    def __str__(self) -> str:
        return f"HIT for {self.worker}"

    @property
    def late(self) -> bool:
        return self.submitted_at is not None and self.submitted_at > self.expires_at

    @property
    def amount(self) -> Decimal:
        return money(self.price * self.answers)


class Lease(models.Model):
    """A question that a worker was given and has not answered. It holds a slot until it expires.

    The row stays after that, and after a skip, so that the worker is never given the question again.
    """

    # As with answers, the project's lock keeps the keys true, at less cost than a check of each row.
    question = models.ForeignKey(
        Question, models.CASCADE, related_name="leases", db_index=False, db_constraint=False
    )
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="+", db_index=False, db_constraint=False)
    expires_at = models.DateTimeField()
    skipped = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["question", "worker"], name="crowdqc_one_lease_each")]

    def __str__(self) -> str:
        return f"{self.question} for {self.worker}"
