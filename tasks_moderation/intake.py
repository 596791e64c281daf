"""Receiving postings: new ones, repeats and edits."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction
from django.db.models import DateTimeField, QuerySet

from tasks_moderation import announcements, copies, crowd_review, decisions, desks, project_texts, scoring
from tasks_moderation.learning import postings as learning
from tasks_moderation.learning.near_copies import Fingerprint, fingerprint
from tasks_moderation.models import Desk, ExpertLabel, Posting, Requester
from tasks_moderation.models.postings import HEADING_LENGTH
from tasks_moderation.rulebook import Rulebook
from workers.formats.errors import InputError, quoted
from workers.platforms import audit, bulk, compiled
from workers.platforms.audit import Actor
from workers.projects.models import Project
from workers.projects.models.projects import ID_LENGTH

MAX_TEXT = 200_000
"""Characters in one posting, with its links, questions and features."""
MAX_AT_ONCE = 10_000
_CONTENT = ("title", "instructions", "reward", "features", "links", "questions")

Status = Posting.Status


@dataclass(frozen=True)
class Arrival(learning.Posting):
    """A posting as a platform sends it."""

    project: str = ""
    """A project's slug. When empty, an earlier version's project stays."""
    label: str = ""
    """The decision of the platform's own moderators, if they have made one."""


@dataclass(frozen=True)
class _Draft:
    """An arrival, with all that can be worked out before the desk is locked."""

    arrival: Arrival
    project: Project | None
    project_questions: list[str]

    @property
    def content(self) -> learning.Posting:
        return replace(self.arrival, questions=self.arrival.questions + self.project_questions)

    @property
    def fields(self) -> dict[str, Any]:
        own = {name: getattr(self.arrival, name) for name in _CONTENT}
        return own | {"project": self.project, "project_questions": self.project_questions}

    def repeats(self, stored: Posting) -> bool:
        return str(stored.requester or "") == self.arrival.requester and all(
            getattr(stored, name) == value for name, value in self.fields.items()
        )


def check(arrivals: Iterable[Arrival]) -> None:
    """Refuse what could not be stored, before anything is."""
    seen: dict[str, Arrival] = {}
    for arrival in arrivals:
        texts = [arrival.title, arrival.instructions, *arrival.links, *arrival.questions]
        texts += [f"{name}{value}" for name, value in arrival.features.items()]
        problem = ""
        if seen.setdefault(arrival.id, arrival) != arrival:
            problem = "is given twice, with different content"
        elif (size := sum(map(len, texts))) > MAX_TEXT:
            problem = f"has {size:,} characters. The limit is {MAX_TEXT:,}"
        elif len(arrival.requester) > ID_LENGTH:
            problem = f"has a requester id of more than {ID_LENGTH} characters"
        elif any("\0" in text for text in (arrival.id, arrival.requester, *texts)):
            problem = "contains a null character"
        if problem:
            raise InputError(f"Posting {quoted([arrival.id])} {problem}.")


def receive(desk: Desk, arrivals: Sequence[Arrival], actor: Actor) -> list[Posting]:
    """Score and store postings, all or none, and return each one's current version in the order given.

    A repeat changes nothing. An edit is scored again, as a new version.
    """
    if len(arrivals) > MAX_AT_ONCE:
        raise InputError(f"Send at most {MAX_AT_ONCE:,} postings at once, not {len(arrivals):,}.")
    check(arrivals)
    unique = list({arrival.id: arrival for arrival in arrivals}.values())
    drafts = _drafts(desk, unique)
    contents = [draft.content for draft in drafts]
    scored = list(zip(drafts, scoring.assess(desk, contents), map(fingerprint, contents), strict=True))
    with transaction.atomic():
        desks.lock(desk)
        stored = current(desk, [arrival.id for arrival in unique])
        # Those with a label go first, so that the rest are checked against any that are rejected.
        for labelled in (True, False):
            if some := [each for each in scored if bool(each[0].arrival.label) == labelled]:
                _store(desk, some, stored, actor)
        crowd_review.request_daily_share(desk)
    return [stored[arrival.id] for arrival in arrivals]


def current(desk: Desk, ids: Sequence[str]) -> dict[str, Posting]:
    pks = Posting.objects.filter(desk=desk, external_id__in=ids).current().values_list("pk", flat=True)
    return {posting.external_id: posting for posting in _in_full(list(pks))}


@compiled.query
def _in_full(pks: list[int]) -> QuerySet[Posting]:
    return Posting.objects.filter(compiled.among("pk", pks)).select_related("requester", "project")


def receive_again(posting: Posting, actor: Actor) -> None:
    """Score a posting again if its project's questions have changed."""
    content = {name: getattr(posting, name) for name in _CONTENT}
    receive(
        posting.desk, [Arrival(posting.external_id, requester=str(posting.requester or ""), **content)], actor
    )


def _drafts(desk: Desk, arrivals: list[Arrival]) -> list[_Draft]:
    earlier = Posting.objects.filter(desk=desk, external_id__in=[each.id for each in arrivals])
    slugs = dict(earlier.current().filter(project__isnull=False).values_list("external_id", "project__slug"))
    slugs |= {arrival.id: arrival.project for arrival in arrivals if arrival.project}
    ties: dict[str | None, tuple[Project | None, list[str]]] = {None: (None, [])}
    for slug in set(slugs.values()):
        project = Project.objects.filter(platform=desk.pk, slug=slug).first()
        if project is None or project.pk == desk.crowd_project_id:
            raise InputError(f"There is no project {quoted([slug])} to tie a posting to.")
        ties[slug] = project, project_texts.of(project, Rulebook(desk.rules.all()))
    return [_Draft(arrival, *ties[slugs.get(arrival.id)]) for arrival in arrivals]


def _store(
    desk: Desk,
    scored: list[tuple[_Draft, scoring.Assessment, Fingerprint]],
    stored: dict[str, Posting],
    actor: Actor,
) -> None:
    """Write the drafts, and leave their current versions in `stored`."""
    requesters, newcomers = _requesters(desk, {draft.arrival.requester for draft, _, _ in scored} - {""})
    fresh, replaced = [], []
    for draft, assessment, print_ in scored:
        sent, before = draft.arrival, stored.get(draft.arrival.id)
        if before and draft.repeats(before):
            continue
        posting = Posting(
            desk_id=desk.pk,
            external_id=sent.id,
            requester=requesters.get(sent.requester),
            heading=_heading(sent),
            bands=copies.pack(print_.bands),
            signature=print_.signature,
            **draft.fields,
        )
        if sent.requester in newcomers and desk.review_first_posting:
            newcomers.remove(sent.requester)
            posting.triggers["first_posting"] = "It is the requester’s first posting."
        if before:
            _inherit(posting, before)
            replaced.append(before.pk)
        assessment.apply(posting)
        stored[sent.id] = posting
        fresh.append(posting)
    copies.mark(desk, fresh)
    for posting in fresh:
        scoring.place(desk, posting)
    if replaced:
        Posting.objects.filter(pk__in=replaced).update(status=Status.REPLACED, rank=None, holds_project=False)
        if desk.crowd_project:
            crowd_review.withdraw(desk.crowd_project, replaced)
    _insert(desk, fresh)
    if scored[0][0].arrival.label:
        _label(
            desk, [(stored[draft.arrival.id], draft.arrival.label) for draft, _, _ in scored], fresh, actor
        )
    else:
        announcements.announce(desk, announcements.SCORED, fresh)


def _heading(arrival: Arrival) -> str:
    words = " ".join((arrival.title.strip() or arrival.instructions).split(maxsplit=HEADING_LENGTH))
    return words if len(words) <= HEADING_LENGTH else words[: HEADING_LENGTH - 1] + "…"


def _insert(desk: Desk, postings: list[Posting]) -> None:
    """Like `bulk_create`, but faster. Times take their defaults."""
    fields = (each for each in Posting._meta.concrete_fields if not isinstance(each, DateTimeField))
    names = [each.attname for each in fields if not each.primary_key]
    bulk.insert(Posting, {name: [getattr(posting, name) for posting in postings] for name in names})
    rows = Posting.objects.filter(desk=desk, external_id__in=[posting.external_id for posting in postings])
    pks = {(name, version): pk for name, version, pk in rows.values_list("external_id", "version", "pk")}
    for posting in postings:
        posting.pk, posting._state.adding = pks[posting.external_id, posting.version], False


def _inherit(posting: Posting, before: Posting) -> None:
    """An edit is no way out of a review that a person still owes."""
    posting.version = before.version + 1
    posting.holds_project = before.holds_project and before.project_id == posting.project_id
    if before.status == Status.REJECTED:
        posting.triggers["edited"] = "An earlier version was rejected."
    elif before.status == Status.WAITING:
        owed = ("report",) if before.label else ("report", "edited", "first_posting")
        posting.triggers |= {code: before.triggers[code] for code in owed if code in before.triggers}


def _label(desk: Desk, labels: list[tuple[Posting, str]], fresh: list[Posting], actor: Actor) -> None:
    """Take the labels that came with the text. Sending one again does not overrule a later decision."""
    new = [(posting, label) for posting, label in labels if posting.imported_label != label]
    if not new:
        return
    for posting, label in new:
        posting.imported_label = label
    made = [ExpertLabel(posting=posting, label=label) for posting, label in new]
    decisions.record(desk, made, actor)
    audit.record(desk.pk, actor, "Imported expert labels", f"{len(new):,} of {len(labels):,} postings")
    # A platform that brings its history need not be told of decisions that it made long ago.
    history = {posting.pk for posting in fresh if posting.version == 1}
    news = [posting for posting, _ in new if posting.pk not in history]
    announcements.announce(desk, announcements.DECIDED, news)


def _requesters(desk: Desk, names: set[str]) -> tuple[dict[str, Requester], set[str]]:
    """Each name's row, and the names never seen before."""
    rows = Requester.objects.filter(desk=desk, external_id__in=names)
    found = {row.external_id: row for row in rows}
    new = names - found.keys()
    made = Requester.objects.bulk_create(Requester(desk=desk, external_id=name) for name in sorted(new))
    return found | {row.external_id: row for row in made}, new
