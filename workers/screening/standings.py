"""Counts of verdicts, and what another policy would change."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from django.db.models import Count, F, Sum

from workers.projects.models import Project
from workers.report.comparison import MethodOutcome, compare_methods
from workers.screening import runs
from workers.screening.models import Standing, Verdict
from workers.screening.models.verdicts import METHOD_FIELDS
from workers.screening.sampling import sample
from workers.stats import live
from workers.stats.policy import Method, Policy

PROPOSED = "proposed"
MOST_PREVIEWED = 2_500


def counts(project_ids: Iterable[int]) -> dict[int, Counter[str]]:
    """Workers by project and verdict. Those under `PROPOSED` are counted under `exclude` too."""
    found: dict[int, Counter[str]] = defaultdict(Counter)
    rows = Verdict.objects.filter(project__in=project_ids).values_list("project", "value", "enforced")
    for project, value, enforced, count in rows.annotate(Count("pk")):
        found[project][value] += count
        if value == Standing.EXCLUDE and not enforced:
            found[project][PROPOSED] += count
    return found


def wrongful_exclusions(project: Project) -> float:
    """How many of the excluded, proposed or enforced, the mixture expects to be honest."""
    excluded = project.verdicts.filter(value=Standing.EXCLUDE)
    return excluded.aggregate(honest=Sum(1 - F("p_fraud"), default=0.0))["honest"]


def side_by_side(project: Project) -> dict[Method, MethodOutcome]:
    """What each method makes of the project's workers, whatever operators have ruled."""
    verdicts: dict[Method, list[Any]] = {method: [] for method in METHOD_FIELDS}
    for *pattern, count in project.verdicts.values_list(*METHOD_FIELDS.values()).annotate(Count("pk")):
        for column, verdict in zip(verdicts.values(), pattern, strict=True):
            column += [verdict] * count
    return {outcome.method: outcome for outcome in compare_methods(verdicts)}


@dataclass(frozen=True)
class Move:
    verdict_id: int
    worker: str
    before: str
    after: str
    reason: str
    ruled: bool
    """An operator's ruling keeps this worker where they are."""


def moves(project: Project, policy: Policy) -> tuple[list[Move], int]:
    """Whose computed verdict would change under a policy, on the evidence so far. New exclusions lead.

    A large crowd is sampled, so this also returns how many workers each move stands for.
    """
    run = runs.current(project)
    chosen, each = sample(project.verdicts.all(), project.verdicts.count(), MOST_PREVIEWED)
    stored = Verdict.objects.filter(pk__in=chosen.values("pk"))
    rows = list(stored.values_list("pk", "worker__external_id", "computed", "ruling", "state"))
    if run is None or not rows:
        return [], 1
    ids, names, computed, rulings, states = zip(*rows, strict=True)
    table = live.reconsider(names, list(map(bytes, states)), bytes(run.population), policy)
    found = [
        Move(ids[i], names[i], computed[i], after, table.reason[i], bool(rulings[i]))
        for i, after in enumerate(table.verdict)
        if after != computed[i]
    ]
    order = list(reversed(Standing.values))
    found.sort(key=lambda move: (order.index(move.after), order.index(move.before), move.worker))
    return found, each
