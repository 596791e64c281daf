"""Sending questions, and correcting their gold."""

from collections.abc import Mapping
from typing import Any

from rest_framework import serializers
from rest_framework.request import Request

from workers.formats.choices import join_choices
from workers.formats.question_rows import MAX_ADDRESS, QuestionRow
from workers.formats.sources import MAX_NAME
from workers.platforms import bulk
from workers.platforms.api.errors import Refusal
from workers.platforms.api.fields import Body, Flag, Id, Items, Number, Option, Options, Text
from workers.platforms.api.operations import Many, operation
from workers.projects import gold, questions
from workers.projects.api.views import ProjectView
from workers.projects.models import Project

MAX_TEXT = 100_000
MAX_OPTIONS = 1000


class Gold(Options):
    """The accepted answer, or a list of accepted answers.

    Where several options may be ticked, a list is the options to tick, and a list of lists accepts each.
    """

    def to_internal_value(self, data: Any) -> Any:
        read = super().to_internal_value
        if type(data) is list and any(type(each) is list for each in data):
            return [chosen for each in data if (chosen := read(each))]
        return read(data)

    def json_schema(self) -> list[dict[str, Any]]:
        *one, several, null = super().json_schema()
        return [*one, {"type": "array", "items": {"anyOf": [*one, several]}}, null]


class Question(Body):
    """A field that is left out or empty keeps its stored value."""

    example = {"id": "q1", "text": "It barks.", "options": ["cat", "dog"], "gold": "dog"}

    id = Id()
    text = Text(MAX_TEXT, required=False, help_text="Markdown.")
    options = Items(
        child=Option(), required=False, allow_null=True, max_length=MAX_OPTIONS, help_text="Needed for HITs."
    )
    multiple = Flag(required=False, help_text="Whether several options may be ticked.")
    gold = Gold(required=False)
    difficulty_hint = Number(required=False, allow_null=True, help_text="Any number; larger is harder.")
    group = Text(MAX_NAME, required=False, help_text="A batch or category.")
    image_url = Text(MAX_ADDRESS, required=False, help_text="Shown with the text.")
    audio_url = Text(MAX_ADDRESS, required=False, help_text="Played with the text.")
    explanation = Text(MAX_TEXT, required=False, help_text="Why the gold is right, for practice.")


class QuestionCounts(serializers.Serializer):
    created = serializers.IntegerField()
    updated = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    gold = serializers.IntegerField(help_text="Keys added or changed.")


class NewQuestionsView(ProjectView):
    tag = "Questions and answers"

    @operation("add_questions", {200: QuestionCounts}, body=Many(Question))
    def post(self, request: Request, body: list[dict[str, Any]]) -> Any:
        """Add questions, or update them by id"""
        ticked = _multiple(self.project, {row["id"]: row.get("gold", []) for row in body})
        rows = []
        for row in body:
            several = row.pop("multiple", row["id"] in ticked)
            row |= {"options": tuple(row.get("options") or ()), "gold": _labels(row.get("gold", []), several)}
            rows.append(QuestionRow(**row, several=several))
        stored = questions.store(self.project, rows, self.actor)
        return {name: getattr(stored, name) for name in QuestionCounts._declared_fields}


class GoldKey(Body):
    example = {"question": "q1", "gold": "dog"}

    question = Id()
    gold = Gold(help_text="As for a new question. Null makes it an ordinary question again.")


class GoldCounts(serializers.Serializer):
    changed = serializers.IntegerField()
    unchanged = serializers.IntegerField()


class GoldView(ProjectView):
    tag = "Questions and answers"

    @operation("set_gold", {200: GoldCounts}, body=Many(GoldKey))
    def post(self, request: Request, body: list[dict[str, Any]]) -> Any:
        """Add, correct or remove gold

        Everyone is then scored again.
        """
        given = {row["question"]: row["gold"] for row in body}
        if twice := [row["question"] for row in body if row["gold"] != given[row["question"]]]:
            raise Refusal(400, f"Question {twice[0]!r} is given twice. Put its accepted answers in one list.")
        ticked = _multiple(self.project, given)
        keys = {name: _labels(key, name in ticked) for name, key in given.items()}
        changed = gold.set_keys(self.project, keys, self.actor)
        return {"changed": changed, "unchanged": len(keys) - changed}


def _multiple(project: Project, keys: Mapping[str, list[Any]]) -> set[str]:
    """Those of the questions with a key whose stored form lets several options be ticked."""
    stored = project.questions.filter(multiple=True).values_list("external_id", flat=True)
    keyed = [name for name in keys if keys[name]]
    return {name for some in bulk.slices(keyed) for name in stored.filter(external_id__in=some)}


def _labels(key: list[Any], several: bool) -> tuple[str, ...]:
    if key and isinstance(key[0], list):
        return tuple(map(join_choices, key))
    return (join_choices(key),) if several and key else tuple(key)
