"""The settings as the protocol uses them: resolved for one arena, in unit coordinates."""

from __future__ import annotations

import zlib
from dataclasses import astuple

from csclust_ros.errors import InputError
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.measurement import Measurement
from csclust_ros.settings import Settings

PACKET_FORMAT = 1
MAX_FOUND_CLUSTERS = 20


class Charter:
    """Robots work together only if their charters have the same `digest`."""

    def __init__(self, settings: Settings, arena: Arena) -> None:
        self.arena = arena
        self.clusters = settings.clusters
        self.capacity = settings.clusters or MAX_FOUND_CLUSTERS
        self.agreement = settings.agreement
        self.blur = self._in_sides("blur", settings.blur, default=0.02)
        self.min_separation = self._in_sides("min_separation", settings.min_separation, default=0.1)
        size = settings.sketch_size or _sketch_size(settings.clusters or 0)
        self.measurement = Measurement(arena.extent, size)
        lengths = [float(length) + 0.0 for length in (*astuple(arena), self.min_separation)]
        shared = (
            PACKET_FORMAT,
            self.measurement.kind,
            size,
            self.clusters,
            self.agreement,
            lengths,
        )
        self.digest = zlib.crc32(repr(shared).encode())

    def _in_sides(self, name: str, length: float | None, default: float) -> float:
        if length is None:
            return default
        if length > self.arena.side:
            raise InputError(
                f"{name} = {length:g}, but it must not exceed "
                f"the arena's longer side, {self.arena.side:g}"
            )
        return length / self.arena.side


def _sketch_size(clusters: int) -> int:
    return 96 if clusters <= 10 else min(14 * clusters, 512)
