"""What screening and aggregation return. Unknown numbers are NaN."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from workers.stats.answers import Codes, Floats, Mask
from workers.stats.policy import Method, Policy, Verdict

Progress = Callable[[float, str], None]
"""Called with the share done, from 0 to 1, and the name of the current step."""


@dataclass(frozen=True)
class WorkerTable:
    """One entry per worker."""

    worker: Sequence[str]
    verdict: Sequence[Verdict]
    """By the policy's method."""
    verdicts: Mapping[Method, Sequence[Verdict]]
    reason: Sequence[str]
    flags: Sequence[str]
    """Space-separated."""
    certain: Mask
    """An exclusion so sure that it may be enforced without a person."""
    ability: Floats
    """On the scale of the policy's method."""
    ability_se: Floats
    mixture_ability: Floats
    """On the mixture's scale, whatever the method: the one that routing uses."""
    mixture_ability_se: Floats
    p_fraud: Floats
    expected_accuracy: Floats
    """On the project's typical question, if the worker is honest."""
    ring: Codes
    """Accounts that share answers have the same number, from 1 up. Everyone else has 0."""
    answers: Codes
    gold_answers: Codes
    gold_accuracy: Floats
    rasch_ability: Floats
    """On the conditional-likelihood scale, where it bounds the success zone."""
    rasch_ability_se: Floats
    infit: Floats
    outfit: Floats
    person_fit: Floats
    state: Sequence[bytes]
    """What `live` needs to go on from here."""

    def wrongful_exclusions(self, method: Method | None = None) -> float:
        """How many of those whom a method excludes (by default, the policy's) are expected to be honest."""
        verdicts = self.verdicts[method] if method else self.verdict
        return float(sum(1 - p for p, each in zip(self.p_fraud, verdicts, strict=True) if each == "exclude"))


@dataclass(frozen=True)
class LabelTable:
    """One entry per question. A question with no answer that counts has the empty label."""

    question: Sequence[str]
    label: Sequence[str]
    confidence: Floats
    answers: Codes
    tie: Mask


@dataclass(frozen=True)
class QuestionTable:
    """One entry per question, in the order of the `LabelTable` beside it."""

    question: Sequence[str]
    gold: Mask
    difficulty: Floats
    """On the scale of the policy's method."""
    difficulty_se: Floats
    mixture_difficulty: Floats
    """On the mixture's scale, whatever the method. An unanswered question has its prior."""
    mixture_difficulty_se: Floats
    rasch_difficulty: Floats
    """On the conditional-likelihood scale; gold only."""
    answers: Codes
    flags: Sequence[str]
    likely_label: Sequence[str]
    """Where the key is suspect, the answer that the abler workers give. Otherwise empty."""
    state: Sequence[bytes]
    """What `live` needs to go on from here."""


@dataclass(frozen=True)
class Alert:
    """Something about the run as a whole that the operator should know or do."""

    code: str
    message: str


@dataclass(frozen=True)
class Screening:
    policy: Policy
    workers: WorkerTable
    questions: QuestionTable
    labels: LabelTable
    alerts: Sequence[Alert]
    population: bytes
    """The fitted parameters that all workers share; `live` holds them fixed."""
    agreement: float
    """Krippendorff's alpha over all answers."""
