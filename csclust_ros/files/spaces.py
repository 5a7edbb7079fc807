"""What robots' states are, where they are not points of the arena themselves."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeVar

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.files.geography import Bounds, Geography
from csclust_ros.files.projection import Projection, read_projection
from csclust_ros.protocol.arena import Arena
from csclust_ros.settings import RobotSettings, Settings

Space = Geography | Projection | None
AnySettings = TypeVar("AnySettings", bound=Settings)


def in_space(settings: AnySettings, space: Space) -> AnySettings:
    """A space's plane is a frame of its own, such as map_pca_1f2e3d4c.

    So robots in different spaces never mix, and no tool takes their centres for places on the map.
    """
    return replace(settings, frame=f"{settings.frame}_{space.name}") if space else settings


def given_arena(bounds: Bounds | None, space: Space) -> Arena | None:
    """The one that the setting `arena` or else the projection gives."""
    if isinstance(space, Geography):
        return space.arena(bounds) if bounds else None
    return Arena(*bounds) if bounds else space.arena if space else None


def robot_space(settings: RobotSettings) -> Space:
    if settings.pose_source != "gps":
        return read_projection(settings.projection) if settings.projection else None
    if not settings.arena:
        raise InputError("pose_source = gps needs arena, as WEST SOUTH EAST NORTH in degrees")
    return Geography.around(np.reshape(settings.arena, (2, 2)), settings.arena)
