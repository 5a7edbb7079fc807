"""A table of robots' positions or states, optionally with id and t (one frame for each t)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.files.ambiguities import NO_COLUMN, refuse_hidden_ids, refuse_robots_out_of_step
from csclust_ros.files.geography import Bounds, Geography
from csclust_ros.files.layout import CLOCKS
from csclust_ros.files.projection import Projection, axis_places
from csclust_ros.files.sampling import MAX_FRAMES, latest_reports
from csclust_ros.files.spawn import SPAWN_SUFFIXES, read_spawn
from csclust_ros.files.table import Table, read_table
from csclust_ros.files.times import read_times
from csclust_ros.protocol.packet import MAX_NAME_BYTES
from csclust_ros.settings import CONTROL, MAX_COORDINATE, words
from csclust_ros.simulation.playback import Frame, Recording

ALIASES = {
    "robot_id": "id",
    "lat": "latitude",
    **dict.fromkeys(("lon", "lng", "long"), "longitude"),
}
NEAR_NULL_ISLAND = 1.0  # [degrees] only a fleet that is this near may really have a robot at 0, 0


@dataclass(frozen=True, slots=True)
class Log:
    """What the user has said of a table. None leaves it to the table, which must then be plain."""

    id_column: str | None = None
    time_column: str | None = None
    every: float | None = None


PLAIN = Log()


def log_options(options: Any) -> Log:
    names = (name and name.strip().lower() for name in (options.id_column, options.time_column))
    return Log(next(names), next(names), options.every)


def read_positions(path: Path, log: Log = PLAIN) -> Recording:
    """In the file's units, or in metres if it has degrees."""
    return read_located(path, None, log)[0]


def read_located(
    path: Path, bounds: Bounds | None, log: Log = PLAIN
) -> tuple[Recording, Geography | None]:
    """The positions, and for degrees the map that made metres of them, which suits `bounds`."""
    table = read_states(path, ("x", "y"), [Geography.columns], log)
    if "x" in table.columns:
        return _recording(table, table.rows(("x", "y"), MAX_COORDINATE), None, log), None
    degrees = np.c_[table.numbers("longitude", 360), table.numbers("latitude", 90)]
    if (np.abs((degrees + 180) % 360 - 180) > NEAR_NULL_ISLAND).any():
        for row in np.flatnonzero(~degrees.any(axis=1))[:1]:
            raise table.refuse(
                row, "latitude and longitude are 0, so it has no fix: remove the row"
            )
    geography = Geography.around(degrees, bounds)
    return _recording(table, geography.to_plane(degrees), degrees, log), geography


def read_projected(path: Path, projection: Projection, log: Log = PLAIN) -> Recording:
    table = read_states(path, projection.columns, log=log)
    states = table.rows(projection.columns)
    points = projection.to_plane(states)
    for row in np.flatnonzero(np.abs(points).max(axis=1) > MAX_COORDINATE)[:1]:
        raise table.refuse(row, f"the state is projected beyond the limit of {MAX_COORDINATE:g}")
    return _recording(table, points, states, log)


def read_states(
    path: Path, columns: Sequence[str], instead: Sequence[Sequence[str]] = (), log: Log = PLAIN
) -> Table:
    """These columns of a table or a spawn layout, with any that say whose they are and when."""
    if path.suffix.lower() in SPAWN_SUFFIXES:
        axis_places(columns, str(path))
        return read_spawn(path)
    named = {"--id-column": log.id_column, "--time-column": log.time_column}
    named = {option: name for option, name in named.items() if name not in (None, NO_COLUMN)}
    optional = ("id", "t", *CLOCKS, "skills", "available", *filter(None, named.values()))
    table = read_table(
        path, columns, optional, instead=instead, aliases=ALIASES, remarks=["skills"]
    )
    for option, name in named.items():
        if name not in table.columns:
            raise InputError(f"{option} {name}, but {path} has no such column")
    return table


def _recording(table: Table, points: np.ndarray, states: np.ndarray | None, log: Log) -> Recording:
    id_column = log.id_column or "id"
    names, robots = _ids(table, id_column) if id_column in table.columns else ([], None)
    time_column = log.time_column or _time_column(table, 0 < len(names) < len(points))
    times = np.zeros(len(points))
    if time_column in table.columns:
        times = read_times(table, time_column, only_order=not log.every)
    if robots is None and log.id_column is None:
        refuse_hidden_ids(table, times, time_column, log.time_column is not None)
    if log.every and (robots is None or time_column not in table.columns):
        raise InputError(
            "--every needs ids and times: name them with --id-column and --time-column"
        )
    order = np.argsort(times, kind="stable")
    frame = np.r_[0, np.diff(times[order]) > 0].cumsum()
    if robots is None:
        robots = np.arange(len(order)) - np.searchsorted(frame, frame)
        names = list(map(str, range(robots.max() + 1)))
    else:
        _refuse_repeats(table, names, robots[order], frame, order)
        names, robots = _in_order_of_appearance(names, robots[order])
        if log.every:
            frame, robots, order = _sampled(table.path, times[order], robots, order, log.every)
        elif log.every is None:
            refuse_robots_out_of_step(table, robots, frame)
    if frame[-1] >= MAX_FRAMES:
        raise InputError(f"{table.path} has more than the limit of {MAX_FRAMES:,} values of t")
    points, starts = points[order], np.searchsorted(frame, np.arange(frame[-1] + 2)).tolist()
    extras = [e if e is None else e[order] for e in (states, _skills(table), _available(table))]
    frames = [
        Frame(robots[rows], points[rows], *(e if e is None else e[rows] for e in extras))
        for rows in map(slice, starts[:-1], starts[1:])
    ]
    return Recording(names, frames)


def _sampled(
    path: Path, times: np.ndarray, robots: np.ndarray, rows: np.ndarray, every: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The frame, the robot and the table's row of each sample, from reports in order of time."""
    by_robot, ends = np.argsort(robots, kind="stable"), np.bincount(robots).cumsum()
    latest = latest_reports(path, np.split(times[by_robot], ends[:-1]), every)
    frame, robot = np.nonzero(latest >= 0)
    return frame, robot, rows[by_robot[np.r_[0, ends][robot] + latest[frame, robot]]]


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


def _time_column(table: Table, ids_repeat: bool) -> str:
    # Where each robot has one row, a column such as timestamp only says when it was last seen.
    clocks = [name for name in CLOCKS if name in table.columns and ids_repeat]
    return clocks[0] if len(clocks) == 1 and "t" not in table.columns else "t"


def _ids(table: Table, column: str) -> tuple[list[str], np.ndarray]:
    names, robots = table.distinct(column)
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
        cause += ": if a column has the time, name it with --time-column" * (not frame[-1])
        raise table.refuse(rows[second], f"id {names[robots[first]]!r} {cause}")


def _in_order_of_appearance(names: list[str], robots: np.ndarray) -> tuple[list[str], np.ndarray]:
    appearing = np.argsort(np.unique(robots, return_index=True)[1], kind="stable")
    return [names[index] for index in appearing.tolist()], np.argsort(appearing)[robots]
