"""Setting, correcting and removing gold keys."""

from collections.abc import Collection, Mapping

from django.db import transaction

from workers.formats.choices import is_offered
from workers.formats.errors import InputError
from workers.platforms import audit, bulk
from workers.platforms.audit import Actor
from workers.projects import names, projects, signals
from workers.projects.models import GoldQuestion, Project, Question


@transaction.atomic
def set_keys(project: Project, keys: Mapping[str, Collection[str]], actor: Actor, reason: str = "") -> int:
    """Give questions their accepted answers, and return how many keys changed.

    No accepted answers makes it an ordinary question again. Any change re-scores everyone.
    """
    projects.lock(project)
    ids = names.question_ids(project, keys)
    before: dict[str, list[str]] = {}
    for some in bulk.slices(list(ids.values())):
        stored = Question.objects.filter(pk__in=some)
        for name, options, multiple, accepted in stored.values_list(
            "external_id", "options", "multiple", "gold__accepted"
        ):
            if strange := [label for label in keys[name] if not is_offered(label, options, multiple)]:
                raise InputError(f"{min(strange)!r} is not an option of question {name!r}.")
            before[name] = accepted or []
    after = {name: key for name in keys if (key := sorted(set(keys[name]))) != before[name]}
    if not after:
        return 0
    for some in bulk.slices([ids[name] for name in after if not after[name]]):
        GoldQuestion.objects.filter(pk__in=some).delete()
    kept = [name for name in after if after[name]]
    bulk.insert(
        GoldQuestion,
        {"question_id": [ids[name] for name in kept], "accepted": [after[name] for name in kept]},
        {"project_id": project.pk},
        unique=["question_id"],
        update=["accepted"],
    )
    corrected = {name: [before[name], after[name]] for name in after if before[name]}
    which = f"question {next(iter(after))}" if len(after) == 1 else f"{len(after):,} questions"
    action = "Corrected gold" if corrected else "Added gold"
    audit.record(project.platform_id, actor, action, f"{project.name}: {which}", reason, corrected=corrected)
    signals.gold_changed.send(Project, project=project, question_ids=[ids[name] for name in after])
    return len(after)
