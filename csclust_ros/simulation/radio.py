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
        self._in_flight: list[Deliveries] = []

    def send(self, batch: Batch, senders: np.ndarray) -> None:
        """Broadcast each packet of the batch from its row in `senders`."""
        sent = Deliveries(batch, *self.graph.links(senders, self._rng))
        links = np.bincount(sent.indices, minlength=len(senders)) * (senders != ELSEWHERE)
        self.traffic.scalars += int(links @ [packet.scalars for packet in batch.packets])
        self.traffic.bytes += int(links @ [packet.size for packet in batch.packets])
        self._in_flight.append(self._survivors(sent, senders))

    def arrivals(self) -> list[Deliveries]:
        """What comes in during this slice."""
        arrived, self._in_flight = self._in_flight, []
        return arrived

    def _survivors(self, sent: Deliveries, senders: np.ndarray) -> Deliveries:
        return sent.where(self._rng.random(len(sent.indices)) >= self.loss) if self.loss else sent
