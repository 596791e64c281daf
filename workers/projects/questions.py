"""Adding and editing questions."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import Q, QuerySet

from workers.formats.choices import is_offered
from workers.formats.errors import InputError, quoted
from workers.formats.question_rows import QuestionRow, checked
from workers.formats.report import counted
from workers.platforms import audit, bulk, compiled
from workers.platforms.audit import Actor
from workers.projects import gold, projects, signals
from workers.projects.models import Answer, Project, Question

FIELDS = ("text", "options", "multiple", "image_url", "audio_url", "difficulty_hint", "group", "explanation")

Details = dict[str, Any]

in_use: list[Q] = []
"""Higher apps add the conditions under which a question must outlast the undoing of its import."""


@dataclass(frozen=True)
class Stored:
    created: int
    updated: int
    unchanged: int
    gold: int
    """How many keys were added or changed."""
    edits: dict[str, dict[str, list[Any]]] = field(repr=False)
    """For each updated question, the old and the new value of each field that changed."""


@transaction.atomic
def store(project: Project, rows: Sequence[QuestionRow], actor: Actor, batch_id: int | None = None) -> Stored:
    """Add questions or update them by id, all or nothing. What a row leaves empty keeps its stored value."""
    projects.lock(project)
    before = details(project, [row.id for row in rows])
    given = {row.id: row for row in merged(project, rows, before)}
    after = {name: details_of(row) for name, row in given.items()}
    edits = {
        name: changes
        for name, old in before.items()
        if (changes := {each: [old[each], new] for each, new in after[name].items() if old[each] != new})
    }
    created = [name for name in after if name not in before]
    # An edit by hand or by the API adopts a question, so that undoing the import that made it leaves it be.
    makers = {name: before[name]["first_batch"] if batch_id else None for name in edits}
    write(
        project,
        {name: after[name] | {"first_batch": makers.get(name, batch_id)} for name in [*created, *edits]},
    )
    if created or edits:
        action = "Edited questions" if edits else "Added questions"
        subject = f"{project.name}: {counted(len(created) + len(edits), 'question')}"
        audit.record(project.platform_id, actor, action, subject)
    keys = gold.set_keys(project, {name: row.gold for name, row in given.items() if row.gold}, actor)
    return Stored(len(created), len(edits), len(before) - len(edits), keys, edits)


def merged(project: Project, rows: Sequence[QuestionRow], before: Mapping[str, Details]) -> list[QuestionRow]:
    """The rows completed from their stored `details`. Raises `InputError` for any that cannot be stored."""
    found: dict[str, QuestionRow] = {}
    for row in rows:
        try:
            complete = checked(_completed(row, before[row.id]) if row.id in before else row)
        except InputError as error:
            raise InputError(f"Question {quoted([row.id])}: {error}") from None
        if found.setdefault(row.id, complete) != complete:
            raise InputError(f"Question {row.id!r} is given twice, with different contents.")
    narrowed = {
        old["pk"]: row
        for name, old in before.items()
        if (row := found[name]).options
        and (list(row.options), row.several) != (old["options"], old["multiple"])
    }
    for pk, label in _labels_given(project, list(narrowed)):
        if not is_offered(label, (row := narrowed[pk]).options, row.several):
            raise InputError(
                f"Question {row.id!r} already has the answer {label!r}, "
                f"which is not among the new options {quoted(row.options)}."
            )
    return list(found.values())


def details(project: Project, names: Iterable[str]) -> dict[str, Details]:
    """The `FIELDS` of those of these questions that exist, with `pk`, `first_batch` and `gold__accepted`."""
    stored = project.questions.values("external_id", "pk", "first_batch", "gold__accepted", *FIELDS)
    return {
        row.pop("external_id"): row
        for some in bulk.slices(list(names))
        for row in stored.filter(external_id__in=some)
    }


def write(project: Project, rows: Mapping[str, Details]) -> None:
    """Put each question's `FIELDS` and `first_batch` in place, unchecked. The caller holds the project."""
    if not rows:
        return
    fields = [*FIELDS, "first_batch"]
    same = {"project_id": project.pk}
    bulk.insert(Question, columns(rows, fields), same, unique=["project_id", "external_id"], update=fields)
    written = project.questions.values_list("pk", flat=True)
    ids = [pk for some in bulk.slices(list(rows)) for pk in written.filter(external_id__in=some)]
    signals.questions_changed.send(Project, project=project, question_ids=ids)


def withdraw(project: Project, question_ids: Sequence[int]) -> None:
    """Ask nobody else for their vote on these. Call inside a transaction."""
    projects.lock(project)
    project.questions.filter(pk__in=question_ids).update(withdrawn=True)
    signals.questions_changed.send(Project, project=project, question_ids=question_ids)


def columns(rows: Mapping[str, Details], fields: Sequence[str] = FIELDS) -> dict[str, list[Any]]:
    """Questions by id, as `bulk.insert` takes them."""
    return {"external_id": list(rows)} | {name: [row[name] for row in rows.values()] for name in fields}


def details_of(row: QuestionRow) -> Details:
    own = {"options": list(row.options), "multiple": row.several}
    return {name: own[name] if name in own else getattr(row, name) for name in FIELDS}


def _completed(row: QuestionRow, old: Details) -> QuestionRow:
    kept = {name: old[name] for name in FIELDS if getattr(row, name, 0) in ("", None)}
    if not row.options:
        kept |= {"options": tuple(old["options"]), "several": row.several or old["multiple"]}
    complete = QuestionRow(**vars(row) | kept)
    for key in () if row.gold else old["gold__accepted"] or ():
        if not is_offered(key, complete.options, complete.several):
            raise InputError(f"its gold {key!r} is not among the new options. Give the gold again.")
    return complete


def _labels_given(project: Project, question_ids: Sequence[int]) -> Iterator[tuple[int, str]]:
    for some in bulk.slices(question_ids):
        answers = Answer.objects.of(project).filter(question__in=some)
        yield from answers.values_list("question_id", "label").distinct()


def held(ids: list[int]) -> QuerySet[Question]:
    """Reading these, after `projects.share`, makes their estimates and openings the caller's to change."""
    return Question.objects.filter(compiled.among("pk", ids)).select_for_update(no_key=True).order_by("pk")
