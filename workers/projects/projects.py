"""Changes to a project itself."""

from enum import Enum
from itertools import chain, count
from typing import Any

from django.db import transaction
from django.utils.text import slugify

from workers.formats.errors import InputError
from workers.platforms import audit, changes, compiled
from workers.platforms.audit import Actor
from workers.platforms.models import Platform
from workers.projects import signals
from workers.projects.models import Project

_DECIDES_VERDICTS = {"method", "required_accuracy", "exclude_above", "automatic_enforcement", "scale"}


class Part(Enum):
    """What can be locked alone, in the order of locking. The values keep clear of a host's own locks."""

    ANSWERS = 0x63716301
    """With the estimates, verdicts and open questions that follow from them."""
    LEASES = 0x63716302


@transaction.atomic
def create(platform: Platform, name: str, actor: Actor, slug: str = "", **fields: Any) -> Project:
    """Start a project. Without a slug, a free one is made from the name."""
    # Held so that two projects of one name cannot both find the same slug free.
    list(Platform.objects.select_for_update(no_key=True).filter(pk=platform.pk).values_list("pk"))
    taken = set(platform.projects.values_list("slug", flat=True))
    if slug in taken:
        raise InputError(f"There is already a project with the slug {slug!r}.")
    stem = slugify(name)[:90] or "project"
    slug = slug or next(
        each for each in chain([stem], (f"{stem}-{n}" for n in count(2))) if each not in taken
    )
    project = Project(platform=platform, name=name, slug=slug, **fields)
    _ = project.policy  # Building the policy checks its limits.
    project.save()
    audit.record(platform.pk, actor, "Created a project", name)
    return project


def lock(project: Project, *parts: Part) -> None:
    """Hold the project, or only these parts, until the transaction ends. Whatever writes to it starts here.

    Writers therefore take turns, and a project's batches commit in the order of their ids. SQLite
    needs no lock, since a transaction there holds the whole database.
    """
    database = transaction.get_connection()
    if not database.in_atomic_block:
        raise transaction.TransactionManagementError("A project can be locked only inside a transaction.")
    if database.vendor == "postgresql":
        locks = ", ".join(f"pg_advisory_xact_lock({part.value}, %(project)s)" for part in parts or Part)
        # PostgreSQL can spend seconds compiling a query on tables that it has not measured, while all wait.
        sql = f"SELECT {locks}, set_config('jit', 'off', true)"
        compiled.fetch(sql, {"project": project.pk % 2**31}, database)


@transaction.atomic
def update(project: Project, actor: Actor, reason: str = "", **fields: Any) -> None:
    """Change settings, such as `method` or `paused`. A change of policy re-scores everyone."""
    lock(project)
    project.refresh_from_db()
    entry = (project.platform_id, actor, "Changed project settings", fields.get("name", project.name), reason)
    # Building the policy checks its limits.
    if changed := changes.save(project, fields, *entry, check=lambda: project.policy):
        signals.settings_changed.send(Project, project=project, fields=changed)
    if _DECIDES_VERDICTS & changed:
        signals.policy_changed.send(Project, project=project)
