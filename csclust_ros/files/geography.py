"""Longitude and latitude as metres east and north of an origin.

The map is azimuthal equidistant, on a sphere: it has no seam at the antimeridian or the poles.
"""

from __future__ import annotations

import zlib
from dataclasses import astuple, dataclass
from typing import ClassVar

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.protocol.arena import Arena

EARTH_RADIUS = 6_371_008.8  # [m]
Bounds = tuple[float, float, float, float]


@dataclass(frozen=True, slots=True)
class Geography:
    """States are (n, 2): longitude and latitude in degrees."""

    columns: ClassVar = ("longitude", "latitude")

    longitude: float  # of the origin
    latitude: float
    least_longitude: float = -180  # of results; 0 for those who count to 360

    def __post_init__(self) -> None:
        if not all(abs(degrees) <= 180 for degrees in astuple(self)):
            raise InputError(f"{astuple(self)} is no origin in degrees")

    @classmethod
    def around(cls, degrees: np.ndarray, bounds: Bounds | None) -> Geography:
        """With its origin amid `bounds` if given, so that runs which share them share the map."""
        middle = _directions(_grid(bounds) if bounds else degrees).mean(axis=0)
        longitude, latitude = _degrees(middle[None])[0].round(6).tolist()
        return cls(longitude + 0.0, latitude + 0.0, 0 if degrees[:, 0].max() > 180 else -180)

    @property
    def name(self) -> str:
        return f"earth_{zlib.crc32(repr((self.longitude, self.latitude)).encode()):08x}"

    def arena(self, bounds: Bounds) -> Arena:
        """The one that holds WEST SOUTH EAST NORTH, in whole millimetres."""
        points = 1000 * self.to_plane(_grid(bounds))
        corners = np.r_[np.floor(points.min(axis=0)), np.ceil(points.max(axis=0))] / 1000
        return Arena(*corners.tolist())

    def to_plane(self, states: np.ndarray) -> np.ndarray:
        east, north, up = (_directions(states) @ self._axes.T).T
        distance = EARTH_RADIUS * np.arctan2(np.hypot(east, north), up)
        bearing = np.arctan2(east, north)
        return distance[:, None] * np.c_[np.sin(bearing), np.cos(bearing)]

    def from_plane(self, points: np.ndarray) -> np.ndarray:
        scaled = points / EARTH_RADIUS
        angle = np.hypot(*scaled.T)
        local = np.c_[scaled * np.sinc(angle / np.pi)[:, None], np.cos(angle)]
        degrees = _degrees(local @ self._axes)
        degrees[:, 0] = (degrees[:, 0] - self.least_longitude) % 360 + self.least_longitude
        return degrees

    @property
    def _axes(self) -> np.ndarray:
        """East, north and up at the origin, as rows."""
        origin = np.array([self.longitude, self.latitude])
        return _directions(np.array([(origin[0] + 90, 0), (origin[0], origin[1] + 90), origin]))


def _grid(bounds: Bounds) -> np.ndarray:
    west, south, east, north = bounds
    width = east - west + 360 * (east < west)
    if not (-90 <= south < north <= 90 and 0 < width <= 360 and max(abs(west), abs(east)) <= 360):
        raise InputError(
            f"arena = {list(bounds)}, but with latitude and longitude it must be "
            "WEST SOUTH EAST NORTH in degrees"
        )
    return np.mgrid[west : west + width : 33j, south:north:33j].reshape(2, -1).T


def _directions(degrees: np.ndarray) -> np.ndarray:
    longitude, latitude = np.radians(degrees).T
    across = np.cos(latitude)
    return np.c_[across * np.cos(longitude), across * np.sin(longitude), np.sin(latitude)]


def _degrees(directions: np.ndarray) -> np.ndarray:
    x, y, z = directions.T
    return np.degrees(np.c_[np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))])
