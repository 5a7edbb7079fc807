"""What a stand-alone robot says of itself, on /diagnostics and in its log."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node
from std_msgs.msg import Header

import csclust_ros.msg as msg
from csclust_ros.nodes import messages, qos
from csclust_ros.nodes.runtime import Inbox
from csclust_ros.protocol.answer import Status
from csclust_ros.protocol.endpoint import RECENT_STEPS, Endpoint
from csclust_ros.protocol.packet_filter import NAMESAKE
from csclust_ros.protocol.robot import Robot
from csclust_ros.protocol.wire import OTHER_SETTINGS
from csclust_ros.settings import Settings
from csclust_ros.topics import DIAGNOSTICS, shared_topic

NO_NEIGHBOURS = (
    "no neighbours heard: check that others run and have poses, and that they share ROS_DOMAIN_ID, "
    "fleet, distro and middleware; discovery needs multicast, or a router for Zenoh"
)
LOG_REPEAT_REPORTS = 30


class Health:
    def __init__(self, node: Node, settings: Settings, name: str) -> None:
        self.round_seconds = 0.0
        self._node, self._settings, self._name = node, settings, name
        self._publisher = node.create_publisher(DiagnosticArray, DIAGNOSTICS, 10)
        self._charters: Inbox | None = None
        self._mismatch = ""
        self._dropped: Counter[str] = Counter()
        self._dropping_at: dict[str, int] = {}
        self._logged, self._repeats = "", 0

    def report(
        self,
        header: Header,
        endpoint: Endpoint | None,
        warnings: list[str],
        extra: dict[str, Any],
    ) -> None:
        errors: list[str] = []
        values: dict[str, Any] = {"fleet": self._settings.fleet, "status": Status.NO_POSE.name}
        if endpoint is not None:
            values |= self._figures(endpoint)
            errors, warnings = self._errors(endpoint.robot), warnings + self._warnings(endpoint)
        level = (
            DiagnosticStatus.ERROR
            if errors
            else DiagnosticStatus.WARN
            if warnings
            else DiagnosticStatus.OK
        )
        problems = "; ".join(errors + warnings)
        summary = problems or f"{values['status']} in coalition {values.get('coalition')}"
        self._publisher.publish(
            messages.diagnostics(header, self._name, level, summary, values | extra)
        )
        self._repeats += 1
        if problems and (problems != self._logged or self._repeats >= LOG_REPEAT_REPORTS):
            self._repeats = 0
            if errors:
                self._node.get_logger().error(problems)
            else:
                self._node.get_logger().warning(problems)
        self._logged = problems

    def _figures(self, endpoint: Endpoint) -> dict[str, Any]:
        decided, dropped = endpoint.robot.decision(), endpoint.robot.filter.dropped
        losses, (x, y) = list(endpoint.neighbours().values()), decided.centre
        return {
            "status": decided.status.name,
            "coalition": decided.coalition,
            "centre": f"({x:.2f}, {y:.2f})" if decided.coalition >= 0 else "",
            "task": decided.task,
            "orders": endpoint.robot.orders.version if endpoint.robot.orders.stamp else "",
            "round": decided.round,
            "round_time": f"{self.round_seconds:.2f}",
            "neighbours": len(losses),
            "loss": f"{np.mean(losses) if losses else 0:.3f}",
            "rejected_packets": sum(dropped.values()),
            **{f"rejected: {cause}": count for cause, count in dropped.items()},
        }

    def _errors(self, robot: Robot) -> list[str]:
        dropped = Counter(robot.filter.dropped)
        self._dropping_at |= dict.fromkeys(dropped - self._dropped, robot.steps)
        self._dropped = dropped
        lately = [
            c for c, step in self._dropping_at.items() if 0 <= robot.steps - step < RECENT_STEPS
        ]
        errors = [f"another live robot has the id {self._name}"] * (NAMESAKE in lately)
        if OTHER_SETTINGS in lately:
            errors.append(self._explain_mismatch(robot))
        return errors

    def _warnings(self, endpoint: Endpoint) -> list[str]:
        status = endpoint.robot.decision().status
        troubles = {
            NO_NEIGHBOURS: status is Status.ALONE and not endpoint.neighbours(),
            "no table agreed with the fleet": status is Status.OWN and self._settings.agreement,
            "the robot is outside the arena, and counts as on its edge": endpoint.robot.is_outside,
        }
        return [trouble for trouble, present in troubles.items() if present] + endpoint.shortfalls()

    def _explain_mismatch(self, robot: Robot) -> str:
        """Peers' charters are fetched only now, so a sound fleet never pays for them."""
        if self._charters is None:
            topic = shared_topic(self._settings.fleet, "charters")
            self._charters = Inbox(self._node, msg.Charter, topic, qos.LATCHED_BY_MANY)
        for theirs in self._charters.take():
            if theirs.settings != robot.fleet.digest:
                ours = messages.charter(self._name, robot.fleet)
                self._mismatch = f"{theirs.sender!r}: {messages.differences(ours, theirs)}"
        return f"other settings on {self._mismatch or 'a peer'}"
