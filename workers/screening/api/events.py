"""The events of screening."""

from collections.abc import Sequence
from typing import Any

from django.dispatch import receiver
from rest_framework import serializers

from workers.platforms import events
from workers.projects.models import Project
from workers.screening import appeals, models, signals
from workers.screening.api.appeals import Appeal, show_appeal
from workers.screening.api.verdicts import standing


class VerdictChanged(serializers.Serializer):
    project = serializers.CharField()
    worker = serializers.CharField()
    verdict = standing()
    previous = standing(allow_null=True, help_text="Null for a worker's first.")
    enforced = serializers.BooleanField(help_text="An exclusion that is not enforced is only a proposal.")
    reason = serializers.CharField()


events.types["verdict.changed"] = events.EventType(
    "A worker has a new verdict, or an exclusion was enforced or lifted.", VerdictChanged
)
events.types["appeal.decided"] = events.EventType("An appeal was upheld or rejected.", Appeal)


@receiver(signals.verdicts_changed)
def _verdicts_changed(project: Project, changes: Sequence[signals.Change], **details: Any) -> None:
    data = (
        {
            "project": project.slug,
            "worker": change.worker,
            "verdict": change.after,
            "previous": change.before or None,
            "enforced": change.enforced,
            "reason": change.reason,
        }
        for change in changes
    )
    events.emit(project.platform_id, "verdict.changed", *data)


@receiver(appeals.appeal_decided)
def _appeal_decided(project: Project, appeal: models.Appeal, **details: Any) -> None:
    events.emit(project.platform_id, "appeal.decided", show_appeal(appeal))
