"""The fleet settings: what robots must share, resolved for one arena."""

from __future__ import annotations

import zlib
from dataclasses import astuple, replace
from typing import Protocol

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.protocol.arena import Arena, Point
from csclust_ros.protocol.measurement import FourierMeasurement, Measurement
from csclust_ros.settings import Settings

PACKET_FORMAT = 2
BLUR_SHARE = 0.02  # [arena sides] the default blur in a small arena, and in a projection's plane
MAX_DEFAULT_BLUR = 0.5  # [m] about a robot's length: more would mix up neighbouring groups
SKETCH_SEPARATION = 0.1  # [arena sides] what a sketch of the least size tells apart
SKETCH_CLUSTERS = 20  # the most that a sketch finds by itself
SKETCH_SIZES = (96, 512)  # the least and the most that are chosen automatically


class Walls(Protocol):
    """What the protocol needs of a map."""

    def lengths(self, start: Point, ends: np.ndarray) -> np.ndarray:
        """Of the paths to `ends` (n, 2), which are infinite where there is none."""

    def detour(self, start: Point, end: Point) -> float:
        """How much longer the path is than the straight line; infinite into an obstacle."""


class Fleet:
    """Robots work together only if they have the same `digest`."""

    def __init__(self, settings: Settings, arena: Arena, grid: Measurement | None = None) -> None:
        """`grid` takes the place of the Fourier measurement."""
        for name in ("blur", "min_separation"):
            _check_length(name, getattr(settings, name), arena)
        usual_blur = float(f"{BLUR_SHARE * arena.side:.12g}")  # as a user would write it
        if not settings.projection:
            usual_blur = min(usual_blur, MAX_DEFAULT_BLUR)
        self.arena, self.clusters = arena, settings.clusters
        self.blur = usual_blur if settings.blur is None else settings.blur
        self.least_move = self.blur or usual_blur  # a shorter one is no news
        self.as_published = settings.preset == "paper"  # float packets, and the paper's constants
        self.allows_roster = settings.roster and settings.agreement and not self.as_published
        self.floor: Walls | None = None  # once there is a map

        given = settings.min_separation
        self.sketch_separation = SKETCH_SEPARATION if given is None else given / arena.side
        self.sketch_clusters = settings.clusters or SKETCH_CLUSTERS
        size = settings.sketch_size or _sketch_size(settings.clusters, self.sketch_separation)
        self.measurement = grid or FourierMeasurement(arena.extent, size)
        # How close two groups may be and still show as two, in the frame's units.
        fineness = (SKETCH_SIZES[0] / self.measurement.size) ** 0.5
        self.sketch_resolution = SKETCH_SEPARATION * arena.side * fineness
        self.settings = replace(
            settings, arena=astuple(arena), blur=self.blur, sketch_size=self.measurement.size
        )
        self.digest = self.digest_of(PACKET_FORMAT, self.allows_roster)

    def measure(self, point: Point) -> np.ndarray:
        return self.measurement.of(self.arena.to_unit(np.array([point])))[0]

    def need_roster(self, what: str) -> None:
        if not self.allows_roster:
            raise InputError(
                f"{what} need the roster, which is off with roster false, agreement false "
                "or preset paper"
            )

    def digest_of(self, packet_format: int, *further: object) -> int:
        settings = self.settings
        given = [*astuple(self.arena), settings.min_separation]
        # Adding 0.0 turns -0.0 into 0.0, which prints differently.
        lengths = [None if length is None else float(length) + 0.0 for length in given]
        names = (self.measurement.identity, settings.fleet, settings.frame.lstrip("/"))
        shared = (names, settings.sketch_size, self.clusters, settings.agreement, lengths)
        return zlib.crc32(repr((packet_format, *shared, *further)).encode())


def _check_length(name: str, given: float | None, arena: Arena) -> None:
    if given is not None and given > arena.side:
        raise InputError(
            f"{name} = {given:g}, but it must not exceed the arena's longer side, {arena.side:g}"
        )


def _sketch_size(clusters: int | None, separation: float) -> int:
    least, most = SKETCH_SIZES
    if clusters is not None:
        return least if clusters <= 10 else min(14 * clusters, most)
    # Telling closer groups apart takes higher frequencies, whose number grows as their square.
    wanted = least * (SKETCH_SEPARATION / max(separation, 1e-3)) ** 2
    return min(max(2 * round(wanted / 2), least), most)
