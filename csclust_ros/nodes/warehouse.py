"""The demo's world as a node: bodies, sensors, and what the robots say of their tasks."""

from __future__ import annotations

import math
from collections import defaultdict

import numpy as np
from geometry_msgs.msg import Pose, PoseArray
from rclpy.context import Context
from std_msgs.msg import Header

import csclust_ros.msg as msg
from csclust_ros.nodes import qos
from csclust_ros.nodes.drive import DriveNode
from csclust_ros.nodes.messages import point
from csclust_ros.nodes.runtime import Inbox
from csclust_ros.settings import RobotSettings
from csclust_ros.simulation import warehouse
from csclust_ros.teams.floor import Floor

AT_TASK = 1.6  # [m] within which a team of three has its places


class WarehouseNode(DriveNode):
    def __init__(self, context: Context, speed: float) -> None:
        usual, names = RobotSettings(), warehouse.NAMES
        floor = Floor(warehouse.floor_map(), usual.robot_radius)
        super().__init__(context, names, warehouse.POSITIONS, speed, usual.frame, floor)
        self._inboxes = {
            n: Inbox(self, msg.Coalition, f"{n}/coalition", qos.LATCHED) for n in names
        }
        self._coalitions: dict[str, msg.Coalition] = {}
        rng = np.random.default_rng(0)
        for name, position in zip(names, warehouse.POSITIONS, strict=True):
            if name.startswith("scout"):
                poses = [Pose(position=point(row)) for row in warehouse.observations(position, rng)]
                seen = PoseArray(header=Header(frame_id=usual.frame), poses=poses)
                self.create_publisher(PoseArray, f"{name}/observations", qos.LATCHED).publish(seen)

    def teams(self) -> dict[str, list[str]]:
        """The working robots by their own word of their task."""
        for name, inbox in self._inboxes.items():
            for coalition in inbox.take():
                self._coalitions[name] = coalition
        teams = defaultdict(list)
        for name in warehouse.NAMES:
            if name in self._coalitions and self._coalitions[name].task:
                teams[self._coalitions[name].task].append(name)
        return dict(sorted(teams.items()))

    def way_driven(self, name: str) -> float:
        row = warehouse.NAMES.index(name)
        return math.dist(self.bodies.positions[row], warehouse.POSITIONS[row])

    def has_arrived(self, name: str) -> bool:
        centre, row = self._coalitions[name].centre, warehouse.NAMES.index(name)
        is_near = math.dist(self.bodies.positions[row], (centre.x, centre.y)) < AT_TASK
        return is_near and not self.bodies.is_driving(row)

    def break_down(self, name: str) -> None:
        self.bodies.send(warehouse.NAMES.index(name), None)
        self._inboxes.pop(name).close()
        del self._coalitions[name]
