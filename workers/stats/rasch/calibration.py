"""The difficulties of gold questions, for any design: sparse, unlinked or ill-conditioned."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from workers.formats.report import counted
from workers.stats.answers import Codes, Floats, Mask
from workers.stats.cores import serial_blas
from workers.stats.rasch.abilities import BEYOND_SPAN, Span, match_scores, mean_squares
from workers.stats.rasch.likelihood import maximise
from workers.stats.rasch.linking import link
from workers.stats.rasch.responses import Responses
from workers.stats.results import Alert

PRIOR_SD = 3.0
"""In logits, for the questions whose maximum-likelihood difficulty is infinite or undetermined."""


@dataclass(frozen=True)
class Calibration:
    """One entry per question; NaN for one without gold answers."""

    difficulty: Floats
    difficulty_se: Floats
    infit: Floats
    outfit: Floats
    group: Codes
    """Each group has a scale of its own. They are numbered from the largest; −1 is no group."""
    flags: Sequence[str]
    """Space-separated: `all_right`, `all_wrong`, `weak_link`, `unlinked`."""
    span: Span


@serial_blas()
def calibrate(responses: Responses) -> Calibration:
    """Fit by conditional maximum likelihood. In each group the estimable difficulties sum to zero.

    The other questions are then placed under a wide prior, without moving the estimable ones.
    """
    # Most of a project's questions are not gold, so the fit numbers the answered ones afresh.
    answered = np.bincount(responses.question, minlength=responses.questions) > 0
    code = np.cumsum(answered) - 1
    responses = replace(responses, question=code[responses.question], questions=int(answered.sum()))

    def spread(values: np.ndarray, missing: float | str = np.nan) -> np.ndarray:
        column = np.full(len(answered), missing, dtype=values.dtype)
        column[answered] = values
        return column

    linking = link(responses)
    right, wrong = responses.per_question(responses.right), responses.per_question(~responses.right)
    difficulty, se = np.log((wrong + 0.5) / (right + 0.5)), np.empty(responses.questions)
    estimable, rest = linking.estimable, ~linking.estimable
    if estimable.any():
        within = responses.take(estimable[responses.question])
        difficulty[estimable], se[estimable] = maximise(within, difficulty, estimable, group=linking.group)
    if rest.any():
        around = responses.take((responses.per_worker(rest[responses.question]) > 0)[responses.worker])
        difficulty[rest], se[rest] = maximise(around, difficulty, rest, precision=PRIOR_SD**-2)

    varied = (right > 0) & (wrong > 0)
    span = float(difficulty[varied].min(initial=0)), float(difficulty[varied].max(initial=0))
    difficulty[wrong == 0] = difficulty[wrong == 0].clip(max=span[0] - BEYOND_SPAN)
    difficulty[right == 0] = difficulty[right == 0].clip(min=span[1] + BEYOND_SPAN)

    infit, outfit = _question_fit(responses.take(varied[responses.question]), difficulty)
    flags = _flags(right, wrong, estimable, linking.group)
    return Calibration(
        difficulty=spread(difficulty),
        difficulty_se=spread(se),
        infit=spread(infit),
        outfit=spread(outfit),
        group=spread(linking.group, -1),
        flags=spread(flags.astype(object), "").tolist(),
        span=span,
    )


def _question_fit(responses: Responses, difficulty: Floats) -> tuple[Floats, Floats]:
    mixed = responses.take(responses.mixed[responses.worker])
    p = match_scores(mixed, difficulty[mixed.question], tolerance=1e-5)[1]
    return mean_squares(mixed.per_question, mixed.right, p, np.ones_like(mixed.right))


def _flags(right: Floats, wrong: Floats, estimable: Mask, group: Codes) -> np.ndarray:
    own = np.select([wrong == 0, right == 0, ~estimable], ["all_right", "all_wrong", "weak_link"], "")
    sizes = np.bincount(group, minlength=2)
    unlinked = (group > 0) | (sizes[0] == sizes[1])
    return np.strings.strip(np.strings.add(own, np.where(unlinked, " unlinked", "")))


def alerts(calibration: Calibration, questions: Sequence[str]) -> list[Alert]:
    """What the operator should do about the design, given the questions' names."""
    found = []
    groups = int(calibration.group.max(initial=-1)) + 1
    if groups > 1:
        named = "; ".join(
            f"group {group + 1} has {_some(questions, np.flatnonzero(calibration.group == group).tolist())}"
            for group in range(min(groups, 5))
        )
        found.append(
            Alert(
                "unlinked_groups",
                f"The gold questions fall into {groups:,} unlinked groups that share no worker: {named}. "
                "Each group has its own scale, so abilities and difficulties cannot be compared between "
                "groups. Add shared gold that workers of every group answer.",
            )
        )
    if weak := sum("weak_link" in flags for flags in filter(None, calibration.flags)):
        found.append(
            Alert(
                "ill_conditioned",
                f"Too few answers compare {counted(weak, 'gold question')}, flagged as weakly linked, with "
                "the other gold, so those difficulties are rough. More gold answers per worker would help.",
            )
        )
    return found


def _some(names: Sequence[str], codes: Sequence[int], shown: int = 5) -> str:
    more = f" and {len(codes) - shown:,} more" if len(codes) > shown else ""
    return ", ".join(names[code] for code in codes[:shown]) + more
