"""The baselines' network. It is kinder than the protocol's in one way: all robots step together."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix, identity

from csclust_ros.decoding.tables import distances
from csclust_ros.simulation.graphs import Graph
from csclust_ros.simulation.radio import Traffic

MAX_PAYLOAD_BYTES = 1150  # with a header, as long as the protocol's longest packet
# Enough for settings, boot, sequence, round, an election and an id. The protocol's is longer.
HEADER_SCALARS, HEADER_BYTES = 8, 44


@dataclass(frozen=True, slots=True)
class Outcome:
    """What a fleet decided, in unit coordinates."""

    labels: np.ndarray  # (robots,)
    centres: np.ndarray  # (tables, slots, 2): each robot's table, or the one that all use
    traffic: Traffic

    @classmethod
    def nearest(cls, points: np.ndarray, centres: np.ndarray, traffic: Traffic) -> Outcome:
        """Each robot joins the nearest centre of its table."""
        return cls(distances(points[:, None], centres)[:, 0].argmin(axis=1), centres, traffic)


class Links:
    """Counts as `Radio` does: a header and the payload, on every link, lost or not."""

    def __init__(
        self, points: np.ndarray, graph: Graph, loss: float, rng: np.random.Generator
    ) -> None:
        self.robots, self.traffic = len(points), Traffic()
        self._graph, self._loss, self.rng = graph, loss, rng
        graph.update(points, np.ones(self.robots, bool))

    def broadcast(
        self, scalars: np.ndarray, size: np.ndarray, with_header: bool = True
    ) -> csr_matrix:
        """Each robot sends a payload of `scalars` (robots,) in `size` bytes, unless it is empty.

        Entry [r, s] of the result is 1 if r heard s.
        """
        senders = np.flatnonzero(scalars)
        receivers, indices = self._graph.links(senders, self.rng)
        links = np.bincount(senders[indices], minlength=self.robots)
        packets = -(-size // MAX_PAYLOAD_BYTES)
        self.traffic.packets += int(packets.sum())
        self.traffic.scalars += int(links @ (scalars + packets * with_header * HEADER_SCALARS))
        self.traffic.bytes += int(links @ (size + packets * with_header * HEADER_BYTES))
        kept = self.rng.random(len(indices)) >= self._loss
        pairs = receivers[kept], senders[indices[kept]]
        return csr_matrix((np.ones(kept.sum(), np.float32), pairs), (self.robots, self.robots))


def mean_with_own(heard: csr_matrix) -> csr_matrix:
    """Weights with which each robot averages its own value and those that it heard."""
    both = heard + identity(heard.shape[0], np.float32, "csr")
    return both.multiply(1 / np.diff(both.indptr)[:, None]).tocsr()


def rounded(values: np.ndarray, bits: int) -> np.ndarray:
    """Values from 0 to 1, as they come out of a packet that gives each `bits`."""
    levels = 2**bits - 1
    return np.rint(values.clip(0, 1) * levels) / levels
