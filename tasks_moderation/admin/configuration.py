"""The rules and the settings."""

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from tasks_moderation import configuration, crowd_review
from tasks_moderation.admin.pages import desk_page, render
from tasks_moderation.learning.merging import STRATEGIES
from tasks_moderation.models import Desk, Rule
from workers.platforms.admin.fields import PercentField
from workers.platforms.audit import Actor
from workers.platforms.roles import Right

MAX_RULES = 50

_RESOLUTIONS = {"proper": "train as proper", "improper": "train as improper", "skip": "leave out"}


def _phrase_lines(text: str) -> str:
    return "\n".join(dict.fromkeys(filter(None, map(str.strip, text.splitlines()))))


class RuleForm(forms.ModelForm):
    class Meta:
        model = Rule
        fields = ["name", "slug", "explanation", "red_flags", "hard_phrases"]
        widgets = {"explanation": forms.Textarea({"rows": 3}), "hard_phrases": forms.Textarea({"rows": 5})}

    def clean_slug(self) -> str:
        slug = self.cleaned_data["slug"]
        if self.instance.desk.rules.filter(slug__iexact=slug).exclude(pk=self.instance.pk).exists():
            raise forms.ValidationError("Another rule has this short name.")
        return slug

    def clean_red_flags(self) -> str:
        return _phrase_lines(self.cleaned_data["red_flags"])

    def clean_hard_phrases(self) -> str:
        return _phrase_lines(self.cleaned_data["hard_phrases"])

    def clean(self) -> None:
        super().clean()
        if not self.instance.pk and self.instance.desk.rules.count() >= MAX_RULES:
            raise forms.ValidationError(f"A platform can have at most {MAX_RULES} rules.")


class SettingsForm(forms.Form):
    target_recall = PercentField(
        label="Improper postings to catch",
        min_value=50,
        max_value=99,
        help_text="Sets the threshold. A higher target means more reviews, and needs more labels to measure.",
    )
    audit_share = PercentField(
        label="Allowed postings to audit",
        min_value=0,
        max_value=100,
        help_text="Drawn at random and queued while they stay published, so that misses are measured.",
    )
    review_first_posting = forms.BooleanField(label="Review each requester’s first posting", required=False)
    retrain_automatically = forms.BooleanField(
        label="Retrain as labels come in",
        required=False,
        help_text="A new model goes live only if it is no worse on held-out expert labels.",
    )
    crowd_per_day = forms.IntegerField(
        label="Postings to send to the crowd each day",
        min_value=0,
        max_value=crowd_review.MAX_SENT_AT_ONCE,
        help_text="The most informative ones, chosen as postings arrive. With 0, only people send them.",
    )
    strategy = forms.ChoiceField(
        label="When the crowd disputes a moderator’s label",
        choices=[
            (
                each.name,
                f"Rejected: {_RESOLUTIONS[each.expert_improper]}. "
                f"Approved: {_RESOLUTIONS[each.expert_proper]}.",
            )
            for each in STRATEGIES
        ],
        help_text="This shapes training only. The moderator’s decision always stands.",
    )
    sensitive = forms.BooleanField(
        label="Let the model use requesters’ gender and age",
        required=False,
        help_text="Off unless you have checked that it is lawful and fair where you operate.",
    )


@desk_page("rules/", "rules")
def rules(request: HttpRequest, desk: Desk) -> HttpResponse:
    return render(request, desk, "rules", "Rules", "rules", rules=desk.rules.all())


@desk_page("rules/new/", "new_rule", Right.OPERATE)
@desk_page("rules/<int:pk>/", "rule", Right.OPERATE)
def rule_page(request: HttpRequest, desk: Desk, pk: int | None = None) -> HttpResponse:
    rule = Rule(desk=desk) if pk is None else get_object_or_404(desk.rules, pk=pk)
    title = rule.name or "New rule"
    form = RuleForm(request.POST or None, instance=rule)
    if pk and "delete" in request.POST:
        configuration.delete_rule(rule, Actor.of(request))
    elif form.is_valid():
        configuration.save_rule(rule, Actor.of(request))
    else:
        return render(request, desk, "rule", title, "rules", form=form)
    messages.success(request, "The rules have changed. Undecided postings are being scored again.")
    return redirect(desk.url("rules"))


@desk_page("settings/", "settings", Right.OPERATE)
def settings(request: HttpRequest, desk: Desk) -> HttpResponse:
    initial = {name: getattr(desk, name) for name in SettingsForm.base_fields}
    form = SettingsForm(request.POST or None, initial=initial)
    if form.is_valid():
        configuration.update(desk, Actor.of(request), **form.cleaned_data)
        messages.success(request, "Saved.")
        return redirect(desk.url("settings"))
    frame = "crowdqc/moderation/page.html"
    return render(
        request, desk, "crowdqc/admin/settings.html", "Settings", "settings", form=form, frame=frame
    )
