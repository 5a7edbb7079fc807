"""Records a running fleet, for machines without ros2 bag."""

from __future__ import annotations

from rclpy.clock import Clock, ClockType
from rclpy.context import Context
from rclpy.node import Node
from rclpy.qos import QoSProfile

import csclust_ros.msg as msg
from csclust_ros.files.bag_writer import BagWriter
from csclust_ros.nodes import qos
from csclust_ros.nodes.poses import POSE_CLASSES
from csclust_ros.nodes.runtime import Inbox
from csclust_ros.topics import NODE_NAME, is_position

OWN_CLASSES = {
    f"csclust_ros/msg/{kind.__name__}": kind
    for kind in (msg.Packet, msg.Charter, msg.Coalition, msg.Coalitions, msg.Members)
}


class RecorderNode(Node):
    """Takes every topic of this package's types, and the poses of robots that have them."""

    def __init__(self, context: Context, bag: BagWriter) -> None:
        super().__init__(f"{NODE_NAME}_recorder", context=context)
        self._bag = bag
        self._inboxes: dict[str, tuple[Inbox, str, str]] = {}
        wall = Clock(clock_type=ClockType.STEADY_TIME)
        self.create_timer(0.2, self._survey, clock=wall)
        self.create_timer(0.02, self.drain, clock=wall)

    def drain(self) -> None:
        now = self.get_clock().now().nanoseconds
        for topic, (inbox, kind, profile) in self._inboxes.items():
            for data in inbox.take():
                self._bag.write(topic, kind, profile, now, data)

    def _survey(self) -> None:
        topics = dict(self.get_topic_names_and_types())
        for topic in topics.keys() - self._inboxes.keys():
            of_a_robot = f"{topic.rpartition('/')[0]}/coalition" in topics
            if not (of_a_robot or OWN_CLASSES.keys() & topics[topic]):
                continue
            for publisher in self.get_publishers_info_by_topic(topic)[:1]:
                kind, profile = publisher.topic_type, qos.matching(publisher.qos_profile)
                if kind in OWN_CLASSES or is_position(topic, kind):
                    like = qos.BY_NAME[profile]
                    deep = QoSProfile(
                        depth=qos.MAX_QUEUE,
                        reliability=like.reliability,
                        durability=like.durability,
                    )
                    inbox = Inbox(self, (OWN_CLASSES | POSE_CLASSES)[kind], topic, deep, raw=True)
                    self._inboxes[topic] = inbox, kind, profile
