"""The model page's curves, drawn from a classifier's stored summary."""

from collections.abc import Mapping
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from workers.report import style

_AXES = {
    "roc": ("Proper postings sent to review", "Improper postings caught"),
    "precision-recall": ("Improper postings caught", "Reviewed that are improper"),
    "workload": ("Improper postings caught", "All postings reviewed"),
}


def _curve(name: str, summary: Mapping[str, Any]) -> tuple[list[Any], tuple[float, float]]:
    """The points of a curve, and the place on it of the model's threshold."""
    chosen = next(row for row in summary["workload"] if row["target_recall"] == summary["target_recall"])
    recall, reviewed, precision = chosen["recall"], chosen["review_share"], chosen["precision"]
    improper = reviewed * precision / recall
    if name == "roc":
        return summary["roc"], (reviewed * (1 - precision) / (1 - improper), recall)
    if name == "precision-recall":
        return summary["precision_recall"], (recall, precision)
    points = [(caught, caught * improper + alarms * (1 - improper)) for alarms, caught in summary["roc"]]
    return points, (recall, reviewed)


def draw(name: str, title: str, summary: Mapping[str, Any], theme: style.Theme) -> str:
    across, up = _AXES[name]
    points, threshold = _curve(name, summary)

    def fill(figure: Figure, palette: style.Palette) -> None:
        axes = figure.add_axes((0.18, 0.17, 0.76, 0.74))
        x, y = zip(*points, strict=True)
        axes.plot(x, y, color=palette.series[4], clip_on=False)
        axes.fill_between(x, y, color=palette.series[4], alpha=0.1, linewidth=0)
        axes.plot(
            *threshold, "o", color=palette.series[2], markersize=9, clip_on=False, label="The threshold"
        )
        axes.set(xlim=(0, 1), ylim=(0, 1), xlabel=across, ylabel=up)
        axes.xaxis.set_major_formatter(PercentFormatter(1))
        axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.legend(loc="lower right", bbox_to_anchor=(1.03, 0.99))

    return style.render(fill, theme, title, size=(380, 310))
