"""What robots are doing: where they have driven, their goals, and the tasks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from csclust_ros.files.results import SavedRound
from csclust_ros.palette import colours
from csclust_ros.plotting.style import FAINT
from csclust_ros.plotting.view import View

MAX_TRACKED = 200  # robots


def draw_work(axes: Axes, view: View, rounds: Sequence[SavedRound]) -> None:
    """As of the last of `rounds`."""
    saved = rounds[-1]
    if len(saved.ids) <= MAX_TRACKED:
        _draw_tracks(axes, view, rounds)
    if saved.goals is not None:
        has_goal = ~np.isnan(saved.goals[:, 0])
        x, y = saved.goals[has_goal].T
        shades = colours(saved.coalition[has_goal], saved.tasks).tolist()
        area = 70 if len(saved.ids) <= MAX_TRACKED else 4
        axes.scatter(x, y, area, "none", edgecolors=shades, lw=0.8, zorder=2.6)
    for task in saved.tasks:
        is_staffed = (saved.coalition == task.id).any()
        colour = tuple(colours(np.array(task.id), saved.tasks)) if is_staffed else FAINT
        axes.plot(*task.at, "s", color=colour, fillstyle="none", markersize=15, zorder=2.4)
        if not is_staffed:
            text = f"{task.name} (unstaffed)"
            label = axes.annotate(text, task.at, (0, 10), textcoords="offset points", ha="center")
            label.set(size=8, color=FAINT, parse_math=False, zorder=5)


def _draw_tracks(axes: Axes, view: View, rounds: Sequence[SavedRound]) -> None:
    tracks: defaultdict[str, list[np.ndarray]] = defaultdict(list)
    for saved in (saved for saved in rounds if len(saved.ids) <= MAX_TRACKED):
        for name, point in zip(saved.ids, view.confine(saved.points), strict=True):
            tracks[name].append(point)
    teams = dict(zip(rounds[-1].ids, rounds[-1].coalition.tolist(), strict=True))
    shades = colours(np.array([teams.get(name, -1) for name in tracks]), rounds[-1].tasks)
    lines = LineCollection(list(map(np.array, tracks.values())), colors=shades, lw=1.4, alpha=0.55)
    axes.add_collection(lines, autolim=False)
    if gone := [track[-1] for name, track in tracks.items() if name not in teams]:
        axes.plot(*np.transpose(gone), "x", color=FAINT, markersize=7, zorder=3)
