"""csclust plot."""

from __future__ import annotations

import logging
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from csclust_ros.errors import InputError
from csclust_ros.files.bag_reader import STORAGE_SUFFIXES
from csclust_ros.files.bag_results import read_bag_results
from csclust_ros.files.results import Results, SavedRound, read_results
from csclust_ros.files.setting_up import given_map
from csclust_ros.files.staging import staged
from csclust_ros.plotting.fleet import plot_fleet
from csclust_ros.settings import Settings

log = logging.getLogger(__name__)


def plot(options: Namespace) -> None:
    source: Path = options.source
    if not source.exists():
        raise InputError(f"{source} does not exist")
    is_gold, number = _is_gold(source), options.round
    draw = _gold(source, number) if is_gold else _fleet(source, number, options.map_file)
    with staged(options.out) as folder:
        draw(folder)
        names = sorted(file.name for file in folder.iterdir())
    print(f"Wrote {', '.join(names)} to {options.out}")


def _is_gold(source: Path) -> bool:
    """Where both kinds of run wrote to one folder, the report is the later one's."""
    tables = [
        path for name in ("assignments.csv", "labels.csv") if (path := source / name).exists()
    ]
    return bool(tables) and max(tables, key=lambda path: path.stat().st_mtime).stem == "labels"


def _gold(source: Path, number: int | None) -> Callable[[Path], None]:
    if number is not None:
        raise InputError(
            f"--round {number}, but {source} is from csclust gold, which has no rounds"
        )
    from csclust_ros.gold.plots import plot_gold  # its libraries take a second to load

    return partial(plot_gold, source)


def _fleet(source: Path, number: int | None, map_file: str) -> Callable[[Path], None]:
    files = list(source.iterdir()) if source.is_dir() else [source]
    if (source / "assignments.csv").exists():
        results = _checked(read_results(source), source)
    elif any(file.suffix in STORAGE_SUFFIXES for file in files):
        results = read_bag_results(source)
    else:
        raise InputError(f"{source} is neither a bag nor the --out folder of a run")
    if map_file:
        results = replace(results, floor_map=given_map(Settings(map_file=map_file)))
    elif results.settings.map_file:
        try:
            results = replace(results, floor_map=given_map(results.settings))
        except InputError as error:
            log.warning("drawing no map, so give --map-file: %s", error)
    return partial(plot_fleet, results, _round(results, number))


def _checked(results: Results, source: Path) -> Results:
    """For what the pictures' headings quote from the report."""
    for saved in results.rounds:
        status = saved.report.get("status")
        agreed = status.get("agreed") if isinstance(status, dict) else None
        if not (isinstance(saved.report.get("round"), int) and isinstance(agreed, int)):
            raise InputError(f"{source / 'report.json'} has a round with no number or no status")
    return results


def _round(results: Results, number: int | None) -> SavedRound:
    rounds = {saved.report["round"]: saved for saved in results.rounds}
    if number is not None and number not in rounds:
        raise InputError(f"--round {number} is not there: they are {min(rounds)} to {max(rounds)}")
    return results.rounds[-1] if number is None else rounds[number]
