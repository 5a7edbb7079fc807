"""What many robots have each decided, as columns."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from csclust_ros.protocol.answer import Status
from csclust_ros.protocol.robot import Robot
from csclust_ros.protocol.table import Table


@dataclass(frozen=True, slots=True)
class Decisions:
    status: np.ndarray  # (robots,) of Status
    coalition: np.ndarray  # (robots,), NO_COALITION before the first round has ended
    centre: np.ndarray  # (robots, 2) in the arena's units
    share: np.ndarray  # (robots,) the coalition's part of the fleet
    round: np.ndarray  # (robots,) that the table is from
    outside: np.ndarray  # (robots,) whether the robot is outside the arena
    blurred: np.ndarray  # (robots, 2) the point that its packets show
    tables: list[Table | None]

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
        )

    def parts(self) -> list[np.ndarray]:
        """The indices of the robots that act on each agreed table, or alone, the most first."""
        holders: dict[Table, list[int]] = {}
        for index, (table, status) in enumerate(
            zip(self.tables, self.status.tolist(), strict=True)
        ):
            if table and status != Status.OWN:
                holders.setdefault(table, []).append(index)
        return sorted(map(np.array, holders.values()), key=len, reverse=True)

    def fewest_coalitions(self, default: int) -> int:
        """That have members in any one part, or that are in any robot's own table."""
        joined = [len(set(self.coalition[part].tolist())) for part in self.parts()]
        return min([*joined, *(len(table.rows) for table in self.tables if table)], default=default)

    def commonest_table(self) -> Table | None:
        return Counter(self.tables).most_common(1)[0][0]

    def holders_of_commonest_table(self) -> np.ndarray:
        commonest = self.commonest_table()
        return np.array([table == commonest for table in self.tables], bool)
