"""A topic of poses, and why it gives none."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from rclpy.node import Node

from csclust_ros.nodes import qos
from csclust_ros.nodes.matching_inbox import MatchingInbox
from csclust_ros.nodes.runtime import resolved
from csclust_ros.topics import FIX_TYPE


class PoseTopic(MatchingInbox):
    """It subscribes before there is a publisher, so as not to miss a first pose."""

    def __init__(
        self, node: Node, setting: str, name: str, types: Sequence[str], profile: str
    ) -> None:
        resolved(node, setting, name)
        super().__init__(node, name, types)
        self._profile = profile
        self._listen(("latched", "best_effort"))

    @property
    def problem(self) -> str:
        if self.is_offered:
            wanted, offered, weakness = self._profile, self._offers[self._type], qos.weakness
            if wanted != "auto" and all(weakness(wanted) < weakness(name) for name in offered):
                return f"QoS mismatch: pose_qos is {wanted}, but {self.topic} is {min(offered)}"
        elif FIX_TYPE in self._offers:
            return f"{self.topic} has GPS fixes: set pose_source to gps"
        elif self._offers:
            return f"{self.topic} has type {min(self._offers)}, not {' or '.join(self._types)}"
        return ""

    def _listen(self, profiles: Iterable[str]) -> None:
        super()._listen(profiles if self._profile == "auto" else [self._profile])
