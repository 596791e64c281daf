"""Making and revoking API keys."""

from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.urls import reverse

from workers.platforms import keys, roles
from workers.platforms.addresses import absolute
from workers.platforms.admin.base import render
from workers.platforms.admin.choices import platform_field
from workers.platforms.audit import Actor
from workers.platforms.models import ApiKey
from workers.platforms.roles import Right


class KeyForm(forms.ModelForm):
    class Meta:
        model = ApiKey
        fields = ["platform", "name", "read_only", "requests_per_minute"]
        help_texts = {
            "requests_per_minute": "Counted in each web process, unless the site has a shared cache."
        }

    def __init__(self, request: HttpRequest, data: Any = None) -> None:
        super().__init__(data)
        self.fields["platform"] = platform_field(request, Right.ADMINISTER)


def page(request: HttpRequest) -> HttpResponse:
    form, made = KeyForm(request, request.POST if request.method == "POST" else None), {}
    if form.is_valid():
        # Shown in this reply, not after a redirect: it must never be stored, even in a session.
        key, secret = keys.create(actor=Actor.of(request), **form.cleaned_data)
        form, made = KeyForm(request), {"new_key": key, "secret": secret}
    newest_first = _mine(request).order_by(F("revoked_at").desc(nulls_first=True), "-pk")
    return render(
        request,
        "crowdqc/platforms/keys.html",
        "API keys",
        tab="keys",
        form=form,
        keys=newest_first.select_related("platform"),
        api_root=absolute(request, reverse("crowdqc:api_root")),
        **made,
    )


def revoke(request: HttpRequest, pk: int) -> HttpResponse:
    key = get_object_or_404(_mine(request), pk=pk)
    keys.revoke(ApiKey.objects.filter(pk=pk), Actor.of(request))
    messages.success(request, f"The key {key} no longer works.")
    return redirect("admin:crowdqc_keys")


def _mine(request: HttpRequest) -> QuerySet[ApiKey]:
    return ApiKey.objects.filter(platform__in=roles.platform_ids(request, Right.ADMINISTER))
