from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from workers.platforms import compiled
from workers.platforms.models import Job
from workers.projects import projects


def due(ids, title, before):
    rows = Job.objects.filter(compiled.among("pk", ids), title=title, due_at__lt=before)
    return rows.select_related("platform").order_by("pk")


def test_a_compiled_query_finds_what_the_orm_finds_for_any_arguments(platform):
    titles = ["100% 'quoted' %s", "100% 'quoted' %s", "日本"]
    ids = [platform.jobs.create(key=n, title=each, arguments={"n": n}).pk for n, each in enumerate(titles)]
    query, later = compiled.query(due), timezone.now() + timedelta(seconds=1)
    for arguments, count in [
        ((ids, titles[0], later), 2),
        ((ids[1:], titles[0], later), 1),
        ((ids, titles[2], later), 1),
        ((ids, titles[0], later - timedelta(hours=1)), 0),
        (([], titles[0], later), 0),
    ] * 3:  # Often enough for PostgreSQL to keep the plan.
        found = [(each.pk, each.arguments, each.due_at, each.platform.name) for each in query(*arguments)]
        assert found == list(due(*arguments).values_list("pk", "arguments", "due_at", "platform__name"))
        assert len(found) == count


def test_a_list_of_ids_can_be_longer_than_a_database_takes_parameters(platform):
    job = platform.jobs.create()
    assert list(Job.objects.filter(compiled.among("pk", list(range(job.pk + 300_000))))) == [job]


@pytest.mark.django_db(transaction=True)
def test_a_lock_outside_a_transaction_is_refused(project):
    with pytest.raises(transaction.TransactionManagementError):
        projects.lock(project)
