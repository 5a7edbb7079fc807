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
from csclust_ros.protocol.fleet import Walls

NEAR = 4  # [mean radii] so that a robot on a district's border does not show both offsets
DISTRICT = 8  # [mean radii] wide enough that a robot's small errands stay within one
MAX_ATTEMPTS = 64  # all fail only for a robot that the map has deep inside an obstacle
NOWHERE = (math.inf, math.inf)


def planar_laplace(draws: np.ndarray, mean_radius: float) -> np.ndarray:
    """Draws (3,) or (n, 3) from [0, 1) -> offsets as x + iy.

    One report is then geo-indistinguishable with epsilon = 2 / mean_radius.
    """
    turn, first, second = draws.T
    return -mean_radius / 2 * np.log((1 - first) * (1 - second)) * np.exp(2j * np.pi * turn)


class Blur:
    __slots__ = ("_borders", "_drawn_at", "_key", "_mean_radius", "_point", "_shown_at", "_walls")

    def __init__(self, mean_radius: float, key: bytes) -> None:
        self._mean_radius, self._key = mean_radius, key
        self._borders = self._draws(b"borders")[:2]  # secret, or crossing one would give a place
        self._drawn_at = self._shown_at = self._point = NOWHERE
        self._walls: Walls | None = None

    def __call__(self, position: Point, walls: Walls | None = None) -> Point:
        """The blurred point, which stays put until the robot has moved by the blur."""
        radius = self._mean_radius
        if not radius:
            return position
        if math.dist(position, self._shown_at) >= radius or self._is_walled_off(position, walls):
            if math.dist(position, self._drawn_at) >= NEAR * radius:
                self._drawn_at = position
            self._shown_at, self._point = position, self._draw(position, walls)
        self._walls = walls
        return self._point

    def resized(self, mean_radius: float) -> Blur:
        return self if mean_radius == self._mean_radius else Blur(mean_radius, self._key)

    def _is_walled_off(self, position: Point, walls: Walls | None) -> bool:
        """Whether a map has come that puts the point far from the robot by path."""
        is_new = walls is not self._walls
        return bool(walls and is_new and walls.detour(position, self._point) > self._mean_radius)

    def _draw(self, position: Point, walls: Walls | None) -> Point:
        """Refusing offsets by their detour makes the density fall with path length instead."""
        district, points = self._district(self._drawn_at), []
        for attempt in range(MAX_ATTEMPTS):
            subject = district + bytes(attempt)
            offset = complex(planar_laplace(np.array(self._draws(subject)), self._mean_radius))
            points.append((position[0] + offset.real, position[1] + offset.imag))
            if not walls:
                break
            chance = math.exp(-2 * walls.detour(position, points[-1]) / self._mean_radius)
            if self._draws(b"keep" + subject)[0] < chance:
                return points[-1]
        return points[0]

    def _district(self, position: Point) -> bytes:
        width = DISTRICT * self._mean_radius
        (x, y), (across, up) = position, self._borders
        return struct.pack("<2d", (x / width + across) // 1, (y / width + up) // 1)

    def _draws(self, subject: bytes) -> tuple[float, float, float]:
        a, b, c = struct.unpack("<3I", blake2b(subject, key=self._key, digest_size=12).digest())
        return a / 2**32, b / 2**32, c / 2**32
