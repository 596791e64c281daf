"""Connecting and disconnecting a project's Label Studio link."""

import secrets

from django.db import transaction

from workers.platforms import audit, keys
from workers.platforms.audit import Actor
from workers.projects.models import LabelStudioLink, Project


@transaction.atomic
def connect(project: Project, actor: Actor) -> str:
    """Make the link, or give it a new token. The token is returned this once: only its hash is kept."""
    token = secrets.token_urlsafe(32)
    LabelStudioLink.objects.update_or_create(
        project=project, defaults={"token_hash": keys.digest(token), "problem": ""}
    )
    audit.record(project.platform_id, actor, "Issued a Label Studio token", project.name)
    return token


@transaction.atomic
def disconnect(project: Project, actor: Actor) -> None:
    """Refuse further events. What has arrived stays."""
    if (
        LabelStudioLink.objects.filter(project=project)
        .exclude(token_hash="")
        .update(token_hash="", problem="")
    ):
        audit.record(project.platform_id, actor, "Disconnected Label Studio", project.name)


def find(project_id: int, token: str) -> LabelStudioLink | None:
    return (
        LabelStudioLink.objects.select_related("project")
        .filter(project=project_id, token_hash=keys.digest(token))
        .first()
    )
