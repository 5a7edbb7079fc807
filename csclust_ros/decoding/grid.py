"""The raster on which densities are decoded.

Cells are a fixed fraction of the shortest wavelength, so a point looks the same in cells for every
sketch size and arena shape. That is what lets one convolutional network serve them all.
"""

from __future__ import annotations

import numpy as np

from csclust_ros.protocol.measurement import MARGIN, FourierMeasurement

CELLS_PER_WAVELENGTH = 5.5
POINT_WIDTH = 0.55  # [cells] a robot is drawn as a Gaussian, which can sit between cells


def fading(measurement: FourierMeasurement, width: np.ndarray | float) -> np.ndarray:
    """The factors (size,) on a sketch whose robots are each smeared into a Gaussian this wide."""
    spread = ((measurement.frequencies * width) ** 2).sum(axis=1)
    return np.tile(np.exp(-spread / 2), 2).astype(np.float32)


class Grid:
    """Cell centres over one period of a measurement. Densities are (..., nx, ny) and sum to 1."""

    def __init__(self, measurement: FourierMeasurement) -> None:
        period = measurement.period
        wavelength = np.sqrt(np.pi * period.prod() / measurement.size)
        counts = 2 * np.round(period / wavelength * CELLS_PER_WAVELENGTH / 2).astype(int)
        self.shape = (int(counts[0]), int(counts[1]))
        self.cell = period / counts
        self.axes = [(np.arange(counts[i]) + 0.5) * self.cell[i] - MARGIN for i in range(2)]
        self.points = np.stack(np.meshgrid(*self.axes, indexing="ij"), axis=-1).reshape(-1, 2)
        self.atoms = np.ascontiguousarray(measurement(self.points).T)
        self._taper = fading(measurement, self.cell * POINT_WIDTH)

    def taper(self, sketches: np.ndarray) -> np.ndarray:
        """What `atoms` (size, cells) would measure of the robots behind sketches (..., size)."""
        return sketches * self._taper

    def draw(self, points: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """The density of points (n, 2) with weights (n,)."""
        across, up = (self._bells(i, points[:, i], POINT_WIDTH * self.cell[i]) for i in range(2))
        return across.T * (weights / weights.sum()).astype(np.float32) @ up

    def smooth(self, densities: np.ndarray, width: float) -> np.ndarray:
        """Convolve with a Gaussian whose deviation is `width` in unit coordinates."""
        across, up = (self._bells(i, self.axes[i], width) for i in range(2))
        return across.T @ densities @ up

    def _bells(self, axis: int, centres: np.ndarray, width: float) -> np.ndarray:
        distance = ((centres[:, None] - self.axes[axis]) / width).astype(np.float32)
        # The floor keeps denormal numbers, which are very slow, out of the products.
        bells = np.exp(-0.5 * np.minimum(distance**2, 50))
        return bells / bells.sum(axis=1, keepdims=True)
