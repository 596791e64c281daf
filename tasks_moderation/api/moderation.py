"""The desk as a whole: its rules and model, outside votes, and training."""

from typing import Any

from rest_framework.request import Request

from tasks_moderation import crowd_review, desks, retraining
from tasks_moderation.api import shapes
from workers.platforms.api.errors import Refusal
from workers.platforms.api.jobs import Job, show_job
from workers.platforms.api.operations import Many, operation
from workers.platforms.api.views import ApiView
from workers.projects.models import Batch


class ModerationView(ApiView):
    tag = "Postings"

    @operation("get_moderation", {200: shapes.Moderation})
    def get(self, request: Request) -> Any:
        """Get the rules, the live model and the length of the queue"""
        desk = desks.of(self.platform.pk)
        model = None
        if live := desk.live:
            known = live.summary | {"version": live.version, "created_at": live.created_at}
            model = {name: known[name] for name in shapes.LiveModel._declared_fields}
        return {
            "waiting": desk.postings.queue().count(),
            "labels_needed": vars(retraining.labels_needed(desk)),
            "model": model,
            "rules": list(desk.rules.values("slug", "name", "explanation")),
        }


class VotesView(ApiView):
    tag = "Postings"

    @operation("add_votes", {200: shapes.VoteCounts}, body=Many(shapes.Vote))
    def post(self, request: Request, body: list[dict[str, str]]) -> Any:
        """Send your own crowd's votes on postings

        Voters are screened and their votes merged in the background.
        """
        posting, worker, label = ([vote[name] for vote in body] for name in ("posting", "worker", "label"))
        desk = desks.of(self.platform.pk)
        stored = crowd_review.store_votes(desk, Batch.Kind.API, posting, worker, label, self.actor)
        return {"received": len(body), "stored": stored}


class TrainingsView(ApiView):
    tag = "Postings"

    @operation("train_moderation_model", {202: Job, 409: "There are too few expert labels."})
    def post(self, request: Request) -> Any:
        """Retrain now

        The job's result says whether the new model went live. By default this happens by itself.
        """
        desk = desks.of(self.platform.pk)
        needed = retraining.labels_needed(desk)
        if needed.total:
            message = (
                f"Training needs {needed.improper} more improper and {needed.proper} more proper postings."
            )
            raise Refusal(409, message, "too_few_labels")
        return show_job(retraining.request(desk))
