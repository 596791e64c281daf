"""A posting as the classifier sees it, and the labels it can carry."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Literal

import numpy as np

from workers.stats.answers import Mask

Label = Literal["proper", "improper"]
Labels = Mapping[str, Label]
"""By posting id."""

_SENSITIVE = re.compile(
    r"(?<![a-z])(gender|sex|age|birth(day|date|year)?|dob)(?![a-z])|性別|性别|年齢|年龄|生年|出生"
)
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")


@dataclass(frozen=True)
class Posting:
    id: str
    title: str = ""
    instructions: str = ""
    requester: str = ""
    """Empty when unknown."""
    reward: float | None = None
    features: Mapping[str, str | float | bool | None] = field(default_factory=dict)
    """Further facts. A name that starts with `requester` describes the requester, any other the task."""
    links: list[str] = field(default_factory=list)
    questions: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        """Everything a worker would read or open."""
        return "\n".join((self.title, self.instructions, *self.questions, *self.links))


@lru_cache(maxsize=1024)
def is_sensitive(attribute: str) -> bool:
    """Whether an attribute's name says that it holds gender or age."""
    return bool(_SENSITIVE.search(_CAMEL_HUMP.sub("_", attribute).lower()))


def labelled(postings: Sequence[Posting], labels: Labels) -> tuple[Mask, Mask]:
    """Which postings have a label, and which have the label `improper`."""
    given = np.array([labels.get(posting.id, "") for posting in postings], dtype=str)
    return given != "", given == "improper"
