"""A robot's skills, and whether it is available: from its live parameters and its battery."""

from __future__ import annotations

from rclpy.node import Node

from csclust_ros.nodes.matching_inbox import MatchingInbox
from csclust_ros.protocol.member import Member
from csclust_ros.settings import RobotSettings

_SKILLS = RobotSettings.specs()["skills"]


class Abilities:
    def __init__(self, node: Node) -> None:
        self._node, self._charging = node, False
        self._battery = MatchingInbox(node, "battery_state", ["sensor_msgs/msg/BatteryState"])

    @property
    def absence(self) -> str:
        """Why the robot is not available, if it is not."""
        if not self._node.get_parameter("available").value:
            return "its parameter available is false"
        return "its battery is charging" if self._charging else ""

    def survey(self) -> None:
        self._battery.survey()

    def update(self, member: Member) -> None:
        for state in self._battery.take():
            self._charging = state.power_supply_status == state.POWER_SUPPLY_STATUS_CHARGING
        member.available = not self.absence
        member.skills = frozenset(
            _SKILLS.checked("skills", self._node.get_parameter("skills").value)
        )
