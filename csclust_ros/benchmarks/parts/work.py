"""Real robot processes at work on the warehouse map, and 1000 nodes under orders."""

from __future__ import annotations

import csv
import json
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import numpy as np

from csclust_ros.benchmarks.figures import ISOLATION, Bench, Figure
from csclust_ros.benchmarks.live_fleet import LiveFleet, live_fleet
from csclust_ros.benchmarks.sites import OPEN, WAREHOUSE, Site, tasks_at
from csclust_ros.benchmarks.usage import cpu_seconds, peak_megabytes
from csclust_ros.decoding.queue import DecodeQueue
from csclust_ros.decoding.selection import make_decoder, make_fleet
from csclust_ros.files.maps import read_map
from csclust_ros.protocol.order_format import parse_orders
from csclust_ros.protocol.packet import Duty, Entry
from csclust_ros.settings import Settings
from csclust_ros.teams.floor import Floor
from csclust_ros.teams.ordering import Request
from csclust_ros.teams.proposer import TableProposer

# Three squares of four robots, each with a wall or a rack through its middle
ASTRIDE_WALLS = np.array(
    [
        *((-12, 9), (-12, 12), (-8.8, 9.5), (-8.8, 12), (-4.2, -12), (-4.2, -15)),
        *((0.2, -12), (0.2, -15), (9, 3), (11.5, 3), (10.5, 6.2), (12.5, 6.2)),
    ]
)
ORDERS, DEATHS, TASK_SIZE = 6, 4, 4
SPEED = 0.5  # [m/s]
TICK = 0.002  # [s]


def gathering(map_file: Path, options: list[str]) -> tuple[int, int, float]:
    """Changes of team, further goals, and the longest path from a team's centre to a place."""
    with live_fleet(ASTRIDE_WALLS, map_file, options, speed=2.0) as fleet:
        fleet.seconds_until(fleet.have_goals, 120)
        changes = fleet.changes
        fleet.seconds_until(fleet.have_arrived, 180)
        fleet.wait(20)
        sent = [(c.centre, g) for c, g in zip(fleet.coalitions, fleet.goals, strict=True) if g]
        centres = np.array([(centre.x, centre.y) for centre, _ in sent])
        ways = Site.of_map(map_file).floor.between(centres, np.array([g[0] for _, g in sent]))
        return fleet.changes - changes, sum(map(len, fleet.goals)) - len(sent), np.diag(ways).max()


def under_orders(map_file: Path, seed: int, seconds: float) -> Iterator[Figure]:
    site, rng = Site.of_map(map_file), np.random.default_rng([seed, 2])
    with live_fleet(site.draw(rng, 20), map_file, [], speed=SPEED) as fleet:
        fleet.seconds_until(fleet.is_agreed, 120)
        waits = [_order(fleet, site.draw(rng, 3), number) for number in range(ORDERS)]
        yield Figure(
            "From orders at one of 20 robots to all acting: longest, s", max(waits), "<= 2"
        )
        pids = [process.pid for process in fleet.processes]
        before = np.array(list(map(cpu_seconds, pids)))
        fleet.wait(seconds)
        busiest = (np.array(list(map(cpu_seconds, pids))) - before).max() / seconds
        yield Figure("The busiest, as they drive: percent of a core", 100 * busiest, "<= 4")
        yield Figure("The largest: peak memory, MB", max(map(peak_megabytes, pids)), "<= 200")
        repairs, moved = zip(
            *(_death(fleet, leader=n % 2 == 0) for n in range(DEATHS)), strict=True
        )
    yield Figure(
        "From a member's or leader's death to a full team: longest, s", max(repairs), "<= 8"
    )
    yield Figure("The same: other members that changed their task", sum(moved), "<= 0")


def _order(fleet: LiveFleet, places: np.ndarray, number: int) -> float:
    fleet.wait(3)
    orders = tasks_at(places, TASK_SIZE)
    for task in orders["tasks"]:
        task["name"] += f" of {number}"
    fleet.order(Request(orders=parse_orders(orders)))
    wanted = Counter({task["name"]: TASK_SIZE for task in orders["tasks"]})
    return fleet.seconds_until(lambda: Counter(filter(None, fleet.tasks.values())) == wanted)


def _death(fleet: LiveFleet, leader: bool) -> tuple[float, int]:
    """Of a member, and with it the round's leader, if asked."""
    fleet.wait(3)
    before = fleet.tasks
    member = max(row for row, task in before.items() if task)
    fleet.kill({member, fleet.round_leader()} if leader else {member})
    wanted = Counter(filter(None, before.values()))
    waited = fleet.seconds_until(lambda: Counter(filter(None, fleet.tasks.values())) == wanted)
    return waited, sum(before[row] not in ("", task) for row, task in fleet.tasks.items())


def longest_stall(map_file: Path, seed: int) -> float:
    """The longest that a timer is late [s], while a worker reads the map and solves for 1000."""
    rng, floor_map = np.random.default_rng([seed, 2]), read_map(map_file)
    site, fleet = Site.of_map(map_file), make_fleet(Settings(), floor_map.arena)
    entries = [
        Entry(x, y, n, -1, duty=Duty(drives=True))
        for n, (x, y) in enumerate(site.draw(rng, 1000).tolist())
    ]
    orders = parse_orders(tasks_at(site.draw(rng, 10), 50) | {"clusters": 5, "equal_sizes": True})
    proposer = TableProposer(fleet, DecodeQueue(fleet, make_decoder(fleet)), Random(seed))

    def solve() -> None:
        fleet.floor = Floor(floor_map, fleet.settings.robot_radius)
        proposer.from_roster(entries, orders, None, frozenset())

    with ThreadPoolExecutor(1) as worker:
        job, times = worker.submit(solve), [time.monotonic()]
        while not job.done():
            time.sleep(TICK)
            times.append(time.monotonic())
        job.result()
    return float(np.diff(times).max()) - TICK


def swarm_at_tasks(seed: int) -> tuple[bool, dict[str, float]]:
    """Whether 1000 nodes on the default links staff ten tasks exactly, and the round's report."""
    rng = np.random.default_rng([seed, 2])
    with TemporaryDirectory() as name:
        folder = Path(name)
        np.savetxt(folder / "p.csv", OPEN.draw(rng, 1000), delimiter=",", header="x,y", comments="")
        (folder / "o.yaml").write_text(json.dumps(tasks_at(OPEN.draw(rng, 10), 100)))
        words = ["swarm", "p.csv", "--orders", "o.yaml", "--seed", str(seed), "--out", "out"]
        command = [sys.executable, "-m", "csclust_ros", *words]
        subprocess.run(command, cwd=folder, capture_output=True, check=True)
        rows = csv.DictReader((folder / "out/assignments.csv").read_text().splitlines())
        (report,) = json.loads((folder / "out/report.json").read_text())["rounds"]
        return Counter(row["task"] for row in rows) == dict.fromkeys("0123456789", 100), report


def figures(bench: Bench) -> Iterator[Figure]:
    os.environ.update(ISOLATION)
    map_file = bench.file(WAREHOUSE).resolve()
    exact, report = swarm_at_tasks(bench.first_seed)
    what = f"1000 nodes at 10 tasks, default links: exact ({report['steps']:.0f} steps)"
    yield Figure(what, exact, ">= 1", report["scalars"] / 1e6)
    stall = longest_stall(map_file, bench.first_seed) / Settings().period
    yield Figure(
        "While a leader solves for 1000 robots: its timer's longest delay, steps", stall, "<= 1"
    )
    runs = np.array([gathering(map_file, options) for options in ([], ["--clusters", "3"])])
    yield Figure("12 processes gather: changes of team on the way", runs[:, 0].sum(), "<= 0")
    yield Figure("The same: goals after each robot's first", runs[:, 1].sum(), "<= 0")
    yield Figure("The same: longest path from a centre to a place, m", runs[:, 2].max())
    yield from under_orders(map_file, bench.first_seed, 5 if bench.quick else 20)
