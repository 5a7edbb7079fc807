"""The planar Laplace offset that hides a robot's position from anyone listening.

Fresh offsets at one place could be averaged out. So a robot keeps its offset while it stays near,
and gets the same one when it comes back: it is a keyed hash of the district that the robot is in.
"""

from __future__ import annotations

import math
import struct
from hashlib import blake2b

import numpy as np

from csclust_ros.protocol.arena import Point

NEAR = 4  # [mean radii] so that a robot on a district's border does not show both offsets
DISTRICT = 8  # [mean radii] wide enough that a robot's small errands stay within one
NOWHERE = (math.inf, math.inf)


def planar_laplace(draws: np.ndarray, mean_radius: float) -> np.ndarray:
    """Draws (3,) or (n, 3) from [0, 1) -> offsets as x + iy.

    One report is then geo-indistinguishable with epsilon = 2 / mean_radius.
    """
    turn, first, second = draws.T
    return -mean_radius / 2 * np.log((1 - first) * (1 - second)) * np.exp(2j * np.pi * turn)


class Blur:
    __slots__ = ("_borders", "_drawn_at", "_key", "_mean_radius", "_offset", "_shown_at")

    def __init__(self, mean_radius: float, key: bytes) -> None:
        self._mean_radius, self._key = mean_radius, key
        self._borders = self._draws(b"borders")[:2]  # secret, or crossing one would give a place
        self._drawn_at = self._shown_at = NOWHERE
        self._offset = (0.0, 0.0)

    def __call__(self, position: Point) -> Point:
        """The blurred point, which stays put until the robot has moved by the blur."""
        radius = self._mean_radius
        if math.dist(position, self._shown_at) >= radius:
            self._shown_at = position
            if radius and math.dist(position, self._drawn_at) >= NEAR * radius:
                self._drawn_at = position
                offset = complex(
                    planar_laplace(np.array(self._draws(self._district(position))), radius)
                )
                self._offset = offset.real, offset.imag
        return self._shown_at[0] + self._offset[0], self._shown_at[1] + self._offset[1]

    def _district(self, position: Point) -> bytes:
        width = DISTRICT * self._mean_radius
        (x, y), (across, up) = position, self._borders
        return struct.pack("<2d", (x / width + across) // 1, (y / width + up) // 1)

    def _draws(self, subject: bytes) -> tuple[float, float, float]:
        a, b, c = struct.unpack("<3I", blake2b(subject, key=self._key, digest_size=12).digest())
        return a / 2**32, b / 2**32, c / 2**32
