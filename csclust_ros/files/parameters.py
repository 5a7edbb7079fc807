"""Settings as a ROS 2 parameter file, and as the reference table."""

from __future__ import annotations

import re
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


def parameter_sections(path: Path) -> dict[str, dict[str, Any]]:
    """Each section's values, by its absolute name. ROS lets a name be split over nested keys."""
    sections, seen = {}, set()
    waiting: list[tuple[str, Any]] = [("", read_yaml(path))]
    while waiting:
        name, content = waiting.pop()
        if isinstance(content, dict) and id(content) not in seen:
            seen.add(id(content))
            if isinstance(values := content.get("ros__parameters"), dict):
                sections[name] = values
            else:
                waiting += [(f"{name}/{str(k).strip('/')}", v) for k, v in content.items()]
    return sections


def applies(section: str, node: str) -> bool:
    """As ROS has it, * stands for one part of a node's full name and ** for any number."""
    parts = {"*": r"/\w+", "**": r"(/\w+)*"}
    pattern = "".join(parts.get(part, f"/{re.escape(part)}") for part in section.split("/")[1:])
    return bool(re.fullmatch(pattern, node))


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
