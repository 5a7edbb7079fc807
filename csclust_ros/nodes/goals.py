"""Connects the claims and goals of navigation/ to topics and to a navigator."""

from __future__ import annotations

import math

import numpy as np
from rclpy.node import Node
from rclpy.serialization import serialize_message
from std_msgs.msg import Header

import csclust_ros.msg as msg
from csclust_ros.nodes import qos
from csclust_ros.nodes.maps import MapSource
from csclust_ros.nodes.messages import pose_stamped
from csclust_ros.nodes.navigators import ActionNavigator, Navigator, TopicNavigator
from csclust_ros.nodes.runtime import Inbox
from csclust_ros.protocol.answer import Decision, Status
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.settings import RobotSettings
from csclust_ros.teams.dispatch import Dispatch
from csclust_ros.teams.floor import Floor, FloorMap
from csclust_ros.teams.slots import Claim, Slots
from csclust_ros.topics import shared_topic

CHOOSING_SECONDS = 0.25


class Goals:
    """Made when goals are first switched on. `problem` says what holds a goal back."""

    def __init__(
        self, node: Node, settings: RobotSettings, fleet: Fleet, name: str, maps: MapSource
    ) -> None:
        self.packets = self.bytes = 0
        self.problem = ""
        self._node, self._settings, self._fleet = node, settings, fleet
        self._name, self._maps = name, maps
        topic = shared_topic(settings.fleet, "claims")
        self._claims = node.create_publisher(msg.Claim, topic, qos.LOSSY)
        self._inbox = Inbox(node, msg.Claim, topic, qos.LOSSY_FROM_MANY)
        self._members = node.create_publisher(msg.Members, "members", qos.LATCHED)
        kind = ActionNavigator if settings.goal_interface == "action" else TopicNavigator
        self._navigator: Navigator = kind(node)
        self._floor: Floor | None = None
        self._floor_map: FloorMap | None = None
        self._listed: tuple[int, list[str]] | None = None
        self.stop(Header(frame_id=settings.frame))

    def stop(self, header: Header) -> None:
        """Cancel our own goal, if one is running, and forget every claim and timer."""
        settings, blur = self._settings, self._fleet.blur
        self._navigator.cancel()
        # The blur shifts a small coalition's centre when a member moves. Goals must not chase it.
        self._slots = Slots(self._name, settings.goal_spacing, settings.goal_deadband + 2 * blur)
        self._dispatch = Dispatch(settings.goal_deadband, settings.goal_interval)
        self._chosen_at = -math.inf
        self._inbox.take()
        self._list_members(header)

    def step(
        self, header: Header, now: float, position: np.ndarray | None, decided: Decision
    ) -> None:
        if now - self._chosen_at < CHOOSING_SECONDS:
            return
        self._chosen_at = now
        for heard in self._inbox.take():
            if heard.settings == self._fleet.digest:
                self._slots.hear(Claim(heard.sender, heard.coalition, (heard.x, heard.y)), now)
        floor = self._current_floor()
        if floor is None:
            self.problem = self._maps.problem
        elif position is None or decided.table is None or decided.status is not Status.AGREED:
            self.problem = "waiting for an agreed table"
        else:
            by_id = {row.id: np.array(row.centre) for row in decided.table.rows}
            self._slots.choose(floor, position, decided.coalition, by_id, now)
            self._pursue(header, now, position, by_id[decided.coalition])
        if claim := self._slots.to_send(now):
            self._broadcast(claim)
        self._list_members(header)

    def _pursue(self, header: Header, now: float, position: np.ndarray, centre: np.ndarray) -> None:
        navigator, goal = self._navigator, self._slots.goal(now)
        self.problem = navigator.obstacle()
        if self.problem or navigator.refused:
            self._dispatch.retry_soon()
        if self._slots.claim is None:
            self.problem = "the robot can reach no free place near its centre"
        if self.problem or goal is None:
            return
        if self._dispatch.is_due(goal, tuple(position), navigator.has_it_in_hand(), now):
            facing = math.atan2(centre[1] - goal[1], centre[0] - goal[0])
            navigator.send(pose_stamped(header, goal, facing))
            self._node.get_logger().info(f"goal ({goal[0]:.2f}, {goal[1]:.2f})")

    def _current_floor(self) -> Floor | None:
        floor_map, settings = self._maps.latest(), self._settings
        if floor_map is None and self._maps.is_offered:
            return None
        if self._floor is None or floor_map is not self._floor_map:
            arena = self._fleet.arena
            self._floor = Floor(arena, floor_map, settings.goal_spacing, settings.robot_radius)
            self._floor_map = floor_map
        return self._floor

    def _broadcast(self, claim: Claim) -> None:
        message = msg.Claim(sender=claim.sender, coalition=claim.coalition)
        message.settings, (message.x, message.y) = self._fleet.digest, claim.place
        datagram = serialize_message(message)
        self._claims.publish(datagram)
        self.packets, self.bytes = self.packets + 1, self.bytes + len(datagram)

    def _list_members(self, header: Header) -> None:
        listed = (self._slots.claim.coalition if self._slots.claim else -1, self._slots.members)
        if listed != self._listed:
            self._members.publish(
                msg.Members(header=header, coalition=listed[0], robot_ids=listed[1])
            )
            self._listed = listed
