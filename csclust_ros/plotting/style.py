"""What the pictures have in common."""

from __future__ import annotations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array

DPI = 100
REMARK_LETTERS = 60  # that fit above the narrowest map
INK, FAINT, RULE = "#222222", "#666666", "#cccccc"
# Tableau's colours less its grey, then as many again that differ from those in hue or lightness
PALETTE = to_rgba_array(
    [
        *("#1f77b4", "#ff7f0e", "#2ca02c", "#d62728", "#9467bd", "#8c564b", "#e377c2"),
        *("#bcbd22", "#17becf", "#1b2a78", "#f2b701", "#00695c", "#ad1457", "#7fa8e8"),
        *("#6a1b9a", "#7ccf6b", "#ff8f80", "#5f6b12", "#c49c74", "#546e7a"),
    ]
)[:, :3]


def colours(ids: np.ndarray) -> np.ndarray:
    """RGB (..., 3). An id has the same colour in every round and picture, and -1 is grey."""
    return np.where(np.expand_dims(ids, -1) < 0, 0.7, PALETTE[ids % len(PALETTE)])


def dress(axes: Axes) -> None:
    for spine in axes.spines.values():
        spine.set_color(RULE)
    axes.tick_params(which="both", color=RULE, labelcolor=FAINT, labelsize=9)
    for axis in (axes.xaxis, axes.yaxis):
        axis.label.set(color=FAINT, fontsize=10)


def heading(axes: Axes, title: str, remark: str) -> None:
    """A title with a line below it, which shrinks where it would not fit."""
    fitting = min(9, 9 * REMARK_LETTERS / len(remark))
    lines = ((title, 21, 12, "bold", INK), (remark, 7, fitting, "normal", FAINT))
    for text, up, size, weight, colour in lines:
        line = axes.annotate(text, (0, 1), (0, up), "axes fraction", "offset points")
        line.set(size=size, weight=weight, color=colour)


def explain_absence(axes: Axes, why: str) -> None:
    place = {"transform": axes.transAxes, "ha": "center", "va": "center"}
    axes.text(0.5, 0.5, why, place, color=FAINT, parse_math=False)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"
