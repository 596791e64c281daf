"""A second look at the workers whom their platform banned or rejected."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from workers.report.glossary import Term
from workers.stats.policy import Verdict

Finding = Literal["cleared", "undecided", "confirmed"]

FINDING_TERMS: Mapping[Finding, Term] = {
    "cleared": Term("Cleared", "Their answers show honest work. Invite them back."),
    "undecided": Term("Undecided", "Their answers are too few or too mixed to tell."),
    "confirmed": Term("Confirmed", "Screening would exclude them too."),
}

_FINDINGS: Mapping[str, Finding] = {"retain": "cleared", "redirect": "cleared", "exclude": "confirmed"}


class ReviewedBan(NamedTuple):
    """Also a row of banned.csv."""

    worker: str
    finding: Finding
    invite_back: bool
    platform_reason: str
    verdict: Verdict
    reason: str


def review_bans(banned: Mapping[str, str], screened: Iterable[tuple[str, Verdict, str]]) -> list[ReviewedBan]:
    """Set the platform's reason for each ban beside the (worker, verdict, reason) rows. The cleared lead."""
    found = {worker: (verdict, reason) for worker, verdict, reason in screened if worker in banned}
    reviewed = []
    for worker, platform_reason in sorted(banned.items()):
        verdict, reason = found.get(worker, ("probation", "Gave no answers that could be screened."))
        finding = _FINDINGS.get(verdict, "undecided")
        reviewed.append(ReviewedBan(worker, finding, finding == "cleared", platform_reason, verdict, reason))
    return sorted(reviewed, key=lambda ban: list(FINDING_TERMS).index(ban.finding))


def count_findings(reviewed: Iterable[ReviewedBan]) -> dict[Finding, int]:
    findings = [ban.finding for ban in reviewed]
    return {finding: findings.count(finding) for finding in FINDING_TERMS}
