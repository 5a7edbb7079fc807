"""Runs a list of robots in one process, each on a timer of its own, over any transport.

It reads each datagram once for all of them. The rest is up to each robot, as if it ran alone.
"""

from __future__ import annotations

import logging
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Protocol

import numpy as np

from csclust_ros.errors import BadPacket
from csclust_ros.protocol.arena import Point
from csclust_ros.protocol.packet import WRAP, Packet
from csclust_ros.protocol.packet_filter import MAX_COMPLAINTS
from csclust_ros.protocol.robot import Robot, State
from csclust_ros.protocol.wire import read_packets, to_bytes
from csclust_ros.simulation.decisions import Decisions
from csclust_ros.simulation.graphs import ELSEWHERE
from csclust_ros.simulation.radio import Radio

SLICES = 4  # per period: robots whose timers fall in one slice do not hear each other in it

log = logging.getLogger(__name__)


class Transport(Protocol):
    def exchange(self, senders: Sequence[int], datagrams: Sequence[bytes]) -> list[bytes]:
        """Publish each robot's datagram, let one slice pass, and return all that has come in."""


class MemoryTransport:
    def exchange(self, senders: Sequence[int], datagrams: Sequence[bytes]) -> list[bytes]:
        return list(datagrams)


class Host:
    def __init__(
        self, robots: list[Robot], radio: Radio, transport: Transport, rng: np.random.Generator
    ) -> None:
        self.robots, self.radio, self.fleet = robots, radio, robots[0].fleet
        self.now = 0.0  # [periods]
        self.periods = np.ones(len(robots))  # each at least a slice
        self.running: list[Robot] = []
        self._positions: list[Point | None] = [None] * len(robots)
        self._inboxes: list[list[Packet | BadPacket]] = [[] for _ in robots]
        self._next_step = rng.random(len(robots))
        self._transport = transport
        self._row_of = {robot.name: row for row, robot in enumerate(robots)}
        self._upcoming = 0  # the number of the next round, should every robot have been replaced
        self._logged: set[str] = set()

    def show(self, rows: np.ndarray, positions: np.ndarray) -> None:
        """From now on exactly these robots run, at these positions. The others crash."""
        self._positions = [None] * len(self.robots)
        for row, (x, y) in zip(rows.tolist(), positions.tolist(), strict=True):
            self._positions[row] = x, y
        for robot, position in zip(self.robots, self._positions, strict=True):
            if position is None and robot.state is not State.OFF:
                robot.step(None, ())
        self.running = [self.robots[row] for row in rows.tolist()]
        everyone, present = np.zeros((len(self.robots), 2)), np.zeros(len(self.robots), bool)
        everyone[rows], present[rows] = positions, True
        self.radio.graph.update(everyone, present)

    def advance(self, each_period: Callable[[], None] = lambda: None) -> None:
        """One slice: step the robots whose timers are due, and deliver what was sent."""
        self.now += 1 / SLICES
        due = np.flatnonzero(self._next_step < self.now)
        self._next_step[due] += self.periods[due]
        robots, positions, inboxes = self.robots, self._positions, self._inboxes
        senders, datagrams = [], []
        for row in due.tolist():
            heard = inboxes[row]
            if packet := robots[row].step(positions[row], heard):
                senders.append(row)
                datagrams.append(to_bytes(packet))
            if heard:
                heard.clear()
                if robots[row].filter.complaints:
                    self._log(robots[row].filter.take_complaints())
        self.radio.traffic.packets += len(senders)
        if packets := read_packets(self._transport.exchange(senders, datagrams), self.fleet):
            self.radio.send(packets, np.array([self._sender(packet) for packet in packets]))
        for arrived in self.radio.arrivals():
            heard_by = zip(arrived.receivers.tolist(), arrived.indices.tolist(), strict=True)
            for row, index in heard_by:
                inboxes[row].append(arrived.packets[index])
        if self.now % 1 == 0:
            each_period()

    def run_round(self, each_period: Callable[[], None] = lambda: None) -> None:
        """Have every robot go through one round, and return when nothing more is being said."""
        started = [robot for robot in self.robots if robot.state is not State.OFF]
        upcoming = (started[0].round.number + 1) % WRAP if started else self._upcoming
        self._upcoming = (upcoming + 1) % WRAP
        for robot in self.running:
            robot.paced, robot.first_round = True, upcoming
            robot.wake()
        # Another process may never stop sending, so only packets of hosted robots are waited for.
        silent_until = self.now + self.periods.max()
        while (
            self.now < silent_until
            or self.now % 1
            or not all(robot.is_idle for robot in self.running)
        ):
            sent = self.radio.traffic.packets
            self.advance(each_period)
            if self.radio.traffic.packets > sent:
                silent_until = self.now + self.periods.max() + self.radio.longest_delay

    def run_freely(self, rounds: int, each_period: Callable[[], None] = lambda: None) -> None:
        """Let robots start rounds themselves, until each has finished this many more."""
        waiting = [(robot, robot.rounds_finished + rounds) for robot in self.running]
        for robot in self.running:
            robot.paced = False
        while waiting:
            self.advance(each_period)
            while waiting and waiting[-1][0].rounds_finished >= waiting[-1][1]:
                waiting.pop()

    def decisions(self) -> Decisions:
        return Decisions.of(self.running)

    def dropped(self) -> Counter[str]:
        """By cause, once for each robot that dropped a packet."""
        total: Counter[str] = Counter()
        for robot in self.robots:
            if robot.filter.dropped:
                total.update(robot.filter.dropped)
        return total

    def _sender(self, packet: Packet | BadPacket) -> int:
        row = self._row_of.get(packet.sender, ELSEWHERE)
        hosted = isinstance(packet, Packet) and packet.priority == self.robots[row].priority
        return row if hosted else ELSEWHERE

    def _log(self, lines: list[str]) -> None:
        for line in lines:
            if line not in self._logged and len(self._logged) < MAX_COMPLAINTS:
                self._logged.add(line)
                log.warning("%s", line)
