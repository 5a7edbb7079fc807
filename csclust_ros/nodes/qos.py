"""QoS profiles, named by purpose."""

from __future__ import annotations

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

MAX_QUEUE = 5000  # Fast DDS allows no more by default

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
LATCHED_BY_MANY = QoSProfile(depth=MAX_QUEUE, durability=DurabilityPolicy.TRANSIENT_LOCAL)
RELIABLE = QoSProfile(depth=1)
COMMANDS = QoSProfile(depth=10)  # not latched: a robot that boots must not take old orders for new
COMMANDS_FROM_MANY = QoSProfile(depth=MAX_QUEUE)
# Never retransmitted, so that a lost packet cannot hold up later ones.
LOSSY = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
LOSSY_FROM_MANY = QoSProfile(depth=MAX_QUEUE, reliability=ReliabilityPolicy.BEST_EFFORT)


def matching(offered: QoSProfile) -> str:
    """The key in BY_NAME of the strongest profile that hears this publisher."""
    if offered.reliability != ReliabilityPolicy.RELIABLE:
        return "best_effort"
    return "latched" if offered.durability == DurabilityPolicy.TRANSIENT_LOCAL else "reliable"


def weakness(name: str) -> int:
    """Of a key in BY_NAME. A profile hears publishers that are as weak as itself, or less."""
    return list(BY_NAME).index(name)


def deep(profile: QoSProfile, depth: int) -> QoSProfile:
    return QoSProfile(depth=depth, reliability=profile.reliability, durability=profile.durability)


BY_NAME = {"latched": LATCHED, "reliable": RELIABLE, "best_effort": LOSSY}  # strongest first
