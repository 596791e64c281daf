import pytest
from django.db.models import F

from workers.platforms.admin.paging import page_of
from workers.projects.models import Question


@pytest.mark.parametrize("count", [0, 1, 9, 11])
def test_the_pages_make_up_the_list_in_its_order_with_unknown_values_last(project, rf, count):
    Question.objects.bulk_create(
        Question(project=project, external_id=str(n), difficulty_hint=n % 4 or None) for n in range(count)
    )
    ids = project.questions.order_by(F("difficulty_hint").desc(nulls_last=True), "pk").values_list(
        "pk", flat=True
    )
    pages = [page_of(rf.get("/", {"page": n + 1}), ids, 3) for n in range(-(-count // 3) or 1)]
    assert [pk for page in pages for pk in page] == list(ids)
