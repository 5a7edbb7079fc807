"""Twelve real processes over UDP, ours and then the rival's. It prints what it measured as JSON.

parts/wire.py runs this in a network namespace of its own, whose loopback carries nothing else.
"""

from __future__ import annotations

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from std_msgs.msg import Header

from csclust_ros import msg
from csclust_ros.errors import InputError
from csclust_ros.nodes import qos
from csclust_ros.nodes.messages import pose_stamped
from csclust_ros.nodes.runtime import Inbox, ros_context
from csclust_ros.topics import shared_topic

ROBOTS, GROUPS = 12, 3
PLACES = (
    np.array([(10, 10), (40, 12), (25, 40)])[np.arange(ROBOTS) % GROUPS]
    + np.c_[np.arange(ROBOTS) // GROUPS * 0.7, np.zeros(ROBOTS)]
)
FAR_SPOT = (25, 22)  # from every group
DISCOVERY_SECONDS, MAX_WAIT_SECONDS = 20.0, 90.0
MOVES, DEATHS = 10, 3


class Watcher:
    """Gives each robot its pose, and knows each one's latest table."""

    def __init__(self, node: Node) -> None:
        self._node, self.alive = node, list(range(ROBOTS))
        self._poses = [
            node.create_publisher(PoseStamped, f"/r{row}/amcl_pose", qos.LATCHED)
            for row in self.alive
        ]
        self._inboxes: list[Inbox] = []
        self._tables: dict[int, msg.Coalitions] = {}
        for row in self.alive:
            self.put(row, PLACES[row])

    def put(self, row: int, place: Sequence[float]) -> None:
        self._poses[row].publish(pose_stamped(Header(frame_id="map"), place))

    def seconds_until(self, holds: Callable[[msg.Coalitions], bool]) -> float:
        """Until every live robot is agreed on such a table."""
        self._inboxes = self._inboxes or [
            Inbox(self._node, msg.Coalitions, f"/r{row}/coalitions", qos.LATCHED)
            for row in self.alive
        ]
        began = time.monotonic()
        while (waited := time.monotonic() - began) < MAX_WAIT_SECONDS:
            self._tables.update((row, t) for row in self.alive for t in self._inboxes[row].take())
            tables = [self._tables.get(row) for row in self.alive]
            if all(t and t.status == msg.Coalition.AGREED and holds(t) for t in tables):
                return waited
            time.sleep(0.01)
        raise InputError(f"the robots did not agree in {MAX_WAIT_SECONDS:g} s")

    def counts_the_living(self, table: msg.Coalitions) -> bool:
        sizes = np.bincount(np.array(self.alive) % GROUPS) / len(self.alive)
        return len(table.shares) == GROUPS and np.allclose(sorted(table.shares), sorted(sizes))


def wire_rates(seconds: float) -> dict[str, float]:
    """For each robot in a second: all that crosses the loopback, with IP and UDP headers."""

    def counters() -> np.ndarray:
        return np.array(Path("/proc/net/dev").read_text().split("lo:")[1].split()[:2], float)

    before = counters()
    time.sleep(seconds)
    return dict(zip(("bytes", "datagrams"), (counters() - before) / seconds / ROBOTS, strict=True))


@contextmanager
def running(
    commands: Sequence[Sequence[object]], settling: float = DISCOVERY_SECONDS
) -> Iterator[list[subprocess.Popen]]:
    quiet: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    processes = [
        subprocess.Popen([sys.executable, "-m", *map(str, words)], **quiet) for words in commands
    ]
    try:
        time.sleep(settling)
        yield processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def ours(node: Node, seconds: float, rng: np.random.Generator) -> dict[str, float]:
    watcher, words = Watcher(node), ["csclust_ros", "robot", "--arena", 0, 0, 50, 50, "--ros-args"]
    with running([[*words, "-r", f"__ns:=/r{row}"] for row in range(ROBOTS)]) as processes:
        rates = wire_rates(seconds)  # before this process subscribes to anything
        packets = Inbox(node, msg.Packet, shared_topic("", "packets"), qos.LOSSY_FROM_MANY, True)
        watcher.seconds_until(watcher.counts_the_living)
        time.sleep(2)
        packets.take()
        time.sleep(seconds)
        rates["packets"] = len(packets.take()) / seconds / ROBOTS
        moves, deaths = [], []
        for number in range(MOVES):
            time.sleep(rng.uniform(1, 4))
            away = number % 2 == 0
            watcher.put(0, FAR_SPOT if away else PLACES[0])
            moves.append(watcher.seconds_until(lambda t, k=GROUPS + away: len(t.ids) == k))  # type: ignore[misc]
        for _ in range(DEATHS):
            time.sleep(rng.uniform(1, 4))
            processes[watcher.alive.pop()].kill()
            deaths.append(watcher.seconds_until(watcher.counts_the_living))
    return rates | {"move": max(moves), "death": max(deaths)}


def rival(seconds: float) -> dict[str, float]:
    module = "csclust_ros.benchmarks.baselines.pose_node"
    with running([[module, f"r{row}", *place, GROUPS] for row, place in enumerate(PLACES)]):
        return wire_rates(seconds)


def main(seconds: float, seed: int) -> None:
    with ros_context([]) as context:
        node = Node("bench", context=context)
        theirs = rival(seconds)  # first, or killed robots would still be sent to for a while
        time.sleep(DISCOVERY_SECONDS)
        print(
            json.dumps({"rival": theirs, "ours": ours(node, seconds, np.random.default_rng(seed))})
        )


if __name__ == "__main__":
    main(float(sys.argv[1]), int(sys.argv[2]))
