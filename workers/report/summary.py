"""A screening run in a few lines, for the terminal."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from workers.formats.report import counted
from workers.report.bans import ReviewedBan, count_findings
from workers.report.comparison import MethodOutcome, compare_methods
from workers.stats.policy import VERDICTS, Method, Policy
from workers.stats.results import Screening


def summary_lines(screening: Screening, bans: Sequence[ReviewedBan] = ()) -> list[str]:
    policy = screening.policy
    outcomes = {outcome.method: outcome for outcome in compare_methods(screening.workers.verdicts)}
    lines = [" " * 15 + "".join(f"{verdict:>11}" for verdict in VERDICTS)]
    for method, outcome in outcomes.items():
        counts = "".join(f"{count:>11,}" for count in outcome.counts.values())
        lines.append(f"{'*' if method == policy.method else ' '} {method:<13}{counts}")
    lines += ["", f"{headline(outcomes[policy.method])} {against_flat_rule(outcomes, policy)}".strip()]
    lines += filter(None, [reliability(screening)])

    for noun, flags in [("Worker", screening.workers.flags), ("Question", screening.questions.flags)]:
        if found := Counter(" ".join(flags).split()).most_common():
            lines.append(f"{noun} flags: {', '.join(f'{count:,} {flag}' for flag, count in found)}.")
    if bans:
        findings = ", ".join(f"{count:,} {finding}" for finding, count in count_findings(bans).items())
        invite = " banned.csv marks whom to invite back." if any(ban.invite_back for ban in bans) else ""
        lines.append(
            f"Of {counted(len(bans), 'worker')} banned or rejected by the platform: {findings}.{invite}"
        )
    return lines + [f"Attention: {alert.message}" for alert in screening.alerts]


def headline(outcome: MethodOutcome) -> str:
    counts = outcome.counts
    excluded = f"{counts['exclude']:,}" if counts["exclude"] else "none"
    cleared = f"{counts['retain'] + counts['redirect']:,} of {counted(sum(counts.values()), 'worker')}"
    return f"{cleared} cleared, {excluded} proposed for exclusion."


def reliability(screening: Screening) -> str:
    """The expected wrongful exclusions and the agreement, each where there is one."""
    sentences = []
    if excluded := screening.workers.verdict.count("exclude"):
        wrongful = screening.workers.wrongful_exclusions()
        amount = "under 0.1" if wrongful < 0.05 else f"about {wrongful:,.1f}"
        sentences.append(f"Expected wrongful exclusions: {amount} of {excluded:,}.")
    if not math.isnan(screening.agreement):
        sentences.append(f"Agreement between workers (Krippendorff's alpha): {screening.agreement:z.2f}.")
    return " ".join(sentences)


def against_flat_rule(outcomes: Mapping[Method, MethodOutcome], policy: Policy) -> str:
    """Whom the chosen method keeps that the flat rule would lose; empty if nobody."""
    chosen = outcomes[policy.method]
    if not chosen.kept:
        return ""
    lost = outcomes["gold"].counts["exclude"]
    waiting = chosen.kept - chosen.cleared
    return (
        f"The flat {100 * policy.required_accuracy:g}% rule would exclude {lost:,}. "
        f"This screening keeps {chosen.kept:,} of them"
        + (f": {chosen.cleared:,} cleared and {waiting:,} on probation." if waiting else ", all cleared.")
    )
