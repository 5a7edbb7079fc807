"""Kinematic robots for demos: each reports its pose and drives to its goal, round any walls."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from rclpy.context import Context
from rclpy.node import Node
from std_msgs.msg import Header

from csclust_ros.nodes import qos
from csclust_ros.nodes.messages import occupancy_grid, point
from csclust_ros.nodes.runtime import Inbox
from csclust_ros.simulation.driving import Bodies
from csclust_ros.teams.floor import Floor, OpenFloor
from csclust_ros.topics import NODE_NAME, namespaces

STEP_SECONDS = 0.1


class DriveNode(Node):
    def __init__(
        self,
        context: Context,
        names: Sequence[str],
        points: np.ndarray,
        speed: float,
        frame: str,
        floor: OpenFloor,
    ) -> None:
        super().__init__(f"{NODE_NAME}_drive", context=context)
        spaces = [namespace.lstrip("/") for namespace in namespaces(names)]
        self.bodies, self._stride, self._frame = Bodies(points, floor), speed * STEP_SECONDS, frame
        if isinstance(floor, Floor):  # for csclust watch and csclust record
            grid = occupancy_grid(Header(frame_id=frame), floor.map)
            self.create_publisher(type(grid), "~/map", qos.LATCHED).publish(grid)
        self._goals = [
            Inbox(self, PoseStamped, f"{space}/goal_pose", qos.RELIABLE) for space in spaces
        ]
        self._poses = [
            self.create_publisher(PoseWithCovarianceStamped, f"{space}/amcl_pose", qos.LATCHED)
            for space in spaces
        ]
        for row in range(len(points)):
            self._publish(row)
        self.create_timer(STEP_SECONDS, self._step)

    def _step(self) -> None:
        for row, inbox in enumerate(self._goals):
            for goal in inbox.take():
                self.bodies.send(row, (goal.pose.position.x, goal.pose.position.y))
        for row in self.bodies.drive(self._stride):  # like AMCL, a robot at rest is silent
            self._publish(row)

    def _publish(self, row: int) -> None:
        message = PoseWithCovarianceStamped()
        message.header.stamp, message.header.frame_id = self.get_clock().now().to_msg(), self._frame
        message.pose.pose.position = point(self.bodies.positions[row])
        self._poses[row].publish(message)
