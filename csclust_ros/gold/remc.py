"""The paper's last stage, REMC: weighted k-modes on MCPL's codes, and the choice of k for it."""

from __future__ import annotations

import numpy as np
from scipy.spatial.distance import cdist

from csclust_ros.gold.cells import group_means, in_order_met, k_means
from csclust_ros.gold.summary import Clusterlets

MAX_STEPS = 31
MAX_FOUND = 20
STARTS = 10
TIE = 1e-9


def remc(
    codes: np.ndarray, lets: Clusterlets, clusters: int, rng: np.random.Generator
) -> np.ndarray:
    """Labels (m,) from codes (levels, m), which are only ever tested for equality."""
    labels = k_means(lets.means, lets.counts, clusters, STARTS, rng)
    if not 2 <= labels.max() + 1 <= np.unique(codes, axis=1).shape[1]:
        return labels
    # Numbered as they are first met, which is how a tie between modes is broken.
    codes = np.array([in_order_met(level) for level in codes])
    for _ in range(MAX_STEPS):
        scores = _matches(codes, labels, lets.counts)
        gaps = cdist(lets.means, group_means(lets.means, labels, lets.counts))
        moved = np.where(scores >= scores.max(axis=1)[:, None] - TIE, gaps, np.inf).argmin(axis=1)
        if (moved == labels).all() or len(np.unique(moved)) <= labels.max():
            break
        labels = moved
    return labels


def best_remc(
    codes: np.ndarray, lets: Clusterlets, most: int, rng: np.random.Generator
) -> np.ndarray:
    """The labels with the best silhouette, of those for 2 to `most` clusters."""
    gaps = cdist(lets.means, lets.means)
    choices = range(2, max(2, min(MAX_FOUND, most, len(lets) - 1)) + 1)
    return max(
        (remc(codes, lets, clusters, rng) for clusters in choices),
        key=lambda labels: silhouette(gaps, lets.counts, labels),
    )


def silhouette(gaps: np.ndarray, counts: np.ndarray, labels: np.ndarray) -> float:
    """The count-weighted mean, from the distances (m, m) between centroids."""
    to_clusters, own = group_means(gaps, labels, counts), (labels, np.arange(len(labels)))
    within, to_clusters[own] = to_clusters[own], np.inf
    between = to_clusters.min(axis=0)
    widths = (between - within) / np.maximum(np.maximum(within, between), 1e-300)
    return float(np.average(widths * (np.bincount(labels)[labels] > 1), weights=counts))


def _matches(codes: np.ndarray, labels: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The weight (m, k) of the levels in which a clusterlet has a cluster's commonest code."""
    weights, matched = [], []
    for level in codes:
        inside = np.zeros((labels.max() + 1, level.max() + 1))
        np.add.at(inside, (labels, level), counts)
        p, q = (t / t.sum(axis=1)[:, None] for t in (inside, inside.sum(axis=0) - inside))
        weights.append(np.sqrt(0.5 * ((p - q) ** 2).sum(axis=1)) * (p * p).sum(axis=1) + 1e-12)
        matched.append(level[:, None] == p.argmax(axis=1))
    return np.einsum("lk,lmk->mk", weights / np.sum(weights, axis=0), np.array(matched))
