"""What routing knows of a worker, and what follows from it: chance of success, trust, need of a review."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from workers.stats.answers import Floats
from workers.stats.policy import CLEARED, Verdict
from workers.stats.routing.policy import RoutingPolicy

Track = Literal["retain", "redirect", "probation"]
Review = Literal["undecided", "skipping", "dodging"]

REVIEW_REASONS: dict[Review, str] = {
    "undecided": "Still undecided after the project's probation limit.",
    "skipping": "Chose “can't answer this” on most questions.",
    "dodging": "Chose “can't answer this” far more often on gold questions than on others.",
}

_FEWEST_SKIPS = 20
_DODGING_Z = 3.5


@dataclass(frozen=True)
class Profile:
    """A worker's standing on the mixture's scale. The defaults describe a newcomer."""

    verdict: Verdict = "probation"
    """After any override. An exclusion that is not yet enforced is routed as probation."""
    ability: float = 0.5
    ability_se: float = 1.2
    p_fraud: float = 0.3
    answers: int = 0
    """Gold included and skips left out, since the last reinstatement."""
    gold_answers: int = 0
    skips: int = 0
    """Times that they chose "can't answer this", gold included."""
    gold_skips: int = 0
    redirected: bool = False
    """By an operator, whatever the verdict."""
    ceiling: float | None = None
    """An operator's limit on difficulty."""

    @property
    def track(self) -> Track:
        """The kind of HIT that the worker gets."""
        if self.verdict not in CLEARED or self.dodges_gold:
            return "probation"
        return "redirect" if self.is_redirected else "retain"

    @property
    def is_redirected(self) -> bool:
        return self.redirected or self.verdict == "redirect"

    @property
    def is_suspect(self) -> bool:
        """Undecided, but on their own answers more likely than not to be guessing."""
        return self.track == "probation" and self.answers > 0 and self.p_fraud > 0.5

    @property
    def dodges_gold(self) -> bool:
        """Whether they skip gold so much more than other questions that they must be recognising it."""
        shown, gold = self.answers + self.skips, self.gold_answers + self.gold_skips
        if not (0 < gold < shown and 0 < self.skips < shown):
            return False
        rate = self.skips / shown
        spread = math.sqrt(rate * (1 - rate) * gold * (1 - gold / shown))
        # Most of the gold must be skipped too: an honest worker with easy work may pass over hard gold.
        return self.gold_skips > self.gold_answers and self.gold_skips - rate * gold > _DODGING_Z * spread


def success_chance(
    profile: Profile, difficulty: ArrayLike, options: ArrayLike, difficulty_se: ArrayLike = 0.0
) -> Floats:
    """The chance that the worker, if honest, gets each question right, allowing for what is uncertain."""
    guess = _guessing_floor(options)
    lead = (profile.ability - np.asarray(difficulty, dtype=float)) / _blur(profile, difficulty_se)
    return guess + (1 - guess) * (1 + np.tanh(lead / 2)) / 2


def difficulty_for(profile: Profile, chance: float, options: float, difficulty_se: float = 0.0) -> float:
    """The difficulty at which `success_chance` is `chance`; infinite where guessing does as well."""
    guess = float(_guessing_floor(options))
    if chance <= guess:
        return math.inf
    return profile.ability - float(_blur(profile, difficulty_se)) * math.log((chance - guess) / (1 - chance))


def gold_share(policy: RoutingPolicy, profile: Profile) -> float:
    """Falls from the first share to the last as doubt about the worker fades. Skips earn no trust."""
    if profile.track == "probation":
        return policy.first_gold_share
    doubt = min(1.0, max(profile.p_fraud / 0.2, 0.5 ** (profile.answers / 7)))
    return policy.last_gold_share + doubt * (policy.first_gold_share - policy.last_gold_share)


def review_due(policy: RoutingPolicy, profile: Profile) -> Review | None:
    """Why the worker should go to the operator now, if they should.

    A skip is no evidence, but it uses up probation like an answer, so skipping cannot put off a decision.
    """
    if profile.dodges_gold:
        return "dodging"
    if profile.skips >= _FEWEST_SKIPS and profile.skips > profile.answers:
        return "skipping"
    if profile.verdict == "probation" and profile.answers + profile.skips >= policy.probation_limit:
        return "undecided"
    return None


def _guessing_floor(options: ArrayLike) -> Floats:
    return 1 / np.maximum(np.asarray(options, dtype=float), 2)


def _blur(profile: Profile, difficulty_se: ArrayLike) -> Floats:
    """How much averaging over normal errors flattens the logistic curve (the probit approximation)."""
    return np.sqrt(1 + np.pi / 8 * (profile.ability_se**2 + np.square(difficulty_se)))
