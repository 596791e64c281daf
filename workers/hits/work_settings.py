"""Reading and changing how a project hands out work."""

from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from workers.formats.errors import InputError
from workers.hits import openings
from workers.hits.models import WorkSettings
from workers.hits.models.settings import POLICY_FIELDS
from workers.platforms import changes
from workers.platforms.audit import Actor
from workers.projects import projects
from workers.projects.models import Project

FIELDS = (*POLICY_FIELDS, "lease_minutes", "price_per_answer", "currency", "open_to_all")

_CLOSES_QUESTIONS = {"min_overlap", "max_overlap", "target_confidence"}


@transaction.atomic
def update(project: Project, actor: Actor, **fields: Any) -> WorkSettings:
    """Change settings. Questions close or reopen at once to suit a new overlap.

    Given one bound of the overlap alone, the other moves with it if it must.
    """
    projects.lock(project)
    settings = WorkSettings.of(project)
    if "max_overlap" in fields:
        fields.setdefault("min_overlap", min(settings.min_overlap, fields["max_overlap"]))
    elif "min_overlap" in fields:
        fields["max_overlap"] = max(settings.max_overlap, fields["min_overlap"])
    entry = (project.platform_id, actor, "Changed work settings", project.name)
    # Whoever can read the audit log must not learn the entry link from it.
    changed = changes.save(settings, fields, *entry, check=lambda: _check(settings), secret=["entry_key"])
    if _CLOSES_QUESTIONS & changed:
        openings.follow(project)
    return settings


def _check(settings: WorkSettings) -> None:
    _ = settings.policy  # Building the policy checks its limits.
    try:
        settings.clean_fields(exclude=["project"])
    except ValidationError as error:
        name, problems = next(iter(error.message_dict.items()))
        raise InputError(f"{name}: {problems[0]}") from error
