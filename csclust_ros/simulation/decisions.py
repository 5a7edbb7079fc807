"""What many robots have each decided, as columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csclust_ros.protocol.answer import Status
from csclust_ros.protocol.arena import Point
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.orders import Orders, newest
from csclust_ros.protocol.robot import Robot
from csclust_ros.protocol.shortfalls import shortfalls
from csclust_ros.protocol.table import NO_COALITION, Table


@dataclass(frozen=True, slots=True)
class Decisions:
    status: np.ndarray  # (robots,) of Status
    coalition: np.ndarray  # (robots,), NO_COALITION for a robot that is in none
    centre: np.ndarray  # (robots, 2) in the arena's units
    share: np.ndarray  # (robots,) the coalition's part of the fleet
    round: np.ndarray  # (robots,) that the table is from
    outside: np.ndarray  # (robots,) whether the robot is outside the arena
    blurred: np.ndarray  # (robots, 2) the point that its packets show
    tables: list[Table | None]
    orders: list[Orders]  # that each table was made under
    goals: list[Point | None]

    @classmethod
    def of(cls, robots: Sequence[Robot]) -> Decisions:
        decided = [robot.decision() for robot in robots]
        return cls(
            np.array([decision.status for decision in decided], np.int8),
            np.array([decision.coalition for decision in decided], np.int64),
            np.array([decision.centre for decision in decided]).reshape(-1, 2),
            np.array([decision.share for decision in decided]),
            np.array([decision.round for decision in decided], np.int64),
            np.array([robot.is_outside for robot in robots], bool),
            np.array([robot.blurred for robot in robots]).reshape(-1, 2),
            [decision.table for decision in decided],
            [decision.orders for decision in decided],
            [decision.goal for decision in decided],
        )

    @property
    def tasks(self) -> list[str]:
        """Each robot's task, or empty."""
        return list(map(Orders.task_name, self.orders, self.coalition.tolist()))

    def unstaffed(self) -> list[str]:
        """The tasks of the newest orders that no robot works on."""
        orders = newest(self.orders)
        staffed = set(self.tasks) if orders.has_tasks else set()
        return [task.name for task in orders.task_by_id.values() if task.name not in staffed]

    def parts(self) -> list[np.ndarray]:
        """The indices of the robots that act on each agreed table, or alone, the most first."""
        holders: dict[Table, list[int]] = {}
        for index, (table, status) in enumerate(
            zip(self.tables, self.status.tolist(), strict=True)
        ):
            if table and status != Status.OWN:
                holders.setdefault(table, []).append(index)
        return sorted(map(np.array, holders.values()), key=len, reverse=True)

    def shortfalls(self, fleet: Fleet) -> list[str]:
        """Of the table in each part, or else of the robots' own table with the fewest rows."""
        own = [(len(table.rows), index) for index, table in enumerate(self.tables) if table]
        lines: list[str] = []
        for part in self.parts() or [np.array([index]) for _, index in sorted(own)[:1]]:
            table, orders = self.tables[part[0]], self.orders[part[0]]
            assert table
            # A table from a sketch may have a row that no robot has joined.
            unsure = not table.from_roster and self.status[part[0]] != Status.OWN
            joined = len(set(self.coalition[part].tolist()) - {NO_COALITION}) if unsure else None
            lines += shortfalls(table, orders, fleet, joined)
        return list(dict.fromkeys(lines))

    def commonest_table(self) -> Table | None:
        return Counter(self.tables).most_common(1)[0][0]

    def holders_of_commonest_table(self) -> np.ndarray:
        commonest = self.commonest_table()
        return np.array([table == commonest for table in self.tables], bool)
