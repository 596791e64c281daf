"""The nine ways of merging expert and crowd labels (Baba et al., IAAI 2013)."""

from dataclasses import dataclass
from itertools import product
from typing import Literal, Self, get_args

from tasks_moderation.learning.postings import Label, Labels
from workers.formats.errors import InputError

Resolution = Literal["proper", "improper", "skip"]
RESOLUTIONS: tuple[Resolution, ...] = get_args(Resolution)


@dataclass(frozen=True)
class Strategy:
    """What each kind of disagreement resolves to. The default is the paper's best."""

    expert_improper: Resolution = "improper"
    """When the expert says improper and the crowd proper."""
    expert_proper: Resolution = "skip"
    """When the expert says proper and the crowd improper."""

    @property
    def name(self) -> str:
        return f"{self.expert_improper}/{self.expert_proper}"

    @classmethod
    def named(cls, name: str) -> Self:
        for resolutions in product(RESOLUTIONS, repeat=2):
            if (strategy := cls(*resolutions)).name == name:
                return strategy
        names = ", ".join(strategy.name for strategy in STRATEGIES)
        raise InputError(f"Unknown merge strategy {name!r}. Choose one of: {names}.")

    def merge(self, expert: Labels, crowd: Labels) -> dict[str, Label]:
        """The labels to train on. A posting with only one kind of label uses it."""
        merged = {**crowd, **expert}
        for posting, label in expert.items():
            if crowd.get(posting, label) != label:
                resolution = self.expert_improper if label == "improper" else self.expert_proper
                if resolution == "skip":
                    del merged[posting]
                else:
                    merged[posting] = resolution
        return merged


STRATEGIES = tuple(Strategy(*resolutions) for resolutions in product(RESOLUTIONS, repeat=2))
