"""Taking files in, and showing what importing them would do."""

from collections.abc import Iterator
from dataclasses import asdict
from datetime import timedelta
from hashlib import sha256
from pathlib import PurePath
from typing import Any

import polars as pl
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils import timezone

from workers.formats import columns
from workers.formats.answers import AnswerFile
from workers.formats.errors import ChoiceNeeded, InputError, RowErrors, quoted
from workers.formats.exports import LABEL_STUDIO, TURKLE
from workers.formats.layout import Layout
from workers.formats.privacy import without_personal_data
from workers.formats.reading import read_table
from workers.formats.report import counted
from workers.formats.sources import Upload, check_size
from workers.formats.tables import ROW, Table
from workers.platforms import bulk
from workers.platforms.audit import Actor
from workers.platforms.models import Platform
from workers.projects import projects
from workers.projects.imports import plans
from workers.projects.models import Answer, Import, ImportFile, Project

PREVIEWS_KEPT_FOR = timedelta(days=7)
SAMPLE_ROWS = 6
SAMPLE_COLUMNS = 60


def read(kind: str, file: UploadedFile) -> Table:
    """An uploaded file's table, with personal data dropped before anything is kept."""
    name = file.name or kind
    check_size(name, file.size or 0)
    table = read_table(Upload(name, file.read()), kind.removesuffix("s"))
    about_people = kind != ImportFile.Kind.QUESTIONS or table.find(*columns.WORKER)
    return without_personal_data(table) if about_people else table


def receive(into: Project | Platform, tables: dict[str, Table], actor: Actor, name: str = "") -> Import:
    """Take the tables, by kind, and preview them. Given a platform, start a project for them."""
    packed = {kind: table.to_bytes() for kind, table in tables.items()}
    digest = sha256()
    for kind in sorted(packed):
        digest.update(kind.encode() + packed[kind].partition(b"\n")[2])
    names = [table.name for table in tables.values()]
    with transaction.atomic():
        stale = Import.objects.filter(
            state=Import.State.PREVIEW, created_at__lt=timezone.now() - PREVIEWS_KEPT_FOR
        )
        stale.delete()
        project = into
        if isinstance(project, Platform):
            project = projects.create(project, name or PurePath(names[0]).stem[:200], actor)
        upload = project.imports.create(
            name=", ".join(names),
            fingerprint=digest.hexdigest(),
            made_project=project is not into,
            uploaded_by=actor.name,
            preview={"problem": {"text": plans.CUT_SHORT}},
        )
    # Previewed first, which frees the cells before the database driver makes its copies of the file.
    _preview(upload, tables, Layout())
    ImportFile.objects.bulk_create(
        ImportFile(of=upload, kind=kind, table=table) for kind, table in packed.items()
    )
    return upload


def reread(upload: Import, layout: Layout) -> None:
    """Preview the kept files again under another layout."""
    _preview(upload, plans.kept_tables(upload), layout)


def _preview(upload: Import, tables: dict[str, Table], layout: Layout) -> None:
    preview = _start_of(tables[ImportFile.Kind.ANSWERS]) if ImportFile.Kind.ANSWERS in tables else {}
    try:
        plan = plans.make(upload.project, tables, layout)
        preview |= _summary(plan) | {"advice": list(_advice(upload.project, plan, layout))}
    except InputError as error:
        preview["problem"] = _problem(error)
    # Only while it is a preview: another tab may have started the import meanwhile.
    Import.objects.filter(pk=upload.pk, state=Import.State.PREVIEW).update(
        layout=asdict(layout), preview=preview
    )
    upload.refresh_from_db(fields=["state", "layout", "preview"])


def _start_of(table: Table) -> dict[str, Any]:
    shown = table.frame.select(ROW, *table.header[:SAMPLE_COLUMNS]).head(SAMPLE_ROWS).rows()
    return {"header": table.header, "cells": [[row, *(cell[:80] for cell in cells)] for row, *cells in shown]}


def _summary(plan: plans.Plan) -> dict[str, Any]:
    summary: dict[str, Any] = {"notes": plan.notes, "gold": len(plan.gold)}
    if plan.answers:
        frame = plan.answers.frame
        counts = frame["label"].value_counts().sort("count", "label", descending=[True, False])
        first = frame.select("row", "question", "worker", "label").bottom_k(
            SAMPLE_ROWS, by=["row", "question"]
        )
        summary["report"] = asdict(plan.answers.report)
        summary["labels"], summary["label_count"] = counts.head(8).rows(), len(counts)
        summary["scale"] = plan.answers.scale
        summary["question_count"] = plan.answers.report.questions
        summary["answers"] = [
            {"question": question, "worker": worker, "label": label, "gold": plan.gold.get(question, ())}
            for _, question, worker, label in sorted(first.rows())
        ]
    elif not plan.uploaded_questions:
        summary["first_keys"] = list(plan.gold.items())[:SAMPLE_ROWS]
    if plan.uploaded_questions:
        answered = plan.answers.names("question") if plan.answers else []
        summary["question_count"] = len({*answered, *(row.id for row in plan.uploaded_questions)})
        summary["questions"] = [asdict(row) for row in plan.uploaded_questions[:SAMPLE_ROWS]]
    return summary


def _advice(project: Project, plan: plans.Plan, layout: Layout) -> Iterator[str]:
    """What the operator may want to change before importing."""
    if plan.corrected:
        which = f"{counted(len(plan.corrected), 'question')} ({quoted(plan.corrected)})"
        yield f"This replaces the stored gold of {which}, and everyone is scored again."
    if not (file := plan.answers):
        return
    existing, conflicting = _already_stored(project, file)
    if existing:
        other = f" For {conflicting:,} of them the file has another label, and the stored one stands."
        new = counted(len(file.frame) - existing, "new one")
        text = f"The project already has {existing:,} of these answers, which leaves {new}."
        yield text + other if conflicting else text
    if not plan.gold and not project.gold.exists():
        yield "There is no gold, so workers can be judged only by how they agree. You can upload gold later."
    labels = file.names("label")
    if 2 < len(labels) <= 11 and all(map(str.isdecimal, labels)) and not (file.scale or project.scale):
        yield "The labels are numbers. If they are a rating, tick “The options are ordered”."
    if file.report.kind in (LABEL_STUDIO, TURKLE) and not layout.source_name:
        known = Answer.objects.of(project).filter(worker__external_id__in=file.names("worker")[:1000])
        if known.exists():
            yield (
                "The project already has workers with these ids. If this file is from another installation, "
                "they are other people: give it a source name under “Other details”."
            )


def _already_stored(project: Project, file: AnswerFile) -> tuple[int, int]:
    """How many of the file's answers the project has, and how many of those with another label."""
    stored, columns = Answer.objects.of(project), ["question", "worker", "label"]
    if not stored.exists():
        return 0, 0
    given = file.frame.select(pl.col(columns).cast(pl.String))
    questions = project.questions.values_list("pk", flat=True)
    rows = stored.values_list("question__external_id", "worker__external_id", "label")
    found = [
        pl.DataFrame(list(rows.filter(question__in=ids)), dict.fromkeys(columns, pl.String), orient="row")
        for some in bulk.slices(file.names("question"))
        if (ids := list(questions.filter(external_id__in=some)))
    ]
    if not found:
        return 0, 0
    both = given.join(pl.concat(found), ["question", "worker"])
    return len(both), int((both["label"] != both["label_right"]).sum())


def _problem(error: InputError) -> dict[str, Any]:
    if isinstance(error, RowErrors):
        return {"text": str(error), "file": error.name, "rows": error.problems, "count": error.count}
    if isinstance(error, ChoiceNeeded):
        return {"text": error.cause, "field": error.field, "choices": list(error.choices.items())}
    return {"text": str(error)}
