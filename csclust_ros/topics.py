"""Names in the ROS graph. Bags and launch files need them too, so this imports no ROS."""

from __future__ import annotations

import re
from collections.abc import Sequence

from csclust_ros.settings import ROS_NAME

NODE_NAME = "csclust"
GOLD_CLIENT_NAME, GOLD_AGGREGATOR_NAME = "gold_client", "gold_aggregator"
DIAGNOSTICS = "/diagnostics"
DIAGNOSTICS_TYPE = "diagnostic_msgs/msg/DiagnosticArray"
DIAGNOSTIC_PREFIX, GOLD_PREFIX = "csclust: ", "gold: "
MAX_DOMAIN_ID = 232  # above it, DDS runs out of UDP ports
# A demo has a domain, names and a fleet of its own, so that it cannot reach a real robot.
DEMO_DOMAIN_ID, DEMO_NAME = "87", "demo"
POSE_TYPES = (
    "geometry_msgs/msg/PoseWithCovarianceStamped",
    "geometry_msgs/msg/PoseStamped",
    "nav_msgs/msg/Odometry",
)
FIX_TYPE = "sensor_msgs/msg/NavSatFix"
RECORDED_POSITION = "csclust/position"  # in bags only: where a robot took itself to be


def shared_topic(fleet: str, name: str) -> str:
    """Absolute, because robots in different namespaces must meet on it."""
    return f"/csclust/{fleet}/{name}" if fleet else f"/csclust/{name}"


def namespaces(names: Sequence[str]) -> list[str]:
    """/r7 for the id 7, /scout for scout, and /robot_ROW for all if any id makes no such name."""
    plain = [f"/r{name}" if name[0].isdigit() else f"/{name}" for name in names]
    if all(re.fullmatch(f"(/{ROS_NAME})+", name) for name in plain) and len(set(plain)) == len(
        plain
    ):
        return plain
    return [f"/robot_{row}" for row in range(len(names))]
