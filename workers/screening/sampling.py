"""An even sample of many rows, for a chart or an estimate that cannot wait for them all."""

from typing import TypeVar

from django.db.models import F, QuerySet

Rows = TypeVar("Rows", bound=QuerySet)

# Steps of the golden ratio round a circle fall evenly, whatever pattern the rows repeat in.
_CIRCLE, _STEP = 1_000_003, 618_036


def sample(rows: Rows, count: int, most: int) -> tuple[Rows, int]:
    """About `most` of `count` rows at most, always the same ones, and how many rows each stands for."""
    each = -(-count // most)
    if each <= 1:
        return rows, 1
    return rows.alias(place=F("pk") % _CIRCLE * _STEP % _CIRCLE).filter(place__lt=_CIRCLE // each), each
