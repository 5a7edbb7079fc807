"""What GOLD's two nodes share: settings, topics, a steady beat, and reports on themselves."""

from __future__ import annotations

import secrets
import time
from collections import Counter
from collections.abc import Iterable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from rclpy.clock import Clock, ClockType
from rclpy.context import Context
from rclpy.node import Node
from std_msgs.msg import Header

from csclust_ros.gold.settings import GoldSettings, check_gold_parameters
from csclust_ros.nodes import messages
from csclust_ros.nodes.parameters import declare, overrides
from csclust_ros.topics import DIAGNOSTICS, GOLD_PREFIX, shared_topic

STEP_SECONDS, REPORT_SECONDS = 0.1, 1.0
COMPLAINT_SECONDS = 10.0  # between two lines in the log on one kind of message


class GoldNode(Node):
    def __init__(
        self, name: str, context: Context, options: dict[str, Any], used: Iterable[str]
    ) -> None:
        super().__init__(name, context=context)
        self.settings = GoldSettings(**check_gold_parameters(overrides(self)) | options)
        declare(self, self.settings, used)
        self.boot = secrets.randbits(32)
        self._diagnostics = self.create_publisher(DiagnosticArray, DIAGNOSTICS, 10)
        self._dropped: Counter[str] = Counter()
        self._complained_at: dict[str, float] = {}
        self._logged = ""
        values = ((name, getattr(self.settings, name)) for name in used)
        self.get_logger().info(", ".join(f"{n} {'auto' if v is None else v!r}" for n, v in values))
        # On the wall clock: a result is wanted even while simulated time stands still.
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(min(STEP_SECONDS, self.settings.period), self.step, clock=steady)
        self.create_timer(REPORT_SECONDS, self.report, clock=steady)

    def step(self) -> None:
        raise NotImplementedError

    def health(self) -> tuple[str, dict[str, object]]:
        """What is wrong, if anything, and figures for the diagnostics."""
        raise NotImplementedError

    def error(self) -> str:
        """What makes its results wrong, if anything."""
        return ""

    def report(self) -> None:
        problem, values = self.health()
        values |= {f"rejected {what}": count for what, count in self._dropped.items()}
        values |= {"fleet": self.settings.fleet, "namespace": self.get_namespace().rstrip("/")}
        level = DiagnosticStatus.WARN if problem else DiagnosticStatus.OK
        if error := self.error():
            level, problem = DiagnosticStatus.ERROR, error
        name = self.get_fully_qualified_name()
        self._diagnostics.publish(
            messages.diagnostics(self.header(), name, level, problem or "OK", values, GOLD_PREFIX)
        )
        if problem and problem != self._logged:
            self.get_logger().warning(problem)
        self._logged = problem

    def drop(self, what: str, cause: object) -> None:
        """Count a message that is of no use, and now and then say why."""
        self._dropped[what] += 1
        if time.monotonic() > self._complained_at.get(what, -COMPLAINT_SECONDS) + COMPLAINT_SECONDS:
            self._complained_at[what] = time.monotonic()
            self.get_logger().warning(f"dropping {what}: {cause}")

    def shared(self, name: str) -> str:
        return shared_topic(self.settings.fleet, f"gold/{name}")

    def header(self) -> Header:
        return Header(stamp=self.get_clock().now().to_msg(), frame_id=self.settings.frame)
