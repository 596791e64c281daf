"""Every admin page, filter, search, action and download, as each role and as another platform's operator."""

import re

import numpy as np
from django.contrib import admin
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from django.urls import reverse

from tests import uploads
from tests.walking import crawl, route
from workers.platforms import jobs
from workers.platforms.demo_context import Demo
from workers.platforms.discovery import app_modules
from workers.platforms.models import AuditEntry

OURS = re.compile(r"\bOurs\b|What does the \w+ “|word-definitions|simulated-\d|tester")
WRITE = re.compile(r'(\d+ times: )?(INSERT INTO|UPDATE|DELETE FROM) "crowdqc_')


def post_and_undo(client, address, data, platform):
    """The reply, the writes that it made, and whether the platform's audit log grew."""
    audited = AuditEntry.objects.filter(platform=platform)
    before = audited.count()
    with transaction.atomic(), CaptureQueriesContext(connection) as queries:
        reply = client.post(address, data)
        grew = audited.count() > before
        transaction.set_rollback(True)
    return reply, [each["sql"] for each in queries if WRITE.match(each["sql"])], grew


def unlinked(reached):
    """An address for each page that nothing led to, such as the retry of a job when none has failed."""
    for model, model_admin in admin.site._registry.items():
        for pattern in model_admin.get_urls() if model._meta.app_label.startswith("crowdqc") else ():
            if pattern.name and pattern.name not in reached:
                row = model._base_manager.first()
                own = {
                    name: row.pk if row and name in ("pk", "object_id") else 1
                    for name in pattern.pattern.converters
                }
                yield reverse(f"admin:{pattern.name}", kwargs=own)


def test_every_page_and_form_keeps_to_roles_and_platforms(platform, actor, member, outsider, subtests):
    demo = Demo(platform, actor, "http://testserver", np.random.default_rng(0))
    for module in app_modules("demo"):
        module.seed(demo)
        jobs.run_queued()
    administrator, project = member("administrator"), platform.projects.get(slug="word-definitions")
    uploads.store(administrator, project, answers="question,worker,label\nextra,simulated-01,yes\n")
    uploads.preview(administrator, project, answers="question,worker,label\nmore,simulated-01,yes\n")
    platform.webhooks.create(url="https://hooks.example/ours", active=False)
    pages, posts = crawl(administrator, "/admin/", "/admin/all/")
    rest = list(unlinked({route(address) for address in [*pages, *dict(posts)]}))
    pages, posts = pages + rest, posts + [(address, {}) for address in rest]

    for role in ("operator", "moderator", "read-only"):
        client = member(role)
        with subtests.test("No page breaks", role=role):
            # The administrator has tried every filter; a role makes no difference to those.
            for address in dict.fromkeys(each.partition("?")[0] for each in pages):
                assert client.get(address, follow=True).status_code < 500, address

    with subtests.test("Another platform sees nothing of ours"):
        for address in pages:
            reply = outsider.get(address, follow=True)
            assert reply.status_code < 500, address
            assert not OURS.findall(reply.getvalue().decode()), address
            if re.search(r"/\d+/", address) and not reply.redirect_chain:
                assert reply.status_code in (403, 404, 405), address

    reader = member("read-only")
    for address, data in posts:
        with subtests.test(f"Posting {data} to {address}"):
            assert post_and_undo(administrator, address, data, platform)[0].status_code < 500
            assert post_and_undo(reader, address, data, platform)[1] == []
            reply, written, audited = post_and_undo(outsider, address, data, platform)
            assert not audited
            assert not OURS.findall(reply.getvalue().decode())
            if re.search(r"/\d+/", address):
                assert (reply.status_code in (302, 403, 404, 405), written) == (True, [])
