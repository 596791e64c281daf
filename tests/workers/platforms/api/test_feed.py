from tests.api import Api
from workers.platforms import events


def test_the_feed_pages_through_a_platforms_own_events_in_order(platform, other_platform):
    events.emit(platform.pk, "thing.made", *({"n": n} for n in range(3)))
    events.emit(other_platform.pk, "thing.made", {"n": "secret"})
    events.emit(platform.pk, "thing.made", {"n": float("nan")})
    assert [row["data"]["n"] for row in Api(platform).rows("events/", limit=2)] == [0, 1, 2, None]
