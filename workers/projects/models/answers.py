from typing import Self

from django.db import models

from workers.projects.models.projects import ID_LENGTH, Project, Worker
from workers.projects.models.questions import Question


class Batch(models.Model):
    """Answers that arrived together. An import or an assignment points at its batch."""

    class Kind(models.TextChoices):
        IMPORT = "import"
        SUBMISSION = "submission"
        API = "api", "API"

    project = models.ForeignKey(Project, models.CASCADE, related_name="batches")
    kind = models.CharField(max_length=20, choices=Kind)
    hidden = models.BooleanField(default=False, help_text="Still being written, or being removed.")
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        verbose_name_plural = "batches"
        indexes = [
            models.Index(fields=["project"], condition=models.Q(hidden=True), name="crowdqc_hidden_batch")
        ]

    def __str__(self) -> str:
        return f"{self.get_kind_display()} {self.pk}"


class AnswerQuerySet(models.QuerySet["Answer"]):
    def of(self, project: Project) -> Self:
        """A project's answers, without those of a batch that is only partly there."""
        hidden = Batch.objects.filter(project=project, hidden=True)
        return self.filter(project=project).exclude(batch__in=hidden)


class Answer(models.Model):
    # PostgreSQL checks foreign keys row by row, which more than doubles the time that an import takes.
    project = models.ForeignKey(
        Project, models.CASCADE, related_name="+", db_index=False, db_constraint=False
    )
    question = models.ForeignKey(
        Question, models.CASCADE, related_name="answers", db_index=False, db_constraint=False
    )
    worker = models.ForeignKey(
        Worker, models.CASCADE, related_name="answers", db_index=False, db_constraint=False
    )
    label = models.TextField()
    seconds = models.FloatField(null=True, blank=True)
    submitted_at = models.DateTimeField(null=True, blank=True)
    batch = models.ForeignKey(Batch, models.CASCADE, related_name="answers", db_constraint=False)
    source_id = models.CharField("id at the source", max_length=ID_LENGTH, blank=True)

    objects = AnswerQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["question", "worker"], name="crowdqc_one_answer_each")]
        indexes = [models.Index(fields=["project", "worker"], name="crowdqc_answer_worker")]

    def __str__(self) -> str:
        return f"{self.worker} on {self.question}"
