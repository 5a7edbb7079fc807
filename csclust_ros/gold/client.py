"""A client's side: its rows become clusterlets, none of which has fewer than `min_count` rows."""

from __future__ import annotations

import numpy as np
from scipy.spatial.distance import cdist

from csclust_ros.gold.cells import SAMPLE, cut, renumbered
from csclust_ros.gold.columns import factors
from csclust_ros.gold.summary import MAX_CLUSTERLETS, Clusterlets

LEFT_OUT = -1
ROWS_PER_CELL = 5
FEW_CELLS = 48  # up to this many, cells start with two rows, so that few span two clusters
STRAY_RADII = 6.0


def find_clusterlets(
    rows: np.ndarray, metric: np.ndarray, method: str, min_count: int, rng: np.random.Generator
) -> np.ndarray:
    """Each row's clusterlet (n,), or LEFT_OUT. There are at least `min_count` rows."""
    points = _scaled(rows, metric, rng)
    if method == "paper":
        from csclust_ros.gold.learning import fcpl  # numba is slow to import

        labels = fcpl(points, rng)
    else:
        wanted = min(max(len(rows) // ROWS_PER_CELL, FEW_CELLS), MAX_CLUSTERLETS)
        labels = renumbered(cut(points, min(wanted, (len(rows) + 1) // 2), rng))
    if np.bincount(labels).min() >= min_count:
        return labels
    return _merge_small(Clusterlets.of(points).merged(labels), min_count)[labels]


def _scaled(rows: np.ndarray, metric: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """By the client's own ranges, less the outermost percents, which one wild value would set."""
    sample = rows if len(rows) <= SAMPLE else rows[rng.choice(len(rows), SAMPLE, replace=False)]
    ordered, trimmed = np.sort(sample, axis=0), len(sample) // 100 + (len(sample) >= 20)
    ranges = ordered[-1 - trimmed] - ordered[trimmed]
    rare = ranges == 0
    ranges[rare] = np.ptp(rows[:, rare], axis=0)
    return (rows - ordered[len(sample) // 2]) * factors(ranges, metric)


def _merge_small(cells: Clusterlets, min_count: int) -> np.ndarray:
    """The clusterlet (m,) of each cell, after each small one has joined its nearest.

    One that is far from the full cell nearest to it is left out: no row is near their mean.
    """
    counts, means, into = cells.counts.copy(), cells.means.copy(), np.arange(len(cells))
    radii = np.sqrt(cells.variances.sum(axis=1))
    typical = np.median(radii[counts >= min(min_count, counts.max())])
    reach = np.where(counts >= min_count, STRAY_RADII * np.maximum(radii, typical), np.inf)
    while len(small := np.flatnonzero((counts > 0) & (counts < min_count))):
        gaps = np.where(counts > 0, cdist(means[small], means), np.inf)
        gaps[np.arange(len(small)), small] = np.inf
        place, target = divmod(int(gaps.argmin()), len(counts))
        cell = small[place]
        if gaps[place, target] > reach[target]:
            into[into == cell] = LEFT_OUT
        else:
            into[into == cell] = target
            counts[target] += counts[cell]
            means[target] += (means[cell] - means[target]) * counts[cell] / counts[target]
            if counts[target] >= min_count and reach[target] == np.inf:
                reach[target] = STRAY_RADII * max(gaps[place, target], typical)
        counts[cell] = 0
    return np.where(into == LEFT_OUT, LEFT_OUT, (np.cumsum(counts > 0) - 1)[into])
