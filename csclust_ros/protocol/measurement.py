"""What a robot makes of its position. The mean of a fleet's measurements is its sketch.

All lengths are in unit coordinates.
"""

from __future__ import annotations

import zlib

import numpy as np

MARGIN = 0.07  # the period exceeds the arena by this on each side, so opposite edges stay apart
OVERHANG = 0.02  # how far outside the arena a measured point may lie
GRID_SIDE = 128


class Measurement:
    """`size` numbers from -1 to 1 for each point of an arena of the given extent (2,)."""

    kind: str

    def __init__(self, extent: np.ndarray, size: int) -> None:
        self.size, self.extent = size, extent
        self.identity = self.kind  # equal only where the same point gives the same numbers

    def confine(self, points: np.ndarray) -> np.ndarray:
        """Pull points (n, 2) in to the edge: further out they would alias to the far side."""
        return np.minimum(np.maximum(points, -OVERHANG), self.extent + OVERHANG)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """Points (n, 2) -> measurements (n, size)."""
        raise NotImplementedError

    def of(self, points: np.ndarray) -> np.ndarray:
        """The measurements of robots at these points, which may lie outside the arena."""
        return self(self.confine(points))


class FourierMeasurement(Measurement):
    """Cosines and sines of the lowest frequencies, so the sketch is a low-pass picture."""

    kind = "fourier"

    def __init__(self, extent: np.ndarray, size: int) -> None:
        super().__init__(extent, size)
        self.period = extent + 2 * MARGIN
        self.frequencies = _lowest_frequencies(self.period, size // 2)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return _waves(points @ self.frequencies.T)


class GridMeasurement(Measurement):
    """The paper's: the row of `matrix` (cells, size), in int8, for the cell that a point is in."""

    kind = "grid"

    def __init__(self, extent: np.ndarray, matrix: np.ndarray) -> None:
        super().__init__(extent, matrix.shape[1])
        self._matrix = np.ascontiguousarray(matrix)
        self.identity = f"{self.kind} {zlib.crc32(self._matrix.tobytes())}"

    def __call__(self, points: np.ndarray) -> np.ndarray:
        return self._matrix[grid_cells(points / self.extent)] / np.float32(127)


def grid_cells(points: np.ndarray) -> np.ndarray:
    """The number of each point's cell, for points (..., 2) in the unit square."""
    cells = (points * GRID_SIDE).astype(np.int64).clip(0, GRID_SIDE - 1)
    return cells[..., 0] * GRID_SIDE + cells[..., 1]


def _waves(phases: np.ndarray) -> np.ndarray:
    phases = phases.astype(np.float32)
    return np.concatenate([np.cos(phases), np.sin(phases)], axis=1)


def _lowest_frequencies(period: np.ndarray, count: int) -> np.ndarray:
    """The lattice's `count` lowest non-zero frequencies of a half plane, (count, 2) in radians."""
    across, up = np.mgrid[-count : count + 1, 0 : count + 1].reshape(2, -1)
    half_plane = (up > 0) | (across > 0)
    frequencies = 2 * np.pi * np.c_[across, up][half_plane] / period
    # Rounding keeps ties in the same order on every robot's processor.
    length = np.round((frequencies**2).sum(axis=1), 6)
    return frequencies[np.argsort(length, kind="stable")[:count]]
