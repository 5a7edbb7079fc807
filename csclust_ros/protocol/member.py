"""What a robot's entry says of it as a team member: its abilities, its team and its goal.

The leader keeps teams together from the entries alone, so a newcomer can lead as well as any.
"""

from __future__ import annotations

from csclust_ros.protocol.answer import Decision, Status
from csclust_ros.protocol.orders import TASK_IDS, Orders
from csclust_ros.protocol.packet import PLAIN, Duty
from csclust_ros.protocol.table import FREE, NO_COALITION

SETTLING_STEPS = 40  # with no newcomer: longer than robots that start together take to be found


class Member:
    __slots__ = ("_calm_since", "_kept", "_leaving", "_settled", "available", "drives", "skills")

    def __init__(self) -> None:
        self.skills: frozenset[str] = frozenset()
        self.available, self.drives = True, False
        self.forget()

    def forget(self) -> None:
        self._kept: Decision | None = None  # its last in company: a lone table binds no one
        self._calm_since, self._settled, self._leaving = 0, False, False

    def leave_goal(self) -> None:
        """The robot has been taken away from its goal, so that it needs a new one."""
        self._leaving = True

    def note_table(self, decided: Decision, own: Duty, newcomers: bool, step: int) -> None:
        """`own` is from the entry behind the table."""
        if decided.status is Status.AGREED:
            self._kept, self._leaving = decided, self._leaving and own.goal is not None
        if newcomers:
            self._calm_since = step

    def standing(self, coalition: int, orders: Orders, step: int | None) -> tuple[int, Duty]:
        """For its entry. `coalition` is that of its last table.

        There is no `step` in a paced fleet, which boots all at once and need not settle.
        """
        kept, goal = self._kept, None
        if not self.available or (kept and kept.orders.formation != orders.formation):
            coalition = NO_COALITION
        elif kept:
            sent_elsewhere = orders.sites.get(kept.coalition, kept.centre) != kept.centre
            goal = kept.goal if self.drives and not (self._leaving or sent_elsewhere) else None
            coalition = kept.coalition if orders.bind or goal else coalition
        if coalition >= TASK_IDS.start and coalition not in orders.task_by_id:  # the task has gone
            coalition, goal = NO_COALITION, None
        if not (orders.bind or self.drives):
            return coalition, PLAIN if self.available else Duty(available=False)
        # Whoever gives orders to a running fleet wants them acted on now.
        calm = step is None or step - self._calm_since >= SETTLING_STEPS or orders.version > 0
        self._settled |= calm and (step is None or kept is not None)
        skills = orders.skill_bits(self.skills)
        return coalition, Duty(skills, self.available, self.drives, not self._settled, goal)

    def with_hold(self, orders: Orders) -> Orders:
        """Orders to hold are revised with the centres of the first table made under them."""
        kept = self._kept
        if not (orders.hold and self._settled and kept and kept.table and kept.orders is orders):
            return orders
        return orders.frozen_at(row[:2] for row in kept.table.rows)

    def shown(self, decided: Decision) -> Decision:
        """What the robot's own state changes in a decision at once, before any table says so."""
        if not self.available:
            return decided._replace(row=FREE, goal=None)
        given_up = decided.goal and (self._leaving or not self.drives)
        return decided._replace(goal=None) if given_up else decided
