"""A person's decision on a posting, and undoing it. Nothing else rejects."""

from collections import defaultdict
from collections.abc import Sequence

from django.db import transaction

from tasks_moderation import announcements, copies, crowd_review, desks, holds, rescoring, retraining, scoring
from tasks_moderation.models import Desk, ExpertLabel, Label, Posting
from workers.formats.errors import InputError
from workers.platforms import audit
from workers.platforms.audit import Actor

NO_RULE_NAMED = "This task does not follow the platform’s rules."

_DECIDED_FIELDS = ("label", "imported_label", "status", "rank")


class Conflict(InputError):
    """The posting is no longer as the moderator saw it."""


def standing(posting: Posting) -> ExpertLabel | None:
    return posting.labels.filter(undone=False).last() if posting.label else None


@transaction.atomic
def decide(
    posting: Posting, label: str, actor: Actor, rule: str = "", note: str = "", *, seen: int | None = None
) -> ExpertLabel:
    """Approve or reject. The same decision again changes nothing.

    `rule` is a rule's short name or name; anything else is kept as the platform's own words. A moderator's
    page passes `seen`, the id of the decision that stood when it was shown (0 for none), and is refused if
    that has changed or somebody else holds the posting.
    """
    desk = _locked(posting)
    before = standing(posting)
    if seen is not None:
        if before and before.pk != seen:
            raise Conflict(f"{before.actor} has already decided on “{posting}”.")
        if posting.is_claimed and posting.claimed_by_id != actor.user_id:
            raise Conflict(f"{posting.claimed_by} is reviewing “{posting}”.")
    rule, message = _wording(desk, rule, note) if label == Label.IMPROPER else ("", note)
    repeat = before and (before.label, before.rule, before.message) == (label, rule, message)
    if before and repeat and posting.rank is None:
        return before
    made = ExpertLabel(posting=posting, label=label, rule=rule, message=message)
    record(desk, [made], actor)
    action = "Approved a posting" if label == Label.PROPER else "Rejected a posting"
    audit.record(desk.pk, actor, action, _subject(posting), message)
    announcements.announce(desk, announcements.DECIDED, [posting])
    return made


def record(desk: Desk, labels: Sequence[ExpertLabel], actor: Actor) -> None:
    """Store labels with all their effects but the audit row and the events. The desk's lock must be held."""
    alike = defaultdict(list)
    for made in labels:
        posting = made.posting
        made.actor, made.user_id = actor.name, actor.user_id
        made.before = {"label": posting.label, "holds_project": posting.holds_project}
        if made.label == Label.IMPROPER:
            made.message = made.message or NO_RULE_NAMED
        if report := posting.triggers.pop("report", None):
            made.before["report"] = report
            posting.save(update_fields=["triggers"])
        posting.label = made.label
        scoring.place(desk, posting)
        alike[tuple(getattr(posting, name) for name in _DECIDED_FIELDS)].append(posting.pk)
        holds.set_hold(posting, made.label == Label.IMPROPER, actor)
    for values, pks in alike.items():
        fields = dict(zip(_DECIDED_FIELDS, values, strict=True))
        Posting.objects.filter(pk__in=pks).update(claimed_by=None, claimed_until=None, **fields)
    ExpertLabel.objects.bulk_create(labels)
    _labels_changed(desk, labels)


@transaction.atomic
def undo(made: ExpertLabel, actor: Actor) -> Posting:
    """Put the posting, and its project, back as they were before the decision."""
    posting = made.posting
    desk = _locked(posting)
    if standing(posting) != made:
        raise Conflict(f"That decision on “{posting}” no longer stands, so there is nothing to undo.")
    made.undone = True
    made.save(update_fields=["undone"])
    posting.label = made.before["label"]
    if "report" in made.before:
        posting.triggers.setdefault("report", made.before["report"])
    scoring.place(desk, posting)
    posting.save(update_fields=["label", "triggers", *scoring.PLACED_FIELDS])
    holds.set_hold(posting, made.before["holds_project"], actor)
    _labels_changed(desk, [made])
    audit.record(desk.pk, actor, "Undid a decision on a posting", _subject(posting))
    announcements.announce(desk, announcements.DECIDED, [posting])
    return posting


@transaction.atomic
def undo_newest(posting: Posting, actor: Actor) -> Posting:
    """Undo the decision that was made last. Asking again does not go on to the one before."""
    _locked(posting)
    newest = posting.labels.last()
    return undo(newest, actor) if newest and not newest.undone else posting


def _locked(posting: Posting) -> Desk:
    desk = posting.desk
    desks.lock(desk)
    posting.refresh_from_db()
    if posting.status == Posting.Status.REPLACED:
        raise Conflict(f"“{posting}” has been edited since, and the new version has been scored again.")
    return desk


def _wording(desk: Desk, rule: str, note: str) -> tuple[str, str]:
    """The rule as it is stored, and the message for the requester."""
    words = rule
    for known in desk.rules.all():
        if rule.casefold() in (known.slug.casefold(), known.name.casefold()):
            rule, words = known.slug, f"{known.name}. {known.explanation}"
            break
    return rule, "\n\n".join(filter(None, [words, note])) or NO_RULE_NAMED


def _labels_changed(desk: Desk, labels: Sequence[ExpertLabel]) -> None:
    if moved := [made.posting for made in labels if Label.IMPROPER in (made.label, made.before["label"])]:
        copies.index(desk, moved)
        rescoring.request_copies(desk)
    retraining.count_labels(desk, len(labels))
    crowd_review.request_tally(desk, delay=60)


def _subject(posting: Posting) -> str:
    return f"{posting.external_id}: {posting}"
