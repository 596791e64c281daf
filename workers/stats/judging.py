"""Workers' records under a policy: the one way that verdicts are reached, in a full screening and live."""

from collections.abc import Sequence

import numpy as np

from workers.stats import published
from workers.stats.answers import Mask
from workers.stats.mixture import flags, verdicts
from workers.stats.mixture.model import Population
from workers.stats.mixture.reasons import reasons
from workers.stats.policy import METHODS, Policy
from workers.stats.rasch.abilities import ratio
from workers.stats.results import WorkerTable
from workers.stats.states import load_published


def judge(
    workers: Sequence[str],
    records: np.ndarray,
    states: Sequence[bytes],
    population: Population,
    policy: Policy,
) -> WorkerTable:
    evidence, gold = records["mixture"], load_published(records)
    standing, shown, grounds = mixture_findings(evidence, population, policy)
    found = published.verdicts(gold, policy) | {"mixture": [verdicts.verdict(each) for each in grounds]}
    by_mixture = policy.method == "mixture"
    both = [ours == theirs == "exclude" for ours, theirs in zip(grounds, found[policy.method], strict=True)]
    return WorkerTable(
        worker=workers,
        verdict=found[policy.method],
        verdicts={method: found[method] for method in METHODS},
        reason=reasons(evidence, standing, grounds, shown, policy)
        if by_mixture
        else published.reasons(gold, policy),
        flags=flags.joined(shown),
        certain=np.array(both, dtype=bool) & verdicts.certain(evidence, standing),
        ability=standing.ability if by_mixture else gold.ability,
        ability_se=standing.ability_se if by_mixture else gold.ability_se,
        mixture_ability=standing.ability,
        mixture_ability_se=standing.ability_se,
        p_fraud=standing.p_fraud,
        expected_accuracy=standing.expected_accuracy,
        ring=evidence["ring"].astype(np.intp),
        answers=records["answers"].astype(np.intp),
        gold_answers=records["gold_answers"].astype(np.intp),
        gold_accuracy=ratio(records["gold_right"], records["gold_answers"]),
        rasch_ability=gold.ability,
        rasch_ability_se=gold.ability_se,
        infit=gold.infit,
        outfit=gold.outfit,
        person_fit=gold.person_fit,
        state=states,
    )


def mixture_findings(
    evidence: np.ndarray, population: Population, policy: Policy
) -> tuple[verdicts.Standing, dict[str, Mask], list[verdicts.Ground]]:
    """Each worker's standing, flags and ground."""
    standing = verdicts.Standing.of(evidence["sums"], population)
    shown = flags.patterns(evidence, standing, population)
    return standing, shown, verdicts.grounds(evidence["sums"], standing, shown, population, policy)


def muted(workers: WorkerTable, population: Population) -> Mask:
    return silenced(workers.verdict, ["gold_leak" in shown for shown in workers.flags], population)


def silenced(verdict: Sequence[str], leak: Sequence[bool] | Mask, population: Population) -> Mask:
    """Whose votes do not count: the excluded, and those whose weight rests on leaked gold."""
    excluded = np.array([each == "exclude" for each in verdict], dtype=bool)
    return excluded | (np.array(leak, dtype=bool) & (not population.hold))
