"""For simulations: dealing one labelled table out to unlike clients, and how unlike they are."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist
from scipy.special import logsumexp, softmax, xlogy
from sklearn.cluster import KMeans

from csclust_ros.errors import InputError
from csclust_ros.gold.cells import BLOCK, members_of
from csclust_ros.gold.columns import checked_array
from csclust_ros.settings import Spec

SUPPORT = 1000
_SEED = Spec(0, int, "", most=2**32 - 1)


def non_icd_split(
    X: ArrayLike, y: ArrayLike, n_clients: int, random_state: int = 0
) -> list[np.ndarray]:
    """Each client's row numbers. Every row goes to one client, and every client gets a row.

    Each class is cut into 2 to 5 subclusters. A client claims some of the classes and, in each,
    some of the subclusters, whose rows are dealt evenly to those who claim them.
    """
    rows, seed = checked_array("X", X, (None, None)), _SEED.checked("random_state", random_state)
    clients = Spec(0, int, "", least=1, most=len(rows)).checked("n_clients", n_clients)
    if np.shape(y) != (len(rows),):
        raise InputError(f"y has shape {np.shape(y)}, but X has {len(rows)} rows")
    points, rng, classes = min_max(rows), np.random.default_rng(seed), []
    labels = np.unique(y, return_inverse=True)[1]
    for members in (np.flatnonzero(labels == label) for label in range(labels.max() + 1)):
        parts = seeded_k_means(points[members], int(rng.integers(2, 6)), seed).labels_
        classes.append([(members[parts == part], list[int]()) for part in np.unique(parts)])

    def some(of: int, least: int) -> np.ndarray:
        return rng.permutation(of)[: rng.integers(min(least, of), of + 1)]

    for client in range(clients):
        for label in some(len(classes), 2):
            for part in some(len(classes[label]), 1):
                classes[label][part][1].append(client)
    owners = np.empty(len(rows), np.int64)
    for members, claimants in (part for parts in classes for part in parts):
        turns = rng.permutation(claimants or [int(rng.integers(clients))])
        owners[rng.permutation(members)] = np.resize(turns, len(members))
    for client in np.setdiff1d(np.arange(clients), owners).tolist():
        owners[rng.choice(np.flatnonzero(owners == np.bincount(owners).argmax()))] = client
    return members_of(owners)


def non_icd_degree(tables: Sequence[ArrayLike], random_state: int = 0) -> float:
    """Lambda, from 0 to 1: the mean Jensen-Shannon distance between two clients' densities.

    It needs the raw rows. Sampling noise raises it, so compare it with that of a shuffled split.
    """
    arrays = [checked_array(f"tables[{n}]", table, (None, None)) for n, table in enumerate(tables)]
    if len({array.shape[1] for array in arrays}) != 1 or not all(a.size for a in arrays):
        raise InputError("there must be tables with rows, and with the same number of columns")
    points = min_max(np.concatenate(arrays))
    (rows, features), clients = points.shape, len(arrays)
    width = np.sqrt(points.var(axis=0).mean()) * (rows / clients) ** (-1 / (features + 4))
    if clients == 1 or width == 0:
        return 0.0
    rng = np.random.default_rng(_SEED.checked("random_state", random_state))
    support, shares = rng.permutation(rows)[:SUPPORT], []
    for own in np.split(np.arange(rows), np.cumsum([len(array) for array in arrays])[:-1]):
        sums = []
        for block in np.array_split(own, -(-len(own) // BLOCK)):
            kernels = cdist(points[support], points[block], "sqeuclidean") / (-2 * width**2)
            sums.append(logsumexp(np.where(support[:, None] == block, -1e300, kernels), axis=1))
        shares.append(softmax(logsumexp(sums, axis=0)))
    densities, total = np.array(shares), 0.0
    for client in range(1, clients):
        one, others = densities[client], densities[:client]
        divergence = _bits((one + others) / 2) - (_bits(one) + _bits(others)) / 2
        total += np.sqrt(np.clip(divergence, 0, 1)).sum()
    return float(total / (clients * (clients - 1) / 2))


def min_max(rows: np.ndarray) -> np.ndarray:
    """Each column from 0 to 1; a constant one is 0."""
    ranges = np.ptp(rows, axis=0)
    return (rows - rows.min(axis=0)) / np.where(ranges > 0, ranges, 1)


def seeded_k_means(points: np.ndarray, clusters: int, seed: int, starts: int = 3) -> KMeans:
    """With no more clusters than there are distinct points."""
    clusters = min(clusters, len(np.unique(points, axis=0)))
    return KMeans(clusters, n_init=starts, random_state=seed).fit(points)


def _bits(shares: np.ndarray) -> np.ndarray:
    return -xlogy(shares, shares).sum(axis=-1) / np.log(2)
