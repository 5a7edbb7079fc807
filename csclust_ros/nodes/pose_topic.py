"""A topic of poses, which follows the type and the QoS of whatever publishes on it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from rclpy.node import Node

from csclust_ros.nodes import qos
from csclust_ros.nodes.runtime import Inbox, resolved
from csclust_ros.topics import FIX_TYPE


class PoseTopic:
    """It subscribes before there is a publisher, so as not to miss a first pose."""

    def __init__(
        self, node: Node, setting: str, name: str, classes: Mapping[str, Any], profile: str
    ) -> None:
        self.name, self.problem, self.is_offered = resolved(node, setting, name), "", False
        self._node, self._given, self._classes, self._profile = node, name, classes, profile
        self._type = next(iter(classes))
        self._inboxes: dict[str, Inbox] = {}
        self._listen(self._type, {"latched", "best_effort"})

    @property
    def kind(self) -> Any:
        return self._classes[self._type]

    def take(self) -> list[Any]:
        return [message for inbox in self._inboxes.values() for message in inbox.take()]

    def close(self) -> None:
        while self._inboxes:
            self._inboxes.popitem()[1].close()

    def survey(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self.name)
        types = {publisher.topic_type for publisher in publishers}
        usable = [name for name in (self._type, *self._classes) if name in types]
        self.problem, self.is_offered = "", bool(usable)
        if usable:
            offered = {qos.matching(p.qos_profile) for p in publishers if p.topic_type == usable[0]}
            self._listen(usable[0], offered)
            wanted, strength = self._profile, list(qos.BY_NAME).index
            if wanted != "auto" and all(strength(wanted) < strength(name) for name in offered):
                self.problem = (
                    f"QoS mismatch: pose_qos is {wanted}, but {self.name} is {min(offered)}"
                )
        elif FIX_TYPE in types:
            self.problem = f"{self.name} has GPS fixes: set pose_source to gps"
        elif types:
            self.problem = f"{self.name} has type {min(types)}, not {' or '.join(self._classes)}"

    def _listen(self, type_name: str, offered: set[str]) -> None:
        wanted = offered if self._profile == "auto" else {self._profile}
        if type_name != self._type:  # one process cannot hold a topic under two types
            self.close()
        self._type = type_name
        # Inboxes of the same type stay, since one may hold the only pose that a robot at rest gets.
        for name in wanted - self._inboxes.keys():
            self._inboxes[name] = Inbox(self._node, self.kind, self._given, qos.BY_NAME[name])
