from dataclasses import fields
from decimal import Decimal

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator, URLValidator
from django.db import models

from workers.hits.models.assignments import money
from workers.platforms import compiled
from workers.projects.models import Project
from workers.stats.routing.policy import RoutingPolicy

POLICY_FIELDS = tuple(field.name for field in fields(RoutingPolicy))
LONGEST_LEASE_MINUTES = 7 * 24 * 60


class WorkSettings(models.Model):
    """How a project hands out work: a stored `RoutingPolicy`, with its terms and its way in from a panel."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="work_settings")

    hit_size = models.PositiveIntegerField(
        "questions in a HIT", default=RoutingPolicy.hit_size, help_text="Gold included."
    )
    min_overlap = models.PositiveIntegerField(
        "fewest votes on a question",
        default=RoutingPolicy.min_overlap,
        help_text="However sure its label is.",
    )
    max_overlap = models.PositiveIntegerField(
        "most votes on a question",
        default=RoutingPolicy.max_overlap,
        help_text="However unsure its label is.",
    )
    target_confidence = models.FloatField(
        "confidence that closes a question",
        default=RoutingPolicy.target_confidence,
        help_text="Higher gives better labels and costs more votes.",
    )
    first_gold_share = models.FloatField("gold for a newcomer", default=RoutingPolicy.first_gold_share)
    last_gold_share = models.FloatField("gold for a proven worker", default=RoutingPolicy.last_gold_share)
    redirect_success = models.FloatField(
        "success rate to aim for",
        default=RoutingPolicy.redirect_success,
        help_text="A redirected worker gets questions that they should get right this often.",
    )
    success_floor = models.FloatField(
        default=RoutingPolicy.success_floor,
        help_text="A redirected worker gets no question with a lower chance. 0 turns nobody away.",
    )
    probation_limit = models.PositiveIntegerField(
        default=RoutingPolicy.probation_limit,
        help_text="A worker who is still undecided after this many questions goes to an operator.",
    )

    lease_minutes = models.PositiveIntegerField(
        "minutes to finish a HIT",
        default=30,
        validators=[MinValueValidator(1), MaxValueValidator(LONGEST_LEASE_MINUTES)],
        help_text="After that its questions go to other workers too. Late answers are still kept.",
    )
    price_per_answer = models.DecimalField(
        max_digits=10,
        decimal_places=4,
        default=Decimal(0),
        validators=[MinValueValidator(0)],
        help_text="For the cost figures and the record of completed work. crowdqc pays nobody.",
    )
    currency = models.CharField(max_length=10, default="USD")
    open_to_all = models.BooleanField(
        "offer the project on every worker link",
        default=False,
        help_text="Otherwise it is offered to those who were invited to it or have worked on it.",
    )

    entry_key = models.CharField(max_length=40, blank=True, help_text="Empty while the entry link is off.")
    entry_parameter = models.CharField(
        "name of the id in the address",
        max_length=50,
        default="PROLIFIC_PID",
        validators=[RegexValidator(r"^[\w.-]+\Z", "Use only letters, digits, dots, dashes and underscores.")],
        help_text="The panel adds it to the entry link. Without it, participants type their id.",
    )
    entry_places = models.PositiveIntegerField(
        "places", default=1000, help_text="The link admits nobody new after this many participants."
    )
    entry_hits = models.PositiveIntegerField(
        "HITs for each participant", default=1, validators=[MinValueValidator(1)]
    )
    completion_code = models.CharField(max_length=100, blank=True, help_text="Shown at the end.")
    completion_url = models.URLField(
        "completion address",
        max_length=2000,
        blank=True,
        validators=[URLValidator(["https", "http"])],
        help_text="Participants are sent here at the end.",
    )

    class Meta:
        verbose_name_plural = "work settings"

    def __str__(self) -> str:
        return str(self.project)

    @classmethod
    def of(cls, project: Project) -> "WorkSettings":
        """The stored settings or, unsaved, the defaults."""
        return next(iter(_stored(project.pk)), None) or cls(project_id=project.pk)

    @property
    def price(self) -> Decimal:
        return money(self.price_per_answer)

    @property
    def policy(self) -> RoutingPolicy:
        return RoutingPolicy(**{name: getattr(self, name) for name in POLICY_FIELDS})


@compiled.query
def _stored(project_id: int) -> models.QuerySet[WorkSettings]:
    return WorkSettings.objects.filter(pk=project_id)
