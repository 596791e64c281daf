from django.db import models
from django.urls import reverse

from tasks_moderation.learning.merging import Strategy
from workers.platforms.models import Platform
from workers.projects.models import Project


class Desk(models.Model):
    """A platform's moderation: its settings, live classifier and crowd project."""

    platform = models.OneToOneField(Platform, models.CASCADE, primary_key=True, related_name="+")
    target_recall = models.FloatField(default=0.95)
    audit_share = models.FloatField(default=0.02)
    review_first_posting = models.BooleanField(default=True)
    retrain_automatically = models.BooleanField(default=True)
    strategy = models.CharField(max_length=20, default=Strategy().name)
    sensitive = models.BooleanField(default=False, help_text="The model may use requesters’ gender and age.")
    crowd_per_day = models.PositiveIntegerField(default=0)
    simulated = models.BooleanField(default=False, help_text="Its postings and labels were made by a model.")
    live = models.ForeignKey("Classifier", models.SET_NULL, null=True, related_name="+")
    crowd_project = models.OneToOneField(Project, models.SET_NULL, null=True, related_name="+")
    fresh_labels = models.PositiveIntegerField(default=0, help_text="Changed since the last training.")

    class Meta:
        verbose_name = "moderation desk"

    def __str__(self) -> str:
        return str(self.platform)

    def url(self, page: str, *captured: object) -> str:
        return reverse(f"admin:crowdqc_desk_{page}", args=[self.pk, *captured])


class Rule(models.Model):
    """Something a posting may not do, and the phrases that suggest it does."""

    desk = models.ForeignKey(Desk, models.CASCADE, related_name="rules", db_index=False)
    slug = models.SlugField("short name", max_length=100, help_text="Names the rule in the API.")
    name = models.CharField(max_length=200)
    explanation = models.TextField(
        max_length=2000, help_text="Sent to the requester with a rejection, and shown to crowd reviewers."
    )
    red_flags = models.TextField(
        blank=True,
        max_length=20_000,
        help_text="One phrase a line. They are highlighted, and rank the queue until there is a model.",
    )
    hard_phrases = models.TextField(
        blank=True,
        max_length=20_000,
        help_text="One phrase a line. A posting with one goes to review whatever its score.",
    )

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["desk", "slug"], name="crowdqc_rule_slug")]

    def __str__(self) -> str:
        return self.name


class ClassifierManager(models.Manager["Classifier"]):
    def get_queryset(self) -> models.QuerySet["Classifier"]:
        return super().get_queryset().defer("data")


class Classifier(models.Model):
    """One trained model. Its row never changes, apart from when it went live."""

    desk = models.ForeignKey(Desk, models.CASCADE, related_name="classifiers", db_index=False)
    version = models.PositiveIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)
    live_at = models.DateTimeField(null=True, help_text="When it last went live.")
    outcome = models.TextField(help_text="Why it did or did not go live.")
    summary = models.JSONField()
    data = models.BinaryField()

    objects = ClassifierManager()

    class Meta:
        ordering = ["-version"]
        base_manager_name = "objects"
        constraints = [models.UniqueConstraint(fields=["desk", "version"], name="crowdqc_classifier_version")]

    def __str__(self) -> str:
        return f"Model {self.version}"


class Upload(models.Model):
    """A file of postings or votes, kept until its job has stored it."""

    desk = models.ForeignKey(Desk, models.CASCADE, related_name="uploads")
    name = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)
    data = models.BinaryField()

    def __str__(self) -> str:
        return self.name


class PhraseSearch(models.Model):
    """How far a tied project's questions have been searched for hard phrases, and what was found."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    phrases = models.CharField(max_length=64, help_text="A digest of those that were sought.")
    last_question = models.BigIntegerField(default=0)
    found = models.JSONField(
        default=list, help_text="Each phrase's first question, it, and the words around."
    )
    edits = models.BigIntegerField(default=0, help_text="Counts changes of the questions.")

    def __str__(self) -> str:
        return str(self.project)
