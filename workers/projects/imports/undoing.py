"""Taking an import back: it disappears at once, and its rows are then removed a few at a time."""

from collections.abc import Mapping
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet

from workers.formats.choices import is_offered
from workers.platforms import audit, bulk, jobs
from workers.platforms.audit import Actor
from workers.projects import gold, projects, questions, signals
from workers.projects.models import Answer, Batch, Import, Project

ANSWERS_PER_TRANSACTION = 10_000
QUESTIONS_PER_TRANSACTION = 2_000


def undo(attempt: jobs.Attempt, upload: Import, actor: Actor) -> None:
    """Whatever someone has changed again since the import, or a later import has too, is left."""
    from workers.projects.imports import repeats  # Loads polars, which start-up can do without.

    project = upload.project
    if upload.batch and not upload.batch.hidden:
        repeats.hand_over_answers(attempt, upload)
        repeats.hand_over_answered(attempt, upload)
        answered = Answer.objects.filter(batch=upload.batch).values_list("question_id", flat=True)
        question_ids = list(answered.distinct())
        made = project.questions.filter(first_batch=upload.batch.pk)
        others = Answer.objects.filter(question=OuterRef("pk")).exclude(batch=upload.batch)
        used = list(made.filter(Exists(others)).values_list("pk", flat=True))
        with attempt.writing():
            projects.lock(project)
            project.refresh_from_db()
            Batch.objects.filter(pk=upload.batch.pk).update(hidden=True)
            repeats.hand_over_questions(upload)
            _restore(project, upload.replaced, actor, f"Undid the import of {upload.name}")
            # Questions that others rely on must not drop out of sight with the batch, even briefly.
            for condition in [Q(gold__isnull=False), *questions.in_use]:
                used += made.filter(condition).values_list("pk", flat=True).distinct()
            for some in bulk.slices(used):
                made.filter(pk__in=some).update(first_batch=None)
            upload.bans.all().delete()
            upload.change(replaced={}, repeats=b"")
            audit.record(project.platform_id, actor, "Undid an import", f"{project.name}: {upload.name}")
            if withdrawn := list(made.exclude(options=[]).values_list("pk", flat=True)):
                signals.questions_changed.send(Project, project=project, question_ids=withdrawn)
            if question_ids:
                signals.answers_changed.send(Project, project=project, question_ids=question_ids)
    remove_hidden(attempt, upload)
    with attempt.writing():
        upload.files.all().delete()
        upload.change(state=Import.State.UNDONE, preview=upload.summary)


def remove_hidden(attempt: jobs.Attempt, upload: Import) -> None:
    """Delete the import's hidden batch, with the questions that it made and that nothing else has used."""
    project = upload.project
    batch = project.batches.filter(pk=upload.batch_id or 0, hidden=True).first()
    if batch is None:
        return
    _delete(attempt, project, Answer.objects.filter(batch=batch), ANSWERS_PER_TRANSACTION, "answers")
    unused = ~Exists(Answer.objects.filter(question=OuterRef("pk")))
    made = project.questions.filter(unused, first_batch=batch.pk, gold=None)
    for condition in questions.in_use:
        made = made.exclude(condition)
    _delete(attempt, project, made, QUESTIONS_PER_TRANSACTION, "questions")
    with attempt.writing():
        projects.lock(project)
        upload.change(batch=None)
        batch.delete()
        project.batches.filter(pk=upload.shared_batch_id or 0, answers=None).delete()
        # Any of its questions that are still in use come back into sight.
        signals.questions_changed.send(Project, project=project, question_ids=[])


def _delete(attempt: jobs.Attempt, project: Project, rows: QuerySet, step: int, noun: str) -> None:
    """Delete in ranges of ids, whose ends are found without holding up writers."""
    ids = rows.order_by("pk").values_list("pk", flat=True)
    total, done = ids.count(), 0
    while some := list(ids[:step]):
        attempt.progress(done / max(total, 1), f"Removing {noun}: {done:,} of {total:,}")
        with attempt.writing():
            projects.lock(project)
            rows.filter(pk__range=(some[0], some[-1])).delete()
        done += len(some)
        ids = rows.filter(pk__gt=some[-1]).order_by("pk").values_list("pk", flat=True)


def _restore(project: Project, replaced: Mapping[str, Any], actor: Actor, reason: str) -> None:
    edits, keys = replaced["questions"], replaced["gold"]
    now = questions.details(project, {*edits, *keys})
    for name in edits.keys() & now.keys():
        now[name] |= {field: old for field, (old, new) in edits[name].items() if now[name][field] == new}
    questions.write(project, {name: now[name] for name in edits if name in now})
    earlier = {
        name: [key for key in old if is_offered(key, now[name]["options"], now[name]["multiple"])]
        for name, (old, new) in keys.items()
        if name in now and now[name]["gold__accepted"] == new
    }
    gold.set_keys(project, earlier, actor, reason)
    if "scale" in replaced and project.scale == replaced["scale"][1]:
        projects.update(project, actor, reason, scale=replaced["scale"][0])
