"""Pages of a long, sorted list of ids."""

from typing import Any

from django.core.paginator import Page, Paginator
from django.db.models import QuerySet
from django.http import HttpRequest


def page_of(request: HttpRequest, ids: QuerySet[Any, int], size: int) -> Page[Any]:
    """The page that the address asks for. The order must leave no ties.

    It is read from the nearer end, since the database has to keep every row that it skips in order.
    """
    page: Page[Any] = Paginator(ids, size).get_page(request.GET.get("page"))
    count = page.paginator.count
    if page.start_index() > max(size, count / 2):
        page.object_list = list(ids.reverse()[count - page.end_index() : count - page.start_index() + 1])[
            ::-1
        ]
    return page
