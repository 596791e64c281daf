"""Label Studio's tasks and annotations, from its full JSON export or its webhooks, as flat rows."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from workers.formats.cells import NotChoices, cell_text, choices_in
from workers.formats.choices import join_choices
from workers.formats.errors import InputError

_ANNOTATION_FIELDS = ("created_at", "updated_at", "lead_time", "was_cancelled", "ground_truth")
DATA = "data."
"""Marks the columns that were shown to the annotator."""
STATUS = "annotation_status"


def is_task(record: Mapping[str, Any]) -> bool:
    return isinstance(record.get("data"), dict) and isinstance(record.get("annotations"), list)


def task_rows(task: Mapping[str, Any], where: str) -> Iterator[dict[str, Any]]:
    """A row per annotation, shaped like JSON-MIN. Drafts, predictions and people's details are not copied."""
    try:
        shown = {"id": task.get("id")} | {DATA + name: value for name, value in task["data"].items()}
        for annotation in task["annotations"]:
            yield _results(annotation) | shown | _about(annotation)
        for _ in task.get("drafts") or ():
            yield {"id": task.get("id"), "annotator": None, "annotation_id": None, STATUS: "draft"}
    except (AttributeError, KeyError, TypeError) as error:
        raise InputError(f"{where}: this is not shaped like a Label Studio task ({error!r}).") from error


def chosen_labels(annotation: Mapping[str, Any]) -> dict[str, str]:
    """The label given in each control that holds choices, just as an export of it would read."""
    labels = {}
    for control, values in _results(annotation).items():
        with suppress(NotChoices):
            labels[control] = join_choices(choices_in(cell_text(values)))
    return labels


def annotator(annotation: Mapping[str, Any]) -> Any:
    person = annotation.get("completed_by")
    return person.get("id", person.get("email")) if isinstance(person, dict) else person


def _about(annotation: Mapping[str, Any]) -> dict[str, Any]:
    reviews = sorted(annotation.get("reviews") or (), key=lambda review: review.get("created_at") or "")
    rejected = annotation.get("last_action") == "rejected" or (
        reviews and reviews[-1].get("accepted") is False
    )
    return {name: annotation.get(name) for name in _ANNOTATION_FIELDS} | {
        "annotator": annotator(annotation),
        "annotation_id": annotation.get("id"),
        STATUS: "rejected" if rejected else "",
    }


def _results(annotation: Mapping[str, Any]) -> dict[str, list[Any]]:
    controls = defaultdict(list)
    for item in annotation.get("result") or ():
        if "from_name" in item:  # Relations between regions have none.
            controls[str(item["from_name"])].append(item["value"])
    return controls
