"""The demo's marketplace. A model wrote and labelled its postings, and the crowd's votes are simulated."""

import csv
from importlib.resources import files

from tasks_moderation import crowd_review, decisions, desks, intake, reports, retraining
from tasks_moderation.models import Desk, Label
from workers.platforms import jobs
from workers.platforms.audit import Actor
from workers.platforms.demo_context import Demo
from workers.projects import names, projects
from workers.projects.models import Batch, Worker
from workers.simulation.crowds import make_crowd

LABELLER = Actor("Model-labelled demo data")

_VOTES_EACH = 45
_SENT_TO_THE_CROWD = 12

Row = dict[str, str]


def seed(demo: Demo) -> None:
    with files(__package__).joinpath("demo_postings.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    past, new = ([row for row in rows if row["part"] == part] for part in ("past", "new"))
    desk = desks.of(demo.platform.pk)
    # So few postings can support only a modest recall.
    desk.simulated, desk.target_recall, desk.retrain_automatically = True, 0.9, False
    desk.save()

    # Two rounds of training, so that there is a version to roll back to.
    for some in (past[: len(past) * 2 // 3], past[len(past) * 2 // 3 :]):
        for row, posting in zip(some, intake.receive(desk, list(map(_arrival, some)), LABELLER), strict=True):
            decisions.decide(posting, row["model_label"], LABELLER, row["rule"])
        retraining.request(desk)
        jobs.run_queued()

    postings = []
    for number, row in enumerate(new):
        # Audits are drawn by turn here, so that every demo has some decided and some waiting.
        Desk.objects.filter(pk=desk.pk).update(audit_share=float(number % 3 == 0))
        postings += intake.receive(desks.of(desk.pk), [_arrival(row)], LABELLER)
        if postings[-1].audited and number % 9:
            decisions.decide(postings[-1], row["model_label"], LABELLER, row["rule"])
    _vote(demo, desk, past + new[_SENT_TO_THE_CROWD:])
    crowd_review.send(desk, [posting.pk for posting in postings[:_SENT_TO_THE_CROWD]], demo.operator)
    _report(desk)
    jobs.run_queued()
    retraining.request(desk)  # Now that the crowd has labels to add.
    Desk.objects.filter(pk=desk.pk).update(retrain_automatically=True, audit_share=Desk().audit_share)


def _arrival(row: Row) -> intake.Arrival:
    return intake.Arrival(
        row["id"], row["title"], row["instructions"], row["requester"], float(row["reward"])
    )


def _vote(demo: Demo, desk: Desk, rows: list[Row]) -> None:
    """Reviewers take a harmless mention of a password or a sign-up for the real thing, as people might."""
    wary = [
        any(word in row["title"].lower() for word in ("password", "sign up", "addresses")) for row in rows
    ]
    believed = [
        int(row["model_label"] == Label.IMPROPER or fooled) for row, fooled in zip(rows, wary, strict=True)
    ]
    votes = []
    for number, reviewer in enumerate(make_crowd(demo.random, 14, 3, ability=1.2), 1):
        asked = demo.random.choice(len(rows), _VOTES_EACH, replace=False)
        chosen = reviewer.answer(demo.random, [believed[at] for at in asked], 0, 2)
        votes += [
            (rows[at]["id"], f"reviewer-{number:02}", Label.values[choice])
            for at, choice in zip(asked, chosen, strict=True)
        ]
    posting, worker, label = zip(*votes, strict=True)
    crowd_review.store_votes(desk, Batch.Kind.IMPORT, posting, worker, label, demo.operator)
    if desk.crowd_project:
        projects.update(desk.crowd_project, demo.operator, simulated=True)


def _report(desk: Desk) -> None:
    worker = Worker(pk=names.worker_ids(desk.pk, ["reviewer-01"])["reviewer-01"])
    posting = desk.postings.get(title="Help a new novel get noticed")
    reports.file(posting, worker, "It asks me to praise a book that I have not read.")
