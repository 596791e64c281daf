"""What a simulated project cost and achieved."""

import math
from dataclasses import astuple, dataclass
from typing import Self


@dataclass(frozen=True)
class Outcome:
    """Totals, which add up over runs. Every answer is paid for, gold and cheats' answers included."""

    questions: int
    labels_right: int
    left_open: int
    paid: int
    paid_gold: int
    honest: int
    honest_excluded: int
    cheats: int
    cheats_excluded: int
    cheat_hits: int
    redirected: int
    """Honest workers who did any work while redirected."""
    redirected_shares_right: float
    """The sum, over those workers, of their share right on the non-gold questions of that work."""
    redirected_answers: int
    redirected_requests: int
    """Made while there was work that they had not seen."""
    turned_away: int
    """The requests among those for which nothing fitted."""

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))

    @property
    def accuracy(self) -> float:
        return self.labels_right / self.questions

    @property
    def cost(self) -> float:
        """Paid answers for each label."""
        return self.paid / self.questions

    @property
    def gold_share(self) -> float:
        return _share(self.paid_gold, self.paid)

    @property
    def honest_kept(self) -> float:
        return 1 - _share(self.honest_excluded, self.honest)

    @property
    def cheats_caught(self) -> float:
        """The rest left of their own accord, or were still at work when the project ended."""
        return _share(self.cheats_excluded, self.cheats)

    @property
    def hits_per_cheat(self) -> float:
        return _share(self.cheat_hits, self.cheats)

    @property
    def redirected_accuracy(self) -> float:
        return _share(self.redirected_shares_right, self.redirected)

    @property
    def share_turned_away(self) -> float:
        return _share(self.turned_away, self.redirected_requests)


def _share(part: float, whole: int) -> float:
    return part / whole if whole else math.nan
