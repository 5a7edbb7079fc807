"""What all our nodes share: starting and stopping ROS, and reading topics without callbacks."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.context import Context
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.signals import SignalHandlerOptions

from csclust_ros.errors import InputError
from csclust_ros.share import share_path
from csclust_ros.topics import MAX_DOMAIN_ID

try:
    from rclpy import event_handler as events
except ImportError:  # Humble
    from rclpy import qos_event as events

NO_EVENTS = events.PublisherEventCallbacks(use_default_callbacks=False)
PROFILE_VARIABLES = ("FASTDDS_DEFAULT_PROFILES_FILE", "FASTRTPS_DEFAULT_PROFILES_FILE")


class _Unscheduled(ReentrantCallbackGroup):
    def can_execute(self, entity: Any) -> bool:
        return False


class Inbox:
    """A subscription that is read when wanted. An executor would wake for every message."""

    def __init__(
        self, node: Node, kind: Any, topic: str, qos: QoSProfile, raw: bool = False
    ) -> None:
        self._node, self._kind, self._raw, self._depth = node, kind, raw, qos.depth
        self._subscription = node.create_subscription(
            kind, topic, lambda _: None, qos, callback_group=_Unscheduled(), raw=raw
        )
        self.topic: str = self._subscription.topic_name

    def take(self) -> list[Any]:
        messages: list[Any] = []
        handle = self._subscription.handle
        with handle:
            while len(messages) < self._depth and (
                taken := handle.take_message(self._kind, self._raw)
            ):
                messages.append(taken[0])
        return messages

    def close(self) -> None:
        self._node.destroy_subscription(self._subscription)


def resolved(node: Node, setting: str, name: str) -> str:
    try:
        return node.resolve_topic_name(name)
    except RuntimeError:
        raise InputError(f"{setting} = {name}, which is no topic name") from None


def keep_discovery_on_localhost() -> None:
    """Call before ROS starts. It replaces the SUBNET that a sourced distribution sets."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ.pop("ROS_STATIC_PEERS", None)
    if events.__name__ == "rclpy.qos_event":  # Humble has only the older switch
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


def switch_off_type_lookup() -> None:
    """Call before ROS starts. config/fastdds.xml says why; a user's own profile is left alone."""
    if not any(map(os.environ.get, PROFILE_VARIABLES)):
        os.environ["FASTDDS_DEFAULT_PROFILES_FILE"] = str(share_path("config/fastdds.xml"))


@contextmanager
def ros_context(ros_args: Sequence[str]) -> Iterator[Context]:
    """Signals are left to the command, so the context still works during its clean-up."""
    domain = os.environ.get("ROS_DOMAIN_ID", "").strip() or "0"
    if not domain.isdecimal() or int(domain) > MAX_DOMAIN_ID:
        raise InputError(f"ROS_DOMAIN_ID = {domain!r}, but it must be from 0 to {MAX_DOMAIN_ID}")
    switch_off_type_lookup()
    context = Context()
    context.ros_args = ros_args  # rcl does not tell a node which files it was given
    try:
        rclpy.init(
            args=["csclust", *ros_args],
            context=context,
            signal_handler_options=SignalHandlerOptions.NO,
        )
    except RuntimeError as error:
        cause = re.sub(r",? at \S+:\d+", "", str(error))
        raise InputError(f"ROS could not start: {cause}") from None
    try:
        yield context
    finally:
        context.try_shutdown()


def executor_for(node: Node) -> SingleThreadedExecutor:
    executor = SingleThreadedExecutor(context=node.context)
    executor.add_node(node)
    return executor


def seconds(node: Node) -> float:
    return node.get_clock().now().nanoseconds / 1e9
