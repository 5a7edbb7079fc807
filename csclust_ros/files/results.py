"""A run's results: its folder of assignments.csv and report.json, and its printed summary."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.files.assignments import COLUMNS, Assignments, original_id
from csclust_ros.files.documents import checked_json
from csclust_ros.files.geography import Geography
from csclust_ros.files.spaces import Space
from csclust_ros.files.table import read_table
from csclust_ros.files.task_list import Site, read_sites, sites_of
from csclust_ros.files.text import MAX_FILE_BYTES
from csclust_ros.protocol.answer import NO_POINT, Status
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.orders import newest
from csclust_ros.protocol.table import NO_COALITION
from csclust_ros.settings import Settings, from_format_1
from csclust_ros.simulation.playback import RoundResult
from csclust_ros.teams.floor_map import FloorMap

RESULTS_FORMAT = 2
MAX_ASSIGNMENTS_BYTES = 4 * MAX_FILE_BYTES
MAX_PRINTED_COLUMNS = 8
MAX_PRINTED_PARTS = 20


@dataclass(frozen=True, slots=True)
class SavedRound:
    ids: list[str]
    points: np.ndarray  # (robots, 2) in the arena's units, so in metres for a file of degrees
    coalition: np.ndarray  # (robots,)
    centre: np.ndarray  # (robots, 2) that each robot chose; NaN if it is in no coalition
    sketch: np.ndarray  # (sketch_size,)
    disagreement: np.ndarray  # (periods,)
    report: dict[str, Any]  # the round's whole entry in report.json
    goals: np.ndarray | None = None  # (robots, 2), NaN for a robot that has none
    tasks: Sequence[Site] = ()


@dataclass(frozen=True, slots=True)
class Results:
    settings: Settings  # as they were in effect, so with an arena, a blur and a sketch_size
    axes: tuple[str, str]  # what the arena's coordinates are
    rounds: list[SavedRound]
    geography: Geography | None = None  # which maps the points back, for a file of degrees
    floor_map: FloorMap | None = None


def written(
    results: Iterable[RoundResult],
    folder: Path,
    names: Sequence[str],
    run: dict[str, Any],
    space: Space = None,
    with_tasks: bool = False,
) -> Iterator[RoundResult]:
    """Pass each result on, writing it to `folder`. `run` describes the run in the report."""
    assignments = Assignments(names, space, with_tasks)
    described = {"format": RESULTS_FORMAT, **run}
    if isinstance(space, Geography):
        described["geography"] = asdict(space)
    with (
        (folder / "assignments.csv").open("w", newline="", encoding="utf-8") as table,
        (folder / "report.json").open("w", encoding="utf-8") as report,
    ):
        table.write(assignments.header)
        # Rounds are written as they come, one to a line, so that a long run does not fill memory.
        report.write(json.dumps(described, indent=1).removesuffix("\n}") + ',\n "rounds": [')
        for index, result in enumerate(results):
            table.writelines(assignments.blocks(index, result))
            entry = json.dumps(
                {"round": index, **summarise(result), **_curves(result), **_work(result)}
            )
            report.write(f"{',' * (index > 0)}\n  {entry}")
            yield result
        report.write("\n ]\n}\n")


def read_results(folder: Path) -> Results:
    path, what = folder / "report.json", "a report of swarm or simulate"
    with checked_json(path, what, RESULTS_FORMAT, MAX_FILE_BYTES) as report:
        values = {**report["settings"]}
        values = from_format_1(values) if report["format"] == 1 else values
        settings, entries = Settings(**values), report["rounds"]
        if not (settings.arena and settings.sketch_size and entries):
            raise ValueError("it has no arena, no sketch_size or no rounds")
        Arena(*settings.arena)
        geography = Geography(**report["geography"]) if "geography" in report else None
        sizes = [int(entry["robots"]) for entry in entries]
        curves = [_saved_curves(entry, settings.sketch_size) for entry in entries]
        works = [_saved_work(entry) for entry in entries]
    table = read_table(folder / "assignments.csv", COLUMNS, (), limit=MAX_ASSIGNMENTS_BYTES)
    numbers, counts = np.unique(rounds := table.numbers("round"), return_counts=True)
    if counts.tolist() != sizes or numbers[-1] != len(sizes) - 1 or (np.diff(rounds) < 0).any():
        raise InputError(f"{table.path} does not have the rounds and robots of {path}")
    coalition = table.numbers("coalition", 2**31).astype(np.int64)
    points = table.rows(("x", "y"))
    centre = np.stack([table.numbers(f"centre_{axis}", optional=coalition < 0) for axis in "xy"], 1)
    axes = ("component 1", "component 2") if settings.projection else ("x", "y")
    if geography:
        points, centre = geography.to_plane(points), geography.to_plane(centre)
        axes = ("east [m]", "north [m]")
    names, robots = table.distinct("id")
    ids = np.array([original_id(name) for name in names], object)[robots]
    parts = [slice(*ends) for ends in pairwise([0, *counts.cumsum()])]
    saved = [
        SavedRound(ids[at].tolist(), points[at], coalition[at], centre[at], *curve, entry, *work)
        for at, curve, entry, work in zip(parts, curves, entries, works, strict=True)
    ]
    return Results(settings, axes, saved, geography)


def summarise(result: RoundResult) -> dict[str, Any]:
    decided = result.decisions
    holders = decided.holders_of_commonest_table()
    table = decided.commonest_table()
    return {
        **asdict(result.traffic),
        "robots": len(holders),
        "coalitions": len(table.rows) if table else 0,
        "parts": len(decided.parts()),
        "same_table": int(holders.sum()),
        "status": {s.name.lower(): int((decided.status == s).sum()) for s in Status if s},
        "outside_arena": int(decided.outside.sum()),
        "unstaffed": decided.unstaffed(),
        "shortfalls": result.shortfalls,
        "dropped": result.dropped,
        "steps": result.steps,
    }


def headline(result: RoundResult) -> str:
    summary, decided = summarise(result), result.decisions
    # A table from a sketch may have a row that no robot has joined.
    joined = sum(len(set(decided.coalition[p].tolist()) - {NO_COALITION}) for p in decided.parts())
    apart = " in {parts} parts" if summary["parts"] > 1 else ""
    apart += f", {free} in none" if (free := (decided.coalition == NO_COALITION).sum()) else ""
    return (
        "{robots} robots, {joined} coalitions" + apart + ", {status[agreed]} agreed, "
        "{same_table} with the same table"
    ).format(joined=joined or summary["coalitions"], **summary)


def coalition_lines(result: RoundResult, space: Space = None) -> list[str]:
    """A table of the agreed coalitions, under a heading for each part if there are several."""
    parts, lines = result.decisions.parts(), []
    for number, part in enumerate(parts[:MAX_PRINTED_PARTS], 1):
        lines += [f"Part {number}: {len(part)} robot{'s' * (len(part) > 1)}"] * (len(parts) > 1)
        lines += _part_lines(result, part, space)
    more = len(parts) - MAX_PRINTED_PARTS
    return lines + [f"and {more} more parts, none of them larger"] * (more > 0)


def _part_lines(result: RoundResult, holders: np.ndarray, space: Space) -> list[str]:
    decided = result.decisions
    orders, holders = decided.orders[holders[0]], holders[decided.coalition[holders] >= 0]
    ids, first, sizes = np.unique(decided.coalition[holders], return_index=True, return_counts=True)
    title, centres = "centre", decided.centre[holders[first]]
    widths = np.full(2, np.ptp(result.frame.points, axis=0).max())
    if space and len(space.columns) <= MAX_PRINTED_COLUMNS:
        title, centres = f"centre ({', '.join(space.columns)})", space.from_plane(centres)
        widths = np.full(2, 1e-3) if isinstance(space, Geography) else widths[0] * space.scaling
    digits = (3 - np.floor(np.log10(np.where(widths > 0, widths, 1)))).clip(0).astype(int)
    lines = [
        f"{number:9}  {size:6}  ({', '.join(map('{:.{}f}'.format, centre, digits))})"
        + (f"  {task}" if (task := orders.task_name(number)) else "")
        for number, size, centre in zip(ids, sizes, centres, strict=True)
    ]
    return [f"coalition  robots  {title}" + "  task" * orders.has_tasks, *lines]


def _curves(result: RoundResult) -> dict[str, list[float]]:
    curves = {"disagreement": result.disagreement, "sketch": result.sketch.tolist()}
    return {name: [float(f"{value:.5g}") for value in curve] for name, curve in curves.items()}


def _work(result: RoundResult) -> dict[str, Any]:
    decided = result.decisions
    tasks = {"tasks": sites} if (sites := sites_of(newest(decided.orders))) else {}
    return tasks | ({"goals": decided.goals} if any(decided.goals) else {})


def _saved_work(entry: dict[str, Any]) -> tuple[np.ndarray | None, list[Site]]:
    listed = [goal or NO_POINT for goal in entry.get("goals", ())]
    goals = np.array(listed, float).reshape(entry["robots"], 2) if listed else None
    return goals, read_sites(entry.get("tasks", ()))


def _saved_curves(entry: dict[str, Any], size: int) -> tuple[np.ndarray, np.ndarray]:
    sketch, disagreement = (np.array(entry[name], float) for name in ("sketch", "disagreement"))
    if sketch.shape != (size,) or disagreement.ndim != 1:
        raise ValueError(f"a round must have a sketch of {size} numbers and a disagreement list")
    if not np.isfinite(np.r_[sketch, disagreement]).all():
        raise ValueError("a sketch or a disagreement is not finite")
    return sketch, disagreement
