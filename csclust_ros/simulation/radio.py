"""Hands each packet to the hosted robots whose link is up, and counts the traffic."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csclust_ros.errors import BadPacket
from csclust_ros.protocol.packet import Packet
from csclust_ros.simulation.graphs import ELSEWHERE, Graph


@dataclass(slots=True)
class Traffic:
    packets: int = 0  # each publication once
    scalars: int = 0  # once for each link that it was sent on, lost or not
    bytes: int = 0  # likewise


@dataclass(frozen=True, slots=True)
class Deliveries:
    """Robot `receivers[i]` hears `packets[indices[i]]`."""

    packets: Sequence[Packet | BadPacket]
    receivers: np.ndarray
    indices: np.ndarray

    def where(self, keep: np.ndarray) -> Deliveries:
        return Deliveries(self.packets, self.receivers[keep], self.indices[keep])


class Radio:
    longest_delay = 0  # [periods]

    def __init__(self, graph: Graph, loss: float, rng: np.random.Generator) -> None:
        self.graph, self.loss = graph, loss
        self.traffic = Traffic()
        self._rng = rng
        self._in_flight: list[Deliveries] = []

    def send(self, packets: Sequence[Packet | BadPacket], senders: np.ndarray) -> None:
        """Broadcast each packet from its row in `senders`."""
        sent = Deliveries(packets, *self.graph.links(senders, self._rng))
        links = np.bincount(sent.indices, minlength=len(senders)) * (senders != ELSEWHERE)
        for count, packet in zip(links.tolist(), packets, strict=True):
            if isinstance(packet, Packet):
                self.traffic.scalars += count * packet.scalars
                self.traffic.bytes += count * packet.size
        self._in_flight.append(self._survivors(sent, senders))

    def arrivals(self) -> list[Deliveries]:
        """What comes in during this slice."""
        arrived, self._in_flight = self._in_flight, []
        return arrived

    def _survivors(self, sent: Deliveries, senders: np.ndarray) -> Deliveries:
        return sent.where(self._rng.random(len(sent.indices)) >= self.loss) if self.loss else sent
