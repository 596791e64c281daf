"""Scoring postings, and deciding on them."""

from collections.abc import Sequence
from typing import Any

from rest_framework.request import Request
from rest_framework.response import Response

from tasks_moderation import announcements, decisions, desks, intake, reports
from tasks_moderation.api import shapes
from tasks_moderation.models import Posting
from workers.platforms.api import pages
from workers.platforms.api.errors import Refusal
from workers.platforms.api.operations import Many, operation
from workers.platforms.api.views import ApiView
from workers.projects import names
from workers.projects.models import Worker

_AS_STORED = ("title", "instructions", "reward", "links", "questions", "features", "created_at")
_EDITED = "The posting was edited at the same moment."


def _show(postings: Sequence[Posting]) -> list[dict[str, Any]]:
    return [
        state | {name: getattr(posting, name) for name in _AS_STORED} | {"crowd": _crowd(posting)}
        for posting, state in zip(postings, announcements.states(postings), strict=True)
    ]


def _crowd(posting: Posting) -> dict[str, Any] | None:
    view = {"label": posting.crowd_label, "risk": posting.crowd_risk, "votes": posting.crowd_votes}
    return view if posting.crowd_label else None


def _current() -> Any:
    return Posting.objects.current().select_related("requester", "project")


class PostingsView(ApiView):
    tag = "Postings"

    @operation(
        "score_postings",
        {200: (shapes.PostingState, pages.page_of(shapes.PostingState))},
        body=Many(shapes.NewPosting, or_one=True, most=intake.MAX_AT_ONCE),
    )
    def post(self, request: Request, body: Any) -> Any:
        """Score postings

        One posting is answered with its state, and a list with `results` in the same order. A repeat
        changes nothing, and an edited posting is scored again.
        """
        arrivals = body if isinstance(body, list) else [body]
        states = announcements.states(intake.receive(desks.of(self.platform.pk), arrivals, self.actor))
        return {"results": states, "next": None} if isinstance(body, list) else states[0]

    @operation("list_postings", {200: pages.page_of(shapes.Posting)}, query=shapes.PostingQuery)
    def get(self, request: Request, query: dict[str, Any]) -> Any:
        """List postings, oldest first"""
        filters = {"status": "status", "requester": "requester__external_id"}
        chosen = {lookup: query[name] for name, lookup in filters.items() if name in query}
        page = pages.page(request, query, _current().filter(desk=self.platform.pk, **chosen), lambda row: row)
        return page | {"results": _show(page["results"])}


class OnePostingView(ApiView):
    tag = "Postings"
    suffix_in_route = ""

    def locate(self, arguments: dict[str, Any]) -> None:
        arguments["posting"] = self.find(_current(), via="desk__platform", external_id=arguments.pop("id"))

    def http_method_not_allowed(self, request: Any, *args: Any, **kwargs: Any) -> Any:
        # An id can end like one of the addresses under a posting, which have no GET of their own.
        whole = _current().filter(desk=self.platform.pk, external_id=f"{kwargs['id']}/{self.suffix_in_route}")
        if self.suffix_in_route and request.method == "GET" and (posting := whole.first()):
            return Response(_show([posting])[0])
        return super().http_method_not_allowed(request, *args, **kwargs)


class PostingView(OnePostingView):
    @operation("get_posting", {200: shapes.Posting})
    def get(self, request: Request, posting: Posting) -> Any:
        """Get a posting's state"""
        return _show([posting])[0]


class DecisionView(OnePostingView):
    suffix_in_route = "decision"

    @operation("decide_posting", {200: shapes.Posting, 409: _EDITED}, body=shapes.PostingDecision)
    def post(self, request: Request, posting: Posting, body: dict[str, Any]) -> Any:
        """Send your own moderator's decision

        `improper` rejects the posting and pauses its project, and `proper` approves it. Either becomes an
        expert label, in place of any earlier one.
        """
        if body.pop("version", posting.version) != posting.version:
            raise Refusal(409, f"The posting is now at version {posting.version}. Judge that one.")
        try:
            decisions.decide(posting, actor=self.actor, **body)
        except decisions.Conflict as problem:
            raise Refusal(409, str(problem)) from None
        return _show([posting])[0]

    @operation("undo_posting_decision", {200: shapes.Posting, 409: _EDITED})
    def delete(self, request: Request, posting: Posting) -> Any:
        """Undo the latest decision

        The one before it, if any, stands again. A repeat changes nothing.
        """
        try:
            posting = decisions.undo_newest(posting, self.actor)
        except decisions.Conflict as problem:
            raise Refusal(409, str(problem)) from None
        return _show([posting])[0]


class ReportsView(OnePostingView):
    suffix_in_route = "reports"

    @operation("report_posting", {200: shapes.Posting}, body=shapes.PostingReport)
    def post(self, request: Request, posting: Posting, body: dict[str, Any]) -> Any:
        """Pass on a worker's report

        It sends the posting to review, whatever its score.
        """
        name = body["worker"]
        worker = Worker(pk=names.worker_ids(self.platform.pk, [name])[name])
        return _show([reports.file(posting, worker, body.get("reason", ""))])[0]
