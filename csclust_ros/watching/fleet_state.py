"""A running fleet's state, put together from its nodes' diagnostics."""

from __future__ import annotations

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from csclust_ros.topics import DIAGNOSTIC_PREFIX, GOLD_PREFIX

DiagnosticStatus = Any  # as rclpy or a bag gives it
LEVELS = {0: "OK", b"\0": "OK", 1: "WARN", b"\1": "WARN"}


@dataclass(slots=True)
class FleetState:
    """Each field is made of plain values, as `csclust status --json` prints them."""

    fleet: str
    robots: list[dict[str, Any]] = field(default_factory=list)
    hosts: list[dict[str, Any]] = field(default_factory=list)  # of swarms
    gold: list[dict[str, Any]] = field(default_factory=list)
    lost: dict[str, float] = field(default_factory=dict)  # [s] since any robot heard each
    problems: list[dict[str, Any]] = field(default_factory=list)  # each once, with who has it


def is_ours(status: DiagnosticStatus) -> bool:
    return bool(status.name.startswith((DIAGNOSTIC_PREFIX, GOLD_PREFIX)))


def values_of(status: DiagnosticStatus) -> defaultdict[str, str]:
    return defaultdict(str, {pair.key: pair.value for pair in status.values})


def fleet_states(statuses: Iterable[DiagnosticStatus], memory: float) -> list[FleetState]:
    """From each node's last status. A robot that has been silent for `memory` [s] is forgotten."""
    fleets: defaultdict[str, dict[str, DiagnosticStatus]] = defaultdict(dict)
    for status in filter(is_ours, statuses):
        fleets[values_of(status)["fleet"]][status.name] = status
    return [_state(name, list(fleets[name].values()), memory) for name in sorted(fleets)]


def _state(fleet: str, statuses: list[DiagnosticStatus], memory: float) -> FleetState:
    state = FleetState(fleet)
    statuses.sort(key=lambda status: (len(status.hardware_id), status.hardware_id))
    for status in statuses:
        values = values_of(status)
        node = {"id": status.hardware_id, "level": LEVELS.get(status.level, "ERROR")}
        if status.name.startswith(GOLD_PREFIX):
            counts = {key: _parsed(values[key], int) for key in ("clients", "rows", "clusters")}
            state.gold.append(node | counts)
        elif values["hosted"]:
            table, hosted = values["table"].splitlines(), _parsed(values["hosted"], int)
            state.hosts.append(node | {"robots": hosted, "summary": status.message, "table": table})
        else:
            state.robots.append(node | _robot(values))
        for name, seconds in (_parsed(values["silent"], dict) or {}).items():
            if isinstance(seconds, int):
                state.lost[name] = min(seconds, state.lost.get(name, seconds))
    heard = {robot["id"] for robot in state.robots}
    state.lost = {n: s for n, s in sorted(state.lost.items()) if n not in heard and s < memory}
    state.problems = _problems(statuses)
    return state


def _robot(values: defaultdict[str, str]) -> dict[str, Any]:
    places = {key: f"[{values[key][1:-1]}]" for key in ("centre", "goal")}
    return {
        "status": values["status"],
        "coalition": _parsed(values["coalition"], int),
        "task": values["task"] or None,
        **{key: _parsed(text, list) or None for key, text in places.items()},
        "pose_age": _parsed(values["pose_age"], float),
        "unavailable": values["unavailable"] or None,
    }


def _problems(statuses: list[DiagnosticStatus]) -> list[dict[str, Any]]:
    """Robots that differ only in their namespaces share a line, and so do two sides of a clash."""
    blamed = Counter(values_of(status)["differs_from"] for status in statuses)
    holders: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for status in (status for status in statuses if LEVELS.get(status.level) != "OK"):
        name, values = status.hardware_id, values_of(status)
        other = values["differs_from"]
        if other and blamed[name] and (blamed[name], name) > (blamed[other], other):
            continue  # it is the odd one out, as the others say
        for text in map(str, _parsed(values["problems"], list) or [status.message]):
            own = rf"(?<![\w/]){re.escape(values['namespace'])}/"
            holders[re.sub(own, "/*/", text) if values["namespace"] else text][name] = text
    return [
        {"nodes": list(texts), "problem": shared if len(texts) > 1 else next(iter(texts.values()))}
        for shared, texts in holders.items()
    ]


def _parsed(text: str, kind: type) -> Any:
    """None unless it is that kind of value: anyone may write to /diagnostics."""
    try:
        value = json.loads(text, parse_constant=str)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, kind) else None
