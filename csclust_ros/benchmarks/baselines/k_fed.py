"""k-FED (Dennis, Li and Smith, 2021), the usual baseline for one-shot federated clustering."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.cluster import KMeans

from csclust_ros.gold.splits import seeded_k_means


def k_fed(tables: Sequence[np.ndarray], clusters: int, seed: int) -> list[np.ndarray]:
    """Each client's labels. Clients send k centres, and the server clusters those.

    It is stronger than the published form: the server runs to convergence, and keeps the best of
    the published farthest-point start and ten of k-means++.
    """
    fits = [seeded_k_means(table, clusters, seed) for table in tables]
    centres = np.concatenate([fit.cluster_centers_ for fit in fits])
    restarted = seeded_k_means(centres, clusters, seed, starts=10)
    start = fits[np.random.default_rng(seed).integers(len(fits))].cluster_centers_
    while len(start) < restarted.n_clusters:
        start = np.r_[start, centres[cdist(centres, start).min(axis=1).argmax(), None]]
    published = KMeans(len(start), init=start, n_init=1).fit(centres)
    labels = min(published, restarted, key=lambda fit: fit.inertia_).labels_
    firsts = np.cumsum([0, *(fit.n_clusters for fit in fits[:-1])])
    return [labels[first + fit.labels_] for first, fit in zip(firsts, fits, strict=True)]
