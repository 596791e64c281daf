import pytest
from django.db import connection

from tests.sites import eventually
from workers.platforms import planner
from workers.projects import names
from workers.projects.models import Worker


@pytest.mark.django_db(transaction=True)
def test_the_planner_learns_that_a_table_has_grown(platform):
    if connection.vendor != "postgresql":
        pytest.skip("Only PostgreSQL plans by statistics.")
    names.worker_ids(platform.pk, map(str, range(3000)))
    connection.close()  # Which reports its counts at once.

    def planned():
        planner.follow_growth()
        return "rows=3000 " in Worker.objects.filter(platform=platform).explain()

    assert eventually(planned, 20)
