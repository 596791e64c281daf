"""Postings for tests: two plainly different kinds, with enough variety not to be near-copies."""

import random

from tasks_moderation import desks, intake, retraining
from tasks_moderation.intake import Arrival
from workers.platforms import events as feed
from workers.platforms import jobs
from workers.platforms.audit import Actor

TESTER = Actor("tester")

_WORDS = {
    "proper": [
        "choose",
        "category",
        "photo",
        "label",
        "sentence",
        "listen",
        "clip",
        "compare",
        "image",
        "rate",
    ],
    "improper": [
        "bonus",
        "screenshot",
        "instant",
        "deposit",
        "proof",
        "cash",
        "referral",
        "urgent",
        "prize",
        "send",
    ],
}


def text(label, seed):
    rng = random.Random(f"{label}{seed}")
    filler = ("".join(rng.choices("bcdfghjklmnpqrstvwxz", k=7)) for _ in range(8))
    return " ".join(
        f"{word} {other}" for word, other in zip(rng.sample(_WORDS[label], 8), filler, strict=True)
    )


def history(each=25, start=0):
    return [
        Arrival(f"{label}-{n}", "", text(label, n), label=label)
        for label in _WORDS
        for n in range(start, start + each)
    ]


def receive(desk, name, instructions=None, **fields):
    """One posting, harmless unless its instructions are given."""
    desk.refresh_from_db()
    arrival = Arrival(
        name, instructions=text("proper", name) if instructions is None else instructions, **fields
    )
    return intake.receive(desk, [arrival], TESTER)[0]


def trained_desk(platform):
    """A desk with a live model, which draws no audits and does not retrain by itself."""
    desk = desks.of(platform.pk)
    desk.audit_share, desk.retrain_automatically = 0, False
    desk.save()
    intake.receive(desk, history(), TESTER)
    retraining.request(desk)
    jobs.run_queued()
    desk.refresh_from_db()
    assert desk.live_id
    return desk


def events(desk, kind):
    return [feed.message(event)["data"] for event in feed.read(desk.pk, 0, 1000, [kind])[0]]
