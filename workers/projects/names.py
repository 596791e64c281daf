"""From a platform's own ids to rows, which are created on first mention."""

from collections.abc import Iterable
from typing import Any

from django.db import models

from workers.formats.errors import InputError
from workers.platforms import bulk, compiled
from workers.projects.models import Project, Question, Worker
from workers.projects.models.projects import ID_LENGTH

SCAN_FROM_NAMES = 20_000
"""From this many on, reading all the ids is quicker than asking for each."""


def worker_ids(platform_id: int, names: Iterable[str]) -> dict[str, int]:
    wanted = set(names)
    if len(wanted) == 1 and (known := _one_worker(platform_id, *wanted)):
        return dict(known)
    return _row_ids(Worker, "platform_id", platform_id, wanted)


@compiled.query
def _one_worker(platform_id: int, name: str) -> models.QuerySet[Worker, Any]:
    return Worker.objects.filter(platform=platform_id, external_id=name).values_list("external_id", "pk")


def question_ids(project: Project, names: Iterable[str]) -> dict[str, int]:
    return _row_ids(Question, "project_id", project.pk, names)


def _row_ids(model: type[models.Model], owner: str, owner_id: int, names: Iterable[str]) -> dict[str, int]:
    rows = model._default_manager.filter(**{owner: owner_id}).values_list("external_id", "pk")
    wanted = set(names)
    found: dict[str, int] = {}
    if len(wanted) > SCAN_FROM_NAMES:
        found = {name: pk for name, pk in rows.iterator(10_000) if name in wanted}
    # Sorted, so that two writers take their row locks in the same order.
    for some in bulk.slices(sorted(wanted.difference(found))):
        if wrong := [name for name in some if not 0 < len(name) <= ID_LENGTH]:
            raise InputError(
                f"A {model._meta.verbose_name} id needs 1 to {ID_LENGTH} characters, "
                f"and {wrong[0][:40]!r} has {len(wrong[0])}."
            )
        found.update(rows.filter(external_id__in=some))
        if new := [name for name in some if name not in found]:
            bulk.insert(model, {"external_id": new}, {owner: owner_id}, unique=[owner, "external_id"])
            found.update(rows.filter(external_id__in=new))
    return found
