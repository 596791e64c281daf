"""What the postings endpoints take and return."""

import math
from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from typing import Any

from rest_framework import serializers

from tasks_moderation import announcements, intake, models, reports, scoring
from workers.platforms import events
from workers.platforms.api import fields, pages
from workers.projects.models.projects import ID_LENGTH

MAX_FEATURES = 200
MAX_LISTED = 1000

_STATUSES = [status for status in models.Posting.Status.values if status != models.Posting.Status.REPLACED]


class Amount(fields.Text):
    """A number, which may be written as in a file's cell. Empty is the same as null."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(longest=100, **kwargs)

    def to_internal_value(self, data: Any) -> float | None:
        if not (text := super().to_internal_value(data)):
            return None
        with suppress(ValueError):
            if math.isfinite(amount := float(text)):
                return amount
        raise serializers.ValidationError("Expected a number.")


class NewPosting(serializers.Serializer):
    """Any other field is taken as a feature, as a further column of a file is."""

    id = fields.Id(help_text="The platform's own id. Sending it with other content is an edit.")
    title = fields.Text(intake.MAX_TEXT, required=False)
    instructions = fields.Text(intake.MAX_TEXT)
    requester = fields.Text(ID_LENGTH, required=False)
    reward = Amount(required=False)
    links = fields.Items(child=fields.Text(intake.MAX_TEXT), required=False, max_length=MAX_LISTED)
    questions = fields.Items(child=fields.Text(intake.MAX_TEXT), required=False, max_length=MAX_LISTED)
    features = serializers.DictField(
        required=False,
        help_text="Strings, numbers or booleans. Names that start with `requester` describe the requester.",
    )
    project = fields.Text(
        ID_LENGTH, required=False, help_text="The slug of a project, which a rejection pauses."
    )
    label = serializers.ChoiceField(  # type: ignore[assignment]
        models.Label.values,
        required=False,
        allow_blank=True,
        allow_null=True,
        help_text="Your own moderators' decision, where they have made one.",
    )

    def to_internal_value(self, data: Any) -> Any:
        checked = super().to_internal_value(data)
        given = {name: data[name] for name in data if name not in self.fields.fields} | checked.get(
            "features", {}
        )
        return intake.Arrival(**checked | {"features": _features(given), "label": checked.get("label") or ""})


def _features(given: Mapping[str, Any]) -> dict[str, str]:
    """Spelled as a file's are, so that a posting is the same whichever way it comes."""
    if len(given) > MAX_FEATURES:
        raise serializers.ValidationError(
            {"features": [f"A posting can have {MAX_FEATURES} features at most."]}
        )
    features = {}
    for name, value in given.items():
        if isinstance(value, dict | list):
            close = get_close_matches(name[:100], list(NewPosting._declared_fields), 1)
            hint = f" Did you mean {close[0]!r}?" if close else ""
            raise serializers.ValidationError(
                {name[:100]: [f"A feature is a string, number or boolean.{hint}"]}
            )
        features["_".join(name.lower().split())] = "" if value is None else str(value)
    return features


class PostingState(serializers.Serializer):
    id = serializers.CharField()
    version = serializers.IntegerField(help_text="From 1; each edit adds one.")
    risk = serializers.FloatField(
        help_text="From 0 to 1: the chance that it is improper, once there is a model."
    )
    decision = serializers.ChoiceField(
        ["allow", "review"], help_text="Publish it only while this is `allow`."
    )
    reasons = serializers.ListField(
        child=serializers.CharField(), help_text="For moderators, not requesters."
    )
    triggers = serializers.ListField(
        child=serializers.ChoiceField(list(scoring.TRIGGERS)), help_text="What sent it to review."
    )
    status = serializers.ChoiceField(_STATUSES, help_text="Only a person approves or rejects.")
    label = serializers.ChoiceField(models.Label.values, allow_null=True)  # type: ignore[assignment]
    rule = serializers.CharField(allow_null=True)
    message = serializers.CharField(allow_null=True, help_text="In words fit for the requester.")
    requester = serializers.CharField(allow_null=True)
    project = serializers.CharField(allow_null=True)


class CrowdView(serializers.Serializer):
    label = serializers.ChoiceField(models.Label.values)  # type: ignore[assignment]
    risk = serializers.FloatField()
    votes = serializers.IntegerField()


class Posting(PostingState):
    title = serializers.CharField(allow_blank=True)
    instructions = serializers.CharField(allow_blank=True)
    reward = serializers.FloatField(allow_null=True)
    links = serializers.ListField(child=serializers.CharField(allow_blank=True))
    questions = serializers.ListField(child=serializers.CharField(allow_blank=True))
    features = serializers.DictField(child=serializers.CharField(allow_blank=True))
    crowd = CrowdView(allow_null=True)
    created_at = serializers.DateTimeField(help_text="When this version arrived.")


class PostingQuery(pages.PageQuery):
    status = serializers.ChoiceField(_STATUSES, required=False)
    requester = fields.Id(required=False)


class PostingDecision(fields.Body):
    label = serializers.ChoiceField(models.Label.values)  # type: ignore[assignment]
    rule = fields.Text(
        ID_LENGTH,
        required=False,
        help_text="A rule's slug or name, or else your own words for the requester.",
    )
    note = fields.Text(
        reports.REASON_LENGTH, required=False, help_text="Added to the message for the requester."
    )
    version = fields.Whole(
        required=False,
        min_value=1,
        help_text="The version that was judged. If it has been edited since, a 409.",
    )


class PostingReport(fields.Body):
    worker = fields.Id()
    reason = fields.Text(reports.REASON_LENGTH, required=False)


class Vote(fields.Body):
    posting = fields.Id()
    worker = fields.Id()
    label = serializers.ChoiceField(models.Label.values)  # type: ignore[assignment]


class VoteCounts(serializers.Serializer):
    received = serializers.IntegerField()
    stored = serializers.IntegerField(help_text="The new ones. A worker's first vote on a posting stands.")


class ModerationRule(serializers.Serializer):
    slug = serializers.CharField()
    name = serializers.CharField()
    explanation = serializers.CharField()


class LabelsNeeded(serializers.Serializer):
    improper = serializers.IntegerField()
    proper = serializers.IntegerField()


class LiveModel(serializers.Serializer):
    version = serializers.IntegerField()
    created_at = serializers.DateTimeField()
    threshold = serializers.FloatField()
    target_recall = serializers.FloatField()
    auc = serializers.FloatField(allow_null=True, help_text="This and the next two are on held-out labels.")
    recall = serializers.FloatField(allow_null=True)
    review_share = serializers.FloatField(allow_null=True)


class Moderation(serializers.Serializer):
    waiting = serializers.IntegerField(help_text="Postings in the queue.")
    labels_needed = LabelsNeeded(help_text="Before a model can be trained.")
    model = LiveModel(allow_null=True)
    rules = ModerationRule(many=True)


events.types[announcements.SCORED] = events.EventType(
    "A posting was allowed or sent to review: on arrival, or later by a new model, a rule or a report.",
    PostingState,
)
events.types[announcements.DECIDED] = events.EventType(
    "A person approved or rejected a posting, or undid that.", PostingState
)
