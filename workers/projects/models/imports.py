from typing import Any

from django.db import models
from django.urls import reverse

from workers.projects.models.answers import Batch
from workers.projects.models.projects import Project, Worker


class ImportManager(models.Manager["Import"]):
    def get_queryset(self) -> models.QuerySet["Import"]:
        return super().get_queryset().defer("replaced", "repeats")


class Import(models.Model):
    """Files of answers, gold and questions that are stored together or not at all."""

    class State(models.TextChoices):
        PREVIEW = "preview", "Not imported yet"
        STORING = "storing", "Importing"
        STORED = "stored", "Imported"
        UNDOING = "undoing", "Being undone"
        UNDONE = "undone", "Undone"

    project = models.ForeignKey(Project, models.CASCADE, related_name="imports")
    name = models.TextField()
    state = models.CharField(max_length=10, choices=State, default=State.PREVIEW)
    layout = models.JSONField(default=dict, blank=True)
    preview = models.JSONField(default=dict, help_text="What reading the files gave, or why it failed.")
    outcome = models.JSONField(default=dict, blank=True, help_text="What storing them changed.")
    replaced = models.JSONField(default=dict, blank=True, help_text="What an undo puts back.")
    repeats = models.BinaryField(default=b"")
    """Its own version of the answers that earlier imports hold, which it takes over if they are undone."""
    fingerprint = models.CharField(max_length=64)
    made_project = models.BooleanField(default=False)
    batch = models.OneToOneField(Batch, models.SET_NULL, null=True, blank=True, related_name="+")
    shared_batch = models.OneToOneField(Batch, models.SET_NULL, null=True, blank=True, related_name="+")
    """Takes the answers that also arrived another way, which an undo must leave. It is as old as `batch`,
    so moving an answer there keeps it on its side of a reinstatement."""
    uploaded_by = models.CharField(max_length=255)
    created_at = models.DateTimeField("uploaded", auto_now_add=True)

    objects = ImportManager()

    class Meta:
        ordering = ["-pk"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("admin:crowdqc_project_import", args=[self.project_id, self.pk])

    @property
    def summary(self) -> dict[str, Any]:
        """The preview without the rows it quotes, which go with the files so that no worker's id stays."""
        quoting = ("header", "cells", "answers", "first_keys", "questions")
        return {name: value for name, value in self.preview.items() if name not in quoting}

    @property
    def changes(self) -> dict[str, int]:
        """How many of each thing it added or changed."""
        nouns = {
            "answers": "answer",
            "questions": "question",
            "gold": "gold key",
            "bans": "ban",
            "scale": "scale",
        }
        return {noun: self.outcome[name] for name, noun in nouns.items() if self.outcome.get(name)}

    def change(self, **fields: Any) -> None:
        for name, value in fields.items():
            setattr(self, name, value)
        self.save(update_fields=fields)


class ImportFile(models.Model):
    """A file's table, without personal data. It is kept only until it is imported or discarded."""

    class Kind(models.TextChoices):
        ANSWERS = "answers"
        GOLD = "gold"
        QUESTIONS = "questions"

    of = models.ForeignKey(Import, models.CASCADE, related_name="files", db_index=False)
    kind = models.CharField(max_length=10, choices=Kind)
    table = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["of", "kind"], name="crowdqc_one_file_each")]

    def __str__(self) -> str:
        return self.kind


class Ban(models.Model):
    """What the platform that an export came from held against a worker. It never affects a verdict."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="bans", db_index=False)
    worker = models.ForeignKey(Worker, models.CASCADE, related_name="bans")
    source = models.ForeignKey(Import, models.CASCADE, related_name="bans")
    reason = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "worker"], name="crowdqc_one_ban_each")]

    def __str__(self) -> str:
        return f"{self.worker}: {self.reason}"
