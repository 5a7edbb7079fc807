"""What the servers that can drive the robot are doing, as their status topics tell."""

from __future__ import annotations

import math

from action_msgs.msg import GoalStatus, GoalStatusArray
from rclpy.node import Node

from csclust_ros.nodes import qos
from csclust_ros.nodes.runtime import Inbox

NAVIGATOR = "navigate_to_pose"
MISSIONS = (
    *("navigate_through_poses", "follow_waypoints", "follow_gps_waypoints", "follow_object"),
    *("dock_robot", "undock_robot", "assisted_teleop"),
)
HELPERS = ("follow_path", "spin", "backup", "drive_on_heading", "wait")  # a navigator calls these
ACTIVE = (GoalStatus.STATUS_ACCEPTED, GoalStatus.STATUS_EXECUTING, GoalStatus.STATUS_CANCELING)
HEARING_SECONDS = 0.5  # for a server's stored status to come, once it has been found


class Server:
    def __init__(self, node: Node, name: str) -> None:
        self.name, self.starts = name, 0
        self.goals: dict[bytes, int] = {}  # the status of each, by its id
        self._node, self._topic = node, f"{node.resolve_topic_name(name)}/_action/status"
        self._inbox: Inbox | None = None
        self._publishers: set[bytes] = set()
        self._found_at = -math.inf

    def update(self, now: float) -> None:
        """A killed server stays in the graph for 20 s. Only its successor shows that it is gone."""
        found = self._node.get_publishers_info_by_topic(self._topic)
        publishers = {bytes(publisher.endpoint_gid) for publisher in found}
        is_new = bool(publishers - self._publishers)
        if self._inbox and (is_new or not publishers):
            self._inbox.close()
            self._inbox, self.goals = None, {}
        if is_new:  # a new subscription gets the stored status of live servers alone
            self._inbox = Inbox(self._node, GoalStatusArray, self._topic, qos.LATCHED)
            self._found_at, self.starts = now, self.starts + 1
        self._publishers = publishers
        for message in self._inbox.take() if self._inbox else ():
            self.goals = {bytes(s.goal_info.goal_id.uuid): s.status for s in message.status_list}

    def active(self) -> set[bytes]:
        return {key for key, status in self.goals.items() if status in ACTIVE}

    def is_heard(self, now: float) -> bool:
        return bool(self.goals) or not 0 <= now - self._found_at < HEARING_SECONDS
