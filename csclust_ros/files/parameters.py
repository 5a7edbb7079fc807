"""Settings as a ROS 2 parameter file."""

from __future__ import annotations

import textwrap
from pathlib import Path
from typing import Any

import yaml

from csclust_ros.errors import InputError
from csclust_ros.files.table import read_text
from csclust_ros.settings import SPECS, Settings

PARAMETERS_FORMAT = 1


def read_parameters(path: Path) -> dict[str, Any]:
    try:
        document = yaml.safe_load(read_text(path))
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"{path} is not valid YAML: {error}") from None
    section = document.get("/**") if isinstance(document, dict) else None
    values = section.get("ros__parameters") if isinstance(section, dict) else None
    if not isinstance(values, dict):
        raise InputError(f"{path} has no ros__parameters under /**")
    version = values.pop("format", PARAMETERS_FORMAT)
    if version != PARAMETERS_FORMAT:
        raise InputError(f"{path} has format {version}, but this release reads {PARAMETERS_FORMAT}")
    for name in values.keys() - SPECS.keys():
        raise InputError(f"{path}: {name!r} is not a setting; they are {', '.join(SPECS)}")
    return values


def default_parameters() -> str:
    """The text of config/defaults.yaml."""
    lines = [f"format: {PARAMETERS_FORMAT}"]
    for name, spec in SPECS.items():
        value = getattr(Settings(), name)
        lines += ["", *(f"# {line}" for line in textwrap.wrap(spec.description, 90))]
        lines.append(yaml.safe_dump({name: "auto" if value is None else value}).strip())
    return "/**:\n  ros__parameters:\n" + textwrap.indent("\n".join(lines), "    ") + "\n"
