"""Topic names and the QoS that goes with each."""

from __future__ import annotations

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

# Absolute, because robots in different namespaces must meet on it.
PACKETS = "/csclust/packets"
PACKET_QUEUE = 5000  # Fast DDS allows no more by default


def lossy(depth: int) -> QoSProfile:
    """Never retransmits, so that a lost packet cannot hold up later ones."""
    return QoSProfile(
        depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT, durability=DurabilityPolicy.VOLATILE
    )
