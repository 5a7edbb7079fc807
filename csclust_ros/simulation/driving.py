"""Kinematic bodies, which drive to their goals round any walls."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from csclust_ros.protocol.arena import Point
from csclust_ros.simulation.host import Host
from csclust_ros.simulation.playback import Frame
from csclust_ros.teams.floor import Floor, OpenFloor, advance

MAX_ROUNDS = 10_000  # after which robots that have not arrived are taken to be stuck
QUIET_ROUNDS = 3  # with no one driving: a new table takes two to follow from an arrival


class Bodies:
    def __init__(self, points: np.ndarray, floor: OpenFloor) -> None:
        self.positions, self._floor = points.astype(float), floor
        self._goals: list[Point | None] = [None] * len(points)
        self._routes: list[list[Point]] = [[] for _ in points]

    def send(self, row: int, goal: Point | None) -> None:
        """None stops the robot."""
        if goal != self._goals[row]:
            x, y = self.positions[row].tolist()
            self._goals[row] = goal
            self._routes[row] = self._floor.route((x, y), goal) if goal else []

    def is_driving(self, row: int) -> bool:
        return bool(self._routes[row])

    def drive(self, stride: float) -> list[int]:
        """Returns the rows that have moved."""
        moving = [row for row, route in enumerate(self._routes) if route]
        for row in moving:
            self.positions[row] = advance(self.positions[row], self._routes[row], stride)
        return moving


def driven(host: Host, first: Frame, speed: float, rounds: int | None) -> Iterator[Frame]:
    """Each round's frame, made once the last round has ended. Without `rounds`, until all rest."""
    floor = host.fleet.floor
    bodies, quiet = Bodies(first.points, floor if isinstance(floor, Floor) else OpenFloor()), 0
    for row in first.rows.tolist():
        host.robots[row].member.drives = True
    for _ in range(rounds or MAX_ROUNDS):
        began = host.now
        yield replace(first, points=bodies.positions.copy())
        for row, robot in enumerate(host.running):
            bodies.send(row, robot.decision().goal)
        moved = bodies.drive(speed * (host.now - began) * host.fleet.settings.period)
        quiet = 0 if moved else quiet + 1
        if quiet >= QUIET_ROUNDS and not rounds:
            return
