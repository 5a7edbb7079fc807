"""A fleet's state as lines of text."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from csclust_ros.watching.fleet_state import FleetState


def describe(state: FleetState) -> list[str]:
    lines = [f"Fleet {state.fleet}" if state.fleet else "Fleet"]
    teams: defaultdict[str, list[dict[str, Any]]] = defaultdict(list)
    for robot in sorted(state.robots, key=lambda robot: robot["coalition"] or 0):
        teams[_team(robot)].append(robot)
    for team, robots in teams.items():
        lines.append(f"{team}: {' '.join(robot['id'] for robot in robots)}")
        lines += [f"  {robot['id']}: {details}" for robot in robots if (details := _details(robot))]
    for host in state.hosts:
        lines += [f"{host['id']} hosts {host['robots']} robots: {host['summary']}", *host["table"]]
    for node in state.gold:
        counts = (f"{node[k]} {k}" for k in ("clients", "rows", "clusters") if node[k] is not None)
        lines.append(f"GOLD {node['id']}: {', '.join(counts)}")
    return lines + troubles(state)


def troubles(state: FleetState) -> list[str]:
    lines = [f"{name} is lost: last heard {seconds} s ago" for name, seconds in state.lost.items()]
    return lines + [f"Problem on {' '.join(p['nodes'])}: {p['problem']}" for p in state.problems]


def _team(robot: dict[str, Any]) -> str:
    if robot["status"] != "AGREED":
        return str(robot["status"])
    if not robot["centre"]:
        return "in no coalition"
    task = f" for the task {robot['task']}" if robot["task"] else ""
    return f"coalition {robot['coalition']} at {tuple(robot['centre'])}{task}"


def _details(robot: dict[str, Any]) -> str:
    details: list[Any] = [
        robot["pose_age"] is not None and f"pose {robot['pose_age']} s old",
        robot["goal"] and f"goal {tuple(robot['goal'])}",
        robot["unavailable"] and f"unavailable, as {robot['unavailable']}",
    ]
    return ", ".join(filter(None, details))
