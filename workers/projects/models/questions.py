from typing import Self

from django.db import models

from workers.projects.models.projects import ID_LENGTH, Project


class QuestionQuerySet(models.QuerySet["Question"]):
    def of(self, project: Project) -> Self:
        """A project's questions, without those made by an import that is only partly there."""
        return self.filter(project=project).exclude(first_batch__in=project.batches.filter(hidden=True))


class Question(models.Model):
    """One choice among options. A question known only from its answers has just an id."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="questions", db_index=False)
    external_id = models.CharField("id", max_length=ID_LENGTH)
    text = models.TextField(blank=True)
    options = models.JSONField(default=list, blank=True)
    multiple = models.BooleanField("several options may be chosen", default=False)
    image_url = models.URLField("image address", max_length=2000, blank=True)
    audio_url = models.URLField("audio address", max_length=2000, blank=True)
    difficulty_hint = models.FloatField(null=True, blank=True, help_text="Any number; larger is harder.")
    group = models.CharField(max_length=ID_LENGTH, blank=True, help_text="A batch or category.")
    explanation = models.TextField(blank=True, help_text="Why the right answer is right, for practice.")
    withdrawn = models.BooleanField(default=False, editable=False)
    """Its label is no longer wanted. It stays in the HITs that have it, and can still serve as gold."""
    first_batch = models.BigIntegerField(null=True, editable=False)
    """The batch of the import that made it, and whose undoing removes it unless it has been used since."""

    objects = QuestionQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "external_id"], name="crowdqc_question_id")]
        indexes = [models.Index(fields=["project", "id"], name="crowdqc_question_order")]

    def __str__(self) -> str:
        return self.external_id


class GoldQuestion(models.Model):
    """The accepted answers of a question whose truth is known."""

    question = models.OneToOneField(Question, models.CASCADE, primary_key=True, related_name="gold")
    project = models.ForeignKey(Project, models.CASCADE, related_name="gold")
    accepted = models.JSONField()

    def __str__(self) -> str:
        return str(self.question)
