from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from workers.projects.models import Project, Worker
from workers.screening.models.runs import Run
from workers.stats.policy import CLEARED, METHODS, Method

RULED = "Decided by an operator: "
NEWCOMER = "Has given no answers that count yet."

METHOD_FIELDS: dict[Method, str] = {method: f"by_{method.replace('-', '_')}" for method in METHODS}


class Standing(models.TextChoices):
    RETAIN = "retain"
    REDIRECT = "redirect"
    PROBATION = "probation"
    EXCLUDE = "exclude"


def _standing() -> models.CharField:
    return models.CharField(max_length=10, choices=Standing, default=Standing.PROBATION)


_EXCLUDED = Q(ruling=Standing.EXCLUDE)
_SINCE_CLEARED = Q(computed__in=CLEARED) & ~Q(ruled_against__in=CLEARED)
_SINCE_LAPSED = Q(ruled_against=Standing.EXCLUDE) & ~Q(computed=Standing.EXCLUDE)
_SINCE_CAUGHT = Q(computed=Standing.EXCLUDE) & ~Q(ruled_against=Standing.EXCLUDE)

PROPOSED = Q(value=Standing.EXCLUDE, enforced=False)
REFERRED = Q(referred=True, ruling="") & ~Q(value=Standing.EXCLUDE)
DISPUTED = ~Q(ruling="") & (_EXCLUDED & (_SINCE_CLEARED | _SINCE_LAPSED) | ~_EXCLUDED & _SINCE_CAUGHT)


class VerdictQuerySet(models.QuerySet["Verdict"]):
    def proposed(self) -> Self:
        """Exclusions that wait for an operator."""
        return self.filter(PROPOSED)

    def referred(self) -> Self:
        """Workers whose pattern may be cheating or may be innocent, which only a person can tell."""
        return self.filter(REFERRED)

    def disputed(self) -> Self:
        """Rulings that the evidence has turned against since the operator made them."""
        return self.filter(DISPUTED)


class Verdict(models.Model):
    """A worker's standing in a project, with the evidence for it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="verdicts", db_index=False)
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="verdicts")

    value = _standing()
    """The verdict in force: the operator's ruling if there is one, else the computed one."""
    enforced = models.BooleanField(default=False, help_text="Excluded, and given no more HITs.")
    changed_at = models.DateTimeField(default=timezone.now)

    ruling = models.CharField(max_length=10, choices=Standing, blank=True)
    ruling_reason = models.TextField(blank=True)
    ruled_against = models.CharField(
        max_length=10, choices=Standing, blank=True, help_text="The computed verdict when the operator ruled."
    )
    window_start = models.BigIntegerField(
        default=0,
        help_text="Answers in batches up to this id came before a reinstatement, and are not evidence.",
    )
    set_aside = models.JSONField(
        default=list,
        help_text="The ids of the imported ones' questions, in case that file is imported again.",
    )

    computed = _standing()
    computed_reason = models.TextField(default=NEWCOMER)
    certain = models.BooleanField(default=False)
    flags = models.CharField(max_length=200, blank=True)
    referred = models.BooleanField(default=False, help_text="A flag needs an operator's judgement.")
    ring = models.PositiveIntegerField(default=0, help_text="Shared by accounts that share answers; else 0.")
    by_mixture = _standing()
    by_gold = _standing()
    by_skill_adapted = _standing()
    by_entropy = _standing()
    by_rasch = _standing()

    answers = models.PositiveIntegerField(default=0)
    gold_answers = models.PositiveIntegerField(default=0)
    gold_accuracy = models.FloatField(null=True)
    p_fraud = models.FloatField(null=True)
    expected_accuracy = models.FloatField(null=True)
    ability = models.FloatField(null=True)
    ability_se = models.FloatField(null=True)
    mixture_ability = models.FloatField(null=True)
    mixture_ability_se = models.FloatField(null=True)
    rasch_ability = models.FloatField(null=True)
    rasch_ability_se = models.FloatField(null=True)
    infit = models.FloatField(null=True)
    outfit = models.FloatField(null=True)
    person_fit = models.FloatField(null=True)
    state = models.BinaryField(default=b"")

    objects = VerdictQuerySet.as_manager()

    class Meta:
        verbose_name = "verdict"
        constraints = [models.UniqueConstraint(fields=["project", "worker"], name="crowdqc_one_verdict_each")]
        indexes = [
            models.Index(fields=["project", "value", "enforced"], name="crowdqc_verdict_value"),
            # Rows are wide, so lists are filtered and sorted from this index alone.
            models.Index(
                fields=[
                    *("project", *METHOD_FIELDS.values(), "value", "enforced", "ruling", "flags"),
                    *("p_fraud", "ability", "answers", "changed_at", "worker", "id"),
                ],
                name="crowdqc_verdict_listing",
            ),
            models.Index(fields=["project"], condition=Q(referred=True), name="crowdqc_verdict_referred"),
            models.Index(fields=["project", "ring"], condition=Q(ring__gt=0), name="crowdqc_verdict_ring"),
            models.Index(fields=["project"], condition=~Q(ruling=""), name="crowdqc_verdict_ruled"),
        ]

    def __str__(self) -> str:
        return str(self.worker)

    def get_absolute_url(self) -> str:
        return reverse("admin:crowdqc_screening_verdict_change", args=[self.pk])

    @property
    def reason(self) -> str:
        return explain(self.ruling, self.ruling_reason, self.computed_reason)

    @property
    def is_proposed(self) -> bool:
        return self.value == Standing.EXCLUDE and not self.enforced

    @property
    def by_method(self) -> dict[Method, str]:
        return {method: getattr(self, field) for method, field in METHOD_FIELDS.items()}


def explain(ruling: str, ruling_reason: str, computed_reason: str) -> str:
    return RULED + ruling_reason if ruling else computed_reason


class VerdictChange(models.Model):
    """One line of a verdict's history."""

    class Kind(models.TextChoices):
        SCREENING = "screening", "Screened"
        CONFIRM = "confirm", "Confirmed"
        OVERRIDE = "override", "Overridden"
        RELEASE = "release", "Handed back to the screening"
        REINSTATE = "reinstate", "Reinstated"
        UNDO = "undo", "Undone"

    verdict = models.ForeignKey(Verdict, models.CASCADE, related_name="history")
    created_at = models.DateTimeField(default=timezone.now)
    kind = models.CharField(max_length=10, choices=Kind)
    before = models.CharField(max_length=10, choices=Standing, blank=True)
    after = models.CharField(max_length=10, choices=Standing)
    enforced = models.BooleanField(default=False)
    reason = models.TextField()
    run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    actor = models.CharField(max_length=255, blank=True)
    user = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", db_index=False
    )
    replaced = models.JSONField(
        null=True, help_text="What an undo puts back; empty once it cannot be undone."
    )

    def __str__(self) -> str:
        return f"{self.get_kind_display()}: {self.after}"
