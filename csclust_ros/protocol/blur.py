"""The planar Laplace offset that hides a robot's position from anyone listening."""

from __future__ import annotations

import numpy as np


def draw_offsets(rng: np.random.Generator, count: int, mean_radius: float) -> np.ndarray:
    """Offsets (count, 2) that give geo-indistinguishability with epsilon = 2 / mean_radius."""
    angle = rng.uniform(0, 2 * np.pi, count)
    radius = rng.gamma(2, mean_radius / 2, count)
    return radius[:, None] * np.c_[np.cos(angle), np.sin(angle)]


class Blur:
    """Keeps a robot's blurred point until it moves away: fresh offsets could be averaged out."""

    def __init__(self, robots: int, mean_radius: float, rng: np.random.Generator) -> None:
        self._mean_radius, self._rng = mean_radius, rng
        self._drawn_at = np.full((robots, 2), np.inf)
        self._blurred = np.zeros((robots, 2))

    def __call__(self, rows: np.ndarray, points: np.ndarray) -> np.ndarray:
        left = np.linalg.norm(points - self._drawn_at[rows], axis=1) >= self._mean_radius
        self._drawn_at[rows[left]] = points[left]
        offsets = draw_offsets(self._rng, int(left.sum()), self._mean_radius)
        self._blurred[rows[left]] = points[left] + offsets
        return self._blurred[rows]
