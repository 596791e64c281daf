"""The report of a screening run: one HTML page that loads nothing from elsewhere."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from workers.formats.report import counted
from workers.locations import TEMPLATES
from workers.report.bans import FINDING_TERMS, ReviewedBan, count_findings
from workers.report.charts import ability_map
from workers.report.comparison import compare_methods
from workers.report.glossary import VERDICT_TERMS, flag_term
from workers.report.style import PALETTES
from workers.report.summary import against_flat_rule, headline, reliability
from workers.stats.answers import Mask
from workers.stats.policy import VERDICTS
from workers.stats.results import QuestionTable, Screening, WorkerTable

MAX_ROWS = 250
"""Of any one list. The CSV files hold the rest."""


def report_page(
    screening: Screening, *, source: str, reading: Sequence[str] = (), bans: Sequence[ReviewedBan] = ()
) -> str:
    """`source` names the answers, and `reading` has a line on each thing that was read or skipped."""
    workers, questions = screening.workers, screening.questions
    outcomes = {outcome.method: outcome for outcome in compare_methods(workers.verdicts)}
    listed_workers, listed_questions = _listed_workers(workers), _listed_questions(questions)
    flags = [workers.flags[row] for rows in listed_workers.values() for row in rows]
    flags += [questions.flags[row] for row in listed_questions]
    template = _environment().get_template("report.html")
    return template.render(
        **vars(screening),
        source=source,
        reading=reading,
        outcomes=outcomes,
        chosen=outcomes[screening.policy.method],
        headline=headline(outcomes[screening.policy.method]),
        against_flat_rule=against_flat_rule(outcomes, screening.policy),
        reliability=reliability(screening),
        chart=_themed_map(screening),
        listed_workers=listed_workers,
        listed_questions=listed_questions,
        troubled_questions=_troubled(questions).sum(),
        shown_flags=_distinct(flags),
        bans={
            finding: [ban for ban in bans if ban.finding == finding][:MAX_ROWS] for finding in FINDING_TERMS
        }
        if bans
        else {},
        findings=count_findings(bans),
    )


def _listed_workers(workers: WorkerTable) -> dict[str, list[int]]:
    """Rows by verdict, gravest first. Within one the flagged lead, and then the likeliest cheats."""
    verdict = np.asarray(workers.verdict, dtype=object)
    order = np.lexsort((-workers.p_fraud, np.asarray(workers.flags, dtype=object) == ""))
    return {each: order[verdict[order] == each][:MAX_ROWS].tolist() for each in reversed(VERDICTS)}


def _listed_questions(questions: QuestionTable) -> list[int]:
    """Suspect keys, other trouble, gold and then the rest; each from the hardest."""
    key_stands = np.asarray(questions.likely_label, dtype=object) == ""
    order = np.lexsort((-questions.difficulty, ~questions.gold, ~_troubled(questions), key_stands))
    return order[:MAX_ROWS].tolist()


def _troubled(questions: QuestionTable) -> Mask:
    return np.array([flags not in ("", "gold_candidate") for flags in questions.flags], dtype=bool)


def _distinct(flags: Iterable[str]) -> list[str]:
    return sorted(set(" ".join(flags).split()))


def _themed_map(screening: Screening) -> Markup:
    """Drawn once, with the page's colour variables, so that it follows light, dark and print."""
    workers, questions = screening.workers, screening.questions
    svg = ability_map(workers.ability, workers.verdict, questions.difficulty, questions.gold, legend=False)
    for name, colour in PALETTES["light"].named().items():
        svg = svg.replace(colour, f"var(--{name})")
    return Markup(svg)


def _environment() -> Environment:
    environment = Environment(
        loader=FileSystemLoader(TEMPLATES / "crowdqc" / "report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        number="{:,}".format, counted=counted, estimate=_estimate, percent=_percent, probability=_probability
    )
    environment.globals.update(
        VERDICTS=VERDICT_TERMS, FINDINGS=FINDING_TERMS, PALETTES=PALETTES, flag_term=flag_term
    )
    return environment


def _estimate(value: float, error: float) -> Markup:
    if math.isnan(value):
        return Markup("–")
    return Markup(f"{value:z.2f} <small>± {error:.2f}</small>".replace("-", "−"))


def _probability(value: float) -> str:
    """A model is never certain, however its arithmetic rounds."""
    return _percent(min(max(value, 0.001), 0.999))


def _percent(share: float) -> str:
    """Only all and none read as 100% and 0%."""
    if math.isnan(share):
        return "–"
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"
