"""An operator's own changes to one question."""

from dataclasses import replace

from django.db import transaction

from workers.formats.errors import InputError
from workers.formats.question_rows import QuestionRow
from workers.platforms import audit
from workers.platforms.audit import Actor
from workers.projects import gold, projects, questions, signals
from workers.projects.models import Project, Question

_OPTIONAL = ("text", "image_url", "audio_url", "difficulty_hint", "group", "explanation")


@transaction.atomic
def add(project: Project, row: QuestionRow, actor: Actor) -> None:
    """A row with no id gets the next free number."""
    projects.lock(project)
    taken = project.questions.values("pk")
    if row.id and taken.filter(external_id=row.id).exists():
        raise InputError(f"There is already a question with the id {row.id!r}.")
    number = taken.count() + 1
    while not row.id:
        if not taken.filter(external_id=f"q{number}").exists():
            row = replace(row, id=f"q{number}")
        number += 1
    questions.store(project, [row], actor)


@transaction.atomic
def change(project: Project, row: QuestionRow, actor: Actor) -> None:
    """Make a question just as the row has it: unlike in an upload, what is left empty is cleared."""
    if not row.gold:
        gold.set_keys(project, {row.id: []}, actor)
    stored = questions.store(project, [row], actor)
    details = questions.details(project, [row.id])[row.id]
    wanted = details | {name: getattr(row, name) for name in _OPTIONAL}
    if wanted != details:
        questions.write(project, {row.id: wanted})
        if not stored.updated:
            audit.record(project.platform_id, actor, "Edited questions", f"{project.name}: question {row.id}")


@transaction.atomic
def remove(project: Project, question: Question, actor: Actor) -> None:
    """Only while nobody has been given it, so that no work is lost."""
    projects.lock(project)
    if is_in_use(question):
        raise InputError("Workers have been given this question, so it cannot be deleted.")
    audit.record(project.platform_id, actor, "Deleted a question", f"{project.name}: question {question}")
    ids = [question.pk]
    question.delete()
    signals.questions_changed.send(Project, project=project, question_ids=ids)


def is_in_use(question: Question) -> bool:
    return question.answers.exists() or question.leases.exists()
