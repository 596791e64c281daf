"""Every list here is longer than its page of 50 or 100 rows, so a query for each row would break a limit."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from benchmarks import pages
from tests.live_work import answer, ask, stock, work
from tests.walking import crawl


def queries(call, *arguments):
    with CaptureQueriesContext(connection) as made:
        call(*arguments)
    return sum("SAVEPOINT" not in each["sql"] for each in made)


@pytest.mark.django_db
def test_no_page_or_api_list_exceeds_its_number_of_queries():
    visitor = pages.administrator(pages.marketplace(400).platform)
    limits = dict.fromkeys(crawl(visitor, "/admin/")[0], 30) | dict.fromkeys(pages.api_addresses(), 10)
    counts = {address: queries(visitor.get, address) for address in limits}
    assert len(counts) > 100
    assert {address: count for address, count in counts.items() if count > limits[address]} == {}


@pytest.mark.parametrize("size", [5, 40])
def test_a_hit_takes_the_same_few_queries_whatever_its_size(project, size):
    stock(project, work=200, gold=100, hit_size=size)
    work(project, "ann")
    assert queries(ask, project, "ann") <= 12
    assert queries(answer, ask(project, "ann").assignment) <= 32
