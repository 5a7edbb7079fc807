"""The benchmarks' plots."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import cycle
from pathlib import Path
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from csclust_ros.benchmarks.figures import Figure, Panel, Plot

# Okabe and Ito's colours, which stay apart for colour-blind readers
BLUE, RED = "#0072B2", "#D55E00"
COLOURS = (BLUE, RED, "#009E73", "#CC79A7", "#E69F00", "#555555")
MARKERS = "os^Dv<>P"
DPI = 90


def draw_plot(path: Path, plot: Plot) -> None:
    """Bars are standard deviations, and published curves are dashed with hollow markers."""
    columns = 2 if len(plot.panels) == 4 else len(plot.panels)
    rows = -(-len(plot.panels) // columns)
    size = (1 + 6.4 * columns**0.5, 0.6 + 4.4 * rows**0.6)
    canvas = Canvas(size, layout="constrained")
    families = dict.fromkeys(curve.family for panel in plot.panels for curve in panel.curves)
    colours = dict(zip(families, cycle(COLOURS)))
    legend = {}
    for index, panel in enumerate(plot.panels):
        axes = canvas.add_subplot(rows, columns, index + 1)
        _draw_panel(axes, panel, colours)
        legend.update(
            {label: line for line, label in zip(*axes.get_legend_handles_labels(), strict=True)}
        )
    canvas.legend(
        legend.values(), legend, loc="center left", bbox_to_anchor=(1, 0.5), frameon=False
    )
    canvas.suptitle(plot.title)
    canvas.savefig(path, dpi=DPI, bbox_inches="tight")


def _draw_panel(axes: Axes, panel: Panel, colours: dict[str, str]) -> None:
    drawn: Counter[tuple[str, bool]] = Counter()
    for curve in panel.curves:
        x, y, deviation = np.array([(at, *spread) for at, spread in curve.points]).T
        colour, marker = colours[curve.family], MARKERS[drawn[curve.family, curve.published]]
        drawn[curve.family, curve.published] += 1
        shown = y >= (panel.limits[0] if panel.limits else -np.inf)
        axes.vlines(x[shown], (y - deviation)[shown], (y + deviation)[shown], colour, alpha=0.3)
        axes.plot(
            x,
            y,
            color=colour,
            marker=marker,
            markersize=5,
            markerfacecolor="white" if curve.published else colour,
            linestyle="none" if len(x) == 1 else "--" if curve.published else "-",
            linewidth=1.2,
            label=curve.name,
        )
    for name in panel.logarithmic:
        axes.set(**{f"{name}scale": "log"})
        axis = getattr(axes, f"{name}axis")
        low, high = axis.get_view_interval()
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 1000 * low else (1,)))
        axis.set_major_formatter(StrMethodFormatter("{x:g}"))
        axis.set_minor_formatter(NullFormatter())
    axes.set(xlabel=panel.across, ylabel=panel.up)
    axes.set_ylim(panel.limits)
    axes.grid(alpha=0.25)


def draw_figures(path: Path, title: str, figures: Sequence[Figure]) -> None:
    """A bar for each figure with a target, on a scale of its own, with a tick at the target."""
    canvas = Canvas((10, 1 + 0.36 * len(figures)), layout="constrained")
    axes = canvas.add_subplot()
    for row, figure in enumerate(figures):
        text, end = f"{figure.value:.4g}", 0.0
        if figure.target:
            bound = float(figure.target.split()[1])
            scale = max(figure.value, bound) or 1
            axes.barh(row, max(figure.value, 0) / scale, 0.6, color=BLUE if figure.met else RED)
            axes.vlines(bound / scale, row - 0.42, row + 0.42, "black")
            text, end = f"{text} ({'' if figure.met else 'misses '}{figure.target})", 1.0
        axes.text(end + 0.02, row, text, va="center", fontsize=9)
    names = [fill(figure.what, 75).replace("$", r"\$") for figure in figures]
    axes.set_yticks(range(len(figures)), names, fontsize=8)
    axes.set(xlim=(0, 1.55), ylim=(len(figures) - 0.5, -0.5), xticks=[], frame_on=False)
    axes.tick_params(length=0)
    canvas.suptitle(f"{title}: measured (bar) and target (tick)")
    canvas.savefig(path, dpi=DPI)
