"""A Gaussian mixture fitted to clusterlets, in which each client has weights of its own.

Clients see different parts of the world, so who holds a row says something of its cluster.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from csclust_ros.gold.cells import group_means
from csclust_ros.gold.summary import Clusterlets

SHARED_SHAPE = 0.5  # the part of a cluster's covariance that has the shape of all clusters'
RIDGE = 0.03  # of the mean variance within clusters
PRIOR_ROWS = 2.0  # for each cluster, with which a client's weights lean to the fleet's
SIZE_ROWS = 3.0  # with which a cluster's size leans to the mean size
WILD = 1000.0  # times the median variance
MAX_STEPS = 25
TOLERANCE = 1e-3


@dataclass(frozen=True, slots=True, eq=False)
class Mixture:
    shares: np.ndarray  # (k,)
    means: np.ndarray  # (k, p)
    covariances: np.ndarray  # (k, p, p)

    def log_densities(self, points: np.ndarray, variances: np.ndarray | None = None) -> np.ndarray:
        """Their means (n, k) over rows that lie round points (n, p) with these variances."""
        whiteners = np.linalg.inv(np.linalg.cholesky(self.covariances))
        squares = np.empty((len(points), len(self.means)))
        for cluster, (mean, whitener) in enumerate(zip(self.means, whiteners, strict=True)):
            white = (points - mean) @ whitener.T
            squares[:, cluster] = np.einsum("np,np->n", white, white)
        if variances is not None:
            squares += variances @ (whiteners**2).sum(axis=1).T
        return np.log(np.einsum("kii->ki", whiteners)).sum(axis=1) - squares / 2

    def own_weights(self, points: np.ndarray) -> np.ndarray:
        """The weights (k,) that fit one client's points (n, p)."""
        densities, weights = self.log_densities(points), self.shares
        for _ in range(MAX_STEPS):
            held = _softmax(densities + np.log(weights))[0].sum(axis=0)
            weights, before = _leaning(held, self.shares), weights
            if np.abs(weights - before).max() < TOLERANCE:
                break
        return weights


@dataclass(frozen=True, slots=True, eq=False)
class Fit:
    mixture: Mixture
    labels: np.ndarray  # (m,), in which a cluster may not appear
    likelihood: float  # the mean of the rows' logarithms


def fit_mixture(lets: Clusterlets, owners: np.ndarray, start: np.ndarray, one_size: bool) -> Fit:
    """EM from labels (m,). A clusterlet's rows share one responsibility; owners are (m,)."""
    parts, likelihood = np.eye(start.max() + 1)[start], -np.inf
    owned = np.bincount(owners, lets.counts)[:, None]
    for _ in range(MAX_STEPS):
        mixture = _regularised(one_size, *group_moments(lets, parts))
        weights = _leaning(group_means(parts, owners, lets.counts) * owned, mixture.shares)
        densities = mixture.log_densities(lets.means, lets.variances)
        parts, totals = _softmax(densities + np.log(weights)[owners])
        likelihood, before = float(np.average(totals, weights=lets.counts)), likelihood
        if abs(likelihood - before) < TOLERANCE:
            break
    return Fit(mixture, parts.argmax(axis=1), likelihood)


def group_moments(lets: Clusterlets, parts: np.ndarray) -> tuple[np.ndarray, ...]:
    """Counts (k,), means (k, p) and covariances (k, p, p), from each clusterlet's parts (m, k)."""
    held = parts.T * lets.counts
    counts = held.sum(axis=1)
    held /= counts[:, None]
    means = held @ lets.means
    covariances = (held @ lets.variances)[:, :, None] * np.eye(means.shape[1])
    for covariance, mean, weights in zip(covariances, means, held, strict=True):
        near = weights > 1e-12
        offsets = lets.means[near] - mean
        covariance += (offsets.T * weights[near]) @ offsets
    return counts, means, covariances


def is_tame(variances: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Which groups (k,) may set a typical spread. Those of a client in other units must not."""
    order = np.argsort(variances)
    median = variances[order[np.searchsorted(counts[order].cumsum(), counts.sum() / 2)]]
    return variances <= (WILD * median or np.inf)


def _regularised(
    one_size: bool, counts: np.ndarray, means: np.ndarray, covariances: np.ndarray
) -> Mixture:
    """Unless all have `one_size`, a tight cluster beside a wide one stays tight."""
    shares, features = counts / counts.sum(), means.shape[1]
    sizes = np.einsum("kii->k", covariances)
    tame = is_tame(sizes, counts)
    common = np.average(covariances[tame], axis=0, weights=counts[tame]) + 1e-12 * np.eye(features)
    ridge = RIDGE * np.trace(common) / features * np.eye(features)
    sizes = sizes / np.trace(common)
    sizes = ((counts * sizes + SIZE_ROWS) / (counts + SIZE_ROWS))[:, None, None]
    shaped = (1 - SHARED_SHAPE) * covariances + sizes * (SHARED_SHAPE * common + ridge)
    return Mixture(shares, means, shaped / sizes if one_size else shaped)


def _leaning(held: np.ndarray, shares: np.ndarray) -> np.ndarray:
    leaning = held + PRIOR_ROWS * len(shares) * shares
    return leaning / leaning.sum(axis=-1, keepdims=True)


def _softmax(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Parts (n, k), none of them 0, and the logarithms (n,) of the totals."""
    top = scores.max(axis=1, keepdims=True)
    parts = np.exp(np.maximum(scores - top, -60))
    totals = parts.sum(axis=1, keepdims=True)
    return parts / totals, (top + np.log(totals))[:, 0]
