import re

from django.urls import reverse
from django.utils import timezone
from django.utils.html import strip_tags

from workers.platforms.models import Job


def test_a_failed_job_tops_the_home_page_until_it_is_tried_again(operator, outsider, project):
    job = Job.objects.create(
        platform=project.platform,
        kind="screening",
        key="k",
        title="Screening Words",
        arguments={"project_id": project.pk},
        status="failed",
        error="The disk is full.",
        finished_at=timezone.now(),
    )
    assert "The disk is full." in operator.get("/admin/").text
    assert "The disk is full." not in outsider.get("/admin/").text

    retry = reverse("admin:crowdqc_job_retry", args=[job.pk])
    assert outsider.post(retry).status_code == 404
    assert "Waiting to start" in operator.post(retry, follow=True).text
    assert "The disk is full." not in operator.get("/admin/").text


def test_staff_on_no_team_are_told_so(client, django_user_model):
    user = django_user_model.objects.create(username="new", is_staff=True)
    client.force_login(user, "django.contrib.auth.backends.ModelBackend")
    assert "not on any platform" in client.get("/admin/").text


def test_more_describes_the_pages_that_a_role_may_see_and_the_menu_lacks(member):
    def names(role):
        return [name for name, _, _ in member(role).get("/admin/all/").context["pages"]]

    assert names("administrator") == ["Audit log", "Imports", "Jobs", "Platforms", "Team members", "Workers"]
    assert "Team members" not in names("read-only")


def test_the_pages_under_more_lead_back_to_it(member, platform):
    administrator = member("administrator")

    def trail(address):
        return strip_tags(re.search(r'<div class="breadcrumbs">.*', administrator.get(address).text)[0])

    for name, address, _ in administrator.get("/admin/all/").context["pages"]:
        assert trail(address) == f"Home › More › {name}"
    assert (
        trail(reverse("admin:crowdqc_platforms_platform_change", args=[platform.pk]))
        == "Home › More › Platforms › Ours"
    )
