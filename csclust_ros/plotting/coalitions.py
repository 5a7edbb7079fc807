"""One round's robots by coalition, and their centres."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patheffects import withStroke

from csclust_ros.files.results import SavedRound
from csclust_ros.files.task_list import Site
from csclust_ros.palette import colours, shade_numbers
from csclust_ros.plotting.style import FAINT, INK, counted, heading
from csclust_ros.plotting.view import View
from csclust_ros.plotting.work import draw_work
from csclust_ros.settings import MAX_CLUSTERS

MAX_NAMED, MAX_TETHERED, MAX_DOTS = 30, 200, 20_000  # robots
NAME_LETTERS = 16
DOT, LETTER = 0.012, (0.008, 0.015)  # half their sizes, as parts of the map's longer side
RASTER_CELLS = 400  # along the longer side


def distinct_coalitions(saved: SavedRound) -> tuple[np.ndarray, np.ndarray]:
    """Ids (k,) and centres (k, 2). Robots with different tables may use one id for several."""
    order = np.lexsort((*saved.centre.T, saved.coalition))
    order = order[saved.coalition[order] >= 0]
    ids, centres = saved.coalition[order], saved.centre[order]
    first = np.r_[True, (np.diff(ids) != 0) | np.diff(centres, axis=0).any(axis=1)][: len(ids)]
    return ids[first], centres[first]


def draw_coalitions(
    axes: Axes, view: View, saved: SavedRound, earlier: Sequence[SavedRound] = ()
) -> list[Artist]:
    """Returns all that it drew, which an animation removes again."""
    before = set(axes.get_children())
    draw_work(axes, view, [*earlier, saved])
    placed = np.flatnonzero(~np.isnan(saved.points[:, 0]))
    points, ids = view.confine(saved.points[placed]), saved.coalition[placed]
    ids = np.where(ids < 0, -1, shade_numbers(ids, saved.tasks))
    if len(points) <= MAX_TETHERED:
        ends = np.stack([points, saved.centre[placed]], axis=1)
        tethers = LineCollection(list(ends), colors=colours(ids), linewidths=0.7, alpha=0.3)
        axes.add_collection(tethers, autolim=False)
    if len(points) <= MAX_DOTS:
        _draw_dots(axes, points, ids)
    else:
        _draw_raster(axes, view, points, ids)
    coalitions, centres = distinct_coalitions(saved)
    if len(saved.ids) <= MAX_NAMED:
        _draw_names(axes, view, points, [saved.ids[row] for row in placed], centres)
    # In a small fleet a centre would hide the robot that stands on it.
    draw_centres(axes, coalitions, centres, len(points) <= MAX_TETHERED, saved.tasks)
    heading(axes, f"Round {saved.report['round']}", _summary(view, saved, len(coalitions)))
    return [artist for artist in axes.get_children() if artist not in before]


def draw_centres(
    axes: Axes,
    ids: np.ndarray,
    centres: np.ndarray,
    behind: bool = False,
    tasks: Sequence[Site] = (),
) -> None:
    names = {task.id: task.name for task in tasks}
    if len(ids) > 2 * MAX_CLUSTERS:  # each robot has its own
        axes.plot(*centres[:: 1 + len(ids) // MAX_DOTS].T, ".", color=INK, markersize=2, zorder=4)
        return
    size, layer = (11, 2.5) if behind else (8, 4)
    axes.plot(*centres.T, "X", color=INK, markersize=size, markeredgecolor="white", zorder=layer)
    numbers, first = np.unique(ids, return_index=True)
    for number, centre in zip(numbers.tolist(), centres[first], strict=True):
        axes.annotate(
            names.get(number, str(number)),
            centre,
            xytext=(0, 11 if number in names else 7),
            parse_math=False,
            ha="center",
            textcoords="offset points",
            size=8,
            weight="bold",
            color=INK,
            path_effects=[withStroke(linewidth=2.5, foreground="white")],
            zorder=5,
        )


def _summary(view: View, saved: SavedRound, coalitions: int) -> str:
    summary = counted(len(saved.ids), "robot")
    own = len(saved.ids) - saved.report["status"]["agreed"]
    summary += f", {own:,} with their own ids" if own else f" in {counted(coalitions, 'coalition')}"
    unplaced = int(np.isnan(saved.points[:, 0]).sum())
    outside = int((~view.arena.contains(saved.points)).sum()) - unplaced
    free = int((saved.coalition < 0).sum())
    remarks = ((outside, "outside the arena"), (unplaced, "with no pose"), (free, "in none"))
    return "; ".join([summary, *(f"{number:,} {what}" for number, what in remarks if number)])


def _draw_dots(axes: Axes, points: np.ndarray, ids: np.ndarray) -> None:
    size = np.interp(np.log10(len(points) + 1), (1, 2, 3, 4.3), (8, 6, 3.2, 1.3))
    # A line of markers for each colour draws many times faster than one scatter of them all.
    for shade in np.unique(ids):
        axes.plot(
            *points[ids == shade].T,
            "o",
            color=tuple(colours(shade)),
            markersize=size,
            markeredgecolor="white",
            markeredgewidth=0.6 * (len(points) <= MAX_TETHERED),
            zorder=3,
        )


def _draw_raster(axes: Axes, view: View, points: np.ndarray, ids: np.ndarray) -> None:
    """Each cell has the mean colour of its robots, and is deeper the more it holds."""
    width, height = np.ceil(view.inches(RASTER_CELLS)).astype(int)
    column, row = ((points - view.low) / view.size * (width, height)).astype(int).T
    cells, shape = row * width + column, (height, width)
    counts = np.bincount(cells, minlength=width * height)
    channels = [np.bincount(cells, c, len(counts)) / counts.clip(1) for c in colours(ids).T]
    depth = (0.45 + 0.55 * np.log(counts.clip(1)) / np.log(counts.max() + 1)) * (counts > 0)
    (left, bottom), (right, top) = view.low, view.low + view.size
    image = np.stack([*channels, depth], axis=1).reshape(*shape, 4).clip(0, 1)
    axes.imshow(image, extent=(left, right, bottom, top), origin="lower", aspect="auto", zorder=3)


def _draw_names(
    axes: Axes, view: View, points: np.ndarray, names: list[str], centres: np.ndarray
) -> None:
    """Beside each robot, on a side that is free, if there is one."""
    places, middle = (points - view.low) / view.size.max(), view.inches(0.5)
    # The boxes that are taken, at first by the robots, the centres and the centres' numbers.
    crosses = (centres - view.low) / view.size.max()
    middles = [*places, *crosses, *(crosses + np.array([0, 2 * DOT]))]
    halves = [np.full(2, DOT)] * len(middles)
    for point, place, name in zip(points, places, names, strict=True):
        name = name if len(name) <= NAME_LETTERS else name[: NAME_LETTERS - 1] + "…"
        half = np.array([len(name), 1]) * LETTER
        for side in np.array([(0, -1), (1, 0), (-1, 0), (0, 1)]):
            box = place + side * (half + 1.1 * DOT)
            in_sight = (abs(box - middle) <= middle - half).all()
            if in_sight and (abs(box - middles) > half + halves).any(axis=1).all():
                middles.append(box)
                halves.append(half)
                label = axes.annotate(name, point, 6 * side, textcoords="offset points")
                label.set(size=8, color=FAINT, parse_math=False, zorder=5)
                label.set(ha=("center", "left", "right")[side[0]])
                label.set(va=("center", "bottom", "top")[side[1]])
                break
