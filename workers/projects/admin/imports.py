"""Uploading files, previewing and importing them, and undoing that."""

from dataclasses import asdict

from django import forms
from django.contrib import admin, messages
from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.utils.html import format_html
from django.views.decorators.http import require_POST

from workers.formats.errors import InputError
from workers.formats.layout import Layout
from workers.formats.sources import MAX_BYTES
from workers.platforms import home, roles
from workers.platforms.admin import base
from workers.platforms.admin.choices import platform_field
from workers.platforms.audit import Actor
from workers.platforms.roles import Right
from workers.projects.admin import pages
from workers.projects.admin.import_forms import MappingForm, UploadForm
from workers.projects.imports import steps
from workers.projects.models import Import, ImportFile, Project

State = Import.State
FIRST_UPLOAD = "admin:crowdqc_projects_import_add"

home.first_steps.append(home.Link(10, "Upload answers", FIRST_UPLOAD, Right.OPERATE))


@admin.register(Import)
class ImportAdmin(base.PlatformScopedAdmin):
    """Every project's imports in one list. Adding one starts a project."""

    platform_path = "project__platform"
    add_right = Right.OPERATE
    introduction = "Uploaded files, newest first."
    list_display = ["name", "project", "state", "uploaded_by", "created_at"]
    list_filter = ["state", "project"]

    def add_view(self, request: HttpRequest, *args: object, **kwargs: object) -> HttpResponse:
        return first_upload(request)

    def change_view(
        self, request: HttpRequest, object_id: str, *args: object, **kwargs: object
    ) -> HttpResponse:
        return redirect(self.find(request, object_id))


def first_upload(request: HttpRequest) -> HttpResponse:
    """Start a project from its files."""
    roles.require(request, Right.OPERATE)
    form = _upload_form(request)
    form.fields["name"] = forms.CharField(label="Project name", max_length=200, required=False)
    form.fields["platform"] = platform_field(request)
    if form.is_valid():
        from workers.projects.imports import uploads  # Loads polars, which start-up can do without.

        given = form.cleaned_data
        return redirect(uploads.receive(given["platform"], form.tables, Actor.of(request), given["name"]))
    own = Project.objects.filter(platform__in=roles.platform_ids(request, Right.OPERATE))
    context = {"form": form, "limit": MAX_BYTES, "projects": own.order_by("-pk")[:8]}
    return base.render(request, "crowdqc/imports/first_upload.html", "Upload answers", **context)


@pages.project_page("imports/upload/", "upload", Right.OPERATE)
def upload_page(request: HttpRequest, project: Project) -> HttpResponse:
    form = _upload_form(request)
    if form.is_valid():
        from workers.projects.imports import uploads

        return redirect(uploads.receive(project, form.tables, Actor.of(request)))
    return pages.render(request, project, "crowdqc/imports/upload.html", "Upload", form=form, limit=MAX_BYTES)


@pages.project_page("imports/", "imports", tab="Imports", order=60)
def list_page(request: HttpRequest, project: Project) -> HttpResponse:
    page = Paginator(project.imports.all(), 50).get_page(request.GET.get("page"))
    return pages.render(request, project, "crowdqc/imports/list.html", "Imports", page=page)


@pages.project_page("imports/<int:number>/", "import")
def import_page(request: HttpRequest, project: Project, number: int) -> HttpResponse:
    upload = get_object_or_404(project.imports, pk=number)
    if upload.state == State.PREVIEW:
        return _preview_page(request, upload)
    if upload.state == State.STORED and "onward" in request.GET and upload.outcome["answers"]:
        link = '{} answers are imported. <a href="{}">See the report</a>'
        messages.success(
            request, format_html(link, f"{upload.outcome['answers']:,}", upload.get_absolute_url())
        )
        return redirect(project)
    job = steps.latest_job(upload) if upload.state in (State.STORING, State.UNDOING) else None
    context = {"upload": upload, "preview": upload.preview, "job": job}
    return pages.render(request, project, "crowdqc/imports/report.html", upload.name, **context)


@pages.project_page("imports/<int:number>/undo/", "import_undo", Right.OPERATE)
def undo_page(request: HttpRequest, project: Project, number: int) -> HttpResponse:
    upload = get_object_or_404(project.imports, pk=number)
    if request.method == "POST":
        try:
            steps.undo(upload, Actor.of(request))
        except InputError as error:
            messages.error(request, str(error))
    elif upload.state == State.STORED:
        return pages.render(request, project, "crowdqc/imports/undo.html", "Undo", upload=upload)
    return redirect(upload)


@pages.project_page("imports/<int:number>/discard/", "import_discard", Right.OPERATE)
@require_POST
def discard_page(request: HttpRequest, project: Project, number: int) -> HttpResponse:
    upload = get_object_or_404(project.imports, pk=number)
    try:
        project_gone = steps.discard(upload)
    except InputError as error:
        messages.error(request, str(error))
        return redirect(upload)
    messages.info(request, f"Discarded {upload.name}. Nothing was imported.")
    return redirect(FIRST_UPLOAD if project_gone else pages.url("upload", project))


def _upload_form(request: HttpRequest) -> UploadForm:
    sent = (request.POST, request.FILES) if request.method == "POST" else ()
    kind = request.GET.get("kind")
    return UploadForm(*sent, first=kind if kind in ImportFile.Kind.values else ImportFile.Kind.ANSWERS)


def _preview_page(request: HttpRequest, upload: Import) -> HttpResponse:
    preview, layout = upload.preview, Layout.from_arguments(upload.layout)
    form = MappingForm(request.POST if request.method == "POST" else None, layout, preview)
    if form.is_bound:
        roles.require(request, Right.OPERATE, upload.project.platform_id)
    if form.is_valid():
        return _act(request, upload, form.layout(), layout)
    same = upload.project.imports.filter(fingerprint=upload.fingerprint, state=State.STORED).first()
    context = {
        "upload": upload,
        "preview": preview,
        "problem": preview.get("problem"),
        "form": form,
        "same": same,
    }
    return pages.render(request, upload.project, "crowdqc/imports/preview.html", upload.name, **context)


def _act(request: HttpRequest, upload: Import, layout: Layout, previewed: Layout) -> HttpResponse:
    """Apply the mapping form and any answer to the preview's question, then import if that was asked."""
    from workers.projects.imports import uploads

    problem = upload.preview.get("problem", {})
    if (choice := request.POST.get("choice")) in dict(problem.get("choices", ())):
        layout = Layout.from_arguments(asdict(layout) | {problem["field"]: choice})
    importing = "import" in request.POST
    if layout != previewed or not importing:
        uploads.reread(upload, layout)
    if importing and "problem" not in upload.preview:
        try:
            steps.start(upload, Actor.of(request))
        except InputError as error:
            messages.error(request, str(error))
        else:
            return redirect(upload.get_absolute_url() + "?onward")
    return redirect(upload)
