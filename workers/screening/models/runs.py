from typing import Self

from django.db import models
from django.db.models import Q

from workers.projects.models import Project, Question
from workers.projects.models.projects import PolicyFields
from workers.stats.routing.difficulty import SPREAD


class Run(PolicyFields):
    """One screening of a project. It is written out of sight, then becomes the current one at once."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="runs")
    current = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    published_at = models.DateTimeField(null=True, blank=True)
    answers = models.PositiveIntegerField(default=0)
    live_answers = models.PositiveIntegerField(default=0, help_text="Submitted since the fit.")
    agreement = models.FloatField(null=True, help_text="Krippendorff's alpha.")
    alerts = models.JSONField(default=list, blank=True)
    population = models.BinaryField(default=b"")

    class Meta:
        verbose_name = "screening run"
        constraints = [
            models.UniqueConstraint(fields=["project"], condition=Q(current=True), name="crowdqc_current_run")
        ]

    def __str__(self) -> str:
        return f"Run {self.pk}"


class EstimateQuerySet(models.QuerySet["Estimate"]):
    def of(self, project: Project) -> Self:
        """The estimates of the project's current run."""
        current = Run.objects.filter(project=project, current=True).values("pk")
        return self.filter(run=models.Subquery(current))


class Estimate(models.Model):
    """What a run makes of a question. Submissions keep the current run's rows up to date."""

    # Every refit writes a row for each question, and PostgreSQL would check its keys row by row.
    run = models.ForeignKey(
        Run, models.CASCADE, related_name="estimates", db_index=False, db_constraint=False
    )
    question = models.ForeignKey(Question, models.CASCADE, related_name="estimates", db_constraint=False)
    label = models.TextField(blank=True)
    confidence = models.FloatField(null=True)
    tie = models.BooleanField(default=False)
    answers = models.PositiveIntegerField(default=0)
    flags = models.CharField(max_length=200, blank=True)
    likely_label = models.TextField(
        blank=True, help_text="What the abler workers say, where the key is suspect."
    )
    difficulty = models.FloatField(null=True, help_text="On the scale of the run's method.")
    difficulty_se = models.FloatField(null=True)
    mixture_difficulty = models.FloatField(default=0, help_text="What routing goes by, whatever the method.")
    mixture_difficulty_se = models.FloatField(default=SPREAD)
    prior_difficulty = models.FloatField(default=0, help_text="Expected from the hint, group and text alone.")
    prior_difficulty_sd = models.FloatField(default=SPREAD)
    rasch_difficulty = models.FloatField(null=True)
    state = models.BinaryField(default=b"")

    objects = EstimateQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "question"], name="crowdqc_one_estimate_each")]
        indexes = [
            # Rows are wide, so lists are filtered and sorted from this index alone.
            models.Index(
                fields=["run", "question", "difficulty", "confidence", "tie", "answers", "flags", "id"],
                name="crowdqc_estimate_listing",
            )
        ]

    def __str__(self) -> str:
        return str(self.question)


class LabelChange(models.Model):
    """A label that a run changed, kept so that an operator can see what an exclusion did."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="label_changes")
    question = models.ForeignKey(Question, models.CASCADE, related_name="+")
    before = models.TextField()
    after = models.TextField(blank=True)

    def __str__(self) -> str:
        return f"{self.question}: {self.before} to {self.after}"
