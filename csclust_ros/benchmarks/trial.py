"""One simulated fleet under test, as the benchmarks and the tests set it up."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from csclust_ros.decoding.selection import make_fleet
from csclust_ros.protocol.answer import Status
from csclust_ros.protocol.arena import UNIT_SQUARE, Arena
from csclust_ros.protocol.orders import NO_ORDERS, Orders
from csclust_ros.protocol.robot import State
from csclust_ros.settings import Settings
from csclust_ros.simulation.decisions import Decisions
from csclust_ros.simulation.faults import Faults, FaultyRadio, FaultyTransport
from csclust_ros.simulation.graphs import Graph, RandomGraph
from csclust_ros.simulation.host import SLICES, Host
from csclust_ros.simulation.radio import Traffic
from csclust_ros.teams.assembly import make_robots
from csclust_ros.teams.floor import Floor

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
        floor: Floor | None = None,
        orders: Orders = NO_ORDERS,
        **settings: Any,
    ) -> None:
        count = len(points)
        self.points = points.copy()
        self.rng = np.random.default_rng([seed, 3])
        self.fleet = make_fleet(Settings(**settings), arena)
        self.fleet.floor = floor
        self.robots = make_robots(self.fleet, list(map(str, range(count))), seed, orders=orders)
        self.radio = FaultyRadio(graph or RandomGraph(), count, faults, self.rng)
        self.transport = FaultyTransport(faults.echoes, self.rng)
        self.host = Host(self.robots, self.radio, self.transport, self.rng)
        self.host.periods = 1 + faults.clock_spread * (self.rng.random(count) - 0.5)
        self.motion: Callable[[float], np.ndarray] | None = None  # the points at each step
        self.megascalars = 0.0  # the traffic of a round, when last run
        self.show(np.arange(count))

    def show(self, rows: np.ndarray) -> None:
        """Exactly these robots run from now on, at their current `points`."""
        self.rows = rows
        self.host.show(rows, self.points[rows])

    def round(self, each_period: Callable[[], None] = lambda: None) -> Decisions:
        """One whole round, as the commands run it."""
        self.radio.traffic = Traffic()
        self.host.run_round(each_period)
        self.megascalars = self.radio.traffic.scalars / 1e6
        return self.decide()

    def run(self, rounds: int) -> Decisions:
        """Robots start rounds by themselves, as real ones do, until all have finished `rounds`."""
        self.radio.traffic, before = Traffic(), self.rounds_finished()
        self.host.run_freely(rounds, self._move)
        self._let_table_spread()
        self.megascalars = self.radio.traffic.scalars / 1e6 / (self.rounds_finished() - before)
        return self.decide()

    def wait(self, steps: float) -> None:
        self.host.run_freely(0)
        for _ in range(round(steps * SLICES)):
            self.host.advance(self._move)

    def decide(self) -> Decisions:
        return self.host.decisions()

    def rounds_finished(self) -> float:
        return float(np.mean([robot.rounds_finished for robot in self.host.running]))

    def _let_table_spread(self) -> None:
        """A table that is still on its way should not count as disagreement."""
        resting = -1
        while resting < (resting := sum(r.state is State.RESTING for r in self.host.running)):
            self.wait(2)

    def _move(self) -> None:
        if self.motion:
            self.points = self.motion(self.host.now)
            self.show(self.rows)


def unanimity(decisions: Decisions) -> float:
    """The share of robots that are agreed, on the same table."""
    agreed = decisions.status == Status.AGREED
    return float(np.mean(agreed & decisions.holders_of_commonest_table()))
