"""What request bodies and queries are declared with."""

from collections.abc import Mapping
from datetime import UTC
from difflib import get_close_matches
from typing import Any

from django.urls import register_converter
from django.urls.converters import StringConverter
from rest_framework import ISO_8601, serializers

from workers.formats.choices import join_choices
from workers.formats.errors import quoted
from workers.formats.sources import MAX_LABEL, MAX_NAME
from workers.platforms.api.errors import MAX_DETAILS, Refusal

MAX_ROWS = 100_000


class Body(serializers.Serializer):
    """A JSON object. A field that it does not know is refused, so that a slip loses no data."""

    example: dict[str, Any] = {}
    """What Swagger offers to send."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping) and not data.keys() <= self.fields.fields.keys():
            name = next(name for name in data if name not in self.fields)
            raise serializers.ValidationError({name[:100]: [unknown(name, list(self.fields))]})
        return super().to_internal_value(data)


def unknown(name: str, known: list[str]) -> str:
    if close := get_close_matches(name[:100], known, 1):
        return f"This is not known here. Did you mean {close[0]!r}?"
    return f"This is not known here. Use {quoted(known, 30)}." if known else "Nothing is expected here."


class Rows(serializers.ListSerializer):
    """A list of objects: `Rows(child=Answer())`."""

    child: serializers.Serializer
    max_length: int | None

    def to_internal_value(self, data: Any) -> list[Any]:
        if not isinstance(data, list) or not (data or self.allow_empty):
            raise serializers.ValidationError(["Expected a list of objects."])
        if len(data) > (most := self.max_length or MAX_ROWS):
            raise Refusal(413, f"A call can have at most {most:,} rows, not {len(data):,}. Send it in parts.")
        return _each(self.child, data)


class Items(serializers.ListField):
    """A list of plain values. Unlike DRF's, it refuses a long or faulty one without reading it all."""

    def run_child_validation(self, data: Any) -> list[Any]:
        if not isinstance(data, list):
            self.fail("not_a_list", input_type=type(data).__name__)
        if self.max_length and len(data) > self.max_length:
            self.fail("max_length", max_length=self.max_length)
        return _each(self.child, data)


def _each(field: serializers.Field, values: list[Any]) -> list[Any]:
    """Stops once there are faults enough to report."""
    checked, faults = [], {}
    for index, value in enumerate(values):
        try:
            checked.append(field.run_validation(value))
        except serializers.ValidationError as problem:
            faults[index] = problem.detail
            if len(faults) == MAX_DETAILS:
                break
    if faults:
        raise serializers.ValidationError(faults)
    return checked


class Scalar(serializers.Field):
    """Text that may also be sent as a number: `1`, `1.0` and `"1"` are the same. Spaces are kept."""

    shortest, longest = 1, MAX_NAME

    def to_internal_value(self, data: Any) -> Any:
        if type(data) is float and data.is_integer():
            data = int(data)
        if type(data) not in (str, int, float):
            raise serializers.ValidationError("Expected a string or a number.")
        if not self.shortest <= len(text := str(data)) <= self.longest:
            raise serializers.ValidationError(
                f"Expected {self.shortest} to {self.longest:,} characters, not {len(text):,}."
            )
        return text

    def to_representation(self, value: str) -> str:
        return value

    def json_schema(self) -> list[dict[str, Any]]:
        return [{"type": "string", "minLength": self.shortest, "maxLength": self.longest}, {"type": "number"}]


class Id(Scalar):
    """One of the platform's own ids."""


class Text(Scalar):
    """Text, which may be empty. Null is empty."""

    shortest = 0

    def __init__(self, longest: int, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.longest = longest

    def validate_empty_values(self, data: Any) -> tuple[bool, Any]:
        return super().validate_empty_values("" if data is None else data)

    def json_schema(self) -> list[dict[str, Any]]:
        return [*super().json_schema(), {"type": "null"}]


class Option(Scalar):
    """One option of a question. `true` and `"true"` are the same."""

    longest = MAX_LABEL

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value(str(data).lower() if type(data) is bool else data)

    def json_schema(self) -> list[dict[str, Any]]:
        return [*super().json_schema(), {"type": "boolean"}]


class Options(Option):
    """One option or a list of them, as a list. Null and the empty string are none."""

    shortest = 0

    def validate_empty_values(self, data: Any) -> tuple[bool, Any]:
        return super().validate_empty_values([] if data is None else data)

    def to_internal_value(self, data: Any) -> Any:
        read = super().to_internal_value
        return [text for each in (data if type(data) is list else [data]) if (text := read(each))]

    def json_schema(self) -> list[dict[str, Any]]:
        one = super().json_schema()
        return [*one, {"type": "array", "items": {"anyOf": one}}, {"type": "null"}]


class Label(Options):
    """An answer: an option, a list of the options ticked, or empty for none."""

    def to_internal_value(self, data: Any) -> Any:
        return join_choices(super().to_internal_value(data))


class _Exact(serializers.Field):
    """Takes only its own JSON type, where DRF would read `true` as 1 and "nan" as a number."""

    types: tuple[type, ...]
    expected: str

    def run_validation(self, data: Any = serializers.empty) -> Any:
        if data not in (None, serializers.empty) and type(data) not in self.types:
            raise serializers.ValidationError(f"Expected {self.expected}.")
        return super().run_validation(data)


class Number(_Exact, serializers.FloatField):
    types, expected = (int, float), "a number"


class Whole(_Exact, serializers.IntegerField):
    types, expected = (int, float), "a whole number"


class Flag(_Exact, serializers.BooleanField):
    types, expected = (bool,), "true or false"


class String(_Exact, serializers.CharField):
    types, expected = (str,), "a string"


class Slug(_Exact, serializers.SlugField):
    types, expected = (str,), "a string"


class Time(serializers.DateTimeField):
    """ISO 8601. Without an offset it is taken as UTC."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(input_formats=[ISO_8601], default_timezone=UTC, **kwargs)


class IdConverter(StringConverter):
    """`<crowdqc_id:id>` in a route matches any of the platform's own ids, slashes and all."""

    regex = r"[^\x00]+"


register_converter(IdConverter, "crowdqc_id")
