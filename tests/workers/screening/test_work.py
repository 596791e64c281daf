from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from tests import crowds
from workers.projects import answers
from workers.projects.admin.pages import url
from workers.projects.models import Batch


@pytest.fixture
def simulated(project):
    return crowds.fill(project, honest=40, cheats=0, questions=160)


def add(project, simulated, worker, labels, **more):
    questions = simulated.answers.questions
    answers.store(project, Batch.Kind.API, questions, [worker] * len(questions), labels, **more)


def guesses(count):
    return [f"option {n}" for n in np.random.default_rng(0).integers(1, 5, count)]


def test_a_ring_member_is_shown_with_the_others_and_what_they_share(operator, project, simulated, run_jobs):
    key = [*simulated.truth[:80], *guesses(80)]
    for number in range(4):
        add(project, simulated, f"ring {number}", key)
    run_jobs()
    assert "4 workers with a telling pattern" in operator.get("/admin/").text
    ring = operator.get(project.verdicts.get(worker__external_id="ring 0").get_absolute_url()).context["ring"]
    wrong = sum(given != right for given, right in zip(key, simulated.truth, strict=True))
    assert [each.worker.external_id for each in ring] == ["ring 1", "ring 2", "ring 3"]
    assert f"{url('workers', project)}?show=rings" in operator.get(url("overview", project)).text
    assert len(operator.get(url("workers", project), {"show": "rings"}).context["rows"]) == 4
    assert ring[0].shared == pytest.approx(wrong, abs=3)


def test_a_sleepers_page_shows_when_they_stopped_reading(operator, project, simulated, run_jobs):
    times = [datetime(2026, 1, 1, tzinfo=UTC) + timedelta(seconds=10 * n) for n in range(160)]
    add(project, simulated, "sleeper", [*simulated.truth[:80], *guesses(80)], submitted_at=times)
    run_jobs()
    page = operator.get(project.verdicts.get(worker__external_id="sleeper").get_absolute_url())
    agreed = [stretch.agreed for stretch in page.context["timeline"]]
    assert min(agreed[:5]) > 0.85 > 0.6 > max(agreed[5:])
