"""csclust bench: prints a Markdown table for each part."""

from __future__ import annotations

import importlib
from argparse import Namespace

from csclust_ros.errors import InputError
from csclust_ros.evaluation.figures import TABLE_HEAD, Bench

PARTS = ("paper", "cost", "fleets", "networks", "changes", "data")


def run(options: Namespace) -> None:
    for name in set(options.parts) - set(PARTS):
        raise InputError(f"there is no part {name!r}; they are {', '.join(PARTS)}")
    bench = Bench(options.seed, options.quick, options.data, options.baseline)
    lacking = {
        "data": "" if bench.data else "--data",
        "cost": "" if bench.baseline else "--baseline",
    }
    for name in options.parts or PARTS:
        if not options.parts and lacking.get(name):
            print(f"## {name}\n\nSkipped: it needs {lacking[name]}.\n")
            continue
        try:
            part = importlib.import_module(f"csclust_ros.evaluation.parts.{name}")
        except ImportError as error:
            raise InputError(f'bench needs {error.name}: pip install ".[bench]"') from None
        print(f"## {name}\n\n{TABLE_HEAD}")
        for figure in part.figures(bench):
            print(figure.table_row(), flush=True)
        print()
