"""A table that lists every robot's team: tasks first, then coalitions, then where each drives."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

import numpy as np

from csclust_ros.protocol.arena import Point
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.orders import AUTO, TASK_IDS, Orders
from csclust_ros.protocol.packet import Entry
from csclust_ros.protocol.table import (
    FREE,
    MAX_ROWS,
    NO_COALITION,
    Basis,
    Lack,
    Row,
    Table,
    make_table,
)
from csclust_ros.teams.floor import OpenFloor
from csclust_ros.teams.forming import FindGroups, Forming
from csclust_ros.teams.places import Places
from csclust_ros.teams.staffing import lacks_of, roles_of, staff

# From coalitions' entries, their labels and the ids that some labels keep: an id for each label.
GiveIds = Callable[[list[Entry], np.ndarray, dict[int, int]], list[int]]


class Listing:
    """The making of one table. Arrays have a row for each entry."""

    def __init__(
        self,
        fleet: Fleet,
        floor: OpenFloor,
        entries: list[Entry],
        orders: Orders,
        last: Table | None,
    ) -> None:
        self._fleet, self._floor, self._entries, self._orders = fleet, floor, entries, orders
        self._last_centres = {row.id: row.centre for row in last.rows} if last else {}
        duties = [entry.duty for entry in entries]
        self._points = np.array([entry[:2] for entry in entries])
        # In a coalition, a robot under way counts as standing where it is going.
        self._ends = np.array([entry.duty.goal or entry[:2] for entry in entries])
        self._current = np.array([entry.coalition for entry in entries])
        self._skills = np.array([duty.skills for duty in duties])
        self._available = np.array([duty.available for duty in duties])
        self._driving = np.array([duty.drives and not duty.settling for duty in duties])
        self._has_goal = np.array([d.goal is not None for d in duties]) & floor.has_room(self._ends)
        holds = np.array([not duty.settling for duty in duties]) & (orders.bind | self._has_goal)
        self._bound = holds & (self._current != NO_COALITION)
        self._teams = np.full(len(entries), NO_COALITION)
        self._lacks: list[Lack] = []

    def table(self, find_groups: FindGroups, give_ids: GiveIds, rng: np.random.Generator) -> Table:
        orders, count = self._orders, self._orders.clusters
        if orders.has_tasks:
            self._staff_tasks()
        elif count is None:
            count = self._fleet.clusters or AUTO
        rest = np.flatnonzero(self._available & (self._teams == NO_COALITION))
        if count is not None and len(rest):
            self._form_coalitions(rest, count, find_groups, give_ids, rng)
        rows = self._rows()
        index = {NO_COALITION: FREE} | {row.id: number for number, row in enumerate(rows)}
        members = [index[team] for team in self._teams.tolist()]
        goals = self._goals(rows)
        return make_table(Basis.LIST, rows, members=members, goals=goals, lacks=self._lacks)

    def _staff_tasks(self) -> None:
        orders, able = self._orders, self._available
        sites = np.array([task.at for task in orders.task_by_id.values()]).reshape(-1, 2)
        travel = self._floor.between(sites, self._points[able])
        # A robot whose task has gone is as free as one that had none.
        held = np.isin(self._current, list(orders.task_by_id))
        held |= (self._current < TASK_IDS.start) & (orders.clusters is not None)
        kept = np.where(self._bound & held, self._current, NO_COALITION)[able]
        self._teams[able], self._lacks = staff(orders, travel, self._skills[able], kept)

    def _form_coalitions(
        self,
        rest: np.ndarray,
        count: int,
        find_groups: FindGroups,
        give_ids: GiveIds,
        rng: np.random.Generator,
    ) -> None:
        orders, skills = self._orders, self._skills[rest]
        current = np.where(self._current < TASK_IDS.start, self._current, NO_COALITION)[rest]
        bound = self._bound[rest] & (current != NO_COALITION)
        points = np.where(bound[:, None], self._ends[rest], self._points[rest])
        forming = Forming(points, current, bound, skills, orders, self._floor, rng)
        labels, kept = forming.labels(count, find_groups)
        used, labels = np.unique(labels, return_inverse=True)
        kept = {label: kept[was] for label, was in enumerate(used.tolist()) if was in kept}
        pairs = zip(rest.tolist(), current.tolist(), strict=True)
        ids = give_ids([self._entries[r]._replace(coalition=c) for r, c in pairs], labels, kept)
        self._teams[rest] = np.take(ids, labels)
        for label, number in enumerate(ids):
            self._lacks += lacks_of(
                number, roles_of(orders.needs, 0, orders, skills[labels == label])
            )

    def _rows(self) -> list[Row]:
        """Tasks by importance, and then coalitions by size."""
        sizes = Counter(team for team in self._teams.tolist() if team != NO_COALITION)
        tasks = [number for number in self._orders.task_by_id if number in sizes]
        coalitions = [number for number, _ in sizes.most_common() if number < TASK_IDS.start]
        return [Row(number, self._centre(number), sizes[number]) for number in tasks + coalitions]

    def _centre(self, number: int) -> Point:
        if number in self._orders.sites:
            return self._orders.sites[number]
        unchanged = np.array_equal(self._teams == number, self._current == number)
        if self._orders.hold and unchanged and number in self._last_centres:
            return self._last_centres[number]
        if (gathering := self._keeps_goal(number)).any():
            return self._last_centres.get(number) or self._floor.centre(self._ends[gathering])
        return self._floor.centre(self._points[self._teams == number])

    def _keeps_goal(self, number: int) -> np.ndarray:
        return self._has_goal & (self._teams == number) & (self._current == number)

    def _goals(self, rows: list[Row]) -> dict[int, Point]:
        orders, settings = self._orders, self._fleet.settings
        sent = {*orders.task_by_id, *(held.coalition for held in orders.held if held.sent)}
        rows = [row for row in rows if row.weight > 1 or row.id in sent]
        goals = {
            place: goal
            for row in rows
            for place in np.flatnonzero(self._keeps_goal(row.id)).tolist()
            if (goal := self._entries[place].duty.goal)
        }
        spacing, radius, taken = settings.goal_spacing, settings.robot_radius, [*goals.values()]
        places = Places(self._floor, self._fleet.arena, spacing, radius, taken)
        for row in rows:
            waiting = self._driving & (self._teams == row.id) & ~self._keeps_goal(row.id)
            if len(robots := np.flatnonzero(waiting)):
                given = places.hand_out(row.centre, self._points[robots])
                goals |= {int(robots[index]): goal for index, goal in given.items()}
        return goals


def outgrown(entries: list[Entry], orders: Orders, last: Table | None) -> Table:
    """The teams that the robots are in, for a fleet too large to be listed."""
    centres = ({row.id: row.centre for row in last.rows} if last else {}) | orders.sites
    teams: dict[int, list[Entry]] = {row.id: [] for row in last.rows} if last else {}
    for entry in entries:
        if entry.coalition != NO_COALITION:
            teams.setdefault(entry.coalition, []).append(entry)
    rows = [
        Row(number, centres.get(number) or team[0][:2], len(team))
        for number, team in list(teams.items())[:MAX_ROWS]
    ]
    return make_table(Basis.OUTGROWN, rows)
