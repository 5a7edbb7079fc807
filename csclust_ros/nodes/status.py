"""Listens to a running fleet and describes it."""

from __future__ import annotations

import os
import time
from collections import defaultdict

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.context import Context
from rclpy.node import Node

from csclust_ros.errors import printable
from csclust_ros.nodes import qos
from csclust_ros.nodes.messages import DIAGNOSTIC_PREFIX
from csclust_ros.nodes.runtime import Inbox
from csclust_ros.topics import DIAGNOSTICS, NODE_NAME

EXTRA_SECONDS = 6  # for robots that have been discovered but not yet heard


def describe_fleet(context: Context, fleet: str | None, listening_seconds: float) -> list[str]:
    node = Node(f"{NODE_NAME}_status", context=context, start_parameter_services=False)
    inbox = Inbox(node, DiagnosticArray, DIAGNOSTICS, qos.LOSSY_FROM_MANY)
    ours: list[DiagnosticStatus] = []
    time.sleep(listening_seconds)
    for _ in range(EXTRA_SECONDS):
        ours += [s for m in inbox.take() for s in m.status if s.name.startswith(DIAGNOSTIC_PREFIX)]
        publishers = node.get_publishers_info_by_topic(DIAGNOSTICS)
        if len({s.hardware_id for s in ours}) >= sum(
            p.node_name.startswith(NODE_NAME) for p in publishers
        ):
            break
        time.sleep(1)
    fleets: defaultdict[str, dict[str, DiagnosticStatus]] = defaultdict(dict)
    for status in ours:
        fleets[_values(status)["fleet"]][status.hardware_id] = status
    chosen = [name for name in sorted(fleets) if fleet in (None, name)]
    if chosen:
        return [line for name in chosen for line in _describe(name, fleets[name])]
    if fleets:
        return [f"No robot is in the fleet {fleet!r}. Fleets heard: {sorted(fleets)}."]
    nodes = sum(name == NODE_NAME for name in node.get_node_names())
    if nodes:
        return [
            f"{nodes} robot nodes exist but sent nothing on {DIAGNOSTICS}: try a longer --wait."
        ]
    names = (
        "ROS_DOMAIN_ID",
        "ROS_AUTOMATIC_DISCOVERY_RANGE",
        "ROS_LOCALHOST_ONLY",
        "RMW_IMPLEMENTATION",
    )
    return [
        "No robots found. Check that they run, and that these are the same for them:",
        *(f"  {name} is {os.environ.get(name, 'not set')}" for name in names),
        "Discovery across machines needs multicast, or a router for Zenoh.",
    ]


def _describe(fleet: str, statuses: dict[str, DiagnosticStatus]) -> list[str]:
    lines, notes = [f"Fleet {fleet}" if fleet else "Fleet"], []
    coalitions: defaultdict[str, list[str]] = defaultdict(list)
    centres = {}
    for name, status in sorted(statuses.items()):
        values = _values(status)
        if values["hosted"]:
            notes += [f"{name} hosts {values['hosted']} robots: {status.message}"]
            notes += values["table"].splitlines()
        elif values["status"] == "AGREED":
            coalitions[values["coalition"]].append(name)
            task = f" for the task {values['task']}" if values["task"] else ""
            centres[values["coalition"]] = values["centre"] + task
        if status.level != DiagnosticStatus.OK or values["status"] not in ("AGREED", ""):
            notes.append(f"{name} is {values['status']}: {status.message}")
    for number in sorted(coalitions, key=lambda text: (len(text), text)):
        team = "in no coalition" if number == "-1" else f"coalition {number} at {centres[number]}"
        lines.append(f"{team}: {' '.join(coalitions[number])}")
    return list(map(printable, lines + notes))


def _values(status: DiagnosticStatus) -> defaultdict[str, str]:
    return defaultdict(str, {pair.key: pair.value for pair in status.values})
