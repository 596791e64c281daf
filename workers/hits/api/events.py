"""The events of live work."""

from collections.abc import Sequence
from typing import Any

from django.dispatch import receiver
from rest_framework import serializers

from workers.hits import signals
from workers.hits.api.labels import VotedLabel
from workers.platforms import events
from workers.projects.models import Project


class LabelFinished(VotedLabel):
    project = serializers.CharField()


events.types["label.finished"] = events.EventType(
    "A question needs no more votes, or such a question's label changed.", LabelFinished
)


@receiver(signals.labels_finished)
def _labels_finished(project: Project, labels: Sequence[signals.FinishedLabel], **details: Any) -> None:
    names = list(VotedLabel._declared_fields)
    data = ({"project": project.slug} | {name: getattr(label, name) for name in names} for label in labels)
    events.emit(project.platform_id, "label.finished", *data)
