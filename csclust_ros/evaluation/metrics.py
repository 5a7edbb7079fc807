"""Scores of a fleet's decisions. Only evaluation has this global view."""

from __future__ import annotations

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score

from csclust_ros.protocol.answers import Decisions
from csclust_ros.simulation.scenes import Scene

PAPER_GRID = 128


def ari(truth: np.ndarray, labels: np.ndarray) -> float:
    return float(adjusted_rand_score(truth, labels))


def centre_error(scene: Scene, decisions: Decisions) -> float:
    """The paper's MAE, in cells, averaged over each robot's own table."""
    gaps = np.abs(scene.centres[None, :, None] - decisions.tables.centres[:, None]).sum(axis=3)
    return float(PAPER_GRID * gaps.min(axis=2).mean())


def right_centre(scene: Scene, decisions: Decisions) -> float:
    """The share of robots whose chosen centre is nearest to their own true centre."""
    return float(np.mean(cdist(decisions.centre, scene.centres).argmin(axis=1) == scene.labels))


def central_labels(points: np.ndarray, clusters: int) -> np.ndarray:
    """Central k-means, the best of ten starts."""
    return KMeans(clusters, n_init=10, random_state=0).fit_predict(points)


def sum_of_squares(points: np.ndarray, labels: np.ndarray) -> float:
    groups = (points[labels == label] for label in np.unique(labels))
    return float(sum(len(group) * group.var(axis=0).sum() for group in groups))


def cost_ratio(points: np.ndarray, labels: np.ndarray, clusters: int) -> float:
    """Within-cluster sum of squares over that of central k-means."""
    return sum_of_squares(points, labels) / sum_of_squares(points, central_labels(points, clusters))
