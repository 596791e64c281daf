"""The Integrations entry: API keys, webhooks and their deliveries. For administrators only."""

from collections.abc import Iterator
from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.urls import URLPattern, path
from django.views.decorators.http import require_POST

from workers.platforms import home, roles
from workers.platforms.admin import deliveries, keys, webhooks
from workers.platforms.admin.base import PlatformScopedAdmin
from workers.platforms.models import Integration, Webhook
from workers.platforms.roles import Right

home.menu.append(home.Link(60, "Integrations", "admin:crowdqc_keys", Right.ADMINISTER))


@admin.register(Integration)
class IntegrationAdmin(PlatformScopedAdmin):
    platform_path = "pk"
    view_right = Right.ADMINISTER

    def get_urls(self) -> list[URLPattern]:
        first = self.route("", keys.page, "keys")
        # The admin's index links to a model under this name.
        listed: Any = path("", first.callback, name="crowdqc_platforms_integration_changelist")
        return [
            first,
            listed,
            self.route("keys/<int:pk>/revoke/", require_POST(keys.revoke), "key_revoke"),
            self.route("webhooks/", webhooks.listing, "webhooks"),
            self.route("webhooks/<int:pk>/", webhooks.page, "webhook"),
            self.route("webhooks/<int:pk>/<slug:action>/", require_POST(webhooks.act), "webhook_action"),
            self.route("deliveries/", deliveries.listing, "deliveries"),
            self.route("deliveries/<int:pk>/", deliveries.page, "delivery"),
        ]


@home.attention.append
def _failing_webhooks(request: HttpRequest) -> Iterator[home.Attention]:
    mine = Webhook.objects.filter(platform__in=roles.platform_ids(request, Right.ADMINISTER))
    for webhook in mine.exclude(last_error="")[:5]:
        title = "A webhook is failing" if webhook.active else "A failing webhook was switched off"
        detail = f"{webhook}: {webhook.last_error}"
        yield home.Attention("problem", title, detail, webhook.get_absolute_url(), "See the webhook")
