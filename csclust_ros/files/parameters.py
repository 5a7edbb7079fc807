"""Settings as a ROS 2 parameter file, and as the reference table."""

from __future__ import annotations

import textwrap
from pathlib import Path
from typing import Any

import yaml

from csclust_ros.errors import InputError
from csclust_ros.files.documents import read_yaml
from csclust_ros.settings import PARAMETERS_FORMAT, RobotSettings, Settings, Spec, check_parameters


def read_parameters(path: Path) -> dict[str, Any]:
    section = read_yaml(path).get("/**")
    values = section.get("ros__parameters") if isinstance(section, dict) else None
    if not isinstance(values, dict):
        raise InputError(f"{path} has no ros__parameters under /**")
    if values.get("format") in ("1", str(PARAMETERS_FORMAT)):  # any setting may come as text
        values["format"] = int(values["format"])
    return check_parameters(values, str(path))


def default_parameters() -> str:
    """The text of config/defaults.yaml."""
    lines = [f"format: {PARAMETERS_FORMAT}"]
    for name, spec in RobotSettings.specs().items():
        lines += ["", *(f"# {line}" for line in textwrap.wrap(spec.description, 90))]
        lines.append(f"{name}: {_default(spec)}")
    return "/**:\n  ros__parameters:\n" + textwrap.indent("\n".join(lines), "    ") + "\n"


def reference_table() -> str:
    """The table of docs/reference.md."""
    lines = ["| Setting | Default | Meaning | In |", "|---|---|---|---|"]
    for name, spec in RobotSettings.specs().items():
        where = "all" if name in Settings.specs() else "robot" + ", live" * spec.live
        lines.append(f"| `{name}` | `{_default(spec)}` | {spec.description} | {where} |")
    return "\n".join(lines) + "\n"


def _default(spec: Spec) -> str:
    return "auto" if spec.default is None else yaml.safe_dump([spec.default])[2:].strip()
