"""Plays frames of positions to a hosted fleet, one round for each."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from csclust_ros.decoding.selection import make_charter, make_decoder
from csclust_ros.protocol.answers import Decisions
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.robots import Robots
from csclust_ros.settings import Settings
from csclust_ros.simulation.graphs import Graph
from csclust_ros.simulation.host import Host, MemoryTransport, Transport
from csclust_ros.simulation.radio import Radio, Traffic

WATCHED_ROBOTS = 1000  # a larger fleet's disagreement is that of a sample


@dataclass(frozen=True, slots=True)
class Frame:
    rows: np.ndarray  # (present,) indices into the fleet's names
    points: np.ndarray  # (present, 2)
    states: np.ndarray | None = None  # (present, columns), if the points were mapped from them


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
    blurred: np.ndarray  # (present, 2) the points that their packets showed
    traffic: Traffic
    dropped: dict[str, int]  # bad packets, by cause
    steps: float
    sketch: np.ndarray  # (sketch_size,) the mean of the robots' last estimates
    disagreement: list[float]  # in each period, the estimates' RMS distance from their mean


def make_robots(settings: Settings, arena: Arena, names: Sequence[str], seed: int | None) -> Robots:
    charter = make_charter(settings, arena)
    return Robots(charter, make_decoder(charter), names, seed)


def play(host: Host, frames: Sequence[Frame]) -> Iterator[RoundResult]:
    """Robots wait at the end of a round until the next frame moves them."""
    for frame in frames:
        began = host.now
        host.radio.traffic, host.gate.dropped = Traffic(), Counter()
        host.show(frame.rows, frame.points, host.next_round())
        disagreement = _run_round(host, frame.rows)
        yield RoundResult(
            frame,
            host.robots.decide(frame.rows),
            host.robots.blurred(frame.rows),
            host.radio.traffic,
            dict(host.gate.dropped),
            host.now - began,
            host.robots.estimates[frame.rows].mean(axis=0, dtype=np.float64),
            disagreement,
        )


def _run_round(host: Host, rows: np.ndarray) -> list[float]:
    """Returns the disagreement among these robots in each period."""
    if len(rows) > WATCHED_ROBOTS:  # a generator of its own leaves the run's draws as they are
        rows = np.random.default_rng(0).choice(rows, WATCHED_ROBOTS, replace=False)
    disagreement = []

    def observe() -> None:
        offsets = host.robots.estimates[rows]
        offsets -= offsets.mean(axis=0)
        disagreement.append(float(np.linalg.norm(offsets)) / len(rows) ** 0.5)

    host.run_round(observe)
    return disagreement


def make_host(
    robots: Robots, graph: Graph, loss: float, seed: int | None, transport: Transport | None = None
) -> Host:
    rng = np.random.default_rng(seed)
    return Host(robots, Radio(graph, loss, rng), transport or MemoryTransport(), rng)
