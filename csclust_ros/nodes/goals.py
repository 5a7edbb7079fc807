"""Hands the goal that the fleet has given a robot to its navigator."""

from __future__ import annotations

import math

from rclpy.node import Node
from std_msgs.msg import Header

from csclust_ros.nodes.messages import pose_stamped
from csclust_ros.nodes.navigators import ActionNavigator, Navigator, TopicNavigator
from csclust_ros.protocol.answer import Decision, Status
from csclust_ros.protocol.arena import Point
from csclust_ros.protocol.robot import Robot
from csclust_ros.protocol.table import FREE
from csclust_ros.settings import RobotSettings
from csclust_ros.teams.dispatch import Dispatch

CHOOSING_SECONDS = 0.25


class Goals:
    """Made when goals are first switched on. `problem` says what keeps the robot from its goal."""

    def __init__(self, node: Node, settings: RobotSettings) -> None:
        self.problem = ""
        self._node, self._settings = node, settings
        kind = ActionNavigator if settings.goal_interface == "action" else TopicNavigator
        self._navigator: Navigator = kind(node)
        self.stop()

    def stop(self) -> None:
        """Cancel our own goal, if one is running, and forget every timer."""
        self._navigator.cancel()
        self._dispatch = Dispatch(self._settings.goal_deadband, self._settings.goal_interval)
        self._chosen_at, self._version = -math.inf, 0
        self._reached: Point | None = None

    def step(self, header: Header, now: float, robot: Robot, decided: Decision) -> None:
        # A robot that has only lost touch with the fleet drives on.
        called_off = decided.status is Status.AGREED or not robot.member.available
        if self._dispatch.sent and decided.goal is None and called_off:
            self.stop()
        if now - self._chosen_at < CHOOSING_SECONDS:
            return
        self._chosen_at, self.problem = now, ""
        self._navigator.update(now)
        if not robot.member.available:
            return
        if robot.position is None or decided.status is not Status.AGREED:
            self.problem = "no goal: waiting for an agreed table"
        elif decided.goal:
            self._pursue(header, now, robot, decided)
        elif _is_owed_a_goal(robot, decided):
            self.problem = "no goal: the robot can reach no free place near its centre"

    def _pursue(self, header: Header, now: float, robot: Robot, decided: Decision) -> None:
        navigator, dispatch = self._navigator, self._dispatch
        goal, position, walls = decided.goal, robot.position, robot.fleet.floor
        assert goal and position
        if self._has_arrived(robot, position, goal):
            return
        if decided.orders.version != self._version:
            self._version = decided.orders.version
            dispatch.hurry()
        obstacle = navigator.obstacle()
        if obstacle:
            dispatch.retry_soon()
        elif walls and goal != dispatch.sent and math.isinf(walls.detour(position, goal)):
            obstacle = "this robot's map has no path to it, so the leader's map must differ"
        self.problem = f"no goal: {obstacle}" if obstacle else navigator.trouble()
        if obstacle or navigator.is_listening:
            return
        if navigator.has_lost_it:
            dispatch.write_off()
        if dispatch.is_due(goal, position, navigator.has_it_in_hand, now):
            facing = math.atan2(decided.centre[1] - goal[1], decided.centre[0] - goal[0])
            navigator.send(pose_stamped(header, goal, facing))
            self._node.get_logger().info(f"goal ({goal[0]:.2f}, {goal[1]:.2f})")

    def _has_arrived(self, robot: Robot, position: Point, goal: Point) -> bool:
        """It has until it is a whole place away, so that a wavering pose brings no new goal."""
        gap, settings = math.dist(position, goal), self._settings
        if gap <= settings.goal_deadband and goal == self._dispatch.sent:
            self._reached = goal
        elif goal == self._reached and gap > settings.goal_deadband + settings.goal_spacing:
            robot.member.leave_goal()
        return goal == self._reached


def _is_owed_a_goal(robot: Robot, decided: Decision) -> bool:
    """Whether it asked for one in the round that gave this table, and is in a team that drives."""
    duty, table = robot.round.own.duty, decided.table
    asked = duty.drives and not (duty.settling or duty.goal) and decided.round == robot.round.number
    in_team = table and decided.row != FREE and (table.rows[decided.row].weight > 1 or decided.task)
    return bool(asked and in_team)
