from datetime import UTC, datetime

import pytest

from workers.platforms import bulk
from workers.platforms.models import Job
from workers.projects.models import Question

UNIQUE = ["project_id", "external_id"]


@pytest.mark.parametrize("size", [3, bulk.COPY_FROM_ROWS + 3])
def test_a_clash_is_skipped_or_updated_and_awkward_text_survives(project, size):
    ids = [f"q{n}" for n in range(size)]
    text = "tab\t new\nline \\N %s 日本"
    same = {"project_id": project.pk}
    assert bulk.insert(Question, {"external_id": ids[:2], "text": ["old", "old"]}, same) == 2
    columns = {"external_id": ids, "text": [text] * size, "options": [["a", text]] * size}

    assert bulk.insert(Question, columns, same, unique=UNIQUE) == size - 2
    assert project.questions.filter(text="old").count() == 2

    assert bulk.insert(Question, columns, same, unique=UNIQUE, update=["text"]) == size
    assert set(project.questions.values_list("text", "multiple", "difficulty_hint")) == {(text, False, None)}
    assert [project.questions.get(external_id=name).options for name in ("q0", "q2")] == [[], ["a", text]]


def test_times_are_stored_as_the_orm_stores_them(platform):
    moment = datetime(2026, 5, 1, 12, 30, tzinfo=UTC)
    bulk.insert(Job, {"due_at": [moment]}, {"platform_id": platform.pk, "created_at": moment})
    assert Job.objects.get(due_at=moment).created_at == moment
