"""Form fields that several apps use."""

from typing import Any

from django import forms


class PercentField(forms.FloatField):
    """A share, typed as a percentage."""

    def __init__(self, *, label: str, **options: Any) -> None:
        super().__init__(label=f"{label} (%)", **options)

    def prepare_value(self, value: Any) -> Any:
        return f"{100 * value:.10g}" if isinstance(value, float) else value

    def clean(self, value: Any) -> float:
        return round(super().clean(value) / 100, 10)
