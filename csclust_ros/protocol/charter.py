"""The settings as the protocol uses them: resolved for one arena, in unit coordinates."""

from __future__ import annotations

import zlib
from dataclasses import astuple, replace

from csclust_ros.errors import InputError
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.measurement import FourierMeasurement, Measurement
from csclust_ros.settings import Settings

PACKET_FORMAT = 1
MAX_FOUND_CLUSTERS = 20
DEFAULT_BLUR, DEFAULT_SEPARATION = 0.02, 0.1  # [arena sides]
SKETCH_SIZES = (96, 512)  # the least and the most that are chosen automatically


class Charter:
    """Robots work together only if their charters have the same `digest`."""

    def __init__(self, settings: Settings, arena: Arena, grid: Measurement | None = None) -> None:
        """`grid` takes the place of the Fourier measurement."""
        blur = _length("blur", settings.blur, DEFAULT_BLUR, arena)
        separation = _length("min_separation", settings.min_separation, DEFAULT_SEPARATION, arena)
        self.arena = arena
        self.clusters = settings.clusters
        self.capacity = settings.clusters or MAX_FOUND_CLUSTERS
        self.agreement, self.steps = settings.agreement, settings.steps
        # Robots may keep silent, unless each must send a given number or find its own answer.
        self.thrifty = settings.agreement and settings.steps is None
        self.as_published = settings.preset == "paper"  # float packets, and the paper's constants
        self.blur, self.min_separation = blur / arena.side, separation / arena.side
        self.measurement = grid or FourierMeasurement(
            arena.extent,
            settings.sketch_size or _sketch_size(settings.clusters, self.min_separation),
        )
        size = self.measurement.size
        self.settings = replace(
            settings, arena=astuple(arena), blur=blur, min_separation=separation, sketch_size=size
        )
        # Adding 0.0 turns -0.0 into 0.0, which prints differently.
        lengths = [float(length) + 0.0 for length in (*astuple(arena), separation)]
        names = (self.measurement.identity, settings.fleet, settings.frame.lstrip("/"))
        shared = (PACKET_FORMAT, names, size, self.clusters, self.agreement, lengths)
        self.digest = zlib.crc32(repr(shared).encode())


def _length(name: str, given: float | None, default: float, arena: Arena) -> float:
    if given is None:
        return float(f"{default * arena.side:.12g}")  # as a user would write it
    if given > arena.side:
        raise InputError(
            f"{name} = {given:g}, but it must not exceed the arena's longer side, {arena.side:g}"
        )
    return given


def _sketch_size(clusters: int | None, separation: float) -> int:
    least, most = SKETCH_SIZES
    if clusters is not None:
        return least if clusters <= 10 else min(14 * clusters, most)
    # Telling closer groups apart takes higher frequencies, whose number grows as their square.
    wanted = least * (DEFAULT_SEPARATION / max(separation, 1e-3)) ** 2
    return min(max(2 * round(wanted / 2), least), most)
