"""What the shipped decoder makes of a sketch, for pictures."""

from __future__ import annotations

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from csclust_ros.decoding.selection import make_decoder, make_fleet
from csclust_ros.errors import InputError
from csclust_ros.protocol.arena import Arena
from csclust_ros.settings import Settings

Density = tuple[np.ndarray, np.ndarray]  # cells (nx, ny), and their outer corners (2, 2)


def decode_density(settings: Settings, arena: Arena, sketch: np.ndarray) -> Density | str:
    """As multiples of an even spread over the arena, or else why there is none."""
    if not sketch.any():
        return "No sketch was sent in this round."
    # A model file that the results name may be gone, and drawing them should not run it.
    shipped = replace(settings, decoder="l1" if settings.decoder == "l1" else "onnx")
    try:
        decoded = _decoder(shipped, arena).density(sketch.astype(np.float32))
    except InputError:
        return "No shipped decoder reads a sketch with these settings."
    if decoded is None:
        return "The paper's decoder gives centres, and no density."
    shares, axes = decoded
    cell = np.array([axis[1] - axis[0] for axis in axes])
    corners = np.transpose([axis[[0, -1]] for axis in axes]) + np.outer((-0.5, 0.5), cell)
    return shares * arena.extent.prod() / cell.prod(), arena.from_unit(corners)


@lru_cache(1)
def _decoder(settings: Settings, arena: Arena) -> Any:
    return make_decoder(make_fleet(settings, arena))
