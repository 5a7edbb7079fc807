"""A process for each robot, with a map and goals, and `csclust drive` for their bodies."""

from __future__ import annotations

import math
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped
from rclpy.node import Node

from csclust_ros import msg
from csclust_ros.benchmarks.processes import running
from csclust_ros.errors import InputError
from csclust_ros.nodes import qos
from csclust_ros.nodes.order_messages import to_message
from csclust_ros.nodes.runtime import Inbox, ros_context
from csclust_ros.protocol.arena import Point
from csclust_ros.protocol.wire import from_bytes
from csclust_ros.teams.ordering import Request
from csclust_ros.topics import shared_topic

ORDERS_TOPIC = "/bench/orders"  # which only the first robot hears
ARRIVED = 0.05  # [m]


class LiveFleet:
    def __init__(self, node: Node, processes: list[subprocess.Popen]) -> None:
        self.processes, self.alive = processes, list(range(len(processes)))
        self.coalitions = [msg.Coalition() for _ in processes]
        self.goals: list[list[Point]] = [[] for _ in processes]  # all that each robot has sent
        self.changes = 0  # of any robot's coalition
        self._node, self._positions = node, [(math.inf, math.inf)] * len(processes)
        self._orders = node.create_publisher(msg.Orders, ORDERS_TOPIC, qos.COMMANDS)
        self._inboxes = [
            (
                Inbox(node, msg.Coalition, f"/r{row}/coalition", qos.LATCHED),
                Inbox(node, PoseStamped, f"/r{row}/goal_pose", qos.COMMANDS),
                Inbox(node, PoseWithCovarianceStamped, f"/r{row}/amcl_pose", qos.LATCHED),
            )
            for row in self.alive
        ]

    @property
    def tasks(self) -> dict[int, str]:
        return {row: self.coalitions[row].task for row in self.alive}

    def is_agreed(self) -> bool:
        return all(self.coalitions[row].status == msg.Coalition.AGREED for row in self.alive)

    def have_goals(self) -> bool:
        """All but the teams of one, which get none."""
        sizes = Counter(coalition.id for coalition in self.coalitions)
        pairs = zip(self.coalitions, self.goals, strict=True)
        return any(self.goals) and all(goals or sizes[own.id] == 1 for own, goals in pairs)

    def have_arrived(self) -> bool:
        pairs = zip(self._positions, self.goals, strict=True)
        return all(math.dist(position, goals[-1]) < ARRIVED for position, goals in pairs if goals)

    def order(self, request: Request) -> None:
        self._orders.publish(to_message(request))

    def round_leader(self) -> int:
        inbox = Inbox(
            self._node, msg.Packet, shared_topic("", "packets"), qos.LOSSY_FROM_MANY, True
        )
        self.wait(8)
        leader = min(map(from_bytes, inbox.take()), key=lambda packet: packet.priority)
        inbox.close()
        return int(leader.sender[1:])

    def kill(self, rows: Iterable[int]) -> None:
        for row in rows:
            self.processes[row].kill()
            self.alive.remove(row)

    def wait(self, seconds: float) -> None:
        end = time.monotonic() + seconds
        self.seconds_until(lambda: time.monotonic() > end, seconds + 5)

    def seconds_until(self, holds: Callable[[], bool], most: float = 60) -> float:
        began = time.monotonic()
        while not holds():
            if time.monotonic() > began + most:
                raise InputError(f"the robots did not get there in {most:g} s")
            time.sleep(0.05)
            self._listen()
        return time.monotonic() - began

    def _listen(self) -> None:
        for row, (coalitions, goals, poses) in enumerate(self._inboxes):
            for coalition in coalitions.take():
                self.changes += coalition.id != self.coalitions[row].id
                self.coalitions[row] = coalition
            self.goals[row] += [(g.pose.position.x, g.pose.position.y) for g in goals.take()]
            for pose in poses.take():
                self._positions[row] = pose.pose.pose.position.x, pose.pose.pose.position.y


@contextmanager
def live_fleet(
    points: np.ndarray, map_file: Path, options: list[str], speed: float
) -> Iterator[LiveFleet]:
    words = ["csclust_ros", "robot", "--map-file", map_file, "--goals", "--goal-interface=topic"]
    commands = [[*words, *options, "--ros-args", "-r", f"__ns:=/r{n}"] for n in range(len(points))]
    commands[0] += ["-r", f"{shared_topic('', 'orders')}:={ORDERS_TOPIC}"]
    with TemporaryDirectory() as folder, ros_context([]) as context, running(commands) as robots:
        fleet, table = LiveFleet(Node("bench", context=context), robots), Path(folder) / "p.csv"
        np.savetxt(table, points, delimiter=",", header="x,y", comments="")
        bodies = ["csclust_ros", "drive", table, "--map-file", map_file, "--speed", speed]
        with running([bodies], settling=0):
            yield fleet
