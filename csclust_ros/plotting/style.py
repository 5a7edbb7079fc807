"""What the pictures have in common."""

from __future__ import annotations

from matplotlib.axes import Axes

DPI = 100
REMARK_LETTERS = 60  # that fit above the narrowest map
INK, FAINT, RULE = "#222222", "#666666", "#cccccc"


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
