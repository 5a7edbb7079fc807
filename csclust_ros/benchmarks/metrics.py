"""Scores of a fleet's decisions. Only the benchmarks have this global view."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist, pdist
from sklearn.cluster import KMeans
from sklearn.metrics import (
    adjusted_rand_score,
    davies_bouldin_score,
    normalized_mutual_info_score,
    silhouette_score,
)

from csclust_ros.decoding.tables import FAR
from csclust_ros.protocol.measurement import GRID_SIDE
from csclust_ros.simulation.decisions import Decisions
from csclust_ros.simulation.scenes import Scene


class Quality(NamedTuple):
    """The paper's metrics, less the traffic."""

    ari: float
    nmi: float
    silhouette: float
    dunn: float
    davies_bouldin: float
    mae: float


def quality(scene: Scene, labels: np.ndarray, tables: np.ndarray) -> Quality:
    """Of each robot's label, and of its table in `tables` (robots, slots, 2)."""
    truth, shape = scene.labels, [np.nan] * 3  # which one coalition, or one for each, has not
    if 1 < len(np.unique(labels)) < len(labels):
        scores = (silhouette_score, dunn, davies_bouldin_score)
        shape = [float(score(scene.points, labels)) for score in scores]
    agreement = ari(truth, labels), float(normalized_mutual_info_score(truth, labels))
    return Quality._make((*agreement, *shape, table_error(scene, tables)))


def dunn(points: np.ndarray, labels: np.ndarray) -> float:
    """The least gap between two clusters' points, over the widest cluster's diameter."""
    kinds = np.unique(labels)
    gap = min(cdist(points[labels == kind], points[labels > kind]).min() for kind in kinds[:-1])
    return float(gap / max(pdist(points[labels == kind]).max(initial=0) for kind in kinds))


def ari(truth: np.ndarray, labels: np.ndarray) -> float:
    return float(adjusted_rand_score(truth, labels))


def centre_error(scene: Scene, decisions: Decisions) -> float:
    return table_error(scene, padded_centres(decisions))


def padded_centres(decisions: Decisions) -> np.ndarray:
    """Each robot's table (robots, slots, 2), with unused slots at FAR."""
    tables = [table.centres if table else np.zeros((0, 2)) for table in decisions.tables]
    padded = np.full((len(tables), max(map(len, tables)), 2), FAR)
    for row, centres in zip(padded, tables, strict=True):
        row[: len(centres)] = centres
    return padded


def table_error(scene: Scene, tables: np.ndarray) -> float:
    """The paper's MAE, in cells, averaged over `tables` (robots, slots, 2)."""
    gaps = np.abs(scene.centres[None, :, None] - tables[:, None]).sum(axis=3)
    return float(GRID_SIDE * gaps.min(axis=2).mean())


def right_centre(scene: Scene, decisions: Decisions) -> float:
    """The share of robots whose chosen centre is nearest to their own true centre."""
    return float(np.mean(cdist(decisions.centre, scene.centres).argmin(axis=1) == scene.labels))


def central_labels(points: np.ndarray, clusters: int) -> np.ndarray:
    return _central_kmeans(clusters).fit_predict(points)


def central_centres(
    points: np.ndarray, clusters: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """Centres (clusters, 2). With too few points, the spare ones lie at FAR."""
    count = min(clusters, len(np.unique(points, axis=0)))
    found = _central_kmeans(count).fit(points, sample_weight=weights).cluster_centers_
    return np.r_[found, np.full((clusters - count, 2), FAR)]


def _central_kmeans(clusters: int) -> KMeans:
    """The best of ten starts."""
    return KMeans(clusters, n_init=10, random_state=0)


def sum_of_squares(points: np.ndarray, labels: np.ndarray) -> float:
    groups = (points[labels == label] for label in np.unique(labels))
    return float(sum(len(group) * group.var(axis=0).sum() for group in groups))


def cost_ratio(points: np.ndarray, labels: np.ndarray, clusters: int) -> float:
    """Within-cluster sum of squares over that of central k-means."""
    return sum_of_squares(points, labels) / sum_of_squares(points, central_labels(points, clusters))
