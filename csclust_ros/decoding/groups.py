"""How many groups there are, and where: for `clusters` auto."""

from __future__ import annotations

import numpy as np

from csclust_ros.decoding.grid import Grid
from csclust_ros.decoding.kmeans import Cloud, Partition
from csclust_ros.protocol.tables import FAR, distances

MIN_SHARE = 0.012
MIN_BELIEF = 0.3  # of a group's robots, the part that the network must place at its centre
CROWD_COALITIONS = 4
LOYALTY = 0.15  # thresholds lean this far towards the last table, so that k does not flicker


def find_groups(
    grid: Grid, maps: np.ndarray, cloud: Cloud, earlier: np.ndarray, separation: float
) -> np.ndarray:
    """Centres (batch, k, 2) from the network's maps and the last table's centres, `earlier`."""
    count_before = (earlier[..., 0] < FAR).sum(axis=1, keepdims=True)
    peaks = _peaks(grid, maps[:, 1], earlier.shape[1])
    known = distances(peaks.centres, earlier).min(axis=2) < separation
    lean = np.where(known, 1 + LOYALTY, 1 - LOYALTY * (count_before > 0))
    centres = peaks.without(peaks.crowded(0.7 * separation))
    found = cloud.lloyd(centres, 1)
    doubtful = peaks.shares * lean**3 < np.maximum(MIN_BELIEF * found.shares, MIN_SHARE)
    found = cloud.lloyd(Partition(found.centres, peaks.shares).without(doubtful), 1)
    centres = found.without(found.crowded(separation / np.sqrt(lean[..., None])))

    was_crowd = np.where(count_before == CROWD_COALITIONS, 1, -1 * (count_before > 0))[:, 0]
    crowds = np.flatnonzero(maps[:, 2].sum(axis=(1, 2)) > 0.5 - 2 * LOYALTY * was_crowd)
    if len(crowds):
        crowd, before = cloud[crowds], earlier[crowds]
        quarters = crowd.lloyd(crowd.seeds(CROWD_COALITIONS, np.sqrt(crowd.mass)), 5).centres
        kept = was_crowd[crowds] == 1
        quarters[kept] = before[kept][before[kept][..., 0] < FAR].reshape(-1, CROWD_COALITIONS, 2)
        found = crowd.lloyd(quarters, 2)
        centres[crowds] = FAR
        centres[crowds, :CROWD_COALITIONS] = found.without(found.crowded(separation))
    return centres


def _peaks(grid: Grid, heights: np.ndarray, most: int) -> Partition:
    """The heaviest local maxima of heights (batch, nx, ny), with the mass around each."""
    mass = _around(heights, np.add)
    tops = (mass >= _around(mass, np.maximum)) & (mass > MIN_SHARE / 2)
    mass = mass.reshape(len(mass), -1)
    tops = tops.reshape(mass.shape)
    tops[np.arange(len(mass)), mass.argmax(axis=1)] = True
    rows, cells = np.nonzero(tops)
    cells = cells[np.lexsort((-mass[rows, cells], rows))]
    rank = np.arange(len(rows)) - np.searchsorted(rows, rows)
    centres = np.full((len(mass), max(rank.max() + 1, CROWD_COALITIONS), 2), FAR, np.float32)
    shares = np.zeros(centres.shape[:2], np.float32)
    centres[rows, rank], shares[rows, rank] = grid.points[cells], mass[rows, cells]
    return Partition(centres[:, :most], shares[:, :most])


def _around(maps: np.ndarray, combine: np.ufunc) -> np.ndarray:
    """Combine each cell of maps (batch, nx, ny) with its eight neighbours."""
    padded = np.pad(maps, ((0, 0), (1, 1), (1, 1)))
    across = combine(combine(padded[:, :-2], padded[:, 2:]), padded[:, 1:-1])
    return combine(combine(across[..., :-2], across[..., 2:]), across[..., 1:-1])
