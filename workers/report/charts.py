"""Charts of a screening run, from plain arrays to SVG text."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from workers.report.glossary import VERDICT_TERMS
from workers.report.style import Palette, Theme, render
from workers.stats.answers import Floats
from workers.stats.policy import VERDICTS

_BINS = 36


def ability_map(
    abilities: ArrayLike,
    verdicts: Sequence[str],
    difficulties: ArrayLike,
    is_gold: ArrayLike,
    theme: Theme = "light",
    *,
    legend: bool = True,
) -> str:
    """Workers by ability above questions by difficulty, on one scale. Unknown values are left out."""
    ability, difficulty = np.asarray(abilities, dtype=float), np.asarray(difficulties, dtype=float)
    verdict, gold = np.asarray(verdicts, dtype=object), np.asarray(is_gold, dtype=bool)
    known = np.concatenate([ability[np.isfinite(ability)], difficulty[np.isfinite(difficulty)]])
    edges = np.linspace(known.min(initial=-2) - 0.2, known.max(initial=2) + 0.2, _BINS + 1)

    def draw(figure: Figure, palette: Palette) -> None:
        # Gold has a panel of its own, or thousands of other questions would flatten it.
        kinds = [("Gold", "Gold", gold, palette.gold), ("Other", "Other questions", ~gold, palette.neutral)]
        kinds = [kind for kind in kinds if np.isfinite(difficulty[kind[2]]).any()] or kinds[:1]
        margins = {"left": 0.11, "right": 0.99, "top": 0.9 if legend else 0.98, "bottom": 0.15, "hspace": 0.1}
        heights = [5, *[3.6 / len(kinds)] * len(kinds)]
        above, *below = figure.subplots(len(heights), height_ratios=heights, gridspec_kw=margins)
        workers = [(VERDICT_TERMS[v].name, ability[verdict == v], palette.verdicts[v]) for v in VERDICTS]
        _stack(above, "Workers", edges, workers)
        for axes, (title, label, chosen, colour) in zip(below, kinds, strict=True):
            _stack(axes, title, edges, [(label, difficulty[chosen], colour)])
            axes.invert_yaxis()
            axes.spines["top"].set_visible(True)
            axes.spines["bottom"].set_visible(False)
        for axes in [above, *below[:-1]]:
            axes.set_xticks([])
        caption = "← less able, easier · logits · more able, harder →"
        figure.text(0.55, 0.02, caption, ha="center", color=palette.muted)
        if not known.size:
            above.text(0.5, 0.5, "Nothing is measured yet", ha="center", transform=above.transAxes)
        elif legend:
            figure.legend(loc="upper center", ncols=6)

    return render(draw, theme, "Map of workers' abilities against questions' difficulties", (720, 400))


def _stack(axes: Axes, title: str, edges: Floats, layers: Sequence[tuple[str, Floats, str]]) -> None:
    """A stacked histogram with one path a layer, so that its size does not grow with the data."""
    gap = 0.06 * (edges[1] - edges[0])
    sides = np.column_stack([edges[:-1] + gap, edges[1:] - gap]).ravel()
    base = np.zeros(_BINS)
    for label, values, colour in layers:
        counts = np.histogram(values[np.isfinite(values)], edges)[0]
        if counts.any():
            tops, bases = np.repeat(base + counts, 2)[:-1], np.repeat(base, 2)[:-1]
            tops[1::2] = bases[1::2]
            axes.stairs(tops, sides, baseline=bases, fill=True, color=colour, linewidth=0, label=label)
            base += counts
    axes.set(xlim=(edges[0], edges[-1]), ylim=(0, max(base.max(), 2) * 1.08), ylabel=title)
    axes.yaxis.set_label_coords(-0.085, 0.5)
    axes.yaxis.set_major_locator(
        MaxNLocator(4 if len(layers) > 1 else 3, steps=[1, 2, 5, 10], integer=True, prune="lower")
    )
    axes.yaxis.set_major_formatter(lambda count, _: f"{count / 1000:g}k" if count >= 1000 else f"{count:g}")
