"""Where the robot is in the arena: from a pose topic, tf, a GPS fix, or its projected state."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from rclpy.node import Node
from rclpy.time import Time

from csclust_ros.errors import InputError
from csclust_ros.files.geography import fix_degrees
from csclust_ros.files.projection import Projection, axis_places
from csclust_ros.files.spaces import Space
from csclust_ros.nodes.matching_inbox import first_offered
from csclust_ros.nodes.pose_topic import PoseTopic
from csclust_ros.nodes.transforms import TF_TOPICS, Transforms
from csclust_ros.settings import MAX_COORDINATE, RobotSettings, words
from csclust_ros.topics import FIX_TYPE, POSE_TYPES

STATE_TYPE = "std_msgs/msg/Float64MultiArray"
USUAL_POSES = ("amcl_pose", "pose")  # AMCL's and slam_toolbox's
USUAL_FIXES = ("fix", "gps/fix")


def make_pose_source(
    node: Node, settings: RobotSettings, space: Space, tf_topics: Sequence[str] = TF_TOPICS
) -> PoseSource:
    if settings.state_topic:
        if not isinstance(space, Projection):
            raise InputError(
                "state_topic is set, but projection is not: make one with csclust project"
            )
        return TopicState(node, settings, space)
    if settings.pose_source == "tf":
        return TfPose(node, settings, space, tf_topics)
    return (TopicFix if settings.pose_source == "gps" else TopicPose)(node, settings, space)


class PoseSource:
    """`problem` says why there is no position. An input that is refused ends the one before it."""

    def __init__(self, settings: RobotSettings, space: Space) -> None:
        self.heard_at = 0.0
        self._settings, self._space = settings, space
        self._columns: list[int] | slice = slice(None) if settings.state_topic else [0, 1]
        if isinstance(space, Projection) and not settings.state_topic:
            self._columns = axis_places(space.columns, "without state_topic, the pose")
        self._position: np.ndarray | None = None
        self._fault = ""

    @property
    def problem(self) -> str:
        return self._fault or f"waiting for {self._awaited}"

    @property
    def inputs(self) -> dict[str, Any]:
        """The topics that it reads, with their classes."""
        raise NotImplementedError

    def position(self, now: float) -> np.ndarray | None:
        try:
            if (values := self._read()) is not None:
                self._position, self.heard_at, self._fault = self._in_plane(values), now, ""
        except InputError as error:
            self._position, self._fault = None, f"refusing {self._awaited}: {error}"
        if self._position is not None and 0 < self._settings.pose_timeout < now - self.heard_at:
            self._position = None
            self._fault = f"waiting for {self._awaited}: the last one is older than pose_timeout"
        return self._position

    def described(self) -> dict[str, Any]:
        """The settings with which a recorder, in any namespace, finds the same positions."""
        names = ("pose_source", "pose_qos", "frame", "base_frame", "projection", "arena")
        values = {name: getattr(self._settings, name) for name in names}
        values["projection"] = values["projection"] and os.path.abspath(values["projection"])
        return {name: value for name, value in values.items() if value}

    def survey(self) -> None:
        """Look at the ROS graph. Called about once a second."""

    def reset(self) -> None:
        self._position, self._fault = None, ""

    @property
    def _awaited(self) -> str:
        raise NotImplementedError

    def _read(self) -> np.ndarray | None:
        """The x, y and z, the degrees or the state that came since the last call."""
        raise NotImplementedError

    def _in_plane(self, values: np.ndarray) -> np.ndarray:
        state = values[self._columns]
        with np.errstate(all="ignore"):
            position = self._space.to_plane(state[None])[0] if self._space else state
        if not np.abs(position).max() < MAX_COORDINATE:
            raise InputError("its position is NaN or out of range")
        return position


class TopicPose(PoseSource):
    content, setting, usual = "pose", "pose_topic", USUAL_POSES
    types: Sequence[str] = POSE_TYPES

    def __init__(self, node: Node, settings: RobotSettings, space: Space) -> None:
        super().__init__(settings, space)
        given = getattr(settings, self.setting)
        names = self.usual if given == "auto" else words(given) or [given]
        self._inboxes = [
            PoseTopic(node, self.setting, name, self.types, settings.pose_qos) for name in names
        ]

    @property
    def problem(self) -> str:
        return next(filter(None, (inbox.problem for inbox in self._inboxes)), super().problem)

    @property
    def inputs(self) -> dict[str, Any]:
        return {inbox.topic: inbox.kind for inbox in self._inboxes if inbox.is_offered}

    def described(self) -> dict[str, Any]:
        return super().described() | {self.setting: " ".join(i.topic for i in self._inboxes)}

    def survey(self) -> None:
        first_offered(self._inboxes)

    @property
    def _awaited(self) -> str:
        return f"a {self.content} on {' or '.join(inbox.topic for inbox in self._inboxes)}"

    def _read(self) -> np.ndarray | None:
        messages = next(filter(None, (inbox.take() for inbox in self._inboxes)), None)
        return self._values(messages) if messages else None

    def _values(self, messages: list[Any]) -> np.ndarray:
        newest = _newest(messages)
        frame, shared = newest.header.frame_id.lstrip("/"), self._settings.frame.lstrip("/")
        if frame != shared:
            raise InputError(
                f"it is in the frame {frame!r}, not {shared!r}; "
                "set pose_source to tf, or set frame if all robots really share that one"
            )
        position = getattr(newest.pose, "pose", newest.pose).position
        return np.array([position.x, position.y, position.z])


class TopicFix(TopicPose):
    content, usual, types = "fix", USUAL_FIXES, (FIX_TYPE,)

    def _values(self, messages: list[Any]) -> np.ndarray:
        if (degrees := fix_degrees(_newest(messages))) is None:
            raise InputError("the receiver has no fix")
        return np.array(degrees)


class TopicState(TopicPose):
    content, setting, types = "state", "state_topic", (STATE_TYPE,)

    def __init__(self, node: Node, settings: RobotSettings, projection: Projection) -> None:
        super().__init__(node, settings, projection)
        self._count = len(projection.columns)

    def _values(self, messages: list[Any]) -> np.ndarray:
        state = np.array(messages[-1].data[messages[-1].layout.data_offset :])
        if len(state) != self._count:
            raise InputError(
                f"it has {len(state)} values, but the projection has {self._count} columns"
            )
        return state


class TfPose(PoseSource):
    def __init__(
        self, node: Node, settings: RobotSettings, space: Space, topics: Sequence[str]
    ) -> None:
        super().__init__(settings, space)
        self._tree, self._stamp = Transforms(node, topics), None

    @property
    def inputs(self) -> dict[str, Any]:
        return dict.fromkeys(self._tree.topics, self._tree.kind)

    def described(self) -> dict[str, Any]:
        return super().described() | {"tf_topics": self._tree.topics}

    def reset(self) -> None:
        super().reset()
        self._tree.clear()
        self._stamp = None

    @property
    def _awaited(self) -> str:
        frames = f"from {self._settings.frame} to {self._settings.base_frame}"
        return f"a transform {frames} on {self._tree.topics[0]}"

    def _read(self) -> np.ndarray | None:
        self._tree.update()
        if (found := self._tree.find(self._settings.frame, self._settings.base_frame)) is None:
            return None
        # A chain of static transforms has no stamp, and never grows old.
        if found.header.stamp == self._stamp and Time.from_msg(found.header.stamp).nanoseconds:
            return None
        self._stamp = found.header.stamp
        position = found.transform.translation
        return np.array([position.x, position.y, position.z])


def _newest(messages: list[Any]) -> Any:
    return max(reversed(messages), key=lambda m: (m.header.stamp.sec, m.header.stamp.nanosec))
