"""The feed of events."""

from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from workers.platforms import deliveries, events
from workers.platforms.api import pages
from workers.platforms.api.operations import operation
from workers.platforms.api.views import ApiView


class Event(serializers.Serializer):
    id = serializers.CharField(help_text="Also a delivery's `webhook-id`.")
    type = serializers.CharField()
    timestamp = serializers.DateTimeField()
    sequence = serializers.IntegerField(
        help_text="Larger for later events. Webhooks can arrive out of order."
    )
    data = serializers.DictField(help_text="Depends on the type: see the webhooks.")  # type: ignore[assignment]


class EventPage(serializers.Serializer):
    results = Event(many=True)
    next = serializers.URLField(allow_null=True, help_text="Null when there is nothing more for now.")
    cursor = serializers.CharField(help_text="Where this page ends. Keep it to go on later.")
    poll = serializers.URLField(help_text="This address with that cursor. It is never null.")


class WebhookTest(serializers.Serializer):
    webhook = serializers.IntegerField()


events.types[deliveries.TEST_EVENT] = events.EventType("An administrator asked for a test.", WebhookTest)


class EventQuery(pages.PageQuery):
    cursor = serializers.RegexField(
        r"^([0-9]{1,18}|end)$",
        required=False,
        help_text="An earlier page's `cursor`, or `end` to skip everything so far.",
        error_messages={"invalid": "This is neither a cursor from this API nor `end`."},
    )
    type = serializers.ListField(child=serializers.CharField(), required=False, max_length=20)

    def get_fields(self) -> dict[str, Any]:
        fields = super().get_fields()
        fields["type"].child = serializers.ChoiceField(sorted(events.types))  # type: ignore[attr-defined]
        return fields


class EventsView(ApiView):
    tag = "Events"

    @operation("list_events", {200: EventPage}, query=EventQuery)
    def get(self, request: Request, query: dict[str, Any]) -> Any:
        """Read the events, oldest first

        These are the events that webhooks carry. A cursor never skips or repeats one.
        """
        platform, limit, cursor = self.platform.pk, query["limit"], query.get("cursor", "0")
        start = events.end(platform) if cursor == "end" else int(cursor)
        found, position, more = events.read(platform, start, limit, query.get("type", ()))
        poll = pages.link(request, position)
        results = [events.message(event) for event in found]
        return {"results": results, "next": poll if more else None, "cursor": str(position), "poll": poll}
