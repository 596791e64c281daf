"""The benchmarks' charts, as SVG files for light and dark pages."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

from workers.report.style import PALETTES, Palette, render


def save(path: Path, draw: Callable[[Figure, Palette], object], title: str, size: tuple[int, int]) -> None:
    """As `path`-light.svg and `path`-dark.svg."""
    path.parent.mkdir(parents=True, exist_ok=True)
    for theme in PALETTES:
        path.with_name(f"{path.name}-{theme}.svg").write_text(
            render(draw, theme, title, size), encoding="utf-8"
        )


def save_times(path: Path, panels: Mapping[str, Mapping[str, float]], title: str) -> None:
    """A panel of bars for each way of measuring. A bar whose name starts with crowd-kit is the peer's."""

    def draw(figure: Figure, palette: Palette) -> None:
        margins = {"left": 0.28, "right": 0.98, "top": 0.93, "bottom": 0.12, "hspace": 0.45}
        grid = figure.subplots(len(panels), sharex=True, squeeze=False, gridspec_kw=margins)
        for axes, (name, seconds) in zip(grid[:, 0], panels.items(), strict=True):
            colours = [
                palette.neutral if each.startswith("crowd-kit") else palette.series[0] for each in seconds
            ]
            axes.barh(list(seconds), list(seconds.values()), height=0.7, color=colours)
            axes.set_title(name)
            axes.invert_yaxis()
            axes.grid(False)
            axes.grid(axis="x")
        axes.set_xlabel(title)

    save(path, draw, title, (720, 60 + 115 * len(panels)))


def save_gains(path: Path, sets: Sequence[str], gains: Mapping[str, Sequence[float]], title: str) -> None:
    """A row of dots per set, from the largest gain of the first method down."""

    def draw(figure: Figure, palette: Palette) -> None:
        axes = figure.subplots(gridspec_kw={"left": 0.16, "right": 0.98, "top": 0.92, "bottom": 0.11})
        rows = sorted(range(len(sets)), key=next(iter(gains.values())).__getitem__)
        axes.axvline(0, color=palette.muted, linewidth=1)
        for (name, values), marker in zip(gains.items(), "osD^", strict=False):
            style = (
                {"markersize": 9, "zorder": 3} if marker == "o" else {"markersize": 7, "fillstyle": "none"}
            )
            axes.plot([values[i] for i in rows], [sets[i] for i in rows], marker, label=name, **style)
        axes.set_xlabel(title)
        figure.legend(loc="upper center", ncols=len(gains))

    save(path, draw, title, (720, 100 + 22 * len(sets)))
