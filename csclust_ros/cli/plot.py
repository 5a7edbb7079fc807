"""csclust plot."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path

from csclust_ros.errors import InputError
from csclust_ros.files.bag_reader import STORAGE_SUFFIXES
from csclust_ros.files.bag_rounds import read_bag_results
from csclust_ros.files.documents import checked_json
from csclust_ros.files.geography import Geography
from csclust_ros.files.results import RESULTS_FORMAT, Results, SavedRound, read_results
from csclust_ros.files.staging import staged
from csclust_ros.files.text import MAX_FILE_BYTES
from csclust_ros.plotting.fleet import plot_fleet


def plot(options: Namespace) -> None:
    source: Path = options.source
    if not source.exists():
        raise InputError(f"{source} does not exist")
    draw = (_gold if _is_gold(source) else _fleet)(source, options.round)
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
    from csclust_ros.plotting.gold import plot_gold  # its libraries take a second to load

    return partial(plot_gold, source)


def _fleet(source: Path, number: int | None) -> Callable[[Path], None]:
    files = list(source.iterdir()) if source.is_dir() else [source]
    if (source / "assignments.csv").exists():
        results, geography = read_results(source), _geography(source)
    elif any(file.suffix in STORAGE_SUFFIXES for file in files):
        results, geography = read_bag_results(source), None
    else:
        raise InputError(f"{source} is neither a bag nor the --out folder of a run")
    return partial(plot_fleet, results, _round(results, number), geography)


def _geography(folder: Path) -> Geography | None:
    """The report's map, if it has one. This also checks what the pictures' headings quote."""
    with checked_json(folder / "report.json", "a report", RESULTS_FORMAT, MAX_FILE_BYTES) as report:
        numbers = [(entry["round"], entry["status"]["agreed"]) for entry in report["rounds"]]
        if any(type(number) is not int for pair in numbers for number in pair):
            raise ValueError("round and agreed must be whole numbers")
        return Geography(**report["geography"]) if "geography" in report else None


def _round(results: Results, number: int | None) -> SavedRound:
    rounds = {saved.report["round"]: saved for saved in results.rounds}
    if number is not None and number not in rounds:
        raise InputError(f"--round {number} is not there: they are {min(rounds)} to {max(rounds)}")
    return results.rounds[-1] if number is None else rounds[number]
