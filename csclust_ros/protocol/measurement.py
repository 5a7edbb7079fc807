"""A position as cosines and sines of the lowest frequencies over the arena.

The mean of a fleet's measurements, its sketch, is a low-pass picture of where the robots are.
All lengths are in unit coordinates.
"""

from __future__ import annotations

import numpy as np

MARGIN = 0.07  # the period exceeds the arena by this on each side, so opposite edges stay apart
OVERHANG = 0.02  # how far outside the arena a measured point may lie


class Measurement:
    """`size` numbers for each point of an arena of the given extent (2,)."""

    kind = "fourier"

    def __init__(self, extent: np.ndarray, size: int) -> None:
        self.size = size
        self.extent = extent
        self.period = extent + 2 * MARGIN
        self.frequencies = _lowest_frequencies(self.period, size // 2)

    def confine(self, points: np.ndarray) -> np.ndarray:
        """Pull points (n, 2) in to the edge: further out they would alias to the far side."""
        return np.clip(points, -OVERHANG, self.extent + OVERHANG)

    def __call__(self, points: np.ndarray) -> np.ndarray:
        """Points (n, 2) -> measurements (n, size)."""
        phase = (points @ self.frequencies.T).astype(np.float32)
        return np.hstack([np.cos(phase), np.sin(phase)])


def _lowest_frequencies(period: np.ndarray, count: int) -> np.ndarray:
    """The lattice's `count` lowest non-zero frequencies of a half plane, (count, 2) in radians."""
    across, up = np.mgrid[-count : count + 1, 0 : count + 1].reshape(2, -1)
    half_plane = (up > 0) | (across > 0)
    frequencies = 2 * np.pi * np.c_[across, up][half_plane] / period
    # Rounding keeps ties in the same order on every robot's processor.
    length = np.round((frequencies**2).sum(axis=1), 6)
    return frequencies[np.argsort(length, kind="stable")[:count]]
