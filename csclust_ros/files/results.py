"""assignments.csv and report.json."""

from __future__ import annotations

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import repeat
from pathlib import Path
from typing import Any

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.files.table import read_table, read_text
from csclust_ros.protocol.answers import Status
from csclust_ros.settings import Settings
from csclust_ros.simulation.replay import RoundResult

RESULTS_FORMAT = 1
COLUMNS = ("round", "id", "x", "y", "coalition", "centre_x", "centre_y")
_FORMULA = re.compile(r"[=@]|[+-](?![0-9]+(\.[0-9]+)?\Z)")


@dataclass(frozen=True, slots=True)
class SavedRound:
    ids: list[str]
    points: np.ndarray  # (robots, 2) in the arena's units
    coalition: np.ndarray  # (robots,)
    centre: np.ndarray  # (robots, 2) that each robot chose
    sketch: np.ndarray  # (sketch_size,)
    disagreement: np.ndarray  # (periods,)
    report: dict[str, Any]  # the round's whole entry in report.json


@dataclass(frozen=True, slots=True)
class Results:
    settings: Settings  # as they were in effect, so with an arena, a blur and a sketch_size
    axes: tuple[str, str]  # what the arena's coordinates are
    rounds: list[SavedRound]


def written(
    results: Iterable[RoundResult], folder: Path, names: Sequence[str], run: dict[str, Any]
) -> Iterator[RoundResult]:
    """Pass each result on, writing it to `folder`. `run` describes the run in the report."""
    # The apostrophe stops a spreadsheet from running an id as a formula.
    cells = np.array([f"'{name}" if _FORMULA.match(name) else name for name in names], object)
    rounds = []
    with (folder / "assignments.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(COLUMNS)
        for index, result in enumerate(results):
            frame, decided = result.frame, result.decisions
            columns = cells[frame.rows], *frame.points.T, decided.coalition, *decided.centre.T
            writer.writerows(zip(repeat(index), *(column.tolist() for column in columns)))
            rounds.append({"round": index, **summarise(result), **_curves(result)})
            yield result
    report = {"format": RESULTS_FORMAT, **run, "rounds": rounds}
    (folder / "report.json").write_text(json.dumps(report, indent=1) + "\n", encoding="utf-8")


def _curves(result: RoundResult) -> dict[str, list[float]]:
    curves = {"disagreement": result.disagreement, "sketch": result.sketch.tolist()}
    return {name: [float(f"{value:.5g}") for value in curve] for name, curve in curves.items()}


def read_results(folder: Path) -> Results:
    path = folder / "report.json"
    try:
        report = json.loads(read_text(path))
        if report["format"] != RESULTS_FORMAT:
            raise InputError(f"format = {report['format']}, but this release reads 1")
        settings, reports = Settings(**report["settings"]), report["rounds"]
        curves = [[np.array(r[n], float) for n in ("sketch", "disagreement")] for r in reports]
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a report of swarm or simulate: {error}") from None
    table = read_table(folder / "assignments.csv", COLUMNS, ())
    numbers, coalition = table.numbers("round"), table.numbers("coalition").astype(np.int64)
    points = np.c_[table.numbers("x"), table.numbers("y")]
    centre = np.c_[table.numbers("centre_x"), table.numbers("centre_y")]
    ids = np.array(table.columns["id"], object)
    parts = np.split(np.arange(len(numbers)), np.flatnonzero(np.diff(numbers)) + 1)
    if [len(rows) for rows in parts] != [r["robots"] for r in reports]:
        raise InputError(f"{table.path} and {path} are not of the same run")
    rounds = [
        SavedRound(ids[rows].tolist(), points[rows], coalition[rows], centre[rows], *curve, summary)
        for rows, curve, summary in zip(parts, curves, reports, strict=True)
    ]
    return Results(settings, ("x", "y"), rounds)


def summarise(result: RoundResult) -> dict[str, Any]:
    decided = result.decisions
    holders = decided.holders_of_commonest_table()
    table = decided.tables[np.flatnonzero(holders)[:1]]
    return {
        **asdict(result.traffic),
        "robots": len(holders),
        "coalitions": int(table.used.sum()),
        "same_table": int(holders.sum()),
        "status": {s.name.lower(): int((decided.status == s).sum()) for s in Status if s},
        "outside_arena": int(decided.outside.sum()),
        "dropped": result.dropped,
        "steps": result.steps,
    }


def headline(result: RoundResult) -> str:
    return (
        "{robots} robots, {coalitions} coalitions, {status[agreed]} agreed, "
        "{same_table} with the same table"
    ).format(**summarise(result))


def coalition_lines(result: RoundResult) -> list[str]:
    """A table of the coalitions that most robots agreed on, if any did."""
    decided = result.decisions
    holders = np.flatnonzero(
        decided.holders_of_commonest_table() & (decided.status == Status.AGREED)
    )
    ids, first, sizes = np.unique(decided.coalition[holders], return_index=True, return_counts=True)
    width = np.ptp(result.frame.points, axis=0).max() or 1
    digits = max(0, 3 - int(np.floor(np.log10(width))))
    rows = zip(ids, sizes, decided.centre[holders[first]], strict=True)
    lines = [
        f"{number:9}  {size:6}  ({x:.{digits}f}, {y:.{digits}f})" for number, size, (x, y) in rows
    ]
    return ["coalition  robots  centre", *lines] if lines else []
