"""csclust bench: prints each part's tables as Markdown, and writes them with their plots."""

from __future__ import annotations

import importlib
from argparse import Namespace
from collections.abc import Iterable, Iterator
from itertools import tee

from csclust_ros.benchmarks import report
from csclust_ros.benchmarks.figures import Bench, Result
from csclust_ros.errors import InputError
from csclust_ros.files.staging import staged

COMPARISON = (
    *("baselines", "steps", "compression", "scale", "real", "decoders"),
    *("frontier", "flooding", "rival", "lvp", "privacy"),
)
QUICK = ("paper", *COMPARISON, "gold", "speed")  # what --quick runs when no part is named
PARTS = (
    *QUICK,
    *("coalitions", "rounds", "teams", "work", "wire", "cost", "robot", "live"),
    *("fleets", "networks", "changes", "data"),
)
NEED_DATA = ("data", "real", "work")


def bench(options: Namespace) -> None:
    for name in options.parts:
        if name not in PARTS:
            raise InputError(f"there is no part {name!r}; they are {', '.join(PARTS)}")
        if name in NEED_DATA and not options.data:
            raise InputError(f"the part {name} needs --data")
    if options.data and not options.data.is_dir():
        raise InputError(f"--data {options.data} is not a folder")

    inputs = Bench(options.seed, options.quick, options.data)
    if options.quick and not options.parts:
        others = ", ".join(name for name in PARTS if name not in QUICK)
        print(f"A quick run leaves out these parts unless they are named: {others}.\n")
    for name in dict.fromkeys(options.parts or (QUICK if options.quick else PARTS)):
        if name in NEED_DATA and not options.data:
            print(f"## {name}\n\nSkipped: it needs --data.\n")
            continue
        results = _results(name, inputs, named=bool(options.parts))
        if options.out is None:
            _show(name, results)
        else:
            # Part by part, so that a run that is stopped keeps the parts it has finished.
            with staged(options.out) as folder:
                report.write(folder, name, _show(name, results))


def _results(name: str, inputs: Bench, named: bool) -> Iterator[Result]:
    try:
        part = importlib.import_module(f"csclust_ros.benchmarks.parts.{name}")
        yield from part.figures(inputs)
    except ModuleNotFoundError as error:  # such as ROS, which most parts do without
        need = f"needs {error.name}, which is not installed"
        if named:
            raise InputError(f"the part {name} {need}") from None
        yield f"Skipped: it {need}."


def _show(name: str, results: Iterable[Result]) -> list[Result]:
    shown, kept = tee(results)
    for line in report.markdown(name, shown):
        print(line, flush=True)
    return list(kept)
