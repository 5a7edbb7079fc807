"""Cutting many points into small cells, in time that is linear in their number."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist

BLOCK = 2048  # points whose distances are held at once
SAMPLE = 8192
LLOYD_STEPS, SETTLING_STEPS = 6, 50
MAX_CELLS, ROWS_PER_CELL = 128, 5
FEW_CELLS = 48  # up to this many, cells start with two rows, so that few span two clusters


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The index (n,) of the centre (k, d) that is nearest to each point (n, d)."""
    origin = np.median(centres, axis=0)  # products far from the origin lose their last digits
    centres = centres - origin
    halves, found = (centres * centres).sum(axis=1) / 2, np.empty(len(points), np.int64)
    for start in range(0, len(points), BLOCK):
        nearness = (points[start : start + BLOCK] - origin) @ centres.T
        nearness -= halves
        found[start : start + BLOCK] = nearness.argmax(axis=1)
    return found


def renumbered(labels: np.ndarray) -> np.ndarray:
    """The same partition, numbered from 0 without gaps."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def members_of(labels: np.ndarray) -> list[np.ndarray]:
    """The indices of each label (n,) that is in use, in order."""
    parts = np.split(np.argsort(labels, kind="stable"), np.bincount(labels).cumsum())
    return [part for part in parts if len(part)]


def in_order_met(labels: np.ndarray, visits: np.ndarray | slice = slice(None)) -> np.ndarray:
    """The same partition, numbered as its parts are met in visiting all of the labels (n,)."""
    names, firsts = np.unique(labels[visits], return_index=True)
    return firsts.argsort().argsort()[names.searchsorted(labels)]


def group_means(
    values: np.ndarray, labels: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Values (n, d) and labels (n,) without gaps -> (k, d)."""
    weights = np.ones(len(labels)) if weights is None else weights
    members = csr_matrix((weights, labels, np.arange(len(labels) + 1)))
    return members.T @ values / np.bincount(labels, weights)[:, None]


def cut(points: np.ndarray, cells: int, rng: np.random.Generator) -> np.ndarray:
    """Labels (n,) of at most this many compact cells: a short k-means on a sample."""
    if len(points) <= SAMPLE:
        return nearest(points, _centres(points, cells, rng))
    sample = points[rng.choice(len(points), SAMPLE, replace=False)]
    # A sample misses small, distant groups, so the points that it explains worst join it.
    centres = _centres(sample, cells, rng)
    misses = ((points - centres[nearest(points, centres)]) ** 2).sum(axis=1)
    worst = points[np.argpartition(misses, -SAMPLE // 16)[-SAMPLE // 16 :]]
    return nearest(points, _centres(np.r_[sample, worst], cells, rng))


def into_cells(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Labels (n,) of as many cells as suit this many rows."""
    wanted = min(max(len(points) // ROWS_PER_CELL, FEW_CELLS), MAX_CELLS)
    return renumbered(cut(points, min(wanted, (len(points) + 1) // 2), rng))


def k_means(
    points: np.ndarray, weights: np.ndarray, clusters: int, starts: int, rng: np.random.Generator
) -> np.ndarray:
    """Labels (n,) of weighted k-means, the best of several starts."""

    def settled() -> tuple[float, np.ndarray]:
        centres = _centres(points, clusters, rng, weights, SETTLING_STEPS)
        labels = nearest(points, centres)
        return weights @ ((points - centres[labels]) ** 2).sum(axis=1), renumbered(labels)

    return min((settled() for _ in range(starts)), key=lambda result: result[0])[1]


def _centres(
    points: np.ndarray,
    cells: int,
    rng: np.random.Generator,
    weights: np.ndarray | None = None,
    steps: int = LLOYD_STEPS,
) -> np.ndarray:
    # scikit-learn takes a second to import, and its seeding several times as long as this.
    seeds, gaps = [int(rng.integers(len(points)))], np.full(len(points), np.inf)
    for draw in rng.random(cells - 1):
        np.minimum(gaps, cdist(points[seeds[-1], None], points, "sqeuclidean")[0], out=gaps)
        totals = (gaps if weights is None else gaps * weights).cumsum()
        if totals[-1] == 0:
            break
        seeds.append(int(totals.searchsorted((1 - draw) * totals[-1])))
    centres = points[seeds]
    for _ in range(steps):
        before = centres
        centres = group_means(points, renumbered(nearest(points, centres)), weights)
        if np.array_equal(before, centres):
            break
    return centres
