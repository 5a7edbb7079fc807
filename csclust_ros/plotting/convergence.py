"""How the robots' estimates of the sketch draw together, step by step."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullFormatter, StrMethodFormatter

from csclust_ros.files.results import SavedRound
from csclust_ros.palette import PALETTE
from csclust_ros.plotting.style import RULE, dress, explain_absence, heading

MAX_CURVES = 50
FLOOR = 1e-4  # of the first step's: the axis ends here
STEPS_AT_REST = 3


def curve(saved: SavedRound) -> np.ndarray:
    """From the step in which all have measured, and relative to it. Empty if nothing changed."""
    values = saved.disagreement
    if len(values) < 2 or not np.diff(values).any():
        return np.zeros(0)
    # Until then the estimates are still those of the last round, which agree.
    values = values[values.argmax() :]
    changes = np.flatnonzero(np.diff(values))
    return (values / values[0])[: changes.max(initial=0) + 1 + STEPS_AT_REST]


def draw_convergence(axes: Axes, rounds: Sequence[SavedRound], chosen: SavedRound) -> None:
    # Stored results may hold rounds that only checked a table. The round that made it is shown.
    earlier = takewhile(lambda saved: saved is not chosen, rounds)
    mixed = next((saved for saved in [*earlier, chosen][::-1] if len(curve(saved))), chosen)
    at_rest = f"Round {chosen.report['round']} mixed no new estimates"
    remark = "How far estimates lie from their mean" if mixed is chosen else at_rest
    heading(axes, "Convergence", remark)
    others = [curve(saved) for saved in spaced(rounds, MAX_CURVES) if saved is not mixed]
    others, own = [values for values in others if len(values)], curve(mixed)
    lines = [axes.plot(values, color=RULE, linewidth=1)[0] for values in others]
    shown = {"other rounds": lines[0]} if lines else {}
    if len(own):
        marker = "o" if len(own) <= 60 else ""
        (line,) = axes.plot(own, color=tuple(PALETTE[0]), marker=marker, markersize=4)
        shown = {f"round {mixed.report['round']}": line, **shown}
    else:
        explain_absence(axes, f"{at_rest}.")
    if shown:
        axes.legend(shown.values(), shown, frameon=False, fontsize=9, loc="upper right")
    lowest = min([0.1, *(values.min() for values in (own, *others) if len(values))])
    axes.set(ylim=(max(lowest, FLOOR) / 1.5, 1.5), xlabel="step", yscale="log")
    axes.set_ylabel("relative RMS distance")
    axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
    axes.yaxis.set(major_formatter=StrMethodFormatter("{x:g}"), minor_formatter=NullFormatter())
    axes.grid(color=RULE, linewidth=0.5, alpha=0.6)
    dress(axes)


def spaced(rounds: Sequence[SavedRound], most: int) -> list[SavedRound]:
    """All the rounds, or so many of them at even intervals, with the first and the last."""
    places = np.linspace(0, len(rounds) - 1, min(most, len(rounds)))
    return [rounds[round(place)] for place in places]
