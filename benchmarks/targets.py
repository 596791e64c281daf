"""What the project aims for, beside what a benchmark measured."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from benchmarks.datasets import print_table


@dataclass(frozen=True)
class Target:
    name: str
    aim: str
    measured: str
    outcome: Literal["met", "missed", "not measured"]


def at_least(name: str, bound: float, value: float | None, shape: str = "{:.1%}") -> Target:
    """`value` is None where it needs a peer that is missing."""
    return _target(name, f"≥ {shape.format(bound)}", value, shape, value is not None and value >= bound)


def at_most(name: str, bound: float, value: float | None, shape: str = "{:.1%}") -> Target:
    return _target(name, f"≤ {shape.format(bound)}", value, shape, value is not None and value <= bound)


def print_targets(targets: Iterable[Target]) -> None:
    rows = [[each.name, each.aim, each.measured, each.outcome] for each in targets]
    if rows:
        print_table("Targets", ["Target", "Aim", "Measured", "Outcome"], rows)


def _target(name: str, aim: str, value: float | None, shape: str, met: bool) -> Target:
    if value is None:
        return Target(name, aim, "the peer is missing", "not measured")
    return Target(name, aim, shape.format(value), "met" if met else "missed")
