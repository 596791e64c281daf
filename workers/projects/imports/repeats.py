"""What an import repeats of earlier ones, so that undoing those takes nothing of its own away.

An answer is stored once, in the batch of the first import that brought it. Each later one keeps a compact
table of its own version, by the answer's id, and takes the answer over when the first is undone.
"""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from io import BytesIO
from typing import Any

import polars as pl
from django.db.models import Exists, OuterRef, QuerySet

from workers.platforms import bulk, jobs
from workers.projects import projects, signals
from workers.projects.models import Answer, Import, Project

_OWN = ("label", "seconds", "submitted_at")


def table(given: pl.DataFrame, answer_ids: Sequence[int]) -> pl.DataFrame:
    """Rows of a file, each under the id of the stored answer that it repeats."""
    return given.select(*_OWN).with_columns(pl.col("label").cast(pl.String), pk=pl.Series(answer_ids))


def packed(tables: Sequence[pl.DataFrame]) -> bytes:
    file = BytesIO()
    if tables:
        pl.concat(tables).write_parquet(file)
    return file.getvalue()


def hand_over_answers(attempt: jobs.Attempt, upload: Import) -> None:
    """Give each of the import's answers that a later one repeated to the first that did. Safe to repeat."""
    held = Answer.objects.filter(batch=upload.batch)
    heirs = {heir: pl.read_parquet(bytes(heir.repeats)) for heir in _later(upload) if heir.repeats}
    for heir, repeated in heirs.items():
        for part in repeated.iter_slices():
            attempt.progress(0, f"Keeping the answers that {heir.name} has too")
            with attempt.writing():
                projects.lock(upload.project)
                rows = held.filter(pk__in=part["pk"].to_list())
                if found := list(rows.values_list("pk", "question_id", "worker_id", "label")):
                    stored = pl.DataFrame(found, ["pk", "question_id", "worker_id", "old"], orient="row")
                    moving = part.join(stored, "pk")
                    _move(upload, heir, moving.drop("pk", "old").to_dict(as_series=False))
                    _recount_conflicts(heirs, moving.select("pk", "old", new="label"))


def hand_over_answered(attempt: jobs.Attempt, upload: Import) -> None:
    """Give each question that it made to the first other import with an answer to it. Safe to repeat."""
    made = upload.project.questions.filter(first_batch=upload.batch_id)
    for heir in _others(upload):
        answered = Exists(Answer.objects.filter(question=OuterRef("pk"), batch=heir.batch_id))
        for some in bulk.slices(list(made.filter(answered).values_list("pk", flat=True))):
            with attempt.writing():
                projects.lock(upload.project)
                made.filter(pk__in=some).update(first_batch=heir.batch_id)


def hand_over_questions(upload: Import) -> None:
    """Pass on the keys that it set, and its questions that others describe. The caller holds the project."""
    keys = upload.replaced["gold"]
    for heir in _later(upload):
        repeated = heir.replaced["repeated"]
        # Its own change of a key started from this import's, which is about to go.
        for name in keys.keys() & heir.replaced["gold"].keys():
            if heir.replaced["gold"][name][0] == keys[name][1]:
                heir.replaced["gold"][name][0] = keys.pop(name)[0]
        heir.replaced["gold"] |= {name: keys.pop(name) for name in repeated["gold"] if name in keys}
        heir.change(replaced=heir.replaced, outcome=heir.outcome | {"gold": len(heir.replaced["gold"])})
    # Earlier imports too: it may itself have been handed a question that they name.
    made = upload.project.questions.filter(first_batch=upload.batch_id)
    for heir in _others(upload):
        for some in bulk.slices([*heir.replaced["repeated"]["questions"], *heir.replaced["gold"]]):
            made.filter(external_id__in=some).update(first_batch=heir.batch_id)


def _others(upload: Import) -> QuerySet[Import]:
    """The imports that stand, oldest first. `upload` is being undone, so it is not among them."""
    return upload.project.imports.filter(state=Import.State.STORED).order_by("batch")


def _later(upload: Import) -> list[Import]:
    return list(_others(upload).filter(batch__gt=upload.batch_id))


def _move(upload: Import, heir: Import, columns: dict[str, list[Any]]) -> None:
    project, question_ids = upload.project, list(set(columns["question_id"]))
    columns["submitted_at"] = [
        None if time is None else datetime.fromtimestamp(time, UTC) for time in columns["submitted_at"]
    ]
    same = {"project_id": project.pk, "batch_id": heir.batch_id}
    moved = bulk.insert(
        Answer, columns, same, unique=["question_id", "worker_id"], update=[*_OWN, "batch_id"]
    )
    _add_to_outcome(heir, answers=moved, existing=-moved)
    signals.answers_changed.send(Project, project=project, question_ids=question_ids)


def _recount_conflicts(heirs: Mapping[Import, pl.DataFrame], labels: pl.DataFrame) -> None:
    """Each import counts the stored labels that differ from its own, and these went from `old` to `new`."""
    for heir, repeated in heirs.items():
        both = repeated.join(labels, "pk")
        before, after = (int((both["label"] != both[name]).sum()) for name in ("old", "new"))
        _add_to_outcome(heir, conflicting=after - before)


def _add_to_outcome(upload: Import, **counts: int) -> None:
    upload.change(
        outcome=upload.outcome | {name: upload.outcome[name] + more for name, more in counts.items()}
    )
