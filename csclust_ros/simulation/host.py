"""Runs many robots in one process, each on a timer of its own, over any transport."""

from __future__ import annotations

import logging
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from csclust_ros.protocol.gate import Batch, Gate
from csclust_ros.protocol.packet import Packet
from csclust_ros.protocol.robots import Robots
from csclust_ros.protocol.rounds import WRAP
from csclust_ros.simulation.graphs import ELSEWHERE
from csclust_ros.simulation.radio import Radio

SLICES = 4  # per period: robots whose timers fall in one slice are stepped as one array
FOREIGN_PEERS = 4096

log = logging.getLogger(__name__)


class Transport(Protocol):
    def exchange(self, senders: Sequence[int], datagrams: Sequence[bytes]) -> list[bytes]:
        """Publish each robot's datagram, let one slice pass, and return all that has come in."""


class MemoryTransport:
    def exchange(self, senders: Sequence[int], datagrams: Sequence[bytes]) -> list[bytes]:
        return list(datagrams)


class Host:
    def __init__(
        self, robots: Robots, radio: Radio, transport: Transport, rng: np.random.Generator
    ) -> None:
        count = len(robots.names)
        self.robots, self.radio = robots, radio
        self.gate = Gate(robots.charter, 2 * count + FOREIGN_PEERS)
        self.now = 0.0  # [periods]
        self.periods = np.ones(count)
        self._next_step = rng.random(count)
        self._transport = transport
        self._foreign_round: int | None = None  # of the last packet from another process
        self._held_back: list[Packet] = []
        self._row_of = {name: row for row, name in enumerate(robots.names)}

    def show(self, rows: np.ndarray, positions: np.ndarray, first_round: int = 0) -> None:
        """From now on exactly these robots are running, at these positions."""
        leaving = self.robots.present
        leaving[rows] = False
        self.robots.switch_off(np.flatnonzero(leaving))
        self.robots.place(rows, positions, first_round)
        self.radio.graph.update(self.robots.positions, self.robots.present)

    def advance(self) -> None:
        """One slice: step the robots whose timers are due, and deliver what was sent."""
        self.now += 1 / SLICES
        due = np.flatnonzero(self._next_step < self.now)
        self._next_step[due] += self.periods[due]
        sent = self.robots.step(due) if len(due) else []
        self.radio.traffic.packets += len(sent)
        datagrams = self._transport.exchange(
            [self._row_of[packet.sender] for packet in sent], [packet.to_bytes() for packet in sent]
        )
        packets, senders = self._identify(self._held_back + self.gate.admit(datagrams, self.now))
        self._held_back = []
        if (senders == ELSEWHERE).any():
            self._mind_foreigners([packets[i] for i in np.flatnonzero(senders == ELSEWHERE)])
        for line in self.gate.take_complaints():
            log.warning("%s", line)
        if packets:
            self.radio.send(Batch(packets, self.robots.charter.measurement), senders)
        for heard in self.radio.arrivals():
            if len(heard.receivers):
                self.robots.receive(heard)

    def run_round(self, each_period: Callable[[], None] = lambda: None) -> None:
        """Let every robot go through one round, and return when the last has finished."""
        robots, rows = self.robots, np.flatnonzero(self.robots.present)
        robots.round_limit[:] = robots.rounds_finished + 1
        while not (robots.waiting[rows].all() and (self._held_back or robots.rested(rows).all())):
            self.advance()
            if self.now % 1 == 0:
                each_period()

    def next_round(self) -> int:
        """The number for robots that boot now: one that no robot we know of has begun."""
        running = self.robots.round[self.robots.present]
        if not len(running):
            self.advance()  # hears whatever is on the air already
        latest = int(running[0]) if len(running) else self._foreign_round
        return 0 if latest is None else latest + 1

    def run_freely(self, rounds: int) -> None:
        """Hold no robot back, and return once each has finished this many more rounds."""
        robots, rows = self.robots, np.flatnonzero(self.robots.present)
        robots.round_limit[:] = np.inf
        wanted = robots.rounds_finished[rows] + rounds
        while (robots.rounds_finished[rows] < wanted).any():
            self.advance()

    def _mind_foreigners(self, packets: list[Packet]) -> None:
        """Other processes do not wait for our next frame, so their first packets wait for it."""
        self._foreign_round = packets[-1].round
        waiting, present = self.robots.waiting, self.robots.present
        if present.any() and waiting[present].all():
            upcoming = (int(self.robots.round[present][0]) + 1) % WRAP
            self._held_back = [packet for packet in packets if packet.round == upcoming]

    def _identify(self, packets: list[Packet]) -> tuple[list[Packet], np.ndarray]:
        """The packets and their senders' rows, less any from elsewhere that use a hosted id."""
        rows = np.array(
            [self._row_of.get(packet.sender, ELSEWHERE) for packet in packets], np.int64
        )
        namesakes = (rows != ELSEWHERE) & (self.robots.boot[rows] != [p.boot for p in packets])
        for index in np.flatnonzero(namesakes)[::-1]:
            self.gate.drop(packets.pop(index).sender, "another robot has the same id")
        return packets, rows[~namesakes]
