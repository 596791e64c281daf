"""The look of every chart, and the way from a drawing to SVG text."""

import io
import re
import threading
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import matplotlib
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from workers.stats.policy import Verdict

Theme = Literal["light", "dark"]


@dataclass(frozen=True)
class Palette:
    text: str
    muted: str
    grid: str
    gold: str
    neutral: str
    verdicts: Mapping[Verdict, str]
    series: tuple[str, ...]
    """For lines and bars that are not verdicts, such as the five methods in their usual order."""

    def named(self) -> dict[str, str]:
        """Each colour under the name of its CSS variable."""
        plain = {name: colour for name, colour in vars(self).items() if isinstance(colour, str)}
        return plain | {str(verdict): colour for verdict, colour in self.verdicts.items()}


PALETTES: Mapping[Theme, Palette] = {
    "light": Palette(
        text="#1c2430",
        muted="#5b6675",
        grid="#e1e5eb",
        gold="#6b4fbb",
        neutral="#a9b2bf",
        verdicts={"retain": "#1a7f5a", "redirect": "#2f6fde", "probation": "#b7791f", "exclude": "#c53030"},
        series=("#0f766e", "#64748b", "#c2620a", "#a23b97", "#2563c9"),
    ),
    "dark": Palette(
        text="#e6eaf0",
        muted="#9ca7b6",
        grid="#343c49",
        gold="#b39df5",
        neutral="#667181",
        verdicts={"retain": "#4cc596", "redirect": "#74a5fa", "probation": "#e5b254", "exclude": "#f47c7c"},
        series=("#3ccfc0", "#a3b1c4", "#f5a155", "#e58bdb", "#7aaefc"),
    ),
}

# matplotlib's settings are global, so one chart is drawn at a time.
_DRAWING = threading.Lock()


def render(
    draw: Callable[[Figure, Palette], object], theme: Theme, title: str, size: tuple[int, int] = (720, 360)
) -> str:
    """Let `draw` fill a styled, transparent figure of `size` points, and return it as SVG.

    `title` is for screen readers. No text is read as mathtext, so users' words are safe to draw.
    """
    palette = PALETTES[theme]
    output = io.StringIO()
    with _DRAWING, matplotlib.rc_context(), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        matplotlib.rcParams.update(_settings(palette, title))
        figure = Figure(figsize=(size[0] / 72, size[1] / 72), dpi=72)
        draw(figure, palette)
        metadata = {"Title": title} | dict.fromkeys(["Date", "Creator", "Format", "Type"])
        figure.savefig(output, format="svg", transparent=True, metadata=metadata)
    svg = output.getvalue()
    svg = re.sub(r"\s*<metadata>.*?</metadata>", "", svg[svg.index("<svg") :], flags=re.DOTALL)
    return svg.replace("'DejaVu Sans'", "system-ui, 'Segoe UI', Roboto, Helvetica, Arial, sans-serif")


def _settings(palette: Palette, title: str) -> dict[Any, Any]:
    return {
        "svg.fonttype": "none",
        "svg.hashsalt": title,
        "text.parse_math": False,
        "text.usetex": False,
        "text.color": palette.text,
        "font.family": "DejaVu Sans",
        "font.size": 12,
        "axes.prop_cycle": cycler(color=palette.series),
        "axes.edgecolor": palette.muted,
        "axes.labelcolor": palette.muted,
        "axes.titlesize": 13,
        "axes.titleweight": "bold",
        "axes.titlelocation": "left",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.spines.left": False,
        "axes.axisbelow": True,
        "axes.grid": True,
        "axes.grid.axis": "y",
        "grid.color": palette.grid,
        "xtick.color": palette.muted,
        "ytick.color": palette.muted,
        "ytick.left": False,
        "lines.linewidth": 2,
        "legend.frameon": False,
        "legend.handlelength": 1.0,
        "legend.handletextpad": 0.5,
        "legend.columnspacing": 1.4,
    }
