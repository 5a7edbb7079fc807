"""One stand-alone robot among 20 others, which this process plays over DDS."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from csclust_ros.benchmarks.figures import ISOLATION, Bench, Figure
from csclust_ros.benchmarks.trial import Trial
from csclust_ros.benchmarks.usage import cpu_seconds, peak_megabytes
from csclust_ros.decoding.selection import make_fleet
from csclust_ros.errors import InputError
from csclust_ros.protocol.answer import Status
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.orders import NO_ORDERS, Orders
from csclust_ros.protocol.packet import MAX_NAME_BYTES
from csclust_ros.protocol.wire import from_bytes, to_bytes
from csclust_ros.settings import MAX_CLUSTERS, Settings
from csclust_ros.simulation.graphs import RandomGraph, RangeGraph
from csclust_ros.simulation.playback import make_host
from csclust_ros.simulation.scenes import tight_groups
from csclust_ros.teams.assembly import make_robots

ARENA = Arena(-10, -10, 10, 10)
NEIGHBOURS = 20


def among_neighbours(seed: int, seconds: float) -> tuple[float, ...]:
    """Percent of a core, peak megabytes, and seconds from the pose to the first agreed answer."""
    from geometry_msgs.msg import PoseWithCovarianceStamped
    from rclpy.node import Node

    from csclust_ros.msg import Coalition
    from csclust_ros.nodes import messages, qos
    from csclust_ros.nodes.runtime import Inbox, ros_context
    from csclust_ros.nodes.swarm import Swarm

    rng = np.random.default_rng([seed, 2])
    points = ARENA.from_unit(tight_groups(rng, NEIGHBOURS, 4).points)
    fleet, names = make_fleet(Settings(), ARENA), [f"n{row}" for row in range(NEIGHBOURS)]
    robots = make_robots(fleet, names, seed)
    command = [sys.executable, "-m", "csclust_ros", "robot", "--arena", "-10", "-10", "10", "10"]
    process = subprocess.Popen(
        [*command, "--ros-args", "-r", "__ns:=/r0"], stderr=subprocess.DEVNULL
    )
    try:
        with ros_context([]) as context:
            node = Node("bench", context=context)
            poses = node.create_publisher(PoseWithCovarianceStamped, "/r0/amcl_pose", qos.LATCHED)
            answers = Inbox(node, Coalition, "/r0/coalition", qos.LATCHED)
            swarm = Swarm(context, robots, None, markers=False, bag=None)
            host = make_host(robots, RandomGraph(1.0), 0, seed, swarm)
            host.show(np.arange(NEIGHBOURS), points)

            def run_for(duration: float) -> None:
                end = time.monotonic() + duration
                while time.monotonic() < end:
                    host.advance()

            run_for(rng.uniform(3, 6))
            # The robot stands apart, so only a table made with its measurement fits it.
            spots = ARENA.from_unit(rng.random((50, 2)))
            spot = spots[np.linalg.norm(spots[:, None] - points, axis=2).min(axis=1).argmax()]
            pose = PoseWithCovarianceStamped()
            pose.header.frame_id, pose.pose.pose.position = "map", messages.point(spot)
            poses.publish(pose)
            posed = time.monotonic()
            while not any(answer.status == Status.AGREED for answer in answers.take()):
                host.advance()
                if time.monotonic() > posed + 60:
                    raise InputError("the robot under test gave no agreed answer in 60 s")
            latency = time.monotonic() - posed
            run_for(6)  # past the imports of its second round
            before = cpu_seconds(process.pid)
            run_for(seconds)
            share = (cpu_seconds(process.pid) - before) / seconds
            return 100 * share, peak_megabytes(process.pid), latency
    finally:
        process.terminate()
        process.wait()


def longest_packet(seed: int) -> int:
    """With the longest id, sketch and table, and a roster that takes many packets to relay."""
    points = np.random.default_rng(seed).random((300, 2))
    lengths: list[int] = []

    def listen(datagrams: Sequence[bytes]) -> list[bytes]:
        renamed = (replace(from_bytes(d), sender="x" * MAX_NAME_BYTES) for d in datagrams)
        lengths.extend(len(to_bytes(packet)) for packet in renamed)
        return []

    for orders in (NO_ORDERS, Orders(equal_sizes=True)):
        trial = Trial(points, seed, graph=RangeGraph(0.3), clusters=MAX_CLUSTERS, orders=orders)
        trial.transport.intruder = listen
        trial.round()
    return max(lengths)


def centre_error(seed: int, members: int) -> tuple[float, ...]:
    scene = tight_groups(np.random.default_rng([seed, 2]), 3 * members, 3)
    decided = Trial(scene.points, seed, clusters=3).round()
    means = np.array([scene.points[scene.labels == label].mean(axis=0) for label in scene.labels])
    return (100 * np.linalg.norm(decided.centre - means, axis=1).mean(),)


def figures(bench: Bench) -> Iterator[Figure]:
    os.environ.update(ISOLATION)
    runs = np.array([among_neighbours(seed, 5 if bench.quick else 15) for seed in bench.seeds(6)])
    yield Figure("CPU, percent of a core", runs[:, 0].mean(), "<= 3")
    yield Figure("Peak memory, MB", runs[:, 1].max(), "<= 150")
    yield Figure("Longest wait from the pose to an agreed answer, s", runs[:, 2].max(), "<= 5")
    yield Figure(
        "Longest packet at any setting, bytes", longest_packet(bench.first_seed), "<= 1200"
    )
    for members in (1, 2, 4, 10):
        (error,) = bench.mean(50, partial(centre_error, members=members))
        yield Figure(
            f"Centre error of a coalition of {members}, percent of the arena's side", error
        )
