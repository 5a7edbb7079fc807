"""How many groups there are, and where: for `clusters` auto."""

from __future__ import annotations

import numpy as np

from csclust_ros.decoding.grid import Grid
from csclust_ros.decoding.kmeans import Cloud, Partition
from csclust_ros.decoding.tables import FAR, distances

PEAK_RADIUS = 0.85  # of min_separation
SUPPORT_RADIUS = 0.7  # likewise
MIN_SHARE = 0.012
MIN_BELIEF = 0.25  # of a group's robots, the part that the network must place at its centre
MIN_CROWD, CLEAR = 0.01, 0.9  # beliefs, between which a scene may or may not be a crowd
MAX_GAIN = 2.0
CROWD_COALITIONS = 4
LOYALTY = 0.15  # thresholds lean this far towards the last table, so that k does not flicker


def find_groups(
    grid: Grid, maps: np.ndarray, cloud: Cloud, earlier: np.ndarray, separation: float, blur: float
) -> np.ndarray:
    """Centres (batch, k, 2) from the network's maps and the last table's centres, `earlier`."""
    count_before = (earlier[..., 0] < FAR).sum(axis=1, keepdims=True)
    radius = max(PEAK_RADIUS * separation, 1.5 * grid.cell.max())
    peaks = _peaks(grid, maps[:, 1], radius, earlier.shape[1])
    known = distances(peaks.centres, earlier).min(axis=2) < separation
    lean = np.where(known, 1 + LOYALTY, 1 - LOYALTY * (count_before > 0))
    found = cloud.lloyd(peaks.centres, 1)
    doubtful = peaks.shares * lean**3 < np.maximum(MIN_BELIEF * found.shares, MIN_SHARE)
    found = cloud.lloyd(Partition(found.centres, peaks.shares).without(doubtful), 1)
    # The blur can pull two robots on one spot apart, so it widens the gap that counts.
    gap = separation + min(blur, separation / 2) / 2
    centres = found.without(found.crowded(gap / np.sqrt(lean[..., None])))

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


def keep_groups(
    grid: Grid,
    maps: np.ndarray,
    cloud: Cloud,
    earlier: np.ndarray,
    fresh: np.ndarray,
    separation: float,
) -> np.ndarray:
    """For one density: the last table's centres, moved, if the case for another k is weak.

    Groups near the sketch's resolution show as one peak in some rounds and as two in others, and
    a thin crowd as a different handful of groups in each.
    """
    kept = cloud.lloyd(earlier, 3)
    used, found = kept.centres[0, :, 0] < FAR, fresh[:, fresh[0, :, 0] < FAR]
    if used.sum() == found.shape[1] or kept.crowded((1 - LOYALTY / 2) * separation)[0, used].any():
        return fresh

    def around(centres: np.ndarray) -> np.ndarray:
        return distances(centres, grid.points[None])[0] < SUPPORT_RADIUS * separation

    support = around(kept.centres) @ _if_grouped(maps[1:2])[0]
    supported = (support >= np.maximum(MIN_BELIEF * kept.shares[0], MIN_SHARE / 2))[used].all()
    nothing_new = distances(found, kept.centres).min(axis=2).max() < separation
    # The centre of a group that has gone would slide onto a neighbour, and split it.
    slid = np.linalg.norm(kept.centres - earlier, axis=2)[0, used].max() > separation
    merged = used.sum() > found.shape[1] and supported and nothing_new and not slid

    crowd = maps[2].sum()
    unclear = crowd > MIN_CROWD and max(crowd, maps[1].ravel() @ around(found).any(axis=0)) < CLEAR
    # In a crowd the cost falls as 1 / k. It falls much faster when there are real groups to find.
    gain = (cloud.cost(kept.centres) * used.sum() / (cloud.cost(found) * found.shape[1]))[0]
    return kept.centres if merged or (unclear and used.sum() > 1 and gain < MAX_GAIN) else fresh


def _if_grouped(beliefs: np.ndarray) -> np.ndarray:
    """Maps of centres as (batch, cells), less the network's doubt that there are groups at all."""
    flat = beliefs.reshape(len(beliefs), -1)
    return flat / (flat.sum(axis=1, keepdims=True) + 1e-20)


def _peaks(grid: Grid, heights: np.ndarray, radius: float, most: int) -> Partition:
    """Greedily, the highest cell of heights (batch, nx, ny) and the mass within `radius` of it.

    Unlike a search for local maxima, this finds both ends of the ridge that two close groups make.
    """
    heights, rows = _if_grouped(heights), np.arange(len(heights))
    count = max(heights.shape[1] // 8, 128)
    cells = np.argpartition(heights, -count, axis=1)[:, -count:]
    left = np.take_along_axis(heights, cells, axis=1)
    x, y = grid.points.T.astype(np.float32)[:, cells]
    centres = np.full((len(rows), most, 2), FAR, np.float32)
    shares = np.zeros((len(rows), most), np.float32)
    for slot in range(most):
        top = left.argmax(axis=1)
        top_x, top_y = x[rows, top], y[rows, top]
        taken = left * ((x - top_x[:, None]) ** 2 + (y - top_y[:, None]) ** 2 <= radius**2)
        left -= taken
        shares[:, slot] = taken.sum(axis=1)
        real = (shares[:, slot] > MIN_SHARE / 2) | (slot == 0)
        if not real.any() and slot >= CROWD_COALITIONS:
            return Partition(centres[:, :slot], shares[:, :slot])
        centres[real, slot, 0], centres[real, slot, 1] = top_x[real], top_y[real]
    return Partition(centres, shares)
