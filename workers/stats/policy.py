"""The methods, the verdicts and the thresholds that a project chooses."""

from dataclasses import dataclass
from typing import Literal, get_args

from workers.formats.errors import InputError

Method = Literal["mixture", "gold", "skill-adapted", "entropy", "rasch"]
Verdict = Literal["retain", "redirect", "probation", "exclude"]

METHODS: tuple[Method, ...] = get_args(Method)
VERDICTS: tuple[Verdict, ...] = get_args(Verdict)
CLEARED: tuple[Verdict, ...] = ("retain", "redirect")


@dataclass(frozen=True)
class Policy:
    """How evidence becomes a verdict. No part of it changes the evidence itself."""

    method: Method = "mixture"
    required_accuracy: float = 0.70
    """The paper's A."""
    exclude_above: float = 0.90
    """The `p_fraud` from which `mixture` proposes an exclusion."""

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise InputError(f"Unknown method {self.method!r}. Choose one of: {', '.join(METHODS)}.")
        if not 0 < self.required_accuracy <= 1:
            raise InputError(
                f"The required accuracy must be above 0 and at most 1, not {self.required_accuracy}."
            )
        if not 0.5 <= self.exclude_above < 1:
            raise InputError(
                f"The exclusion threshold must be from 0.5 to below 1, not {self.exclude_above}."
            )
