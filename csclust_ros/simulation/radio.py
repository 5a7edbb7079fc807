"""Hands each packet to the hosted robots whose link is up, and counts the traffic."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from csclust_ros.protocol.gate import Batch, Deliveries
from csclust_ros.simulation.graphs import ELSEWHERE, Graph


@dataclass(slots=True)
class Traffic:
    packets: int = 0  # each publication once
    scalars: int = 0  # once for each link that it was sent on, lost or not
    bytes: int = 0  # likewise


class Radio:
    def __init__(self, graph: Graph, loss: float, rng: np.random.Generator) -> None:
        self.graph, self.loss = graph, loss
        self.traffic = Traffic()
        self._rng = rng

    def carry(self, batch: Batch, senders: np.ndarray, now: float) -> list[Deliveries]:
        """What arrives at `now`, given the packets just sent by the rows `senders`."""
        sent = Deliveries(batch, *self.graph.links(senders, self._rng))
        links = np.bincount(sent.indices, minlength=len(senders)) * (senders != ELSEWHERE)
        costs = np.array([(p.scalars, p.size) for p in batch.packets], np.int64).reshape(-1, 2)
        self.traffic.scalars += int(links @ costs[:, 0])
        self.traffic.bytes += int(links @ costs[:, 1])
        return [sent.where(self._rng.random(len(sent.indices)) >= self.loss) if self.loss else sent]
