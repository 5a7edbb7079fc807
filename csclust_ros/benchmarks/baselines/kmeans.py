"""Two distributed k-means with quantised messages. A robot uses only what it has heard."""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_matrix

from csclust_ros.benchmarks.baselines.links import Links, Outcome, mean_with_own, rounded
from csclust_ros.benchmarks.metrics import central_centres
from csclust_ros.decoding.kmeans import Cloud
from csclust_ros.decoding.tables import FAR

ROBOTS_PER_BATCH = 32
NO_TICKET = np.iinfo(np.int64).max


def consensus_kmeans(
    points: np.ndarray,
    clusters: int,
    links: Links,
    iterations: int,
    steps: int,
) -> Outcome:
    """Lloyd's algorithm from shared random centres, the kind that the paper compares with.

    In each iteration, `steps` of averaging find each cluster's sum and count, sent as 16 bits.
    """
    centres = np.tile(links.rng.random((clusters, 2)), (len(points), 1, 1))
    payload = np.full(len(points), 3 * clusters)
    for _ in range(iterations):
        members = np.eye(clusters)[Outcome.nearest(points, centres, links.traffic).labels]
        sums = members[:, :, None] * np.c_[points, np.ones(len(points))][:, None]
        for _ in range(steps):
            weights = mean_with_own(links.broadcast(payload, 2 * payload))
            sums = (weights @ rounded(sums, 16).reshape(len(points), -1)).reshape(sums.shape)
        np.divide(sums[..., :2], sums[..., 2:], out=centres, where=sums[..., 2:] > 0)
    return Outcome.nearest(points, centres, links.traffic)


def merging_kmeans(
    points: np.ndarray,
    clusters: int,
    links: Links,
    slots: int,
    steps: int,
    repeats: int = 1,
    levelling: float = 1.0,
) -> Outcome:
    """Robots gossip summaries of up to `slots` weighted centres, at a byte for each number.

    A summary starts as the robot's position, and becomes the k-means of all summaries just heard,
    so seeding and Lloyd's iterations cost no traffic. The lowest ticket rides in the header. Its
    owner restarts k-means on all that it last heard, and each robot relays that `repeats` times.
    Masses are raised to `levelling` in each step: below 1, far groups do not fade over many hops.
    """
    summaries = np.zeros((len(points), slots, 3), np.float32)  # x, y and mass
    summaries[:, 0] = np.c_[points, np.ones(len(points))]
    tickets = lowest = links.rng.permutation(len(points))
    for step in range(steps):
        sent = _as_sent(summaries)
        payload = 3 * (sent[..., 2] > 0).sum(axis=1)
        weights = mean_with_own(links.broadcast(payload, payload))
        lowest = _lowest_heard(weights, lowest)
        if step < steps - 1:
            summaries = _merge(sent, weights)
            summaries[..., 2] **= levelling

    tables = np.zeros((len(points), clusters, 2))  # by ticket
    for row in np.flatnonzero(lowest == tickets):
        heard = sent[weights[row].indices].reshape(-1, 3).astype(float)
        heard = heard[heard[:, 2] > 0]
        tables[tickets[row]] = central_centres(heard[:, :2], clusters, heard[:, 2])
    held = _spread(links, tickets, lowest, 2 * clusters, repeats)
    centres = np.where(tables < FAR, rounded(tables, 16), FAR)[held % len(points)]
    for row in np.flatnonzero(held == NO_TICKET):  # no table came, so it uses its own summary
        own = summaries[row, summaries[row, :, 2] > 0].astype(float)
        centres[row] = central_centres(own[:, :2], clusters, own[:, 2])
    return Outcome.nearest(points, centres, links.traffic)


def _as_sent(summaries: np.ndarray) -> np.ndarray:
    # The mass goes as its fourth root, which keeps the faint trace of a far group.
    places, mass = rounded(summaries[..., :2], 8), rounded(summaries[..., 2:] ** 0.25, 8) ** 4
    return np.concatenate([places, mass], axis=2).astype(np.float32)


def _merge(summaries: np.ndarray, weights: csr_matrix) -> np.ndarray:
    """Each robot's k-means of the summaries in its row of `weights`."""
    merged, counts = np.zeros_like(summaries), np.diff(weights.indptr)
    filled = summaries[:, : 1 + np.flatnonzero(summaries[..., 2].any(axis=0))[-1]]
    # Robots that heard about as many go together, so that little of a batch is padding.
    for rows in np.array_split(counts.argsort(), -(-len(counts) // ROBOTS_PER_BATCH)):
        places = np.arange(counts[rows].max())
        real = places < counts[rows, None]
        heard = filled[weights.indices[weights.indptr[rows, None] + places * real]]
        heard[..., 2] *= real[..., None]
        x, y, mass = np.ascontiguousarray(heard.reshape(len(rows), -1, 3).transpose(2, 0, 1))
        cloud = Cloud(x, y, mass / mass.sum(axis=1, keepdims=True))
        seeds = cloud.seeds(summaries.shape[1], cloud.mass)
        # With fewer points than slots, a seed is drawn twice.
        repeated = np.tril((seeds[:, :, None] == seeds[:, None]).all(axis=3), -1).any(axis=2)
        found = cloud.lloyd(np.where(repeated[..., None], np.float32(FAR), seeds), 1)
        merged[rows] = np.dstack([found.centres, found.shares])
    return merged


def _lowest_heard(heard: csr_matrix, tickets: np.ndarray) -> np.ndarray:
    lowest, (receivers, senders) = tickets.copy(), heard.nonzero()
    np.minimum.at(lowest, receivers, tickets[senders])
    return lowest


def _spread(
    links: Links, tickets: np.ndarray, lowest: np.ndarray, scalars: int, repeats: int
) -> np.ndarray:
    """The ticket of the table that each robot ends with. None relays one that it knows to lose."""
    held = np.where(lowest == tickets, tickets, NO_TICKET)
    owed = repeats * (held < NO_TICKET)
    while owed.any():
        heard = links.broadcast(scalars * (owed > 0), 2 * scalars * (owed > 0))
        offered = _lowest_heard(heard, held)
        owed = np.where((offered < held) & (offered <= lowest), repeats, np.maximum(owed - 1, 0))
        held = offered
    return held
