"""Changes to a project itself."""

from itertools import chain, count
from typing import Any

from django.db import transaction
from django.utils.text import slugify

from workers.formats.errors import InputError
from workers.platforms import audit, changes, compiled
from workers.platforms.audit import Actor
from workers.platforms.models import Platform
from workers.projects import signals
from workers.projects.models import Project, Worker

_DECIDES_VERDICTS = {"method", "required_accuracy", "exclude_above", "automatic_enforcement", "scale"}

# The kinds of PostgreSQL's advisory locks, in the order of taking them, and far from a host's own.
_PLATFORM, _PROJECT, _WORKER, _LEASES = range(0x63716300, 0x63716304)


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


def lock(project: Project) -> None:
    """Hold the project until the transaction ends. Whatever writes to it starts here, or with `share`."""
    _take(("_shared", _PLATFORM, project.platform_id), ("", _PROJECT, project.pk))


def lock_all(platform_id: int) -> None:
    """`lock` for every project of a platform, however many it has."""
    _take(("", _PLATFORM, platform_id))


def share(project: Project, worker: Worker | None = None) -> None:
    """Keep out whoever needs `lock`, and hold the worker. For live work, which goes on side by side.

    Never follow it with `lock`: two transactions that did would deadlock.
    """
    held = [("", _WORKER, worker.pk)] if worker else []
    _take(("_shared", _PLATFORM, project.platform_id), ("_shared", _PROJECT, project.pk), *held)


def hold_leases(project: Project) -> None:
    """After `share`: be the only one to fill the questions' slots. A submission only ever frees them."""
    _take(("", _LEASES, project.pk))


def _take(*locks: tuple[str, int, int]) -> None:
    """SQLite needs no lock, since a transaction there holds the whole database."""
    database = transaction.get_connection()
    if not database.in_atomic_block:
        raise transaction.TransactionManagementError("A project can be locked only inside a transaction.")
    if database.vendor == "postgresql":
        calls = ", ".join(f"pg_advisory_xact_lock{mode}({kind}, %s::int)" for mode, kind, _ in locks)
        # PostgreSQL can spend seconds compiling a query on tables that it has not measured, while all wait.
        sql = f"SELECT {calls}, set_config('jit', 'off', true)"
        compiled.fetch(sql, [pk % 2**31 for *_, pk in locks], database)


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
