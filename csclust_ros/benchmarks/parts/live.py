"""Commands that talk to a running fleet, and a robot that is sent a large map again and again."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from importlib.util import find_spec

import numpy as np
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from rclpy.serialization import serialize_message
from std_msgs.msg import Header

from csclust_ros.benchmarks.figures import ISOLATION, Bench, Figure, Result
from csclust_ros.benchmarks.processes import running
from csclust_ros.benchmarks.usage import cpu_seconds
from csclust_ros.nodes import qos
from csclust_ros.nodes.messages import occupancy_grid, pose_stamped
from csclust_ros.nodes.runtime import ros_context
from csclust_ros.teams.floor_map import FloorMap

MAP_CELLS = 2200  # along a side
SETTLING_SECONDS = 12.0


def figures(bench: Bench) -> Iterator[Result]:
    os.environ.update(ISOLATION)
    seconds = 5 if bench.quick else 15
    for robots in (30,) if bench.quick else (30, 1000):
        swarm = ["csclust_ros", "swarm", "--robots", robots, "--rounds", 10**5]
        page = [["csclust_ros", "watch", "--port", 0]] * bool(find_spec("viser"))
        with running([[*swarm, "--seed", bench.first_seed], *page], SETTLING_SECONDS) as (
            _,
            *watch,
        ):
            for process in watch:
                share = _percent_of_a_core(process.pid, seconds)
                yield Figure(f"`watch`, {robots:,} nodes: percent of a core", share, "<= 25")
            yield Figure(f"`status`, {robots:,} nodes: s to its exit", _seconds("status"))
            waited = _seconds("order", "--clusters", "3", "--wait", "120")
            yield Figure(f"`order`, {robots:,} nodes: s until the fleet acts", waited)
    yield from _large_map(seconds)


def _large_map(seconds: int) -> Iterator[Figure]:
    free, header = np.ones((MAP_CELLS, MAP_CELLS), bool), Header(frame_id="map")
    free[::100, :-200] = False
    grid = occupancy_grid(header, FloorMap(free, 0.05, (0, 0)))
    data, robot = serialize_message(grid), ["csclust_ros", "robot", "--robot-id=r0"]
    with ros_context([]) as context:
        node = Node("bench", context=context)
        maps = node.create_publisher(type(grid), "map", qos.LATCHED)
        maps.publish(data)
        node.create_publisher(PoseStamped, "pose", qos.LATCHED).publish(
            pose_stamped(header, (2, 2))
        )
        with running([robot], SETTLING_SECONDS) as (process,):
            quiet = _percent_of_a_core(process.pid, seconds)
            resent = _percent_of_a_core(process.pid, seconds, lambda: maps.publish(data))
    what = f"A robot with a map of {MAP_CELLS} x {MAP_CELLS} cells"
    yield Figure(f"{what}: percent of a core", quiet)
    yield Figure("The same, while the map is sent each second", resent, "<= 4")


def _percent_of_a_core(
    pid: int, seconds: int, each_second: Callable[[], None] = lambda: None
) -> float:
    before = cpu_seconds(pid)
    for _ in range(seconds):
        each_second()
        time.sleep(1)
    return 100 * (cpu_seconds(pid) - before) / seconds


def _seconds(*words: str) -> float:
    began = time.monotonic()
    subprocess.run([sys.executable, "-m", "csclust_ros", *words], capture_output=True, check=True)
    return time.monotonic() - began
