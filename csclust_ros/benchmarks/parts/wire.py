"""Real robot processes beside processes that broadcast their poses: traffic, and reaction times."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from importlib import import_module

from csclust_ros.benchmarks.figures import ISOLATION, Bench, Figure, Result

# Discovery may multicast here, since the namespace has no interface but its loopback.
# Shared memory would bypass the counters, so UDP alone is used.
ENVIRONMENT = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "FASTDDS_BUILTIN_TRANSPORTS": "UDPv4"}
SET_UP = 'ip link set lo up multicast on && ip route add 224.0.0.0/4 dev lo && exec "$@"'


def figures(bench: Bench) -> Iterator[Result]:
    import_module("rclpy")  # so that the part is skipped by name without it
    module, seconds = "csclust_ros.benchmarks.processes", 10 if bench.quick else 60
    program = [sys.executable, "-m", module, str(seconds), str(bench.first_seed)]
    command = ["unshare", "--map-root-user", "--net", "sh", "-c", SET_UP, "sh", *program]
    environment = os.environ | ISOLATION | ENVIRONMENT
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    if done.returncode:
        yield f"Skipped: it could not run in a network namespace: {done.stderr[-300:].strip()}"
        return
    measured = json.loads(done.stdout)
    ours, rival = measured["ours"], measured["rival"]
    yield Figure(
        "Packets a second for each robot at rest; the rival sends 1", ours["packets"], "<= 0.5"
    )
    for unit in ("bytes", "datagrams"):
        what = (
            f"On the wire: {unit} over the rival's ({ours[unit]:.4g}, {rival[unit]:.4g} a second)"
        )
        yield Figure(what, ours[unit] / rival[unit])
    yield Figure("From a move to the new agreed table: longest, s", ours["move"], "<= 1")
    yield Figure("From a death to a table without it: longest, s", ours["death"], "<= 6")
