"""Crowd review: sending postings out, and how far the crowd has got."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from tasks_moderation import crowd_review
from tasks_moderation.admin.pages import desk_page, render
from tasks_moderation.models import Desk
from workers.platforms import roles
from workers.platforms.audit import Actor
from workers.platforms.roles import Right


class SendingForm(forms.Form):
    count = forms.IntegerField(
        label="How many postings", initial=50, min_value=1, max_value=crowd_review.MAX_SENT_AT_ONCE
    )


@desk_page("crowd/", "crowd")
def crowd(request: HttpRequest, desk: Desk) -> HttpResponse:
    form = SendingForm(request.POST or None)
    if request.method == "POST":
        roles.require(request, Right.OPERATE, desk.pk)
        if form.is_valid():
            crowd_review.request_sending(desk, form.cleaned_data["count"], Actor.of(request))
            return redirect(desk.url("crowd"))
    sent, project = desk.postings.filter(sent_at__isnull=False), desk.crowd_project
    counts = {
        "sent": sent.count(),
        "unanswered": sent.filter(crowd_votes=0).current().count(),
        "labelled": desk.postings.filter(crowd_risk__isnull=False).count(),
        "disputed": desk.postings.disagreements().count(),
        "gold": project.gold.count() if project else 0,
        "reviewers": project.verdicts.count() if project else 0,
        "excluded": project.verdicts.filter(value="exclude").count() if project else 0,
    }
    job = crowd_review.latest_job(desk)
    return render(request, desk, "crowd", "Crowd", "crowd", form=form, counts=counts, job=job)
