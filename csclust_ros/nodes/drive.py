"""Kinematic robots for demos: each reports its pose and drives to its goal, round any walls."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from rclpy.context import Context
from rclpy.node import Node

from csclust_ros.nodes import qos
from csclust_ros.nodes.messages import point
from csclust_ros.nodes.runtime import Inbox
from csclust_ros.protocol.arena import Point
from csclust_ros.teams.floor import OpenFloor, advance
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
        self._positions, self._floor = points.copy(), floor
        self._routes: list[list[Point]] = [[] for _ in names]
        self._stride, self._frame = speed * STEP_SECONDS, frame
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
                end = goal.pose.position.x, goal.pose.position.y
                self._routes[row] = self._floor.route(tuple(self._positions[row]), end)
            if self._routes[row]:  # like AMCL, a robot at rest is silent
                self._positions[row] = advance(
                    self._positions[row], self._routes[row], self._stride
                )
                self._publish(row)

    def _publish(self, row: int) -> None:
        message = PoseWithCovarianceStamped()
        message.header.stamp, message.header.frame_id = self.get_clock().now().to_msg(), self._frame
        message.pose.pose.position = point(self._positions[row])
        self._poses[row].publish(message)
