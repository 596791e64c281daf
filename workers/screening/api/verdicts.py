"""Workers' verdicts, and an operator's decisions on them."""

from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.request import Request

from workers.formats.errors import quoted
from workers.platforms.api import pages
from workers.platforms.api.errors import Refusal
from workers.platforms.api.fields import Body, Id, Items, Text, Time
from workers.platforms.api.operations import operation
from workers.projects import projects
from workers.projects.api.views import MAX_WORKERS, ProjectView, workers_named
from workers.screening import decisions, verdicts
from workers.screening.models import Standing, Verdict, VerdictChange
from workers.screening.models.verdicts import METHOD_FIELDS, explain

HISTORY_SHOWN = 100


def standing(**kwargs: Any) -> serializers.ChoiceField:
    return serializers.ChoiceField(Standing.values, **kwargs)


class Worker(serializers.Serializer):
    """A worker's standing in a project. Each method's own verdict is under its name."""

    worker = serializers.CharField()
    verdict = standing(help_text="In force: an operator's if there is one, else the chosen method's.")
    enforced = serializers.BooleanField(help_text="An exclusion that is not enforced is only a proposal.")
    overridden = serializers.BooleanField(help_text="Whether an operator decided it.")
    reason = serializers.CharField()
    flags = serializers.CharField(help_text="Space-separated.")
    ability = serializers.FloatField(allow_null=True, help_text="In logits, on the method's scale.")
    ability_se = serializers.FloatField(allow_null=True)
    p_fraud = serializers.FloatField(allow_null=True, help_text="The chance that they are not reading.")
    answers = serializers.IntegerField()
    gold_answers = serializers.IntegerField()
    gold_accuracy = serializers.FloatField(allow_null=True)
    expected_accuracy = serializers.FloatField(allow_null=True, help_text="On the typical question.")
    infit = serializers.FloatField(allow_null=True)
    outfit = serializers.FloatField(allow_null=True)
    person_fit = serializers.FloatField(allow_null=True)
    changed_at = serializers.DateTimeField()


# One of the names has a hyphen.
Worker._declared_fields.update({method: standing() for method in METHOD_FIELDS})

_COLUMNS = {name: name for name in Worker._declared_fields} | {
    "worker": "worker__external_id",
    "verdict": "value",
    "overridden": "ruling",
    "reason": "computed_reason",
}
_COLUMNS.update(METHOD_FIELDS.items())


class PastVerdict(serializers.Serializer):
    created_at = serializers.DateTimeField()
    kind = serializers.ChoiceField(VerdictChange.Kind.values)
    before = standing(allow_blank=True)
    after = standing()
    enforced = serializers.BooleanField()
    reason = serializers.CharField()
    actor = serializers.CharField(help_text="Empty for a screening.")


class WorkerWithHistory(Worker):
    history = PastVerdict(many=True, help_text=f"The latest {HISTORY_SHOWN} changes, newest first.")


class WorkerQuery(pages.PageQuery):
    verdict = pages.any_of(standing())
    enforced = serializers.BooleanField(required=False)
    worker = pages.any_of()
    flag = serializers.SlugField(required=False)
    changed_since = Time(required=False)


def _values(rows: QuerySet[Verdict]) -> QuerySet[Verdict, dict[str, Any]]:
    return rows.values("pk", "worker_id", "ruling_reason", *_COLUMNS.values())


def _show(row: dict[str, Any]) -> dict[str, Any]:
    reason = explain(row["ruling"], row["ruling_reason"], row["computed_reason"])
    shown = {name: row[source] for name, source in _COLUMNS.items()}
    return shown | {"reason": reason, "overridden": bool(row["ruling"])}


class WorkersView(ProjectView):
    tag = "Screening"

    @operation("list_workers", {200: pages.page_of(Worker)}, query=WorkerQuery)
    def get(self, request: Request, query: dict[str, Any]) -> Any:
        """List the workers, with their verdicts"""
        rows = pages.filtered(
            self.project.verdicts.all(),
            query,
            verdict="value__in",
            enforced="enforced",
            flag="flags__contains",
            changed_since="changed_at__gte",
        )
        if "worker" in query:
            rows = rows.filter(worker__in=self.platform.workers.filter(external_id__in=query["worker"]))
        return pages.page(request, query, _values(rows), _show, key="worker_id")


class WorkerView(ProjectView):
    tag = "Screening"

    @operation("get_worker", {200: WorkerWithHistory})
    def get(self, request: Request, id: str) -> Any:  # noqa: A002
        """Get one worker's verdict and its history"""
        row = self.find(_values(self.project.verdicts.all()), "worker__platform", worker__external_id=id)
        history = VerdictChange.objects.filter(verdict=row["pk"]).order_by("-pk")
        return _show(row) | {"history": list(history.values(*PastVerdict._declared_fields)[:HISTORY_SHOWN])}


class Decision(Body):
    example = {"action": "override", "workers": ["ann"], "verdict": "retain", "reason": "Known to us."}

    action = serializers.ChoiceField(
        ["override", "confirm", "release", "reinstate"],
        help_text="`override` sets a verdict that screenings leave alone, and `release` hands it back. "
        "`confirm` enforces a proposed exclusion. `reinstate` lifts one and starts the evidence afresh.",
    )
    workers = Items(child=Id(), min_length=1, max_length=MAX_WORKERS)
    verdict = standing(required=False, help_text="For `override` only.")
    reason = Text(decisions.MAX_REASON_LENGTH, default="", help_text="Needed to override or reinstate.")

    def validate(self, given: dict[str, Any]) -> dict[str, Any]:
        if ("verdict" in given) != (given["action"] == "override"):
            raise serializers.ValidationError({"verdict": ["Give this with `override`, and only then."]})
        return given


class DecisionResult(serializers.Serializer):
    changed = serializers.IntegerField(help_text="Leaves out those for whom the action meant nothing.")
    workers = Worker(many=True)


class DecisionsView(ProjectView):
    tag = "Screening"

    @operation("decide_verdicts", {200: DecisionResult}, body=Decision)
    def post(self, request: Request, body: dict[str, Any]) -> Any:
        """Override verdicts, or confirm or lift exclusions"""
        named = self.platform.workers.filter(external_id__in=body["workers"])
        selected = self.project.verdicts.filter(worker__in=named)
        with transaction.atomic():
            projects.lock(self.project)
            strangers = set(body["workers"]) - set(selected.values_list("worker__external_id", flat=True))
            if body["action"] == "override":
                for worker in workers_named(self.platform, list(strangers)):
                    verdicts.of(self.project, worker)
                changed = decisions.override(selected, body["verdict"], self.actor, body["reason"])
            elif strangers:
                raise Refusal(404, f"These workers have no verdict here: {quoted(sorted(strangers))}.")
            else:
                changed = getattr(decisions, body["action"])(selected, self.actor, body["reason"])
        return {
            "changed": changed,
            "workers": [_show(row) for row in _values(selected).order_by("worker_id")],
        }
