"""Plays frames of positions to a hosted fleet, one round for each."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from csclust_ros.protocol.robot import Robot, State
from csclust_ros.simulation.decisions import Decisions
from csclust_ros.simulation.graphs import Graph
from csclust_ros.simulation.host import Host, MemoryTransport, Transport
from csclust_ros.simulation.radio import Radio, Traffic

log = logging.getLogger(__name__)

MAX_WARNINGS = 100  # the report has every round's
WATCHED_ROBOTS = 1000  # a larger fleet's disagreement is that of a sample


@dataclass(frozen=True, slots=True)
class Frame:
    rows: np.ndarray  # (present,) indices into the fleet's names
    points: np.ndarray  # (present, 2)
    states: np.ndarray | None = None  # (present, columns), if the points were mapped from them
    skills: np.ndarray | None = None  # (present,) sets of words
    available: np.ndarray | None = None  # (present,)


@dataclass(frozen=True, slots=True)
class Recording:
    """Robots' ids, in the order of their first frame, and their positions over time."""

    names: Sequence[str]
    frames: Sequence[Frame]

    @classmethod
    def of(cls, *positions: np.ndarray) -> Recording:
        """One frame for each array (robots, 2), with the robots numbered from 0."""
        names = [str(row) for row in range(max(map(len, positions)))]
        return cls(names, [Frame(np.arange(len(points)), points) for points in positions])

    @property
    def points(self) -> np.ndarray:
        return np.concatenate([frame.points for frame in self.frames])

    def for_rounds(self, rounds: int) -> Recording:
        """The first frames, or all of them with the last repeated."""
        frames = [*self.frames[:rounds], *[self.frames[-1]] * (rounds - len(self.frames))]
        robots = 1 + max(frame.rows.max() for frame in self.frames[:rounds])
        return Recording(self.names[:robots], frames)


@dataclass(frozen=True, slots=True)
class RoundResult:
    frame: Frame
    decisions: Decisions  # of the frame's robots, in its order
    shortfalls: list[str]  # what the fleet lacks to do as it was asked
    traffic: Traffic
    dropped: dict[str, int]  # by cause, once for each robot that dropped a packet
    steps: float
    sketch: np.ndarray  # (sketch_size,) the mean of the robots' last estimates
    disagreement: list[float]  # in each period, the estimates' RMS distance from their mean


def play(host: Host, frames: Iterable[Frame]) -> Iterator[RoundResult]:
    """Robots wait at the end of a round until the next frame moves them."""
    warned: list[str] = []
    for number, frame in enumerate(frames):
        began, dropped, host.radio.traffic = host.now, host.dropped(), Traffic()
        host.show(frame.rows, frame.points)
        _equip(host.running, frame)
        disagreement = _run_round(host)
        decisions = host.decisions()
        lacking = decisions.shortfalls(host.fleet)
        for line in lacking:
            if line not in warned and len(warned) < MAX_WARNINGS:
                log.warning("round %d: %s", number, line)
                warned.append(line)
        yield RoundResult(
            frame,
            decisions,
            lacking,
            host.radio.traffic,
            dict(host.dropped() - dropped),
            host.now - began,
            estimates(host.running).mean(axis=0, dtype=np.float64),
            disagreement,
        )


def estimates(robots: Sequence[Robot]) -> np.ndarray:
    """(robots, sketch_size)"""
    return np.array([robot.round.averaging.estimate for robot in robots])


def _equip(robots: Sequence[Robot], frame: Frame) -> None:
    if frame.skills is not None:
        for robot, skills in zip(robots, frame.skills, strict=True):
            robot.member.skills = skills
    if frame.available is not None:
        for robot, available in zip(robots, frame.available.tolist(), strict=True):
            robot.member.available = available


def _run_round(host: Host) -> list[float]:
    """Returns the disagreement among the robots in each period."""
    watched = host.running[:: -(-len(host.running) // WATCHED_ROBOTS)]
    disagreement = []

    def observe() -> None:
        if started := [robot for robot in watched if robot.state is not State.OFF]:
            offsets = estimates(started)
            offsets -= offsets.mean(axis=0)
            disagreement.append(float(np.linalg.norm(offsets)) / len(started) ** 0.5)

    host.run_round(observe)
    return disagreement


def make_host(
    robots: list[Robot],
    graph: Graph,
    loss: float,
    seed: int | None,
    transport: Transport | None = None,
) -> Host:
    rng = np.random.default_rng(seed)
    return Host(robots, Radio(graph, loss, rng), transport or MemoryTransport(), rng)
