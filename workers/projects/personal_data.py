"""Handing a worker everything that is stored about them, and erasing it.

Both follow foreign keys, so they cover whatever any installed app keeps on a worker.
"""

import json
from collections.abc import Iterator
from typing import Any

from django.db import models, transaction
from django.db.models import Q, QuerySet

from workers.platforms import audit
from workers.platforms.audit import Actor
from workers.platforms.encoding import to_json
from workers.platforms.models import AuditEntry, Event
from workers.projects import projects, signals
from workers.projects.models import Project, Question, Worker

ERASED = "(erased)"

# Operators' names, the secret in a worker's link, and bookkeeping that says nothing of the worker.
_WITHHELD = {"id", "actor", "decided_by", "key", "replaced", "question_ids", "replies", "window_start"}
_FREE_TEXT = ("worker", "reason", "message", "response", "decided_by")
_NAMED_BY = {Project: "slug", Question: "external_id"}


def export(worker: Worker, actor: Actor) -> dict[str, Any]:
    """The worker's rows by kind. Gold keys and other people's details are not among them."""
    audit.record(worker.platform_id, actor, "Exported a worker's data", f"worker {worker}")
    found: dict[str, Any] = {"worker": worker.external_id, "platform": worker.platform.name}
    for rows, inherited in _belonging(Worker.objects.filter(pk=worker.pk)):
        columns = _columns(rows.model) | inherited
        listed = rows.order_by("pk").values_list(*columns.values())
        found[str(rows.model._meta.model_name)] = [dict(zip(columns, row, strict=True)) for row in listed]
    return found


@transaction.atomic
def erase(worker: Worker, actor: Actor, reason: str = "") -> None:
    """Remove the worker and their work for good, and screen their projects again without it."""
    answered: dict[int, list[int]] = {}
    projects.lock_all(worker.platform_id)
    for project_id, question_id in worker.answers.values_list("project", "question"):
        answered.setdefault(project_id, []).append(question_id)
    _forget_name(worker)
    worker.delete()
    for project in Project.objects.filter(pk__in=answered):
        signals.answers_changed.send(Project, project=project, question_ids=answered[project.pk])
    audit.record(worker.platform_id, actor, "Erased a worker", f"worker {ERASED}", reason)


def _belonging(rows: QuerySet, project: str = "") -> Iterator[tuple[QuerySet, dict[str, str]]]:
    """The rows that would be deleted with these, each kind with the lookup of its project."""
    for link in rows.model._meta.get_fields(include_hidden=True):
        if isinstance(link, models.ManyToOneRel) and link.on_delete is models.CASCADE:
            model, name = link.related_model, link.field.name
            theirs = model._base_manager.filter(**{f"{name}__in": rows.values("pk")})
            way = _columns(theirs.model).get("project") or (project and f"{name}__{project}")
            yield theirs, {"project": way} if way else {}
            yield from _belonging(theirs, way)


def _columns(model: type[models.Model]) -> dict[str, str]:
    """Each shown field's lookup. A project or question is given by its name; other links are left out."""
    return {
        field.name: f"{field.name}__{_NAMED_BY[field.related_model]}" if field.is_relation else field.name  # type: ignore[index]
        for field in model._meta.concrete_fields
        if field.name not in _WITHHELD
        and not isinstance(field, models.BinaryField)
        and (not field.is_relation or field.related_model in _NAMED_BY)
    }


def _forget_name(worker: Worker) -> None:
    """Take the worker's id out of the audit log and the event feed, which hold it as text."""
    name = worker.external_id
    entries = AuditEntry.objects.filter(platform=worker.platform_id)
    for entry in entries.filter(Q(subject__endswith=f"worker {name}") | Q(detail__has_key="workers")):
        named = entry.detail.get("workers", [])
        alone = entry.subject == f"worker {name}" or entry.subject.endswith(f": worker {name}")
        if alone:
            entry.subject, entry.reason, entry.detail = entry.subject.removesuffix(name) + ERASED, "", {}
        elif isinstance(named, list) and name in named:
            entry.detail["workers"] = [ERASED if each == name else each for each in named]
        else:
            continue
        entry.save()

    # The events stay, blanked, so that no reader's place in the feed is lost.
    events = Event.objects.filter(platform=worker.platform_id, data__contains=to_json(name))
    for event in events:
        if (data := json.loads(event.data)).get("worker") == name:
            event.data = to_json(data | {key: ERASED for key in _FREE_TEXT if key in data})
            event.save(update_fields=["data"])
