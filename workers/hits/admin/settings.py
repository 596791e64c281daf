"""The settings of live work, and of the entry link."""

from django import forms
from django.contrib import messages
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from workers.formats.errors import InputError
from workers.hits import entry, work_settings
from workers.hits.models import WorkSettings
from workers.platforms import addresses
from workers.platforms.admin.fields import PercentField
from workers.platforms.audit import Actor
from workers.platforms.roles import Right
from workers.projects.admin import pages
from workers.projects.models import Project

_SECTIONS = {
    "HITs and pay": ["hit_size", "lease_minutes", "price_per_answer", "currency", "open_to_all"],
    "When a question closes": ["min_overlap", "max_overlap", "target_confidence"],
    "Gold and probation": ["first_gold_share", "last_gold_share", "probation_limit"],
    "Redirected workers": ["redirect_success", "success_floor"],
}


class WorkForm(forms.ModelForm):
    class Meta:
        model = WorkSettings
        fields = work_settings.FIELDS
        field_classes = dict.fromkeys(
            ["target_confidence", "first_gold_share", "last_gold_share", "redirect_success", "success_floor"],
            PercentField,
        )


class EntryForm(forms.ModelForm):
    on = forms.BooleanField(
        label="Let anyone with the entry link join",
        required=False,
        help_text="Turning it off and on again makes a new link. Those who have joined can go on either way.",
    )
    completion_url = forms.URLField(
        label="Completion address",
        required=False,
        assume_scheme="https",
        help_text="Participants are sent here at the end. With a code as well, they see it first.",
    )
    field_order = ["on"]

    class Meta:
        model = WorkSettings
        fields = ["entry_parameter", "entry_hits", "entry_places", "completion_code", "completion_url"]


@pages.project_page("live/settings/", "work_settings", Right.OPERATE)
def settings_page(request: HttpRequest, project: Project) -> HttpResponse:
    form = WorkForm(request.POST or None, instance=WorkSettings.of(project))
    if form.is_valid():
        try:
            work_settings.update(project, Actor.of(request), **form.cleaned_data)
        except InputError as problem:
            form.add_error(None, str(problem))
        else:
            messages.success(request, "The work settings are saved.")
            return redirect(pages.url("live", project))
    sections = {
        title: {"visible_fields": [form[name] for name in names]} for title, names in _SECTIONS.items()
    }
    template = "crowdqc/hits/admin/settings.html"
    return pages.render(request, project, template, "Work settings", form=form, sections=sections)


@pages.project_page("live/entry/", "entry", Right.OPERATE)
def entry_page(request: HttpRequest, project: Project) -> HttpResponse:
    settings, actor = WorkSettings.of(project), Actor.of(request)
    form = EntryForm(
        request.POST or None, instance=WorkSettings.of(project), initial={"on": bool(settings.entry_key)}
    )
    if form.is_valid():
        with transaction.atomic():
            if (on := form.cleaned_data.pop("on")) != bool(settings.entry_key):
                entry.switch(project, on, actor)
            work_settings.update(project, actor, **form.cleaned_data)
        messages.success(request, f"Saved. The entry link is {'on' if on else 'off'}.")
        return redirect(request.path)
    address = settings.entry_key and addresses.absolute(
        request, reverse("crowdqc:work_join", args=[settings.entry_key])
    )
    return pages.render(
        request,
        project,
        "crowdqc/hits/admin/entry.html",
        "Entry link",
        form=form,
        settings=settings,
        address=address,
        joined=project.participations.exclude(participant="").count(),
    )
