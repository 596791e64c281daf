"""The methods side by side."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from workers.report.glossary import METHOD_TERMS, Term
from workers.stats.policy import CLEARED, METHODS, VERDICTS, Method, Verdict


@dataclass(frozen=True)
class MethodOutcome:
    method: Method
    term: Term
    counts: Mapping[Verdict, int]
    """Every verdict, in the usual order."""
    kept: int
    """Workers whom the flat gold rule would exclude and this method does not."""
    cleared: int
    """Those of `kept` whom it retains or redirects; the rest are on probation."""
    caught: int
    """Workers whom this method excludes and the flat gold rule would not."""


def compare_methods(
    verdicts: Mapping[Method, Sequence[Verdict]], weights: Sequence[int] | None = None
) -> list[MethodOutcome]:
    """One outcome per method given, from each method's verdicts on the same workers. `gold` must be there.

    `weights` says how many workers each row stands for.
    """
    flat = verdicts["gold"]
    weights = weights or [1] * len(flat)
    return [_outcome(method, verdicts[method], flat, weights) for method in METHODS if method in verdicts]


def _outcome(
    method: Method, own: Sequence[Verdict], flat: Sequence[Verdict], weights: Sequence[int]
) -> MethodOutcome:
    pairs: Counter[tuple[Verdict, Verdict]] = Counter()
    for verdict, flat_verdict, weight in zip(own, flat, weights, strict=True):
        pairs[verdict, flat_verdict] += weight
    counts = {verdict: sum(pairs[verdict, other] for other in VERDICTS) for verdict in VERDICTS}
    cleared = sum(pairs[verdict, "exclude"] for verdict in CLEARED)
    return MethodOutcome(
        method=method,
        term=METHOD_TERMS[method],
        counts=counts,
        kept=cleared + pairs["probation", "exclude"],
        cleared=cleared,
        caught=counts["exclude"] - pairs["exclude", "exclude"],
    )
