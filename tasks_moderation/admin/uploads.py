"""Uploading postings and votes."""

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from tasks_moderation import uploads
from tasks_moderation.admin.pages import desk_page, render
from tasks_moderation.models import Desk
from workers.formats import sources
from workers.formats.errors import InputError
from workers.platforms.audit import Actor
from workers.platforms.models import Job
from workers.platforms.roles import Right

RECENT_SHOWN = 10


class UploadField(forms.FileField):
    def clean(self, data: object, initial: object = None) -> sources.Upload | None:
        if not (file := super().clean(data, initial)):
            return None
        try:
            sources.check_size(file.name, file.size)
        except InputError as problem:
            raise forms.ValidationError(str(problem)) from None
        return sources.Upload(file.name, file.read())


class UploadForm(forms.Form):
    postings = UploadField(
        required=False,
        help_text="Columns: id, title, instructions; optionally label (proper or improper), requester "
        "and reward. Any other column is a feature.",
    )
    votes = UploadField(
        label="Votes of your own crowd", required=False, help_text="Columns: posting, worker, label."
    )

    def clean(self) -> None:
        if not self.errors and not any(self.cleaned_data.values()):
            raise forms.ValidationError("Choose a file of postings, a file of votes, or both.")


@desk_page("upload/", "upload", Right.OPERATE)
def upload(request: HttpRequest, desk: Desk) -> HttpResponse:
    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if form.is_valid():
        uploads.start(desk, actor=Actor.of(request), **form.cleaned_data)
        return redirect(desk.url("upload"))
    recent = list(Job.objects.filter(platform=desk.pk, kind=uploads.JOB).order_by("-pk")[:RECENT_SHOWN])
    return render(request, desk, "upload", "Upload", "upload", form=form, recent=recent)
