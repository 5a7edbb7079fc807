"""Listens to a running fleet's diagnostics."""

from __future__ import annotations

import os
import time

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.context import Context
from rclpy.node import Node

from csclust_ros.nodes import qos
from csclust_ros.nodes.runtime import Inbox
from csclust_ros.topics import DIAGNOSTICS, GOLD_AGGREGATOR_NAME, GOLD_CLIENT_NAME, NODE_NAME
from csclust_ros.watching.fleet_state import FleetState, fleet_states, is_ours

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
