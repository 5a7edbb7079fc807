"""The pictures of a folder from csclust gold: the clusters, and their hierarchy."""

from __future__ import annotations

import warnings
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from csclust_ros.gold.cells import group_means
from csclust_ros.gold.results import GoldResults, read_gold_results
from csclust_ros.palette import colours
from csclust_ros.plotting.coalitions import draw_centres
from csclust_ros.plotting.style import DPI, counted, dress, heading

MAX_PANELS = 6
NAME_LETTERS = 50


def plot_gold(source: Path, folder: Path) -> None:
    results = read_gold_results(source)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a box stands in for the letter
        _clusters(results).savefig(folder / "clusters.png")
        _hierarchy(results).savefig(folder / "hierarchy.png")


def _clusters(results: GoldResults) -> Figure:
    figure, labels = Figure((7, 6.4), DPI), results.model.clusters[results.leaves]
    axes = figure.add_axes((0.12, 0.09, 0.85, 0.81))
    _scatter(axes, results, labels, 1.0)
    present, groups = np.unique(labels, return_inverse=True)
    draw_centres(axes, present, group_means(results.points, groups))
    rows, drawn = int(results.leaf_rows.sum()), len(labels)
    remark = counted(rows, "row") + f", of which {drawn:,} are drawn" * (drawn < rows)
    heading(axes, counted(len(results.model.counts), "cluster"), remark)
    return figure


def _hierarchy(results: GoldResults) -> Figure:
    """Some levels on the map, and below them all levels as bands of the same rows."""
    model = results.model
    shown = np.unique(np.linspace(0, len(model.levels) - 1, MAX_PANELS).round().astype(int))
    figure = Figure((max(7, 3 * len(shown)), 6.6), DPI, tight_layout=True)
    grid = figure.add_gridspec(2, len(shown), height_ratios=(3, 2))
    for place, level in enumerate(shown):
        axes = figure.add_subplot(grid[0, place])
        _scatter(axes, results, model.levels[level][results.leaves], 0.35)
        heading(axes, f"Level {level}", counted(model.level_sizes[level], "cluster"))

    axes, order = figure.add_subplot(grid[1, :]), np.lexsort(model.levels)
    edges = np.r_[0, results.leaf_rows[order].cumsum()]
    for level, labels in enumerate(model.levels[:, order]):
        starts = np.flatnonzero(np.diff(labels, prepend=-1))
        left, widths = edges[starts], np.diff(np.r_[edges[starts], edges[-1]])
        lines = 0.6 * (len(starts) < 200)
        axes.barh(level, widths, left=left, color=colours(labels[starts]), ec="white", lw=lines)
    axes.set(xlabel="rows", ylabel="level", yticks=range(len(model.levels)), xmargin=0)
    axes.invert_yaxis()
    dress(axes)
    heading(axes, "From fine to coarse", "A row has the same place in every band")
    return figure


def _scatter(axes: Axes, results: GoldResults, labels: np.ndarray, scale: float) -> None:
    area = scale * np.interp(np.log10(len(labels) + 1), (1.5, 3.7), (40, 7))
    axes.scatter(
        results.points[:, 0], results.points[:, 1], s=area, c=colours(labels), linewidths=0
    )
    for axis, name in zip((axes.xaxis, axes.yaxis), results.axes, strict=True):
        axis.set_label_text(name[:NAME_LETTERS], parse_math=False)
    if results.isotropic:
        axes.set_aspect("equal", "datalim")
    dress(axes)
