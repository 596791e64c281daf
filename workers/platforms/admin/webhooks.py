"""Adding and looking after webhooks."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Q, QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from workers.platforms import events, roles, sending, webhooks
from workers.platforms.admin.base import render
from workers.platforms.admin.choices import platform_field
from workers.platforms.audit import Actor
from workers.platforms.deliveries import TEST_EVENT
from workers.platforms.models import Delivery, Event, Webhook
from workers.platforms.roles import Right

RECENT_DELIVERIES = 10


class WebhookForm(forms.ModelForm):
    types = forms.MultipleChoiceField(
        label="Events",
        choices=lambda: [(name, name) for name in sorted(events.types) if name != TEST_EVENT],
        widget=forms.CheckboxSelectMultiple,
        required=False,
        help_text="With none ticked, it gets them all.",
    )

    class Meta:
        model = Webhook
        fields = ["url", "types", "active"]
        labels = {"active": "Switched on"}
        help_texts = {"active": "While it is off, events wait."}
        widgets = {"url": forms.URLInput({"placeholder": "https://example.com/crowdqc"})}

    def clean_url(self) -> str:
        url = self.cleaned_data["url"]
        Webhook._meta.get_field("url").run_validators(url)
        if sending.is_refused(url):
            raise forms.ValidationError(sending.PRIVATE)
        return url


def mine(request: HttpRequest) -> QuerySet[Webhook]:
    return Webhook.objects.filter(platform__in=roles.platform_ids(request, Right.ADMINISTER)).order_by("pk")


def listing(request: HttpRequest) -> HttpResponse:
    form = WebhookForm(_posted(request))
    del form.fields["active"]
    form.fields = {"platform": platform_field(request, Right.ADMINISTER), **form.fields}
    if form.is_valid():
        webhook = webhooks.create(actor=Actor.of(request), **form.cleaned_data)
        messages.success(request, "Added. Give the receiver the signing secret, then send a test event.")
        return redirect(webhook)
    return render(
        request,
        "crowdqc/platforms/webhooks.html",
        "Webhooks",
        tab="webhooks",
        form=form,
        webhooks=mine(request).select_related("platform"),
        kinds=sorted((name, kind.description) for name, kind in events.types.items() if name != TEST_EVENT),
    )


def page(request: HttpRequest, pk: int) -> HttpResponse:
    webhook = get_object_or_404(mine(request), pk=pk)
    # The form writes what was typed into its instance, valid or not, so it gets one of its own.
    form = WebhookForm(_posted(request), instance=mine(request).get(pk=pk))
    if form.is_valid():
        webhooks.update(webhook, Actor.of(request), **form.cleaned_data)
        messages.success(request, "Saved.")
        return redirect(webhook)
    unread = Event.objects.filter(
        Q(position__gt=webhook.position) | Q(position=None), platform=webhook.platform_id
    )
    if webhook.types:
        unread = unread.filter(type__in=webhook.types)
    return render(
        request,
        "crowdqc/platforms/webhook.html",
        "Webhook",
        tab="webhooks",
        form=form,
        webhook=webhook,
        waiting=webhook.deliveries.filter(status=Delivery.Status.WAITING).count() + unread.count(),
        failed=webhook.deliveries.filter(status=Delivery.Status.FAILED).count(),
        deliveries=webhook.deliveries.select_related("event").order_by("-pk")[:RECENT_DELIVERIES],
    )


def act(request: HttpRequest, pk: int, action: str) -> HttpResponse:
    webhook, actor = get_object_or_404(mine(request), pk=pk), Actor.of(request)
    match action:
        case "test":
            webhooks.send_test(webhook)
            messages.success(request, "A test event is on its way. Reload the page to see how it went.")
        case "resend":
            count = webhooks.resend(
                webhook, Delivery.objects.exclude(status=Delivery.Status.DELIVERED), actor
            )
            messages.success(request, f"Being sent again: {count:,}.")
        case "rotate":
            webhooks.rotate_secret(webhook, actor)
            messages.success(request, "There is a new secret. The old one also signs for the next 24 hours.")
        case "delete":
            webhooks.delete(webhook, actor)
            messages.success(request, f"Deleted {webhook}.")
            return redirect("admin:crowdqc_webhooks")
        case _:
            raise Http404
    return redirect(webhook)


def _posted(request: HttpRequest) -> Any:
    return request.POST if request.method == "POST" else None
