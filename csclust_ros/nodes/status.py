"""Listens to a running fleet and describes it."""

from __future__ import annotations

import os
import time
from collections import defaultdict
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.context import Context
from rclpy.node import Node

from csclust_ros.nodes import qos
from csclust_ros.nodes.fleet_state import FleetState, fleet_states, is_ours
from csclust_ros.nodes.runtime import Inbox
from csclust_ros.topics import DIAGNOSTICS, GOLD_AGGREGATOR_NAME, GOLD_CLIENT_NAME, NODE_NAME

EXTRA_SECONDS = 6  # for robots that have been discovered but not yet heard
NODE_NAMES = (NODE_NAME, GOLD_CLIENT_NAME, GOLD_AGGREGATOR_NAME)
DISCOVERY_VARIABLES = (
    *("ROS_DOMAIN_ID", "ROS_AUTOMATIC_DISCOVERY_RANGE"),
    *("ROS_LOCALHOST_ONLY", "RMW_IMPLEMENTATION"),
)


def listen(
    context: Context, fleet: str | None, seconds: float, memory: float
) -> tuple[list[FleetState], list[str]]:
    """The fleets that were heard, or else lines on why there are none."""
    node = Node(f"{NODE_NAME}_status", context=context, start_parameter_services=False)
    inbox = Inbox(node, DiagnosticArray, DIAGNOSTICS, qos.LOSSY_FROM_MANY)
    ours: list[DiagnosticStatus] = []
    time.sleep(seconds)
    for _ in range(EXTRA_SECONDS):
        ours += [status for m in inbox.take() for status in m.status if is_ours(status)]
        publishers = node.get_publishers_info_by_topic(DIAGNOSTICS)
        expected = sum(publisher.node_name.startswith(NODE_NAMES) for publisher in publishers)
        if len({status.name for status in ours}) >= expected:
            break
        time.sleep(1)
    heard = fleet_states(ours, memory)
    if chosen := [state for state in heard if fleet in (None, state.fleet)]:
        return chosen, []
    if heard:
        return [], [
            f"No robot is in the fleet {fleet!r}. Fleets heard: {[s.fleet for s in heard]}."
        ]
    if expected:
        return [], [
            f"{expected} nodes exist but sent nothing on {DIAGNOSTICS}: try a longer --wait."
        ]
    return [], [
        "No robots found. Check that they run, and that these are the same for them:",
        *(f"  {name} is {os.environ.get(name, 'not set')}" for name in DISCOVERY_VARIABLES),
        "Discovery across machines needs multicast, or a router for Zenoh.",
    ]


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
    lines += [f"{name} is lost: last heard {seconds} s ago" for name, seconds in state.lost.items()]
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
