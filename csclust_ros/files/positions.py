"""A table of robots' positions or states, optionally with id and t (one frame for each t)."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.files.geography import Bounds, Geography
from csclust_ros.files.projection import Projection, axis_places
from csclust_ros.files.spawn import SPAWN_SUFFIXES, read_spawn
from csclust_ros.files.table import Table, read_table
from csclust_ros.files.times import read_times
from csclust_ros.protocol.packet import MAX_NAME_BYTES
from csclust_ros.settings import CONTROL, MAX_COORDINATE, words
from csclust_ros.simulation.playback import Frame, Recording

MAX_FRAMES = 1_000_000
CLOCKS = ("time", "timestamp", "datetime", "date")  # may stand in for t
OPTIONAL_COLUMNS = ("id", "t", *CLOCKS, "skills", "available")
ALIASES = {
    "robot_id": "id",
    "lat": "latitude",
    **dict.fromkeys(("lon", "lng", "long"), "longitude"),
}


def read_positions(path: Path) -> Recording:
    """In the file's units, or in metres if it has degrees."""
    return read_located(path, None)[0]


def read_located(path: Path, bounds: Bounds | None) -> tuple[Recording, Geography | None]:
    """The positions, and for degrees the map that made metres of them, which suits `bounds`."""
    table = read_states(path, ("x", "y"), instead=[Geography.columns])
    if "x" in table.columns:
        return _recording(table, table.rows(("x", "y"), MAX_COORDINATE), None), None
    degrees = np.c_[table.numbers("longitude", 360), table.numbers("latitude", 90)]
    geography = Geography.around(degrees, bounds)
    return _recording(table, geography.to_plane(degrees), degrees), geography


def read_projected(path: Path, projection: Projection) -> Recording:
    table = read_states(path, projection.columns)
    states = table.rows(projection.columns)
    points = projection.to_plane(states)
    for row in np.flatnonzero(np.abs(points).max(axis=1) > MAX_COORDINATE)[:1]:
        raise table.refuse(row, f"the state is projected beyond the limit of {MAX_COORDINATE:g}")
    return _recording(table, points, states)


def read_states(path: Path, columns: Sequence[str], instead: Sequence[Sequence[str]] = ()) -> Table:
    """These columns of a table or a spawn layout, with any that say whose they are and when."""
    if path.suffix.lower() not in SPAWN_SUFFIXES:
        return read_table(path, columns, OPTIONAL_COLUMNS, instead=instead, aliases=ALIASES)
    axis_places(columns, str(path))
    return read_spawn(path)


def _recording(table: Table, points: np.ndarray, states: np.ndarray | None) -> Recording:
    names, robots = _ids(table) if "id" in table.columns else ([], None)
    times = _times(table, ids_repeat=0 < len(names) < len(points))
    order = np.argsort(times, kind="stable")
    starts = np.r_[0, np.flatnonzero(np.diff(times[order])) + 1, len(order)]
    if len(starts) - 1 > MAX_FRAMES:
        raise InputError(f"{table.path} has more than the limit of {MAX_FRAMES:,} values of t")
    frame = np.repeat(np.arange(len(starts) - 1), np.diff(starts))
    if robots is None:
        robots = np.arange(len(order)) - starts[frame]
        names = list(map(str, range(robots.max() + 1)))
    else:
        _refuse_repeats(table, names, robots[order], frame, order)
        names, robots = _in_order_of_appearance(names, robots[order])
    points = points[order]
    extras = [e if e is None else e[order] for e in (states, _skills(table), _available(table))]
    frames = [
        Frame(robots[rows], points[rows], *(e if e is None else e[rows] for e in extras))
        for rows in map(slice, starts[:-1].tolist(), starts[1:].tolist())
    ]
    return Recording(names, frames)


def _skills(table: Table) -> np.ndarray | None:
    if "skills" not in table.columns:
        return None
    cells, rows = table.distinct("skills")
    return np.array([frozenset(words(cell)) for cell in cells], object)[rows]


def _available(table: Table) -> np.ndarray | None:
    if "available" not in table.columns:
        return None
    cells, rows = table.distinct("available")
    for index, cell in enumerate(cells):
        if cell.lower() not in ("true", "false"):
            cause = f"available = {cell[:40]!r}, but it must be true or false"
            raise table.refuse(int((rows == index).argmax()), cause)
    return np.array([cell.lower() == "true" for cell in cells])[rows]


def _times(table: Table, ids_repeat: bool) -> np.ndarray:
    if "t" in table.columns:
        return read_times(table, "t")
    # Where each robot has one row, a column such as timestamp only says when it was last seen.
    clocks = [name for name in CLOCKS if name in table.columns and ids_repeat]
    return read_times(table, clocks[0]) if len(clocks) == 1 else np.zeros(len(table.lines))


def _ids(table: Table) -> tuple[list[str], np.ndarray]:
    names, robots = table.distinct("id")
    # A character takes four bytes at most, and most files have no id that needs a closer look.
    plain = "".join(names).isprintable() and "" not in names
    for index, name in enumerate(names):
        if plain and len(name) <= MAX_NAME_BYTES // 4:
            continue
        if not name or CONTROL.search(name) or len(name.encode()) > MAX_NAME_BYTES:
            cause = f"must be one line of at most {MAX_NAME_BYTES} bytes" if name else "is missing"
            raise table.refuse(int((robots == index).argmax()), f"id {cause}")
    return names, robots


def _refuse_repeats(
    table: Table, names: list[str], robots: np.ndarray, frame: np.ndarray, rows: np.ndarray
) -> None:
    keys = frame * len(names) + robots
    by_key = np.argsort(keys, kind="stable")
    repeats = np.flatnonzero(np.diff(keys[by_key]) == 0)
    if len(repeats):
        earliest = repeats[rows[by_key[repeats + 1]].argmin()]
        first, second = by_key[earliest : earliest + 2]
        cause = f"is in this frame already, on line {table.lines[rows[first]]}"
        raise table.refuse(rows[second], f"id {names[robots[first]]!r} {cause}")


def _in_order_of_appearance(names: list[str], robots: np.ndarray) -> tuple[list[str], np.ndarray]:
    appearing = np.argsort(np.unique(robots, return_index=True)[1], kind="stable")
    return [names[index] for index in appearing.tolist()], np.argsort(appearing)[robots]
