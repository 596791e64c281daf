"""Uploading files through the admin's pages."""

from django.core.files.uploadedfile import SimpleUploadedFile

from workers.platforms import jobs
from workers.projects.admin import pages


def files(**contents):
    return {kind: SimpleUploadedFile(f"{kind}.csv", text.encode()) for kind, text in contents.items()}


def preview(client, project, **contents):
    reply = client.post(pages.url("upload", project), files(**contents))
    assert reply.status_code == 302, reply.context["form"].errors
    return project.imports.first()


def store(client, project, mapping=(), **contents):
    """Upload, import with the `mapping` form's values, and run the jobs."""
    upload = preview(client, project, **contents)
    client.post(upload.get_absolute_url(), {"import": "", **dict(mapping)})
    jobs.run_queued()
    upload.refresh_from_db()
    assert upload.state == "stored", upload.preview.get("problem")
    return upload


def undo(client, upload):
    client.post(pages.url("import_undo", upload.project, upload.pk))
    jobs.run_queued()
    upload.refresh_from_db()
    assert upload.state == "undone"
