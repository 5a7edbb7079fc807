"""csclust bench: prints a Markdown table for each part."""

from __future__ import annotations

import importlib
from argparse import Namespace

from csclust_ros.errors import InputError
from csclust_ros.evaluation.figures import TABLE_HEAD, Bench

PARTS = ("paper", "cost", "robot", "fleets", "networks", "changes", "data")


def bench(options: Namespace) -> None:
    for name in set(options.parts) - set(PARTS):
        raise InputError(f"there is no part {name!r}; they are {', '.join(PARTS)}")
    inputs = Bench(options.seed, options.quick, options.data, options.baseline)
    lacking = {
        "data": "" if inputs.data else "--data",
        "cost": "" if inputs.baseline else "--baseline",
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
        for figure in part.figures(inputs):
            print(figure.table_row(), flush=True)
        print()
