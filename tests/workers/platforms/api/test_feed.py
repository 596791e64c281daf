import threading

import pytest
from django.db import connection, transaction

from tests.api import Api
from workers.platforms import events


def test_the_feed_pages_through_a_platforms_own_events_in_order(platform, other_platform):
    events.emit(platform.pk, "thing.made", *({"n": n} for n in range(3)))
    events.emit(other_platform.pk, "thing.made", {"n": "secret"})
    events.emit(platform.pk, "thing.made", {"n": float("nan")})
    assert [row["data"]["n"] for row in Api(platform).rows("events/", limit=2)] == [0, 1, 2, None]


def test_the_feed_can_be_polled_from_its_end(platform):
    api = Api(platform)
    events.emit(platform.pk, "verdict.changed", {"n": 0})
    page = api.get("events/", cursor="end", type="verdict.changed").json()
    assert (page["results"], page["next"]) == ([], None)
    events.emit(platform.pk, "verdict.changed", {"n": 1})
    events.emit(platform.pk, "appeal.decided", {"n": 2})
    page = api.get(page["poll"]).json()
    assert [event["data"] for event in page["results"]] == [{"n": 1}]
    assert api.get("events/", cursor=page["cursor"]).json()["results"] == []


def test_many_events_take_no_more_queries_than_one(platform, django_assert_max_num_queries, monkeypatch):
    monkeypatch.setattr(events, "NUMBERED_AT_ONCE", 300)
    with django_assert_max_num_queries(2):
        events.emit(platform.pk, "thing.made", *({"n": n} for n in range(1000)))
    assert [row["data"]["n"] for row in Api(platform).rows("events/", limit=1000)] == list(range(1000))


@pytest.mark.django_db(transaction=True)
def test_a_cursor_does_not_skip_an_event_that_commits_late(platform):
    if connection.vendor != "postgresql":
        pytest.skip("SQLite's writers take turns.")
    api, written, passed = Api(platform), threading.Event(), threading.Event()

    def write_slowly():
        with transaction.atomic():
            events.emit(platform.pk, "thing.made", {"n": "late"})
            written.set()
            passed.wait(30)
        connection.close()

    writer = threading.Thread(target=write_slowly)
    writer.start()
    written.wait(30)
    events.emit(platform.pk, "thing.made", {"n": "early"})
    first = api.get("events/").json()
    passed.set()
    writer.join()
    seen = first["results"] + api.get(first["poll"]).json()["results"]
    assert [event["data"]["n"] for event in seen] == ["early", "late"]
