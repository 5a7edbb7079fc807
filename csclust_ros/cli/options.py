"""The command line. It imports nothing heavy, and launch files read their arguments from it."""

from __future__ import annotations

import argparse
import contextlib
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from csclust_ros import __version__
from csclust_ros.errors import InputError
from csclust_ros.settings import SPECS

MAX_ROBOTS = 1_000_000
MAX_ROUNDS = 1_000_000
TRAINING_STEPS = 10_000


class Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # also -1e5, as Python 3.14 does

    def error(self, message: str) -> NoReturn:
        raise InputError(message)


def make_parser() -> Parser:
    parser = Parser(prog="csclust", description="Coalitions for robot fleets, without a server.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, module: str, summary: str) -> Parser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(module=module)
        return added

    add_swarm_options(command("swarm", "fleet", "Run one ROS 2 node for each robot, over DDS."))
    add_fleet_options(command("simulate", "fleet", "Run the same protocol over in-memory links."))

    train = command("train", "train", "Train a decoder. Run it again to resume.")
    train.add_argument("--out", type=Path, required=True, metavar="DIR", help="Folder to write to.")
    train.add_argument("--seed", type=_whole(0, 2**63), default=0, help="Default: %(default)s.")
    train.add_argument(
        "--steps", type=_whole(1, 10**8), default=TRAINING_STEPS, help="Default: %(default)s."
    )

    bench = command("bench", "bench", "Measure quality, traffic and cost.")
    bench.add_argument("parts", nargs="*", metavar="PART", help="As in docs/benchmarks.md.")
    bench.add_argument("--data", type=Path, metavar="DIR", help="Folder of the public data sets.")
    bench.add_argument("--baseline", type=Path, metavar="FILE", help="The many_nodes.py script.")
    bench.add_argument("--quick", action="store_true", help="A tenth of the scenes.")
    bench.add_argument(
        "--seed", type=_whole(0, 2**32), default=1_000_000, help="Of the first scene."
    )
    return parser


def add_fleet_options(parser: Parser) -> list[argparse.Action]:
    add = parser.add_argument
    actions = [
        add(
            "positions",
            nargs="?",
            type=Path,
            metavar="POSITIONS",
            help="A table with x and y, and optionally id and t. Default: a generated scene.",
        ),
        add(
            "--robots",
            type=_whole(1, MAX_ROBOTS),
            default=1000,
            metavar="N",
            help="Size of the generated scene. Default: 1000.",
        ),
        add(
            "--graph",
            default="random",
            metavar="random:P|range:R|full",
            help="Who hears whom. Default: about 20 random neighbours, redrawn each step.",
        ),
        add("--loss", type=_chance, default=0.0, metavar="P", help="Chance of loss on each link."),
        add(
            "--arena",
            nargs=4,
            type=float,
            metavar=("XMIN", "YMIN", "XMAX", "YMAX"),
            help="The area that the fleet shares. Default: fitted to the file.",
        ),
        add("--rounds", type=_whole(1, MAX_ROUNDS), metavar="R", help="Default: one a frame."),
        add("--seed", type=_whole(0, 2**63), metavar="S", help="Fixes every draw, even the blur."),
        add("--out", type=Path, metavar="DIR", help="Write assignments.csv and report.json here."),
        add("--params-file", type=Path, metavar="FILE", help="Settings, as config/defaults.yaml."),
    ]
    for name, spec in SPECS.items():
        kind: Any = argparse.BooleanOptionalAction if spec.kind is bool else "store"
        actions.append(add(f"--{name.replace('_', '-')}", action=kind, help=spec.description))
    return actions


def add_swarm_options(parser: Parser) -> list[argparse.Action]:
    discovery = parser.add_argument(
        "--discovery",
        choices=("localhost", "environment"),
        default="localhost",
        help="Keep DDS on this machine (the default), or leave it as the environment sets it.",
    )
    return [*add_fleet_options(parser), discovery]


def _chance(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= float(text) <= 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number from 0 to 1")


def _whole(least: int, most: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,20}", text) or not least <= int(text) <= most:
            raise argparse.ArgumentTypeError(
                f"{text!r} is not a whole number from {least} to {most}"
            )
        return int(text)

    return parse
