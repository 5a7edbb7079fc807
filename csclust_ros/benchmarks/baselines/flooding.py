"""Flooding: every robot learns every raw position, and runs k-means by itself."""

from __future__ import annotations

import numpy as np

from csclust_ros.benchmarks.baselines.links import Links, Outcome, rounded
from csclust_ros.benchmarks.metrics import central_centres

ENTRY_SCALARS, ENTRY_BYTES = 3, 8  # a 32-bit id and two 16-bit coordinates


def flood(links: Links) -> np.ndarray:
    """Each robot relays each entry once. Entry [r, s] of the result: r has the position of s."""
    known = np.eye(links.robots, dtype=bool)
    fresh = known.copy()
    while (entries := fresh.sum(axis=1)).any():
        heard = links.broadcast(ENTRY_SCALARS * entries, ENTRY_BYTES * entries)
        fresh = (heard @ fresh.astype(np.float32) > 0) & ~known
        known |= fresh
    return known


def flooding(points: np.ndarray, clusters: int, links: Links) -> Outcome:
    return own_kmeans(points, rounded(points, 16), flood(links), clusters, links)


def own_kmeans(
    points: np.ndarray, sent: np.ndarray, known: np.ndarray, clusters: int, links: Links
) -> Outcome:
    """Each robot clusters the points `sent` by those in its row of `known` (robots, robots).

    Coalitions are numbered from left to right, so like tables agree without a further packet.
    """
    tables: dict[bytes, np.ndarray] = {}  # the same positions give the same table
    for view in known:
        if view.tobytes() not in tables:
            centres = central_centres(sent[view], clusters)
            tables[view.tobytes()] = centres[centres[:, 0].argsort()]
    centres = np.array([tables[view.tobytes()] for view in known])
    return Outcome.nearest(points, centres, links.traffic)
