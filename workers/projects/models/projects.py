from django.db import models
from django.urls import reverse

from workers.platforms.models import Platform
from workers.stats.policy import METHODS, Policy

ID_LENGTH = 255


class PolicyFields(models.Model):
    """A stored `Policy`."""

    method = models.CharField(
        max_length=20, choices=[(name, name) for name in METHODS], default=Policy.method
    )
    required_accuracy = models.FloatField(default=Policy.required_accuracy)
    exclude_above = models.FloatField(default=Policy.exclude_above)

    class Meta:
        abstract = True

    @property
    def policy(self) -> Policy:
        return Policy(self.method, self.required_accuracy, self.exclude_above)  # type: ignore[arg-type]


class Project(PolicyFields):
    """One kind of work, on one skill scale, with one policy."""

    platform = models.ForeignKey(Platform, models.CASCADE, related_name="projects")
    name = models.CharField(max_length=200)
    slug = models.SlugField("short name", max_length=100, help_text="Names the project in the API.")
    instructions = models.TextField(blank=True, help_text="Shown to workers. Markdown is allowed.")
    scale = models.JSONField(default=list, blank=True, help_text="Ordered options, from lowest to highest.")
    automatic_enforcement = models.BooleanField(
        "enforce sure exclusions automatically",
        default=False,
        help_text="Otherwise every exclusion waits until an operator confirms it.",
    )
    paused = models.BooleanField(default=False, help_text="A paused project hands out no new HITs.")
    simulated = models.BooleanField(default=False, help_text="Its workers and answers are not real.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name", "pk"]
        constraints = [
            models.UniqueConstraint(
                fields=["platform", "slug"],
                name="crowdqc_project_slug",
                violation_error_message="This platform already has a project with this short name.",
            )
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("admin:crowdqc_project_overview", args=[self.pk])


class Worker(models.Model):
    platform = models.ForeignKey(Platform, models.CASCADE, related_name="workers", db_index=False)
    external_id = models.CharField("id", max_length=ID_LENGTH)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["platform", "external_id"], name="crowdqc_worker_id")]

    def __str__(self) -> str:
        return self.external_id
