"""From settings and the files that they name to a fleet, for the commands and the Python calls."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from csclust_ros.decoding.selection import make_fleet
from csclust_ros.errors import InputError
from csclust_ros.files.spaces import Space
from csclust_ros.protocol.arena import Arena, Point
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.orders import MAX_ORDERED_ROBOTS, Orders
from csclust_ros.settings import Settings
from csclust_ros.simulation.playback import Recording
from csclust_ros.teams.floor import Floor
from csclust_ros.teams.floor_map import FloorMap, Occupancy
from csclust_ros.teams.ordering import check_goals, check_orders

MAX_ROSTERED_ROBOTS = 5000  # each holds a roster, so memory grows by 100 kB with each


def given_grids(settings: Settings) -> tuple[Occupancy | None, Occupancy | None]:
    """The map and the keepout mask that the settings name."""
    paths = settings.map_file, settings.keepout_file
    if not any(paths):
        return None, None
    if settings.projection:
        raise InputError("map_file cannot be used with a projection: its points are not places")
    from csclust_ros.files.maps import read_occupancy  # which loads an image library

    grid, mask = (read_occupancy(Path(path).expanduser()) if path else None for path in paths)
    return grid, mask


def given_map(settings: Settings) -> FloorMap | None:
    grid, mask = given_grids(settings)
    if mask and not grid:
        raise InputError("keepout_file is set, but map_file is not")
    return FloorMap.of(grid, mask) if grid else None


def fitted_arena(points: np.ndarray, sites: Iterable[Point]) -> Arena:
    return Arena.around(np.r_[points, np.reshape([*sites], (-1, 2))])


def fleet_on(floor_map: FloorMap | None, settings: Settings, arena: Arena) -> Fleet:
    fleet = make_fleet(settings, arena)
    fleet.floor = Floor(floor_map, settings.robot_radius) if floor_map else None
    return fleet


def check_run(recording: Recording, fleet: Fleet, orders: Orders) -> None:
    """Refuses a run that cannot be what was asked for. `recording` is the whole file's."""
    robots, frames = len(recording.names), recording.frames
    clusters = (
        fleet.clusters if orders.clusters is None and not orders.has_tasks else orders.clusters
    )
    if (clusters or 0) > robots:
        raise InputError(f"clusters = {clusters}, but there are only {robots} robots")
    check_orders(orders, fleet, len(frames[0].rows))
    resting = any(frame.available is not None and not frame.available.all() for frame in frames)
    if (
        robots > MAX_ROSTERED_ROBOTS
        and fleet.allows_roster
        and (orders.bind or fleet.floor or resting)
    ):
        raise InputError(
            f"{robots:,} robots, but at most {MAX_ROSTERED_ROBOTS:,} are simulated with a map, "
            "with orders or with unavailable robots"
        )


def check_driving(recording: Recording, fleet: Fleet, space: Space) -> None:
    check_goals(fleet)
    if space:
        raise InputError("--drive needs x and y, not degrees")
    if len(recording.frames[0].rows) > MAX_ORDERED_ROBOTS:
        raise InputError(f"--drive takes at most {MAX_ORDERED_ROBOTS} robots")
