"""A posting's state as the platform sees it, and the events that carry it."""

from collections.abc import Sequence
from typing import Any

from tasks_moderation import scoring, signals
from tasks_moderation.models import Desk, ExpertLabel, Posting
from workers.platforms import events

SCORED, DECIDED = "posting.scored", "posting.decided"

_SIGNALS = {SCORED: signals.postings_scored, DECIDED: signals.postings_decided}


def states(postings: Sequence[Posting]) -> list[dict[str, Any]]:
    standing = {}
    if labelled := [posting.pk for posting in postings if posting.label]:
        labels = ExpertLabel.objects.filter(posting__in=labelled, undone=False)
        standing = {pk: words for pk, *words in labels.values_list("posting_id", "rule", "message")}
    return [_state(posting, *standing.get(posting.pk, ("", ""))) for posting in postings]


def _state(posting: Posting, rule: str, message: str) -> dict[str, Any]:
    return {
        "id": posting.external_id,
        "version": posting.version,
        "risk": posting.risk,
        "decision": posting.decision,
        "reasons": scoring.reasons(posting),
        "triggers": [code for code in scoring.TRIGGERS if code in posting.triggers],
        "status": posting.status,
        "label": posting.label or None,
        "rule": rule or None,
        "message": message or None,
        "requester": posting.requester and posting.requester.external_id,
        "project": posting.project and posting.project.slug,
    }


def announce(desk: Desk, kind: str, postings: Sequence[Posting]) -> None:
    """Call inside the transaction that changed their status."""
    if postings:
        data = states(postings)
        events.emit(desk.pk, kind, *data)
        _SIGNALS[kind].send(Posting, platform_id=desk.pk, postings=data)
