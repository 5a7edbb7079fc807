"""A serialised OccupancyGrid. rclpy would convert its millions of cells one by one."""

from __future__ import annotations

import struct

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.teams.floor_map import Occupancy

GRID_TYPE = "nav_msgs/msg/OccupancyGrid"
PREAMBLE = 4  # bytes, which give the byte order and do not count for alignment


def read_grid(data: bytes, frame: str) -> Occupancy:
    """Its cells are a view of `data`."""
    body, order = memoryview(data)[PREAMBLE:], "<" if data[1:2] == b"\1" else ">"
    try:
        (length,) = struct.unpack_from(f"{order}8xI", body)  # of the frame's name, after the stamp
        named = bytes(body[12 : 11 + length]).decode(errors="replace").lstrip("/")
        info = _aligned(12 + length, 4)
        resolution, width, height = struct.unpack_from(f"{order}8xfII", body, info)
        origin = _aligned(info + 20, 8)
        x, y, count = struct.unpack_from(f"{order}2d40xI", body, origin)
        cells = np.frombuffer(body, np.int8, count, origin + 60)
    except (struct.error, ValueError):
        raise InputError("it is cut short") from None
    if named != frame.lstrip("/"):
        raise InputError(f"it is in the frame {named!r}, not {frame.lstrip('/')!r}")
    if count != width * height:
        raise InputError(f"it has {count} cells, not {width} x {height}")
    as_written = float(str(np.float32(resolution)))  # 0.05, as in the map's file
    return Occupancy(cells.reshape(height, width), as_written, (x, y))


def _aligned(offset: int, size: int) -> int:
    return offset + -offset % size


def is_map(topic: str, kind: str) -> bool:
    """Costmaps and masks are grids too."""
    return kind == GRID_TYPE and topic.endswith("/map")
