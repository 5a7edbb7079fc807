"""What a stand-alone robot says of itself, on /diagnostics and in its log."""

from __future__ import annotations

import json
from collections import Counter
from itertools import islice
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.node import Node
from std_msgs.msg import Header

from csclust_ros.files.task_list import sites_of
from csclust_ros.nodes import messages
from csclust_ros.nodes.charters import Charters
from csclust_ros.protocol.answer import Status
from csclust_ros.protocol.endpoint import RECENT_STEPS, Endpoint
from csclust_ros.protocol.packet_filter import NAMESAKE
from csclust_ros.protocol.robot import Robot, State
from csclust_ros.protocol.wire import OTHER_SETTINGS
from csclust_ros.settings import Settings
from csclust_ros.topics import DIAGNOSTICS

NO_NEIGHBOURS = (
    "no neighbours heard: check that others run and have poses, and that they share ROS_DOMAIN_ID, "
    "fleet, distro and middleware; discovery needs multicast, or a router for Zenoh"
)
LOG_REPEAT_REPORTS = 30
MAX_SILENT_NAMES = 32


class Health:
    def __init__(self, node: Node, settings: Settings, name: str, charters: Charters) -> None:
        self.round_seconds = 0.0
        self._node, self._settings, self._name, self._charters = node, settings, name, charters
        self._publisher = node.create_publisher(DiagnosticArray, DIAGNOSTICS, 10)
        self._dropped: Counter[str] = Counter()
        self._dropping_at: dict[str, int] = {}
        self._changes, self._logged, self._repeats = 0, "", 0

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
            errors = self._errors(endpoint.robot, values)
            warnings = self._warnings(endpoint, bool(errors), warnings)
        values["problems"] = json.dumps(errors + warnings)
        level = DiagnosticStatus.WARN if warnings else DiagnosticStatus.OK
        level = DiagnosticStatus.ERROR if errors else level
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
        losses, silent = list(endpoint.neighbours().values()), endpoint.silent().items()
        period = self._settings.period
        return {
            "status": decided.status.name,
            "coalition": decided.coalition,
            "centre": _shown(decided.centre) if decided.coalition >= 0 else "",
            "task": decided.task,
            "goal": _shown(decided.goal) if decided.goal else "",
            "orders": endpoint.robot.orders.version if endpoint.robot.orders.stamp else "",
            # For a listener that came too late to hear the orders. One robot is enough.
            "tasks": json.dumps(sites_of(decided.orders)) if _leads(endpoint.robot) else "",
            "round": decided.round,
            "round_time": f"{self.round_seconds:.2f}",
            "neighbours": len(losses),
            "silent": json.dumps(
                {name: round(steps * period) for name, steps in islice(silent, MAX_SILENT_NAMES)}
            ),
            "loss": f"{np.mean(losses) if losses else 0:.3f}",
            "rejected_packets": sum(dropped.values()),
            **{f"rejected: {cause}": count for cause, count in dropped.items()},
        }

    def _errors(self, robot: Robot, values: dict[str, Any]) -> list[str]:
        dropped = Counter(robot.filter.dropped)
        self._dropping_at |= dict.fromkeys(dropped - self._dropped, robot.steps)
        self._dropped = dropped
        lately = [
            c for c, step in self._dropping_at.items() if 0 <= robot.steps - step < RECENT_STEPS
        ]
        errors = [f"another live robot has the id {self._name}"] * (NAMESAKE in lately)
        if OTHER_SETTINGS not in lately:
            return errors
        if mismatch := self._charters.mismatch():
            values["differs_from"] = mismatch[0]
            errors.append("other settings on {!r}: {}".format(*mismatch))
        elif self._changes != self._charters.changes:  # so the packets came before a new arena
            del self._dropping_at[OTHER_SETTINGS]
            self._changes = self._charters.changes
        else:
            errors.append("other settings on a peer")
        return errors

    def _warnings(self, endpoint: Endpoint, has_errors: bool, given: list[str]) -> list[str]:
        status = endpoint.robot.decision().status
        troubles = {
            NO_NEIGHBOURS: status is Status.ALONE and not (endpoint.neighbours() or has_errors),
            "no table agreed with the fleet": status is Status.OWN and self._settings.agreement,
            "the robot is outside the arena, and counts as on its edge": endpoint.robot.is_outside,
        }
        return given + [trouble for trouble, so in troubles.items() if so] + endpoint.shortfalls()


def _leads(robot: Robot) -> bool:
    return robot.state is not State.OFF and robot.round.is_leader


def _shown(point: tuple[float, float]) -> str:
    return "({:.2f}, {:.2f})".format(*point)
