"""Advice on a worker, their link, and their redirection."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from workers.hits import advice, links, redirection
from workers.platforms.api.fields import MAX_ROWS, Body, Id, Items, Number, Slug, Text
from workers.platforms.api.operations import operation
from workers.platforms.api.views import ApiView
from workers.projects.api.views import MAX_WORKERS, ProjectView, workers_named
from workers.projects.models import Project, Worker
from workers.screening.api.verdicts import standing
from workers.screening.decisions import MAX_REASON_LENGTH

MAX_PROJECTS = 100


class Candidates(Body):
    worker = Id()
    questions = Items(child=Id(), default=list, max_length=MAX_ROWS)


class Fit(serializers.Serializer):
    question = serializers.CharField()
    chance = serializers.FloatField(help_text="That the worker, if honest, gets it right.")
    difficulty = serializers.FloatField()
    suitable = serializers.BooleanField(help_text="Not barred by an exclusion, a redirection or the floor.")


class Advice(serializers.Serializer):
    worker = serializers.CharField()
    verdict = standing()
    enforced = serializers.BooleanField()
    reason = serializers.CharField()
    redirected = serializers.BooleanField(help_text="Whether they should get easier work.")
    questions = Fit(many=True)


class AdviceView(ProjectView):
    tag = "Live work"

    @operation("get_advice", {200: Advice}, body=Candidates, writes=False)
    def post(self, request: Request, body: dict[str, Any]) -> Any:
        """See how well questions fit a worker

        For platforms that assign work themselves. Nothing is leased or stored, so a read-only key will do.
        """
        # No row has the id 0, so a stranger is advised on as a newcomer without being stored.
        worker = self.platform.workers.filter(external_id=body["worker"]).first() or Worker(pk=0)
        given = advice.advise(self.project, worker, body["questions"])
        return {"worker": body["worker"]} | vars(given) | {"questions": list(map(vars, given.questions))}


class Invitation(Body):
    example = {"worker": "ann", "projects": ["pets"]}

    worker = Id()
    projects = Items(
        child=Slug(), default=list, max_length=MAX_PROJECTS, help_text="To add to those on their link."
    )


class WorkerLink(serializers.Serializer):
    worker = serializers.CharField()
    url = serializers.URLField(help_text="Whoever has it can work as them.")
    projects = serializers.ListField(child=serializers.CharField())


class LinksView(ApiView):
    tag = "Live work"

    @operation("issue_worker_link", {200: WorkerLink}, body=Invitation)
    def post(self, request: Request, body: dict[str, Any]) -> Any:
        """Get the link to a worker's pages

        It stays the same until it is revoked.
        """
        invited = [self.find(Project, slug=slug) for slug in body["projects"]]
        [worker] = workers_named(self.platform, [body["worker"]])
        link = links.issue(worker, self.actor, invited)
        slugs = sorted(links.projects_of(link).values_list("slug", flat=True))
        return {"worker": worker.external_id, "url": links.url(link, request), "projects": slugs}


class LinkView(ApiView):
    tag = "Live work"

    @operation("revoke_worker_link", {204: "The worker's links no longer work."})
    def delete(self, request: Request, worker: str) -> Any:
        """Revoke a worker's link"""
        links.revoke(self.find(Worker, external_id=worker), self.actor)


class ChosenWorkers(Body):
    workers = Items(child=Id(), min_length=1, max_length=MAX_WORKERS)
    reason = Text(MAX_REASON_LENGTH, default="", help_text="For the audit log.")


class Redirection(ChosenWorkers):
    example = {"workers": ["ann"], "reason": "Asked for easier work."}

    ceiling = Number(required=False, allow_null=True, help_text="They get no question more difficult.")
    send_to = Slug(required=False, allow_null=True, help_text="A project to work on instead.")


class WorkerCount(serializers.Serializer):
    workers = serializers.IntegerField()


class RedirectionsView(ProjectView):
    tag = "Live work"

    @operation("redirect_workers", {200: WorkerCount}, body=Redirection)
    def post(self, request: Request, body: dict[str, Any]) -> Any:
        """Give workers easier work, whatever their verdicts"""
        send_to = body.get("send_to") and self.find(Project, slug=body["send_to"])
        workers = workers_named(self.platform, body["workers"])
        count = redirection.redirect(
            self.project, workers, self.actor, body["reason"], body.get("ceiling"), send_to
        )
        return {"workers": count}


class LiftRedirectionsView(ProjectView):
    tag = "Live work"

    @operation("lift_redirections", {200: WorkerCount}, body=ChosenWorkers)
    def post(self, request: Request, body: dict[str, Any]) -> Any:
        """Let workers' verdicts alone decide their work again"""
        workers = list(self.platform.workers.filter(external_id__in=body["workers"]))
        return {"workers": redirection.restore(self.project, workers, self.actor, body["reason"])}
