"""The log of what was sent to webhooks."""

import json
from datetime import datetime

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from workers.platforms import events, webhooks
from workers.platforms.admin.base import render
from workers.platforms.admin.webhooks import mine
from workers.platforms.audit import Actor
from workers.platforms.encoding import to_json
from workers.platforms.models import Delivery

PAGE_SIZE = 50


class FilterForm(forms.Form):
    status = forms.ChoiceField(choices=[("", "Any status"), *Delivery.Status.choices], required=False)
    before = forms.IntegerField(required=False)


def listing(request: HttpRequest) -> HttpResponse:
    form = FilterForm(request.GET)
    form.fields["webhook"] = forms.ModelChoiceField(mine(request), empty_label="Any webhook", required=False)
    form.is_valid()
    chosen = {
        {"before": "pk__lt"}.get(name, name): value for name, value in form.cleaned_data.items() if value
    }
    rows = Delivery.objects.filter(webhook__in=list(mine(request).values_list("pk", flat=True)), **chosen)
    ids = list(rows.order_by("-pk").values_list("pk", flat=True)[: PAGE_SIZE + 1])
    shown = Delivery.objects.filter(pk__in=ids[:PAGE_SIZE]).select_related("event", "webhook").order_by("-pk")
    return render(
        request,
        "crowdqc/platforms/deliveries.html",
        "Deliveries",
        tab="deliveries",
        form=form,
        filtered=bool(chosen),
        deliveries=shown,
        older=ids[PAGE_SIZE - 1] if len(ids) > PAGE_SIZE else None,
    )


def page(request: HttpRequest, pk: int) -> HttpResponse:
    delivery = get_object_or_404(Delivery.objects.filter(webhook__in=mine(request)), pk=pk)
    if request.method == "POST":
        webhooks.resend(delivery.webhook, Delivery.objects.filter(pk=pk), Actor.of(request))
        messages.success(request, "It is being sent again. Reload the page to see how it went.")
        return redirect("admin:crowdqc_delivery", pk)
    return render(
        request,
        "crowdqc/platforms/delivery.html",
        delivery.event.type,
        tab="deliveries",
        delivery=delivery,
        body=json.dumps(json.loads(to_json(events.message(delivery.event))), indent=2, ensure_ascii=False),
        tries=[line | {"at": datetime.fromisoformat(line["at"])} for line in reversed(delivery.log)],
    )
