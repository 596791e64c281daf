"""Recognising near-copies of rejected postings."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from django.db.models import Max, Min, QuerySet
from numpy.typing import ArrayLike, NDArray

from tasks_moderation.learning.near_copies import NEAR, similarity
from tasks_moderation.models import Desk, Label, Posting, RejectedBand
from workers.platforms import bulk, compiled

FIELDS = ("copy_of", "triggers")

_KEY = "<i8"


def pack(bands: ArrayLike) -> bytes:
    return np.array(bands, _KEY).tobytes()


def unpack(bands: bytes | memoryview) -> NDArray[np.int64]:
    return np.frombuffer(bands, _KEY)


def index(desk: Desk, postings: Sequence[Posting]) -> None:
    """Make those of the postings that are labelled improper findable, and the others not."""
    RejectedBand.objects.filter(posting__in=[posting.pk for posting in postings]).delete()
    rejected = [posting for posting in postings if posting.label == Label.IMPROPER]
    keys = [unpack(posting.bands).tolist() for posting in rejected]
    columns = {
        "key": [key for some in keys for key in some],
        "posting_id": [posting.pk for posting, some in zip(rejected, keys, strict=True) for _ in some],
    }
    bulk.insert(RejectedBand, columns, {"desk_id": desk.pk})


def mark(desk: Desk, postings: Sequence[Posting]) -> None:
    """Point each posting at the rejected one that it most resembles, if any is a near-copy."""
    keys = [unpack(posting.bands).tolist() for posting in postings]
    holders = {key: pks for key, *pks in _holders(desk.pk, [key for some in keys for key in some])}
    rows = _originals(list({pk for pks in holders.values() for pk in pks}))
    originals = {pk: (name, bytes(signature)) for pk, name, signature in rows}
    for posting, own in zip(postings, keys, strict=True):
        candidates = {pk for key in holders.keys() & own for pk in holders[key]}
        shared, best = max(
            ((similarity(bytes(posting.signature), originals[pk][1]), pk) for pk in candidates),
            default=(0, 0),
        )
        posting.copy_of_id = best if shared >= NEAR else None
        posting.triggers.pop("near_copy", None)
        if posting.copy_of_id:
            text = f"About {shared:.0%} of its text is that of the rejected posting {originals[best][0]}."
            posting.triggers["near_copy"] = text


@compiled.query
def _holders(desk_id: int, keys: list[int]) -> QuerySet[RejectedBand, Any]:
    """The oldest and newest rejected posting with each key: a flood of copies then costs no more than two."""
    bands = RejectedBand.objects.filter(compiled.among("key", keys), desk=desk_id)
    return bands.values_list("key").annotate(Min("posting"), Max("posting"))


@compiled.query
def _originals(pks: list[int]) -> QuerySet[Posting, Any]:
    return Posting.objects.filter(compiled.among("pk", pks)).values_list("pk", "external_id", "signature")
