"""Many robots as real nodes in one process: a node and publisher each, and one shared receiver."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import rclpy
from rclpy.context import Context
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.signals import SignalHandlerOptions

from csclust_ros.errors import InputError
from csclust_ros.msg import Packet
from csclust_ros.nodes.topics import PACKET_QUEUE, PACKETS, lossy
from csclust_ros.simulation.host import SLICES

try:
    from rclpy.event_handler import PublisherEventCallbacks
except ImportError:  # Humble
    from rclpy.qos_event import PublisherEventCallbacks  # type: ignore[no-redef]

DISCOVERY_SECONDS = 1.0  # lets recorders and other robots find the publishers before they speak


class LightNode(Node):
    """A node with no endpoints but those asked for: DDS costs grow with their number."""

    def __init__(self, name: str, namespace: str, context: Context) -> None:
        super().__init__(
            name,
            namespace=namespace,
            context=context,
            enable_rosout=False,
            start_parameter_services=False,
            parameter_overrides=[Parameter("start_type_description_service", value=False)],
        )

    def create_publisher(self, msg_type: Any, topic: str, *args: Any, **kwargs: Any) -> Any:
        if topic == "/parameter_events":  # rclpy has no switch for it
            return None
        return super().create_publisher(msg_type, topic, *args, **kwargs)


class DdsTransport:
    def __init__(self, names: Sequence[str], period: float, context: Context) -> None:
        quiet, qos = PublisherEventCallbacks(use_default_callbacks=False), lossy(1)
        self._nodes = [LightNode("csclust", name, context) for name in namespaces(names)]
        self._publishers = [
            node.create_publisher(Packet, PACKETS, qos, event_callbacks=quiet)
            for node in self._nodes
        ]
        self._radio = LightNode("csclust_radio", "", context)
        self._subscription = self._radio.create_subscription(
            Packet, PACKETS, lambda _: None, lossy(PACKET_QUEUE), raw=True
        )
        self._slice_seconds = period / SLICES
        time.sleep(DISCOVERY_SECONDS)
        self._slice_end = time.monotonic()

    def exchange(self, senders: Sequence[int], datagrams: Sequence[bytes]) -> list[bytes]:
        for sender, datagram in zip(senders, datagrams, strict=True):
            self._publishers[sender].publish(datagram)
        # A host that falls behind lets its robots' timers slip, and never bursts to catch up.
        now = time.monotonic()
        self._slice_end = max(self._slice_end + self._slice_seconds, now)
        time.sleep(self._slice_end - now)
        # An executor would rebuild its wait set for every packet.
        received: list[bytes] = []
        with self._subscription.handle:
            handle = self._subscription.handle
            while len(received) < PACKET_QUEUE and (taken := handle.take_message(Packet, True)):
                received.append(taken[0])
        return received


def namespaces(names: Sequence[str]) -> list[str]:
    """/r7 for the id 7, /scout for scout, and /robot_ROW for all if any id makes no such name."""
    plain = [f"/r{name}" if name[0].isdigit() else f"/{name}" for name in names]
    valid = all(re.fullmatch(r"/[A-Za-z](_?[A-Za-z0-9])*", name) for name in plain)
    if valid and len(set(plain)) == len(plain):
        return plain
    return [f"/robot_{row}" for row in range(len(names))]


def keep_discovery_on_localhost() -> None:
    """Call before ROS starts. A sourced distribution sets the range to SUBNET, so it is replaced."""
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
    os.environ.pop("ROS_STATIC_PEERS", None)
    if PublisherEventCallbacks.__module__ == "rclpy.qos_event":  # Humble has only the older switch
        os.environ["ROS_LOCALHOST_ONLY"] = "1"


@contextmanager
def dds_transport(
    names: Sequence[str], period: float, ros_args: Sequence[str]
) -> Iterator[DdsTransport]:
    context = Context()
    try:
        rclpy.init(
            args=["csclust", *ros_args],
            context=context,
            signal_handler_options=SignalHandlerOptions.NO,
        )
    except RuntimeError as error:
        raise InputError(f"ROS could not start: {error}") from None
    try:
        yield DdsTransport(names, period, context)
    finally:
        context.try_shutdown()
