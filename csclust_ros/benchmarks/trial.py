"""One simulated fleet under test, as the benchmarks and the tests set it up."""

from __future__ import annotations

from typing import Any

import numpy as np

from csclust_ros.protocol.answers import Decisions, Status
from csclust_ros.protocol.arena import UNIT_SQUARE, Arena
from csclust_ros.settings import Settings
from csclust_ros.simulation.faults import Faults, FaultyRadio, FaultyTransport
from csclust_ros.simulation.graphs import Graph, RandomGraph
from csclust_ros.simulation.host import SLICES, Host
from csclust_ros.simulation.playback import make_robots
from csclust_ros.simulation.radio import Traffic

NO_FAULTS = Faults()


class Trial:
    """Robots at points (robots, 2), all switched on. Further keywords are Settings."""

    def __init__(
        self,
        points: np.ndarray,
        seed: int,
        *,
        graph: Graph | None = None,
        faults: Faults = NO_FAULTS,
        arena: Arena = UNIT_SQUARE,
        **settings: Any,
    ) -> None:
        count = len(points)
        self.points = points.copy()
        self.rng = np.random.default_rng([seed, 3])
        self.robots = make_robots(Settings(**settings), arena, list(map(str, range(count))), seed)
        self.radio = FaultyRadio(graph or RandomGraph(), count, faults, self.rng)
        self.transport = FaultyTransport(faults.echoes, self.rng)
        self.host = Host(self.robots, self.radio, self.transport, self.rng)
        self.host.periods = 1 + faults.clock_spread * (self.rng.random(count) - 0.5)
        self.megascalars = 0.0  # the traffic of a round, when last run
        self.show(np.arange(count))

    def show(self, rows: np.ndarray, first_round: int = 0) -> None:
        """Exactly these robots run from now on, at their current `points`."""
        self.rows = rows
        self.host.show(rows, self.points[rows], first_round)

    def round(self) -> Decisions:
        """One whole round, as the commands run it."""
        self.radio.traffic = Traffic()
        self.host.run_round()
        self.megascalars = self.radio.traffic.scalars / 1e6
        return self.decide()

    def run(self, rounds: int) -> Decisions:
        """Robots start rounds by themselves, as real ones do, until all have finished `rounds`."""
        self.radio.traffic, before = Traffic(), self.robots.rounds_finished[self.rows]
        self.host.run_freely(rounds)
        self.wait(2)  # a table that is on its way should not count as disagreement
        finished = np.mean(self.robots.rounds_finished[self.rows] - before)
        self.megascalars = self.radio.traffic.scalars / 1e6 / finished
        return self.decide()

    def wait(self, steps: float) -> None:
        self.robots.round_limit[:] = np.inf
        for _ in range(round(steps * SLICES)):
            self.host.advance()

    def decide(self) -> Decisions:
        return self.robots.decide(self.rows)


def unanimity(decisions: Decisions) -> float:
    """The share of robots that are agreed, on the same table."""
    agreed = decisions.status == Status.AGREED
    return float(np.mean(agreed & decisions.holders_of_commonest_table()))
