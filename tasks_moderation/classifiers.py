"""Stored classifiers, as models ready to score."""

from datetime import datetime
from functools import lru_cache

from tasks_moderation.learning.model import Model
from tasks_moderation.models import Classifier, Desk

MODELS_KEPT_IN_MEMORY = 8


def live_model(desk: Desk) -> Model | None:
    """The live model, read from the database once in each process."""
    if desk.live_id is None:
        return None
    return _loaded(*Classifier.objects.values_list("pk", "created_at").get(pk=desk.live_id))


@lru_cache(maxsize=MODELS_KEPT_IN_MEMORY)
def _loaded(pk: int, created_at: datetime) -> Model:
    """The time is part of the key, since a restored database can use an id again."""
    return Model.from_bytes(bytes(Classifier.objects.values_list("data", flat=True).get(pk=pk)))
