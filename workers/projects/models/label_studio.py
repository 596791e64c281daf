from django.db import models

from workers.projects.models.projects import ID_LENGTH, Project, Worker
from workers.projects.models.questions import Question


class LabelStudioLink(models.Model):
    """Lets one Label Studio project send its annotations to a project."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="label_studio")
    token_hash = models.CharField(max_length=64, blank=True, help_text="Empty while disconnected.")
    sender = models.CharField(
        max_length=ID_LENGTH, blank=True, help_text="Label Studio's id for its project."
    )
    control = models.TextField(blank=True, help_text="The name of the control that holds the answer.")
    controls = models.JSONField(default=list, blank=True, help_text="The controls seen to hold choices.")
    heard_at = models.DateTimeField(null=True, blank=True)
    problem = models.TextField(blank=True, help_text="What was wrong with the last event, if anything.")

    def __str__(self) -> str:
        return f"Label Studio link of {self.project}"


class Annotation(models.Model):
    """The choices in an annotation. A deletion names only its id, so what it stood for is kept here."""

    link = models.ForeignKey(LabelStudioLink, models.CASCADE, related_name="annotations", db_index=False)
    external_id = models.CharField("id", max_length=ID_LENGTH)
    question = models.ForeignKey(Question, models.CASCADE, related_name="+")
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="+")
    labels = models.JSONField(help_text="By control; empty for a skip.")
    ground_truth = models.BooleanField()
    seconds = models.FloatField(null=True)
    updated_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["link", "external_id"], name="crowdqc_annotation_id")]

    def __str__(self) -> str:
        return self.external_id
