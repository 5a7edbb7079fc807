"""The swarm command's options as launch arguments, so that launch files hold no logic."""

from __future__ import annotations

import re
from collections.abc import Mapping

from csclust_ros.cli.options import Parser, add_swarm_options
from csclust_ros.errors import InputError

DEMO_DOMAIN_ID = "87"


def swarm_arguments() -> dict[str, str]:
    """Each launch argument's description."""
    return {action.dest: action.help or "" for action in add_swarm_options(Parser())}


def swarm_command(values: Mapping[str, str]) -> list[str]:
    """The words after `csclust`. An empty value leaves the option to the file or the default."""
    words = ["swarm"]
    for action in add_swarm_options(Parser()):
        value = values.get(action.dest, "").strip()
        if not value:
            continue
        if not action.option_strings:
            words.append(f"./{value}" if value.startswith("-") else value)
        elif action.nargs == 0:
            if value.lower() not in ("true", "false"):
                raise InputError(f"{action.dest} = {value!r}, but it must be true or false")
            words.append(action.option_strings[value.lower() == "false"])
        elif action.nargs:
            words += [action.option_strings[0], *re.findall(r"[^\s,\[\]]+", value)]
        else:
            words.append(f"{action.option_strings[0]}={value}")
    return words
