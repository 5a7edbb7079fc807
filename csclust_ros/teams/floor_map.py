"""A map of free cells, as a file or the map topic gives it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.protocol.arena import Arena, Point

MAX_MAP_CELLS = 64_000_000
STRIP_CELLS = 200_000  # measured at a time, which bounds memory and the wait of other threads
UNKNOWN, OCCUPIED = -1, 100  # Nav2's static layer drives through every value between the two


@dataclass(frozen=True, slots=True, eq=False)
class Occupancy:
    """As in an OccupancyGrid. It has no yaw, since AMCL and the costmaps ignore that."""

    cells: np.ndarray  # (rows, columns) in int8, row 0 at the origin
    resolution: float  # [m]
    origin: Point  # of the grid's corner

    def __post_init__(self) -> None:
        if not (0 < self.resolution < math.inf and np.isfinite(self.origin).all()):
            raise InputError(f"the map has resolution {self.resolution} and origin {self.origin}")
        if not 0 < self.cells.size <= MAX_MAP_CELLS:
            raise InputError(f"the map has {self.cells.size:,} cells, not 1 to {MAX_MAP_CELLS:,}")

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Occupancy)
            and (self.resolution, self.origin) == (other.resolution, other.origin)
            and np.array_equal(self.cells, other.cells)
        )


@dataclass(frozen=True, slots=True, eq=False)
class FloorMap:
    free: np.ndarray  # (rows, columns), row 0 at the origin; unknown cells are not free
    resolution: float  # [m]
    origin: Point  # of the grid's corner

    @classmethod
    def of(cls, grid: Occupancy, keepout: Occupancy | None = None) -> FloorMap:
        """The part of a grid that holds its known cells, less a mask's keepout zones."""
        known = grid.cells >= 0
        rows, columns = (np.flatnonzero(known.any(axis=axis)) for axis in (1, 0))
        if not len(rows):
            raise InputError("the map has no known cell")
        window = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
        x, y = (grid.origin + grid.resolution * np.array([columns[0], rows[0]])).tolist()
        made = cls(known[window] & (grid.cells[window] < OCCUPIED), grid.resolution, (x, y))
        if keepout:
            made.free[made._covered_by(keepout)] = False
        return made

    @property
    def arena(self) -> Arena:
        """Rounded to millimetres, so that a map's file and its message give the same arena."""
        corners = self.from_grid(np.array([(0, 0), self.free.shape]))
        return Arena(*corners.ravel().round(3).tolist())

    def preview(self, pixels: int) -> np.ndarray:
        """Shades from 0 to 255 for free, with at most this many along a side."""
        from PIL import Image

        image = Image.fromarray(self.free.astype(np.uint8) * 255)
        image.thumbnail((pixels, pixels))
        return np.asarray(image)

    def from_grid(self, places: np.ndarray) -> np.ndarray:
        """(row, column) pairs (n, 2), counted from the grid's corner -> points."""
        return places[:, ::-1] * self.resolution + self.origin

    def at(self, grid: np.ndarray, points: np.ndarray) -> np.ndarray:
        """The values of a grid like `free` at points (..., 2). They are 0 off the map."""
        local = (points - self.origin) / self.resolution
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

    def _covered_by(self, mask: Occupancy) -> np.ndarray:
        """The cells whose centres are in a zone. A mask may have another size and resolution."""
        indices = []
        for axis, (count, most) in enumerate(zip(self.free.shape, mask.cells.shape, strict=True)):
            centres = self.origin[1 - axis] + (np.arange(count) + 0.5) * self.resolution
            in_mask = np.floor((centres - mask.origin[1 - axis]) / mask.resolution)
            indices.append(in_mask.clip(-1, most).astype(int) + 1)
        return np.pad(mask.cells >= OCCUPIED, 1)[np.ix_(*indices)]
