"""A table of positions: x and y, and optionally id and t (one frame for each t)."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from csclust_ros.files.table import Table, read_table
from csclust_ros.protocol.packet import MAX_NAME_BYTES
from csclust_ros.simulation.replay import Frame, Recording

MAX_COORDINATE = 1e15


def read_positions(path: Path) -> Recording:
    table = read_table(path, required=("x", "y"), optional=("id", "t"))
    points = np.c_[table.numbers("x"), table.numbers("y")]
    for row in np.flatnonzero(np.abs(points).max(axis=1) > MAX_COORDINATE)[:1]:
        raise table.refuse(int(row), f"a coordinate is beyond the limit of {MAX_COORDINATE:g}")
    times = table.numbers("t") if "t" in table.columns else np.zeros(len(points))
    order = np.argsort(times, kind="stable")
    frames = np.split(order, np.flatnonzero(np.diff(times[order])) + 1)
    if "id" not in table.columns:
        return Recording.of(*(points[frame] for frame in frames))
    robot_of: dict[str, int] = {}
    robots = [_robots(table, frame, robot_of) for frame in frames]
    return Recording(
        list(robot_of),
        [Frame(*pair) for pair in zip(robots, (points[f] for f in frames), strict=True)],
    )


def _robots(table: Table, frame: np.ndarray, robot_of: dict[str, int]) -> np.ndarray:
    """The index of the robot in each of the frame's rows. New ids are added to `robot_of`."""
    ids = table.columns["id"]
    row_of: dict[int, int] = {}
    for row in frame.tolist():
        name = ids[row].strip()
        if name not in robot_of:
            if not name:
                raise table.refuse(row, "id is missing")
            if len(name.encode()) > MAX_NAME_BYTES or "\0" in name:
                raise table.refuse(row, f"id must be text of at most {MAX_NAME_BYTES} bytes")
            robot_of[name] = len(robot_of)
        if row_of.setdefault(robot_of[name], row) != row:
            first = table.lines[row_of[robot_of[name]]]
            raise table.refuse(row, f"id {name!r} is in this frame already, on line {first}")
    return np.fromiter(row_of, np.int64, len(row_of))
