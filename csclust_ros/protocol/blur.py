"""The planar Laplace offset that hides a robot's position from anyone listening.

Fresh offsets at one place could be averaged out. So a robot keeps its offset while it stays near,
and gets the same one when it comes back: it is a keyed hash of the district that the robot is in.
"""

from __future__ import annotations

from hashlib import blake2b

import numpy as np

NEAR, DISTRICT = 4, 8  # [mean radii]


def draw_offsets(rng: np.random.Generator, count: int, mean_radius: float) -> np.ndarray:
    return _planar_laplace(rng.random((count, 3)), mean_radius)


def _planar_laplace(uniforms: np.ndarray, mean_radius: float) -> np.ndarray:
    """Draws (n, 3) from [0, 1) -> offsets (n, 2), for geo-indistinguishability at 2 / radius."""
    angle = 2 * np.pi * uniforms[:, 0]
    radius = -mean_radius / 2 * np.log1p(-uniforms[:, 1:]).sum(axis=1)
    return radius[:, None] * np.c_[np.cos(angle), np.sin(angle)]


class Blur:
    def __init__(self, robots: int, mean_radius: float, rng: np.random.Generator) -> None:
        self._mean_radius, self._key = mean_radius, rng.bytes(32)
        self._borders = rng.random((robots, 2))  # secret, or crossing one would give a place away
        self._drawn_at, self._shown_at = np.full((2, robots, 2), np.inf)
        self._offset = np.zeros((robots, 2))

    def __call__(self, rows: np.ndarray, points: np.ndarray) -> np.ndarray:
        """Each robot's blurred point, which stays put until the robot has moved by the blur."""
        if not self._mean_radius:
            return points
        moved = np.linalg.norm(points - self._shown_at[rows], axis=1) >= self._mean_radius
        self._shown_at[rows[moved]] = points[moved]
        far = np.linalg.norm(points - self._drawn_at[rows], axis=1) >= NEAR * self._mean_radius
        self._draw(rows[moved & far], points[moved & far])
        return self._shown_at[rows] + self._offset[rows]

    def _draw(self, rows: np.ndarray, points: np.ndarray) -> None:
        districts = np.floor(points / (DISTRICT * self._mean_radius) + self._borders[rows])
        hashes = (blake2b(bytes(place), key=self._key).digest() for place in np.c_[rows, districts])
        uniforms = np.frombuffer(b"".join(hashes), "<u4").reshape(-1, 16)[:, :3] / 2**32
        self._offset[rows] = _planar_laplace(uniforms, self._mean_radius)
        self._drawn_at[rows] = points
