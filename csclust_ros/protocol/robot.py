"""One robot over any transport: bytes in, bytes out."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.protocol.answers import Decisions, Decoder
from csclust_ros.protocol.charter import Charter
from csclust_ros.protocol.gate import Batch, Deliveries, Gate
from csclust_ros.protocol.packet import MAX_NAME_BYTES
from csclust_ros.protocol.robots import Robots

MAX_PEERS = 8192
RECENT_STEPS = 50
_ROW = np.zeros(1, np.int64)


class Robot:
    def __init__(self, charter: Charter, decoder: Decoder, name: str, seed: int | None) -> None:
        check_id(name)
        self.name, self.charter = name, charter
        self.gate = Gate(charter, MAX_PEERS)
        self.steps = 0
        self._robots = Robots(charter, decoder, [name], seed)
        self._namesake_packets = 0
        self._namesake_step = -RECENT_STEPS

    @property
    def has_namesake(self) -> bool:
        """Whether another live robot uses this id. A few packets may be from our last boot."""
        return self._namesake_packets > 5 and self.steps - self._namesake_step < RECENT_STEPS

    @property
    def rounds_finished(self) -> int:
        return int(self._robots.rounds_finished[0])

    @property
    def blurred(self) -> np.ndarray:
        return self._robots.blurred(_ROW)[0]

    def neighbours(self) -> dict[str, float]:
        """The share of packets lost from each peer heard lately."""
        losses = self.gate.losses(since=self.steps - RECENT_STEPS)
        return {name: loss for name, loss in losses.items() if name != self.name}

    def step(self, position: np.ndarray | None, datagrams: Iterable[bytes]) -> bytes | None:
        """Take in what was heard since the last step, and return what to broadcast, if anything."""
        robots = self._robots
        self.steps += 1
        if position is not None:
            robots.place(_ROW, position[None])
        elif robots.present[0]:
            robots.switch_off(_ROW)
        own = (self.name, robots.boot[0])
        packets = [p for p in self.gate.admit(datagrams, self.steps) if (p.sender, p.boot) != own]
        if namesakes := sum(packet.sender == self.name for packet in packets):
            lately = self.steps - self._namesake_step < RECENT_STEPS
            self._namesake_packets = namesakes + self._namesake_packets * lately
            self._namesake_step = self.steps
        if packets:
            batch = Batch(packets, self.charter.measurement)
            robots.receive(Deliveries(batch, _ROW.repeat(len(packets)), np.arange(len(packets))))
        sent = robots.step(_ROW)
        return sent[0].to_bytes() if sent else None

    def decide(self) -> Decisions:
        return self._robots.decide(_ROW)


def check_id(name: str) -> None:
    if not 0 < len(name.encode()) <= MAX_NAME_BYTES or "\0" in name:
        raise InputError(f"robot_id = {name!r}, but it must have 1 to {MAX_NAME_BYTES} bytes")
