"""Records a running fleet, for machines without ros2 bag.

No robot publishes its true position. Each says on /diagnostics where it takes that from, and the
recorder reads the same source.
"""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.clock import Clock, ClockType
from rclpy.context import Context
from rclpy.node import Node
from rclpy.serialization import serialize_message
from std_msgs.msg import Header

import csclust_ros.msg as msg
from csclust_ros.errors import InputError, printable
from csclust_ros.files.bag_writer import BagWriter
from csclust_ros.files.grids import GRID_TYPE
from csclust_ros.files.spaces import in_space, robot_space
from csclust_ros.nodes import qos
from csclust_ros.nodes.maps import AnyMap
from csclust_ros.nodes.messages import pose_stamped
from csclust_ros.nodes.poses import PoseSource, make_pose_source
from csclust_ros.nodes.runtime import Inbox
from csclust_ros.nodes.transforms import TF_TOPICS
from csclust_ros.settings import RobotSettings
from csclust_ros.topics import DIAGNOSTICS, DIAGNOSTICS_TYPE, NODE_NAME, RECORDED_POSITION
from csclust_ros.watching.fleet_state import is_ours, values_of

OWN_TYPES = "csclust_ros/msg/"


class RecorderNode(Node):
    """Takes every topic of this package's types, our diagnostics, a map, and robots' poses."""

    def __init__(self, context: Context, bag: BagWriter) -> None:
        super().__init__(f"{NODE_NAME}_recorder", context=context)
        self._bag = bag
        self._inboxes: dict[str, tuple[Inbox, str, str]] = {}
        self._subscribed: set[str] = set()  # ever
        self._diagnostics = Inbox(self, DiagnosticArray, DIAGNOSTICS, qos.LOSSY_FROM_MANY)
        self._map = AnyMap(self)
        self._robots: dict[str, tuple[PoseSource, str] | None] = {}  # with the frame, by namespace
        self._positions: dict[str, np.ndarray] = {}  # the last that were written
        wall = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(0.2, self._survey, clock=wall)
        self.create_timer(0.02, self.drain, clock=wall)

    def drain(self) -> None:
        now = self.get_clock().now()
        for namespace, robot in self._robots.items():
            position = robot[0].position(0) if robot else None
            if robot and position is not None and position is not self._positions.get(namespace):
                self._positions[namespace] = position
                pose = pose_stamped(Header(stamp=now.to_msg(), frame_id=robot[1]), position)
                topic, kind = f"{namespace}/{RECORDED_POSITION}", "geometry_msgs/msg/PoseStamped"
                self._bag.write(topic, kind, "latched", now.nanoseconds, serialize_message(pose))
        # Packets come last, so that a bag which ends here has those behind each of its decisions.
        for inbox, kind, profile in sorted(self._inboxes.values(), key=_is_packets):
            for data in inbox.take():
                self._bag.write(inbox.topic, kind, profile, now.nanoseconds, data)
        self._bag.flush()

    def _survey(self) -> None:
        topics, now = self.get_topic_names_and_types(), self.get_clock().now().nanoseconds
        self._map.survey(topics)
        if grid := self._map.take():
            self._bag.write(self._map.topic, GRID_TYPE, "latched", now, grid)
        for topic, kinds in topics:
            if kinds[0].startswith(OWN_TYPES):
                self._subscribe(topic, getattr(msg, kinds[0].removeprefix(OWN_TYPES), None))
        for array in (a for a in self._diagnostics.take() if any(map(is_ours, a.status))):
            self._bag.write(
                DIAGNOSTICS, DIAGNOSTICS_TYPE, "reliable", now, serialize_message(array)
            )
            if (values := values_of(array.status[0]))["pose_settings"]:
                self._follow(values["namespace"], values["pose_settings"])
        for source, _ in filter(None, self._robots.values()):
            self._survey_inputs(source)

    def _survey_inputs(self, source: PoseSource) -> None:
        try:
            source.survey()
        except RuntimeError:  # neither a process nor a bag can hold one topic under two types
            for topic in source.inputs.keys() & self._inboxes.keys():
                self._inboxes.pop(topic)[0].close()
                self.get_logger().warning(f"{topic} has a new type: only its positions are kept")
            return
        for topic, kind in source.inputs.items():
            self._subscribe(topic, kind)

    def _subscribe(self, topic: str, kind: Any) -> None:
        if topic in self._subscribed or kind is None:
            return
        publishers = self.get_publishers_info_by_topic(topic)
        profiles = {qos.matching(publisher.qos_profile) for publisher in publishers}
        # So that orders which no robot takes are heard too, though their sender is soon gone.
        if kind is msg.Orders and topic.endswith("/orders"):
            profiles.add("reliable")
        if profiles:
            profile = max(profiles, key=qos.weakness)  # the weakest hears them all
            inbox = Inbox(self, kind, topic, qos.deep(qos.BY_NAME[profile], qos.MAX_QUEUE), True)
            package = kind.__module__.partition(".")[0]
            self._inboxes[topic] = inbox, f"{package}/msg/{kind.__name__}", profile
            self._subscribed.add(topic)

    def _follow(self, namespace: str, described: str) -> None:
        if namespace not in self._robots:
            try:
                self._robots[namespace] = self._source(json.loads(described))
            except (InputError, ValueError, TypeError, RuntimeError) as error:
                self._robots[namespace] = None
                self.get_logger().warning(printable(f"no positions of {namespace}: {error}"))

    def _source(self, described: Mapping[str, Any]) -> tuple[PoseSource, str]:
        values = dict(described)
        moving, static = values.pop("tf_topics", TF_TOPICS)
        settings = RobotSettings(**values)
        space = robot_space(settings)
        source = make_pose_source(self, settings, space, (moving, static))
        return source, in_space(settings, space).frame


def _is_packets(subscription: tuple[Inbox, str, str]) -> bool:
    return subscription[1] == f"{OWN_TYPES}Packet"
