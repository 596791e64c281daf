"""A large simulated marketplace. All its workers and answers are in one project, the hardest case."""

import csv
from datetime import timedelta
from importlib.resources import files
from uuid import uuid4

import numpy as np
from django.db import transaction
from django.utils import timezone

from benchmarks.load_crowd import OPTIONS
from tasks_moderation import desks, intake, retraining
from workers.formats.question_rows import QuestionRow
from workers.hits.models import Assignment, Participation
from workers.platforms import bulk, jobs
from workers.platforms.audit import Actor
from workers.platforms.models import Platform
from workers.projects import names, projects, questions
from workers.projects.models import Answer, Batch, Project
from workers.screening import appeals, decisions
from workers.simulation.crowds import make_crowd

ACTOR = Actor("benchmark")
GOLD_EACH, OTHERS_EACH = 4, 6


def fill_project(platform: Platform, workers: int) -> Project:
    """Each worker has submitted one HIT of ten answers. There are two questions for each worker."""
    rng, now = np.random.default_rng(0), timezone.now()
    count, gold, each = 2 * workers, workers // 50, GOLD_EACH + OTHERS_EACH
    truth, difficulty = rng.integers(len(OPTIONS), size=count), rng.normal(0, 1.2, count)
    project = projects.create(platform, "Pictures", ACTOR, simulated=True)
    rows = [
        QuestionRow(
            f"q{n}",
            text=f"What is in picture {n}?",
            options=tuple(OPTIONS),
            group=f"album {n % 50}",
            gold=(OPTIONS[truth[n]],) if n < gold else (),
        )
        for n in range(count)
    ]
    questions.store(project, rows, ACTOR)
    question_ids = np.array(project.questions.order_by("pk").values_list("pk", flat=True))
    worker_ids = sorted(names.worker_ids(platform.pk, [f"w{n}" for n in range(workers)]).values())

    others = np.concatenate([gold + rng.permutation(count - gold) for _ in range(4)])[: OTHERS_EACH * workers]
    asked = np.column_stack(
        [[rng.choice(gold, GOLD_EACH, replace=False) for _ in worker_ids], others.reshape(workers, -1)]
    )
    crowd = make_crowd(rng, workers - workers // 7, workers // 7, ability=1.5)
    chosen = [
        one.answer(rng, truth[q], difficulty[q], len(OPTIONS)) for one, q in zip(crowd, asked, strict=True)
    ]
    times = [now - timedelta(days=30) * (1 - n / workers) for n in range(workers)]
    with transaction.atomic():
        same = {"project_id": project.pk}
        bulk.insert(Batch, {"created_at": times}, same | {"kind": Batch.Kind.SUBMISSION})
        batch_ids = list(project.batches.order_by("pk").values_list("pk", flat=True))
        answers = {
            "question_id": question_ids[asked].ravel().tolist(),
            "worker_id": np.repeat(worker_ids, each).tolist(),
            "batch_id": np.repeat(batch_ids, each).tolist(),
            "label": np.array(OPTIONS)[np.concatenate(chosen)].tolist(),
            "seconds": rng.uniform(3, 9, asked.size).tolist(),
            "submitted_at": [time for time in times for _ in range(each)],
        }
        bulk.insert(Answer, answers, same, unique=["question_id", "worker_id"])
        hits = {
            "id": [uuid4() for _ in worker_ids],
            "worker_id": worker_ids,
            "batch_id": batch_ids,
            "question_ids": question_ids[asked].tolist(),
            "replies": [
                {str(pk): [OPTIONS[option], 6.0] for pk, option in zip(ids, options, strict=True)}
                for ids, options in zip(question_ids[asked].tolist(), chosen, strict=True)
            ],
            **dict.fromkeys(["created_at", "submitted_at", "expires_at"], times),
        }
        done = {"status": "submitted", "price": 0.01, "answers": each, "gold_answers": GOLD_EACH}
        bulk.insert(Assignment, hits, same | done)
        bulk.insert(Participation, {"worker_id": worker_ids, "last_submitted_at": times}, same)
    jobs.run_queued()
    return project


def fill_decisions(project: Project) -> None:
    """An operator has confirmed one proposed exclusion in four, and some of those workers have appealed."""
    proposed = list(project.verdicts.proposed().values_list("pk", flat=True))
    decisions.confirm(project.verdicts.filter(pk__in=proposed[::4]), ACTOR)
    for verdict in project.verdicts.filter(pk__in=proposed[::40]):
        appeals.file(project, verdict.worker, "I did my best.")


def fill_desk(platform: Platform, postings: int) -> None:
    """Variations on the demo's postings. The first have labels, and train the classifier for the rest."""
    with files("tasks_moderation").joinpath("demo_postings.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    rng, desk = np.random.default_rng(0), desks.of(platform.pk)
    words = " ".join(row["instructions"] for row in rows).split()
    labelled = max(postings // 50, 40)
    arrivals = [
        intake.Arrival(
            f"p{n}",
            f"{row['title']} {n}",
            " ".join([row["instructions"], *(words[at] for at in rng.integers(len(words), size=25))]),
            f"requester {rng.integers(postings // 20)}",
            float(row["reward"]),
            label=row["model_label"] if n < labelled else "",
        )
        for n, row in enumerate(rows[at] for at in rng.integers(len(rows), size=postings))
    ]
    intake.receive(desk, arrivals[:labelled], ACTOR)
    retraining.request(desk)
    jobs.run_queued()
    desk.refresh_from_db()
    for some in bulk.slices(arrivals[labelled:], 5_000):
        intake.receive(desk, some, ACTOR)
