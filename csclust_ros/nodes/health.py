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
from csclust_ros.protocol.answers import Decisions, Status
from csclust_ros.protocol.gate import OTHER_SETTINGS
from csclust_ros.protocol.robot import RECENT_STEPS, Robot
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
        robot: Robot | None,
        decided: Decisions | None,
        warnings: list[str],
        extra: dict[str, Any],
    ) -> None:
        errors: list[str] = []
        values: dict[str, Any] = {"fleet": self._settings.fleet, "status": Status.NO_POSE.name}
        if robot is not None and decided is not None:
            values |= self._figures(robot, decided)
            errors, warnings = self._errors(robot), warnings + self._warnings(robot, decided)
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

    def _figures(self, robot: Robot, decided: Decisions) -> dict[str, Any]:
        losses, (x, y) = list(robot.neighbours().values()), decided.centre[0]
        return {
            "status": Status(decided.status[0]).name,
            "coalition": decided.coalition[0],
            "centre": f"({x:.2f}, {y:.2f})" if decided.coalition[0] >= 0 else "",
            "round": decided.round[0],
            "round_time": f"{self.round_seconds:.2f}",
            "neighbours": len(losses),
            "loss": f"{np.mean(losses) if losses else 0:.3f}",
            "rejected_packets": sum(robot.gate.dropped.values()),
            **{f"rejected: {cause}": count for cause, count in robot.gate.dropped.items()},
        }

    def _errors(self, robot: Robot) -> list[str]:
        self._dropping_at |= dict.fromkeys(robot.gate.dropped - self._dropped, robot.steps)
        self._dropped = robot.gate.dropped.copy()
        errors = [f"another live robot has the id {self._name}"] * robot.has_namesake
        if robot.steps - self._dropping_at.get(OTHER_SETTINGS, -RECENT_STEPS) < RECENT_STEPS:
            errors.append(self._explain_mismatch(robot))
        return errors

    def _warnings(self, robot: Robot, decided: Decisions) -> list[str]:
        status = decided.status[0]
        troubles = {
            NO_NEIGHBOURS: status == Status.ALONE and not robot.neighbours(),
            "no table agreed with the fleet": status == Status.OWN and self._settings.agreement,
            "the robot is outside the arena, and counts as on its edge": decided.outside[0],
        }
        return [trouble for trouble, present in troubles.items() if present]

    def _explain_mismatch(self, robot: Robot) -> str:
        """Peers' charters are fetched only now, so a sound fleet never pays for them."""
        if self._charters is None:
            topic = shared_topic(self._settings.fleet, "charters")
            self._charters = Inbox(self._node, msg.Charter, topic, qos.LATCHED_BY_MANY)
        for theirs in self._charters.take():
            if theirs.settings != robot.charter.digest:
                ours = messages.charter(self._name, robot.charter)
                self._mismatch = f"{theirs.sender!r}: {messages.differences(ours, theirs)}"
        return f"other settings on {self._mismatch or 'a peer'}"
