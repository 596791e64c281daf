"""Reading a webhook's payload. Nothing else of it is kept: it carries the sender's own secrets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from math import isfinite
from typing import Any

from django.utils import timezone

from workers.formats import label_studio
from workers.formats.cells import cell_text
from workers.formats.errors import InputError
from workers.formats.sources import MAX_LABEL, MAX_NAME

_SAVES = ("ANNOTATION_CREATED", "ANNOTATIONS_CREATED", "ANNOTATION_UPDATED")
_DELETE = "ANNOTATIONS_DELETED"


@dataclass(frozen=True)
class Saved:
    """An annotation that was created or updated."""

    id: str
    question: str
    worker: str
    labels: dict[str, str]
    ground_truth: bool
    seconds: float | None
    updated_at: datetime


@dataclass(frozen=True)
class Event:
    sender: str = ""
    saved: list[Saved] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    texts: dict[str, str] = field(default_factory=dict)


def read(payload: Any) -> Event:
    """An action that is not about annotations is an event with nothing in it."""
    try:
        action = payload["action"]
        if action not in (*_SAVES, _DELETE):
            return Event()
        if payload.keys() == {"action"}:
            raise InputError("The event has no content. Switch on “Send payload” in Label Studio's webhook.")
        sender = _name(payload["project"]["id"])
        if action == _DELETE:
            return Event(sender, deleted=[_name(each["id"]) for each in payload["annotations"]])
        texts = {_name(task["id"]): _text(task["data"]) for task in _listed(payload.get("task") or [])}
        return Event(sender, saved=[_saved(each) for each in _listed(payload["annotation"])], texts=texts)
    except InputError:
        raise
    except (AttributeError, KeyError, OverflowError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"The event is not shaped like Label Studio's ({type(error).__name__}).") from error


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _storable(text: str) -> str:
    return text.replace("\0", "").encode(errors="replace").decode()


def _name(value: Any) -> str:
    name = _storable(cell_text(value))
    if not isinstance(value, int | str) or not 0 < len(name) <= MAX_NAME:
        raise InputError("The event lacks the id of a project, task, annotation or annotator.")
    return name


def _text(data: Mapping[str, Any]) -> str:
    texts = [value for value in data.values() if isinstance(value, str)]
    return _storable(max(texts, key=lambda text: text.count(" "), default=""))


def _saved(annotation: Mapping[str, Any]) -> Saved:
    labels = {} if annotation.get("was_cancelled") else label_studio.chosen_labels(annotation)
    seconds = annotation.get("lead_time")
    when = datetime.fromisoformat(annotation["updated_at"]) if "updated_at" in annotation else timezone.now()
    return Saved(
        id=_name(annotation["id"]),
        question=_name(annotation["task"]),
        worker=_name(label_studio.annotator(annotation)),
        labels={
            _name(name): _storable(label) for name, label in labels.items() if 0 < len(label) <= MAX_LABEL
        },
        ground_truth=bool(annotation.get("ground_truth")),
        seconds=seconds if seconds is not None and isfinite(seconds) and seconds >= 0 else None,
        updated_at=when.astimezone(UTC) if when.tzinfo else when.replace(tzinfo=UTC),
    )
