"""A posting's risk, what forces its review, and its place in the queue."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import QuerySet

from tasks_moderation import classifiers
from tasks_moderation.learning import postings as learning
from tasks_moderation.learning.model import Score
from tasks_moderation.learning.red_flags import day_one_risk
from tasks_moderation.models import Desk, Label, Posting, Rule
from tasks_moderation.models.postings import PostingQuerySet
from tasks_moderation.rulebook import Rulebook
from workers.platforms import compiled

Status = Posting.Status

TRIGGERS = {
    "report": "Reported by a worker",
    "hard_rule": "Hard rule",
    "near_copy": "Near-copy of a rejected posting",
    "edited": "Edited after a rejection",
    "high_risk": "High risk",
    "first_posting": "Requester’s first posting",
    "no_model": "No model yet",
}
"""Why a posting is reviewed, most pressing first."""

URGENT = frozenset({"report", "hard_rule", "near_copy"})
URGENT_RANK = 2
"""Added to their risk, which puts them at the head of the queue."""

AUDIT_RANK = 0.5
"""Audits come after postings that are probably improper, and before the rest: a backlog cannot bury them."""

FLAGS_KEPT = 8
ASSESSED_FIELDS = ("risk", "drivers", "triggers")
PLACED_FIELDS = ("status", "rank", "audited")

_FROM_THE_TEXT = {"hard_rule", "high_risk", "no_model"}
_WORDING = {"flag": "Red flag: “{}”", "word": "Wording: “{}”", "fact": "{}"}
_CONTENT = (
    "pk",
    "title",
    "instructions",
    "requester__external_id",
    "reward",
    "features",
    "links",
    "questions",
    "project_questions",
)


@dataclass(frozen=True)
class Assessment:
    """What the rules and the live model make of a posting's content."""

    risk: float
    drivers: list[tuple[str, str, float]]
    triggers: dict[str, str]

    def apply(self, posting: Posting) -> None:
        kept = {code: text for code, text in posting.triggers.items() if code not in _FROM_THE_TEXT}
        posting.risk, posting.drivers, posting.triggers = self.risk, self.drivers, kept | self.triggers


def contents(rows: PostingQuerySet) -> Iterator[learning.Posting]:
    """Stored postings as the classifier sees them, with their row ids as ids."""
    for pk, title, text, requester, reward, features, links, own, more in rows.values_list(
        *_CONTENT
    ).iterator():
        yield learning.Posting(str(pk), title, text, requester or "", reward, features, links, own + more)


def assess(desk: Desk, postings: Sequence[learning.Posting]) -> list[Assessment]:
    """Call outside any transaction: it takes a while and writes nothing."""
    rulebook, model = Rulebook(_rules(desk.pk)), classifiers.live_model(desk)
    scores: Iterable[Score | None] = model.score(postings) if model and postings else [None] * len(postings)
    return [_assessment(rulebook, posting, score) for posting, score in zip(postings, scores, strict=True)]


@compiled.query
def _rules(desk_id: int) -> QuerySet[Rule]:
    return Rule.objects.filter(desk=desk_id)


def _assessment(rulebook: Rulebook, posting: learning.Posting, score: Score | None) -> Assessment:
    matches = rulebook.find(posting.text)
    phrases = list(dict.fromkeys(match.phrase for match in matches))
    drivers = [("flag", phrase, 0.0) for phrase in phrases[:FLAGS_KEPT]]
    triggers = {}
    if hard := [f"“{phrase}”" for phrase in phrases if rulebook.is_hard(phrase)]:
        triggers["hard_rule"] = f"A hard rule matches {', '.join(hard[:FLAGS_KEPT])}."
    if score is None:
        triggers["no_model"] = "No model had been trained yet to judge it."
        return Assessment(day_one_risk(matches), drivers, triggers)
    if score.decision == "review":
        triggers["high_risk"] = "Its risk is above the model’s threshold."
    drivers += [(reason.kind, reason.text, reason.weight) for reason in score.reasons]
    return Assessment(score.risk, drivers, triggers)


def place(desk: Desk, posting: Posting) -> None:
    """Set the status and the rank that follow from the posting's label and triggers."""
    if posting.label and "report" not in posting.triggers:
        posting.status = Status.APPROVED if posting.label == Label.PROPER else Status.REJECTED
        posting.rank = None
    elif posting.triggers:
        posting.status = Status.WAITING
        posting.rank = posting.risk + (URGENT_RANK if URGENT & posting.triggers.keys() else 0)
    else:
        if posting.status in ("", Status.WAITING):
            posting.audited = posting.audited or random.random() < desk.audit_share
        posting.status = Status.ALLOWED
        posting.rank = AUDIT_RANK if posting.audited else None


def triggers(posting: Posting) -> list[dict[str, Any]]:
    return [
        {"code": code, "name": name, "text": posting.triggers[code], "urgent": code in URGENT}
        for code, name in TRIGGERS.items()
        if code in posting.triggers
    ]


def reasons(posting: Posting) -> list[str]:
    """In plain words: what forces a review, and then what drove the risk."""
    forced = [trigger["text"] for trigger in triggers(posting)]
    return forced + [_WORDING[kind].format(text) for kind, text, _ in posting.drivers]
