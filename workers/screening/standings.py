"""Counts of verdicts, and what another policy would change."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Count, F, OuterRef, Q, Subquery, Sum

from workers.projects.models import Project, Worker
from workers.report.comparison import MethodOutcome, compare_methods
from workers.screening import runs
from workers.screening.models import Standing, Verdict
from workers.screening.models.verdicts import METHOD_FIELDS
from workers.screening.sampling import sample
from workers.stats import live
from workers.stats.policy import Method, Policy

MOST_PREVIEWED = 2_500


def counts(project_ids: Iterable[int]) -> dict[int, Counter[str]]:
    """Workers by project and verdict."""
    found: dict[int, Counter[str]] = defaultdict(Counter)
    rows = Verdict.objects.filter(project__in=project_ids).values_list("project", "value")
    for project, value, count in rows.annotate(workers=Count("*")):
        found[project][value] = count
    return found


@dataclass(frozen=True)
class Summary:
    counts: Counter[str]
    """Workers by the verdict in force."""
    proposed: int
    wrongful: float
    """How many of the excluded, proposed or enforced, the mixture expects to be honest."""
    outcomes: dict[Method, MethodOutcome]
    """What each method makes of the workers, whatever operators have ruled."""


def summary(project: Project) -> Summary:
    """Read in one pass over the listing index, in its order."""
    groups = project.verdicts.values(*METHOD_FIELDS.values(), "value", "enforced")
    honest = Sum(1 - F("p_fraud"), filter=Q(value=Standing.EXCLUDE), default=0.0)
    rows = list(groups.annotate(workers=Count("*"), honest=honest))
    counts: Counter[str] = Counter()
    for row in rows:
        counts[row["value"]] += row["workers"]
    verdicts = {method: [row[field] for row in rows] for method, field in METHOD_FIELDS.items()}
    return Summary(
        counts,
        sum(row["workers"] for row in rows if row["value"] == Standing.EXCLUDE and not row["enforced"]),
        sum(row["honest"] for row in rows),
        {each.method: each for each in compare_methods(verdicts, [row["workers"] for row in rows])},
    )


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
    # Joined, the names of all the workers would be read for the sake of these few.
    name = Subquery(Worker.objects.filter(pk=OuterRef("worker")).values("external_id"))
    rows = list(stored.values_list("pk", name, "computed", "ruling", "state"))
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
