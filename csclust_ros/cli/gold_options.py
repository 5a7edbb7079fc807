"""The command line of GOLD."""

from __future__ import annotations

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from csclust_ros.cli.parser import Parser
from csclust_ros.gold_settings import AGGREGATOR_NODE, CLIENT, CLIENT_NODE, SERVER, GoldSettings


def add_gold_commands(command: Callable[[str, str, str], Parser]) -> None:
    """`command` adds one from its name, its module in cli/ and its summary."""
    gold = command("gold", "gold", "Cluster several clients' tables from one summary of each.")
    gold.add_argument(
        "files", nargs="+", type=Path, metavar="CLIENT_FILE", help="A table of numeric columns."
    )
    gold.add_argument("--out", type=Path, required=True, metavar="DIR", help="Folder to write to.")
    gold.add_argument(
        "--ignore", default="", metavar="NAMES", help="Columns to leave out, with commas between."
    )
    add_gold_settings(gold, dict.fromkeys(SERVER + CLIENT))

    client = command("gold-client", "gold_nodes", "Run the node that summarises and labels points.")
    add_gold_settings(client, CLIENT_NODE)
    aggregator = command("gold-aggregator", "gold_nodes", "Run the node that clusters summaries.")
    add_gold_settings(aggregator, AGGREGATOR_NODE)


def add_gold_settings(parser: Parser, names: Iterable[str]) -> list[argparse.Action]:
    actions = []
    for name in names:
        spec = GoldSettings.specs()[name]
        shown = "auto" if spec.default is None else spec.default
        doc = spec.description + (f" Default: {shown}." if shown != "" else "")
        actions.append(parser.add_argument(f"--{name.replace('_', '-')}", help=doc))
    return actions


def given_gold_settings(options: argparse.Namespace) -> dict[str, Any]:
    values = {name: getattr(options, name, None) for name in GoldSettings.specs()}
    return {name: value for name, value in values.items() if value is not None}
