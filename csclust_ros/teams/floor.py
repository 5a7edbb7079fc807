"""A map, and the places on it where a robot may park."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.protocol.arena import Arena

MAX_MAP_CELLS = 64_000_000
SEARCH_SPACINGS = 40  # places are sought this many spacings from a centre at most


@dataclass(frozen=True, slots=True)
class FloorMap:
    free: np.ndarray  # (rows, columns), row 0 at the origin; unknown cells are not free
    resolution: float  # [m]
    origin: tuple[float, float, float]  # x, y and yaw of the grid's corner

    def __post_init__(self) -> None:
        if not (0 < self.resolution < math.inf and np.isfinite(self.origin).all()):
            raise InputError(f"the map has resolution {self.resolution} and origin {self.origin}")
        if not 0 < self.free.size <= MAX_MAP_CELLS:
            raise InputError(f"the map has {self.free.size:,} cells, not 1 to {MAX_MAP_CELLS:,}")

    @property
    def arena(self) -> Arena:
        """Rounded to millimetres, so that a map's file and its message give the same arena."""
        size = np.array(self.free.shape[::-1]) * self.resolution
        corners = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * size @ self._axes + self.origin[:2]
        return Arena(*np.r_[corners.min(axis=0), corners.max(axis=0)].round(3).tolist())

    def cells(self, points: np.ndarray) -> np.ndarray:
        """Points (n, 2) -> (row, column) pairs, which may lie off the grid."""
        local = (points - self.origin[:2]) @ self._axes.T / self.resolution
        return np.floor(local[:, ::-1].clip(-1e9, 1e9)).astype(np.int64)

    @property
    def _axes(self) -> np.ndarray:
        cos, sin = math.cos(self.origin[2]), math.sin(self.origin[2])
        return np.array([[cos, sin], [-sin, cos]])


class Floor:
    """Places lie on one hexagonal lattice for the whole fleet, so no two are ever too close."""

    def __init__(
        self, arena: Arena, floor_map: FloorMap | None, spacing: float, radius: float
    ) -> None:
        """Without a map, the whole arena is open floor."""
        self._arena, self._map, self._spacing, self._radius = arena, floor_map, spacing, radius
        if floor_map is not None:
            from scipy import ndimage  # robots that send no goals are spared its memory

            # A point and an obstacle's edge may each be half a diagonal from their cell's centre.
            cells_needed = radius / floor_map.resolution + math.sqrt(2)
            clearance = ndimage.distance_transform_edt(np.pad(floor_map.free, 1))[1:-1, 1:-1]
            self._roomy = clearance >= cells_needed
            passable = clearance >= max(1, radius / floor_map.resolution)
            self._regions = ndimage.label(passable)[0]

    def places(self, centre: np.ndarray, position: np.ndarray) -> np.ndarray:
        """The places (n, 2) that a robot at `position` can reach, nearest to `centre` first."""
        corner = np.array([self._arena.x_min, self._arena.y_min])
        pitch = self._spacing * (1 + 1e-6) * np.array([1, math.sqrt(3) / 2])
        steps = np.arange(-SEARCH_SPACINGS, SEARCH_SPACINGS + 1)
        nodes = np.stack(np.meshgrid(steps, steps), axis=-1).reshape(-1, 2)
        nodes = nodes + np.round((centre - corner) / pitch)
        nodes[:, 0] += nodes[:, 1] % 2 / 2
        places = corner + nodes * pitch
        places = places[self.allows(places, position)]
        return places[np.argsort(np.linalg.norm(places - centre, axis=1), kind="stable")]

    def allows(self, places: np.ndarray, position: np.ndarray) -> np.ndarray:
        inside = self._arena.contains(places - self._radius) & self._arena.contains(
            places + self._radius
        )
        if self._map is None:
            return inside
        # The border's cells are never roomy, so a place off the map is refused with them.
        rows, columns = self._map.cells(places).clip(0, np.subtract(self._roomy.shape, 1)).T
        region = self._region(self._map, position)
        return inside & self._roomy[rows, columns] & (self._regions[rows, columns] == region)

    def _region(self, floor_map: FloorMap, position: np.ndarray) -> int:
        """That of the nearest passable cell, since a robot may stand close to a wall."""
        (cell,) = floor_map.cells(position[None])
        reach = math.ceil(self._radius / floor_map.resolution) + 2
        low, high = np.maximum(cell - reach, 0), np.maximum(cell + reach + 1, 0)
        window = self._regions[low[0] : high[0], low[1] : high[1]]
        near = np.argwhere(window)
        if not len(near):
            return -1
        return int(window[tuple(near[((near + low - cell) ** 2).sum(axis=1).argmin()])])
