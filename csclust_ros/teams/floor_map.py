"""A map of free cells, as a file or the map topic gives it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.protocol.arena import Arena

MAX_MAP_CELLS = 64_000_000
STRIP_CELLS = 200_000  # measured at a time, which bounds memory and the wait of other threads


@dataclass(frozen=True, slots=True, eq=False)
class FloorMap:
    free: np.ndarray  # (rows, columns), row 0 at the origin; unknown cells are not free
    resolution: float  # [m]
    origin: tuple[float, float, float]  # x, y and yaw of the grid's corner

    def __post_init__(self) -> None:
        if not (0 < self.resolution < math.inf and np.isfinite(self.origin).all()):
            raise InputError(f"the map has resolution {self.resolution} and origin {self.origin}")
        if not 0 < self.free.size <= MAX_MAP_CELLS:
            raise InputError(f"the map has {self.free.size:,} cells, not 1 to {MAX_MAP_CELLS:,}")

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, FloorMap)
            and (self.resolution, self.origin) == (other.resolution, other.origin)
            and np.array_equal(self.free, other.free)
        )

    @property
    def arena(self) -> Arena:
        """Rounded to millimetres, so that a map's file and its message give the same arena."""
        corners = self.from_grid(np.array([[0, 0], [0, 1], [1, 0], [1, 1]]) * self.free.shape)
        return Arena(*np.r_[corners.min(axis=0), corners.max(axis=0)].round(3).tolist())

    def from_grid(self, places: np.ndarray) -> np.ndarray:
        """(row, column) pairs (n, 2), counted from the grid's corner -> points."""
        return places[:, ::-1] * self.resolution @ self._axes + self.origin[:2]

    def at(self, grid: np.ndarray, points: np.ndarray) -> np.ndarray:
        """The values of a grid like `free` at points (..., 2). They are 0 off the map."""
        local = (points - self.origin[:2]) @ self._axes.T / self.resolution
        columns, rows = np.moveaxis(np.floor(local.clip(-1, MAX_MAP_CELLS)).astype(int), -1, 0)
        on_map = (rows >= 0) & (rows < grid.shape[0]) & (columns >= 0) & (columns < grid.shape[1])
        return grid[rows * on_map, columns * on_map] * on_map

    def all_along(self, grid: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Whether `grid` is set all the way from each of `starts` (n, 2) to its end (n, 2)."""
        longest = float(np.linalg.norm(ends - starts, axis=1).max(initial=0))
        cells = min(longest / self.resolution, sum(grid.shape))
        shares = np.linspace(0, 1, math.ceil(2 * cells) + 2)[:, None, None]
        batches = np.array_split(np.arange(len(ends)), len(ends) * len(shares) // STRIP_CELLS + 1)
        return np.concatenate(
            [self.at(grid, starts[n] + shares * (ends - starts)[n]).all(axis=0) for n in batches]
        )

    def clear_by(self, *radii: float) -> list[np.ndarray]:
        """For each radius, the cells whose centres are that far from any cell that is not free."""
        from scipy import ndimage  # robots with no map are spared its memory

        (height, width), reach = self.free.shape, math.ceil(max(radii) / self.resolution) + 1
        grids, strip = [np.zeros_like(self.free) for _ in radii], max(STRIP_CELLS // width, reach)
        bordered = np.pad(self.free, 1)
        for top in range(0, height, strip):
            first, rows = max(top + 1 - reach, 0), min(strip, height - top)
            gaps = ndimage.distance_transform_edt(bordered[first : top + 1 + strip + reach])
            gaps = gaps[top + 1 - first :][:rows, 1:-1]
            for grid, radius in zip(grids, radii, strict=True):
                grid[top : top + rows] = gaps >= max(1, radius / self.resolution)
        return grids

    @property
    def _axes(self) -> np.ndarray:
        cos, sin = math.cos(self.origin[2]), math.sin(self.origin[2])
        return np.array([[cos, sin], [-sin, cos]])
