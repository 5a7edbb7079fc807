"""Floors for the benchmarks on teams, and robots and tasks at random places on them."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from csclust_ros.files.maps import read_map
from csclust_ros.protocol.arena import Arena
from csclust_ros.settings import Settings
from csclust_ros.teams.floor import Floor, OpenFloor

WAREHOUSE = "maps/warehouse.yaml"


@dataclass(frozen=True, slots=True)
class Site:
    arena: Arena
    walls: Floor | None = None

    @classmethod
    def of_map(cls, path: Path) -> Site:
        floor_map = read_map(path)
        return cls(floor_map.arena, Floor(floor_map, Settings().robot_radius))

    @property
    def floor(self) -> OpenFloor:
        return self.walls or OpenFloor()

    def draw(self, rng: np.random.Generator, count: int) -> np.ndarray:
        """Points (count, 2) with room for a robot, in the part of the floor that most lie in."""
        points = self.arena.from_unit(rng.random((3 * count + 50, 2)) * self.arena.extent)
        points = points[self.floor.has_room(points)]
        reachable = np.isfinite(self.floor.between(points[:5], points))
        return points[reachable[reachable.sum(axis=1).argmax()]][:count]


OPEN = Site(Arena(0, 0, 40, 40))


def tasks_at(places: np.ndarray, robots: int, **needs: int) -> dict[str, Any]:
    """Orders, as in a file. The tasks are named 0, 1, ..."""
    tasks = [{"name": str(n), "at": at, "robots": robots} for n, at in enumerate(places.tolist())]
    return {"tasks": [task | {"needs": needs} for task in tasks]}
