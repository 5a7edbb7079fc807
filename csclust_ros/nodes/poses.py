"""Where the robot is in the arena: from a pose topic, from tf, or from its projected state."""

from __future__ import annotations

from typing import Any, ClassVar

import numpy as np
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.time import Time
from std_msgs.msg import Float64MultiArray

from csclust_ros.errors import InputError
from csclust_ros.files.projection import Projection, axis_places
from csclust_ros.nodes import qos
from csclust_ros.nodes.runtime import Inbox
from csclust_ros.settings import MAX_COORDINATE, RobotSettings
from csclust_ros.topics import POSE_TYPES

POSE_CLASSES = dict(
    zip(POSE_TYPES, (PoseWithCovarianceStamped, PoseStamped, Odometry), strict=True)
)


def make_pose_source(
    node: Node, settings: RobotSettings, projection: Projection | None
) -> PoseSource:
    if not settings.state_topic:
        return (TfPose if settings.pose_source == "tf" else TopicPose)(node, settings, projection)
    if projection is None:
        raise InputError("state_topic is set, but projection is not: make one with csclust project")
    return TopicState(node, settings, projection)


class PoseSource:
    """`problem` says why there is no position."""

    def __init__(
        self, settings: RobotSettings, awaited: str, projection: Projection | None
    ) -> None:
        self._settings, self._awaited, self._projection = settings, awaited, projection
        self._columns: list[int] | slice = slice(None) if settings.state_topic else [0, 1]
        if projection and not settings.state_topic:
            self._columns = axis_places(projection.columns, "without state_topic, the pose")
        self._position: np.ndarray | None = None
        self._heard_at = 0.0
        self.problem = f"waiting for {awaited}"

    def position(self, now: float) -> np.ndarray | None:
        if (values := self._read()) is not None:
            state = values[self._columns]
            with np.errstate(all="ignore"):
                position = self._projection.to_plane(state) if self._projection else state
            if np.abs(position).max() < MAX_COORDINATE:
                self._position, self._heard_at = position, now
            else:
                self.problem = f"refusing {self._awaited}: its position is {position.tolist()}"
        if self._position is not None and 0 < self._settings.pose_timeout < now - self._heard_at:
            self._position = None
            self.problem = f"waiting for {self._awaited}: the last one is older than pose_timeout"
        return self._position

    def survey(self) -> None:
        """Look at the ROS graph. Called about once a second."""

    def reset(self) -> None:
        self._position, self.problem = None, f"waiting for {self._awaited}"

    def _read(self) -> np.ndarray | None:
        """The x, y and z, or the state, that came since the last call."""
        raise NotImplementedError


class TopicPose(PoseSource):
    """Follows the type and the QoS of whatever publishes on the topic."""

    content = "pose"
    classes: ClassVar[dict[str, Any]] = POSE_CLASSES

    def __init__(self, node: Node, settings: RobotSettings, projection: Projection | None) -> None:
        self._name = settings.state_topic or settings.pose_topic
        try:
            self._node, self._topic = node, node.resolve_topic_name(self._name)
        except RuntimeError:
            raise InputError(
                f"{self.content}_topic = {self._name}, which is no topic name"
            ) from None
        super().__init__(settings, f"a {self.content} on {self._topic}", projection)
        self._kind = next(iter(self.classes))
        self._inboxes: dict[str, Inbox] = {}
        self._listen(self._kind, {"latched", "best_effort"})

    def survey(self) -> None:
        publishers = self._node.get_publishers_info_by_topic(self._topic)
        kinds = {publisher.topic_type for publisher in publishers}
        usable = [kind for kind in (self._kind, *self.classes) if kind in kinds]
        if not usable:
            if kinds:
                self.problem = (
                    f"{self._topic} has type {min(kinds)}, not {' or '.join(self.classes)}"
                )
            return
        offered = {qos.matching(p.qos_profile) for p in publishers if p.topic_type == usable[0]}
        self._listen(usable[0], offered)
        wanted, strength = self._settings.pose_qos, list(qos.BY_NAME).index
        if wanted != "auto" and all(strength(wanted) < strength(name) for name in offered):
            self.problem = (
                f"QoS mismatch: pose_qos is {wanted}, but {self._topic} is {min(offered)}"
            )

    def _listen(self, kind: str, offered: set[str]) -> None:
        wanted = offered if self._settings.pose_qos == "auto" else {self._settings.pose_qos}
        if kind != self._kind:  # one process cannot hold a topic under two types
            while self._inboxes:
                self._inboxes.popitem()[1].close()
        self._kind = kind
        # Inboxes of the same type stay, since one may hold the only pose that a robot at rest gets.
        for name in wanted - self._inboxes.keys():
            self._inboxes[name] = Inbox(
                self._node, self.classes[kind], self._name, qos.BY_NAME[name]
            )

    def _read(self) -> np.ndarray | None:
        messages: list[Any] = [m for inbox in self._inboxes.values() for m in inbox.take()]
        return self._newest(messages) if messages else None

    def _newest(self, messages: list[Any]) -> np.ndarray | None:
        newest = max(messages, key=lambda m: (m.header.stamp.sec, m.header.stamp.nanosec))
        frame, shared = newest.header.frame_id.lstrip("/"), self._settings.frame.lstrip("/")
        if frame != shared:
            self.problem = (
                f"refusing {self._awaited}: it is in the frame {frame!r}, not {shared!r}; "
                "set pose_source to tf, or set frame if all robots really share that one"
            )
            return None
        position = getattr(newest.pose, "pose", newest.pose).position
        return np.array([position.x, position.y, position.z])


class TopicState(TopicPose):
    content = "state"
    classes: ClassVar = {"std_msgs/msg/Float64MultiArray": Float64MultiArray}

    def __init__(self, node: Node, settings: RobotSettings, projection: Projection) -> None:
        super().__init__(node, settings, projection)
        self._count = len(projection.columns)

    def _newest(self, messages: list[Any]) -> np.ndarray | None:
        state = np.array(messages[-1].data[messages[-1].layout.data_offset :])
        if len(state) != self._count:
            self.problem = (
                f"refusing {self._awaited}: it has {len(state)} values, "
                f"but the projection has {self._count} columns"
            )
            return None
        return state


class TfPose(PoseSource):
    def __init__(self, node: Node, settings: RobotSettings, projection: Projection | None) -> None:
        try:
            import tf2_ros
        except ImportError:
            raise InputError("pose_source = tf, but tf2_ros is not installed") from None
        between = f"from {settings.frame} to {settings.base_frame}"
        awaited = f"a transform {between} on {node.resolve_topic_name('/tf')}"
        super().__init__(settings, awaited, projection)
        self._failure = tf2_ros.TransformException
        self._buffer = tf2_ros.Buffer()
        self._listener = tf2_ros.TransformListener(self._buffer, node)
        self._stamp = None

    def reset(self) -> None:
        super().reset()
        self._buffer.clear()
        self._stamp = None

    def _read(self) -> np.ndarray | None:
        frames = (frame.lstrip("/") for frame in (self._settings.frame, self._settings.base_frame))
        try:
            found = self._buffer.lookup_transform(*frames, Time())  # the latest, without waiting
        except self._failure:
            return None
        # A chain of static transforms has no stamp, and never grows old.
        if found.header.stamp == self._stamp and Time.from_msg(found.header.stamp).nanoseconds:
            return None
        self._stamp = found.header.stamp
        position = found.transform.translation
        return np.array([position.x, position.y, position.z])
