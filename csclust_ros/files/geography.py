"""Longitude and latitude as metres east and north of an origin.

The map is azimuthal equidistant, on WGS84. It has no seam at the antimeridian or the poles.
"""

from __future__ import annotations

import zlib
from dataclasses import astuple, dataclass
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.protocol.arena import Arena

NO_FIX = -1  # in NavSatStatus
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
        return np.c_[_projection(self.longitude, self.latitude)(*states.T.tolist())]

    def from_plane(self, points: np.ndarray) -> np.ndarray:
        degrees = np.c_[
            _projection(self.longitude, self.latitude)(*points.T.tolist(), inverse=True)
        ]
        degrees[:, 0] = (degrees[:, 0] - self.least_longitude) % 360 + self.least_longitude
        return degrees


def fix_degrees(fix: Any) -> tuple[float, float] | None:
    """The longitude and latitude of a NavSatFix. Without a fix, some receivers just say 0, 0."""
    degrees = fix.longitude, fix.latitude
    is_sound = abs(fix.longitude) <= 360 and abs(fix.latitude) <= 90 and any(degrees)
    return degrees if is_sound and fix.status.status != NO_FIX else None


@lru_cache(8)
def _projection(longitude: float, latitude: float) -> Any:
    from pyproj import Proj

    return Proj(proj="aeqd", ellps="WGS84", lon_0=longitude, lat_0=latitude)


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
