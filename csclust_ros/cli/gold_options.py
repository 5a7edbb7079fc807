"""The command line of GOLD."""

from __future__ import annotations

from collections.abc import Callable

from csclust_ros.cli.parser import Parser


def add_gold_commands(command: Callable[[str, str, str], Parser]) -> None:
    """`command` adds one from its name, its module in cli/ and its summary."""
