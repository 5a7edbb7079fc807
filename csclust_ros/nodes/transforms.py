"""The tf tree, read when wanted."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from rclpy.node import Node
from rclpy.time import Time

from csclust_ros.errors import InputError
from csclust_ros.nodes import qos
from csclust_ros.nodes.runtime import Inbox

TF_TOPICS = ("/tf", "/tf_static")
QUEUE = 100  # as tf2's own listener has
MAX_FRAMES = 10_000


class Transforms:
    """tf2's listener would miss a volatile tf_static, as a bag may play it, and hide a NaN."""

    def __init__(self, node: Node, topics: Sequence[str] = TF_TOPICS) -> None:
        try:
            import tf2_ros
            from tf2_msgs.msg import TFMessage
        except ImportError:
            raise InputError("tf is needed, but tf2_ros is not installed") from None
        self.kind, self._failure = TFMessage, tf2_ros.TransformException
        self.topics: list[str] = [node.resolve_topic_name(topic) for topic in topics]
        self._buffer = tf2_ros.Buffer()
        self._moving = Inbox(node, TFMessage, topics[0], qos.deep(qos.LOSSY, QUEUE))
        self._static = [
            Inbox(node, TFMessage, topics[1], qos.deep(profile, QUEUE))
            for profile in (qos.LATCHED, qos.RELIABLE)
        ]
        self._links: dict[str, tuple[str, bool]] = {}  # a frame's parent, and whether that is sound

    def update(self) -> None:
        for inbox in (*self._static, self._moving):
            is_static = inbox is not self._moving
            keep = self._buffer.set_transform_static if is_static else self._buffer.set_transform
            for link in (link for message in inbox.take() for link in message.transforms):
                shift, turn = link.transform.translation, link.transform.rotation
                child = link.child_frame_id.lstrip("/")
                sound = math.isfinite(
                    shift.x + shift.y + shift.z + turn.x + turn.y + turn.z + turn.w
                )
                if child in self._links or len(self._links) < MAX_FRAMES:
                    self._links[child] = link.header.frame_id.lstrip("/"), sound
                if sound:
                    keep(link, "csclust")

    def find(self, target: str, source: str, stamp: Any = None) -> Any:
        """The TransformStamped at `stamp`, or else the latest. None if there is none yet."""
        target, source = target.lstrip("/"), source.lstrip("/")
        frame, passed = source, {target}
        while frame in self._links and frame not in passed:
            passed.add(frame)
            parent, sound = self._links[frame]
            if not sound:
                raise InputError(f"the one from {parent} to {frame} is not finite")
            frame = parent
        try:
            moment = Time.from_msg(stamp) if stamp else Time()
            return self._buffer.lookup_transform(target, source, moment)
        except self._failure:
            return None

    def clear(self) -> None:
        """Static transforms stay."""
        self._buffer.clear()
