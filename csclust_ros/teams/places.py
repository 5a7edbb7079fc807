"""Where each member of a team is to stand."""

from __future__ import annotations

import math

import numpy as np

from csclust_ros.protocol.arena import Arena, Point
from csclust_ros.protocol.table import distances
from csclust_ros.teams.floor import OpenFloor

MAX_REACH = 64  # [spacings] from its centre, within which a team's places are sought


class Places:
    """They lie on one hexagonal lattice for the whole fleet, so no two are ever too close."""

    def __init__(
        self, floor: OpenFloor, arena: Arena, spacing: float, radius: float, taken: list[Point]
    ) -> None:
        self._floor, self._arena, self._spacing, self._radius = floor, arena, spacing, radius
        self._taken = np.array(taken).reshape(-1, 2)

    def hand_out(self, centre: Point, points: np.ndarray) -> dict[int, Point]:
        """Free places near `centre` by path, for those of points (n, 2) that can reach one."""
        from scipy.optimize import linear_sum_assignment

        able = np.flatnonzero(np.isfinite(self._floor.between(np.array([centre]), points)[0]))
        places = self._nearest(centre, len(able))
        self._taken = np.r_[self._taken, places]
        # With squared lengths, straight ways to the places do not cross.
        robots, chosen = linear_sum_assignment(distances(points[able], places) ** 2)
        pairs = zip(able[robots].tolist(), places[chosen].tolist(), strict=True)
        return {robot: (x, y) for robot, (x, y) in pairs}

    def _nearest(self, centre: Point, count: int) -> np.ndarray:
        reach = math.ceil(math.sqrt(count)) + 1
        while True:
            places = self._free_within(centre, reach)
            ways = self._floor.between(np.array([centre]), places)[0]
            # A place further by path than the search went may be beaten by one outside it.
            near = ways <= reach * self._spacing if reach < MAX_REACH else np.isfinite(ways)
            if near.sum() >= count or reach >= MAX_REACH:
                return places[near][np.argsort(ways[near], kind="stable")[:count]]
            reach = min(2 * reach, MAX_REACH)

    def _free_within(self, centre: Point, reach: int) -> np.ndarray:
        pitch = self._spacing * (1 + 1e-6) * np.array([1, math.sqrt(3) / 2])
        steps = np.arange(-math.ceil(1.2 * reach) - 1, math.ceil(1.2 * reach) + 2)
        nodes = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2) + np.round(
            centre / pitch
        )
        nodes[:, 0] += nodes[:, 1] % 2 / 2
        places, inside = nodes * pitch, self._arena.contains
        places = places[inside(places - self._radius) & inside(places + self._radius)]
        places = places[self._floor.has_room(places)]
        near = self._taken[np.abs(self._taken - centre).max(axis=1) < 2 * (reach + 2) * pitch[0]]
        return places[distances(places, near).min(axis=1, initial=np.inf) >= self._spacing]
