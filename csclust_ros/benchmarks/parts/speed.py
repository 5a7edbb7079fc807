"""CPU time of each command and Python call, on small, usual and larger inputs.

A command's time is that of its whole process, imports and files included. A call's is its own.
"""

from __future__ import annotations

import json
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from statistics import median

import numpy as np
from PIL import Image

import csclust_ros
from csclust_ros.benchmarks.figures import Bench, Figure, Result
from csclust_ros.benchmarks.parts.cost import FURTHER_ROUNDS, write_moving_scene
from csclust_ros.benchmarks.usage import measure
from csclust_ros.files.assignments import COLUMNS
from csclust_ros.files.features import read_features
from csclust_ros.files.positions import read_positions
from csclust_ros.simulation import warehouse
from csclust_ros.simulation.scenes import paper_scene

USUAL_FLEET = 1000
REPEATS, SHORT_SECONDS = 3, 2.0  # a short run is repeated, and gives its median
FEATURES = 8
ROBOT_STEPS = 100


class Stopwatch:
    def __init__(self, bench: Bench, folder: Path) -> None:
        self.quick, self.seed, self.folder = bench.quick, bench.first_seed, folder
        self.rng = np.random.default_rng([self.seed, 2])

    def sizes(self, quick: int, *others: int) -> list[int]:
        return [quick] if self.quick else sorted([quick, *others])

    def command(self, *words: object) -> float:
        return self._typical(lambda: measure("-m", "csclust_ros", *words).cpu_seconds)

    def call(self, function: Callable[..., object], *arguments: object) -> float:
        def once() -> float:
            began = time.process_time()
            function(*arguments)
            return time.process_time() - began

        return self._typical(once)

    def _typical(self, once: Callable[[], float]) -> float:
        first = once()
        repeats = 1 if self.quick or first > SHORT_SECONDS else REPEATS
        return median([first, *(once() for _ in range(repeats - 1))])


def figures(bench: Bench) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as scratch:
        watch = Stopwatch(bench, Path(scratch))
        yield Figure("`csclust --help`, s", watch.command("--help"), "<= 0.3")
        for door in (_simulate, _teams, _plot, _files, _project, _gold, _calls, _bags):
            yield from door(watch)


def _simulate(watch: Stopwatch) -> Iterator[Result]:
    def run(robots: int, rounds: int) -> float:
        scene, out = watch.folder / "scene.csv", _results(watch, robots, rounds)
        write_moving_scene(scene, watch.seed, robots, rounds)
        return watch.command("simulate", scene, "--seed", watch.seed, "--out", out)

    for robots in watch.sizes(USUAL_FLEET, 30, 10_000, 100_000):
        first = run(robots, 1)
        target = {USUAL_FLEET: "<= 0.5", 100_000: "<= 60"}.get(robots, "")
        yield Figure(f"`simulate`, {robots:,} robots: the process with one round, s", first, target)
        if robots == USUAL_FLEET:
            further = _rounds(watch) - 1
            each = (run(robots, 1 + further) - first) / further
            yield Figure(f"`simulate`, {robots:,} robots: a further round, s", each, target)


def _teams(watch: Stopwatch) -> Iterator[Result]:
    """On one topic. The larger map has ten times the cells of the usual one."""
    map_file, orders = warehouse.save(watch.folder)
    tasks = [
        {"name": str(n), "at": at.tolist(), "robots": 3} for n, at in enumerate(warehouse.OBJECTS)
    ]
    orders.write_text(json.dumps({"tasks": tasks, "clusters": 5, "equal_sizes": True}))
    for cells, robots in [(600, 20)] + [(600, 200), (600, 1000), (1900, 20)] * (not watch.quick):
        with Image.open(watch.folder / "map.pgm") as image:
            image.resize((cells * 3 // 2, cells)).save(watch.folder / "fine.png")
        described = {"image": "fine.png", "resolution": warehouse.SIZE[1] / cells}
        map_file.write_text(json.dumps(json.loads(map_file.read_text()) | described))
        words = ["simulate", "--robots", robots, "--seed", watch.seed, "--graph", "full"]
        seconds = watch.command(*words, "--orders", orders, "--map-file", map_file)
        what = f"{robots:,} robots under orders, on {1.5 * cells**2 / 1e6:.1f}M cells"
        yield Figure(f"`simulate`, {what}, s", seconds)


def _plot(watch: Stopwatch) -> Iterator[Result]:
    runs = [(USUAL_FLEET, _rounds(watch))]
    if not watch.quick:
        runs = [(30, 1), (USUAL_FLEET, 1), *runs, (10_000, 1), (100_000, 1), (1_000_000, 1)]
        _write_multiplied_results(watch, 1_000_000)
    for robots, rounds in runs:
        seconds = watch.command("plot", _results(watch, robots, rounds), "--out", watch.folder)
        span = f", {rounds} rounds" if rounds > 1 else ""
        yield Figure(f"`plot`, {robots:,} robots{span}, s", seconds)


def _bags(watch: Stopwatch) -> Iterator[Result]:
    if watch.quick or not find_spec("rclpy"):
        yield "Bags are left out: recording one needs ROS, and is too slow for a quick run."
        return
    for robots, rounds in ((30, 3), (USUAL_FLEET, 3), (USUAL_FLEET, 30)):
        scene, bag = watch.folder / "scene.csv", watch.folder / f"bag_{robots}_{rounds}"
        write_moving_scene(scene, watch.seed, robots, rounds)
        words = ("swarm", scene, "--seed", watch.seed, "--period", 0.02, "--record", bag)
        what = f"{robots:,} robots, {rounds} rounds, s"
        yield Figure(f"`swarm --record`, {what}", measure("-m", "csclust_ros", *words).cpu_seconds)
        yield Figure(f"`replay`, {what}", watch.command("replay", bag))
        yield Figure("`plot` of that bag, s", watch.command("plot", bag, "--out", watch.folder))


def _files(watch: Stopwatch) -> Iterator[Result]:
    path, rows = watch.folder / "rows.csv", 100_000 if watch.quick else 1_000_000
    points, target = 100 * watch.rng.random((rows, 2)), "" if watch.quick else "<= 3"
    lines = (
        f"{row // USUAL_FLEET},robot_{row % USUAL_FLEET},{x:.4f},{y:.4f}\n"
        for row, (x, y) in enumerate(points.tolist())
    )
    plain = "t,id,x,y\n" + "".join(lines)
    european = plain.replace(",", ";").replace(".", ",").replace("\n", "\r\n")
    for manner, text in (("t,id,x,y", plain), ("the same with decimal commas", european)):
        path.write_bytes(text.encode())
        yield Figure(
            f"Reading {rows:,} rows: {manner}, s", watch.call(read_positions, path), target
        )
    _write_features(path, _blobs(watch, rows))
    what = f"Reading {rows:,} rows: {FEATURES} features, s"
    yield Figure(what, watch.call(read_features, path), target)


def _project(watch: Stopwatch) -> Iterator[Result]:
    path = watch.folder / "states.csv"
    for rows in watch.sizes(10_000, 100, 100_000):
        _write_features(path, _blobs(watch, rows))
        seconds = watch.command("project", path, "--out", watch.folder / "projection.json")
        yield Figure(f"`project`, {rows:,} states of {FEATURES} columns, s", seconds)


def _gold(watch: Stopwatch) -> Iterator[Result]:
    cases = [(8, 1000)] if watch.quick else [(2, 100), (8, 1000), (80, 1000), (8, 10_000)]
    csclust_ros.Gold().fit([_blobs(watch, 100)])  # loads its libraries
    for clients, rows in cases:
        tables, out = np.split(_blobs(watch, clients * rows), clients), watch.folder / "gold"
        paths = [watch.folder / f"client_{number}.csv" for number in range(clients)]
        for path, table in zip(paths, tables, strict=True):
            _write_features(path, table)
        what = f"{clients} clients of {rows:,} rows, s"
        yield Figure(f"`gold`, {what}", watch.command("gold", *paths, "--out", out))
        if not watch.quick:
            yield Figure("`plot` of that result, s", watch.command("plot", out, "--out", out))
        yield Figure(f"`Gold.fit`, {what}", watch.call(csclust_ros.Gold().fit, tables))


def _calls(watch: Stopwatch) -> Iterator[Result]:
    first_use = measure("-c", "import csclust_ros; csclust_ros.cluster([(0, 0)])").cpu_seconds
    yield Figure("A Python process that imports and calls `cluster` on 1 robot, s", first_use)
    for robots in watch.sizes(USUAL_FLEET, 30, 10_000):
        points = paper_scene(watch.rng, robots).points
        seconds = watch.call(partial(csclust_ros.cluster, seed=watch.seed), points)
        yield Figure(f"`cluster`, {robots:,} robots, s", seconds)
        if not watch.quick:
            frames = [points, points + 0.03, points]
            seconds = watch.call(
                lambda each: list(csclust_ros.track(each, seed=watch.seed)), frames
            )
            yield Figure(f"`track`, {robots:,} robots: a round, s", seconds / len(frames))
    for neighbours in watch.sizes(2, 20, 200):
        each = watch.call(_step_robots, paper_scene(watch.rng, 1 + neighbours, 3).points)
        milliseconds = 1000 * each / ROBOT_STEPS / (1 + neighbours)
        yield Figure(f"`Robot.step` among {neighbours} neighbours, ms", milliseconds)


def _step_robots(points: np.ndarray) -> None:
    robots = [csclust_ros.Robot(str(row), arena=(0, 0, 1, 1)) for row in range(len(points))]
    air: list[bytes] = []
    for _ in range(ROBOT_STEPS):
        sent = [robot.step(point, air) for robot, point in zip(robots, points, strict=True)]
        air = [packet for packet in sent if packet]


def _rounds(watch: Stopwatch) -> int:
    return 3 if watch.quick else 1 + FURTHER_ROUNDS


def _results(watch: Stopwatch, robots: int, rounds: int) -> Path:
    return watch.folder / f"results_{robots}_{rounds}"


def _write_multiplied_results(watch: Stopwatch, robots: int) -> None:
    """A run this large takes minutes, so each robot of a usual one stands for many."""
    source, folder = _results(watch, USUAL_FLEET, 1), _results(watch, robots, 1)
    rows = np.loadtxt(source / "assignments.csv", delimiter=",", skiprows=1)
    rows = rows.repeat(robots // USUAL_FLEET, axis=0)
    rows[:, 1] = np.arange(robots)
    rows[:, 2:4] += watch.rng.normal(0, 0.01, (robots, 2))
    folder.mkdir()
    np.savetxt(
        folder / "assignments.csv", rows, "%.10g", ",", header=",".join(COLUMNS), comments=""
    )
    report = json.loads((source / "report.json").read_bytes())
    report["rounds"][0] |= {"robots": robots, "status": {"agreed": robots}}
    (folder / "report.json").write_text(json.dumps(report))


def _blobs(watch: Stopwatch, rows: int) -> np.ndarray:
    centres = watch.rng.normal(0, 5, (10, FEATURES))
    return watch.rng.normal(centres[watch.rng.integers(len(centres), size=rows)])


def _write_features(path: Path, rows: np.ndarray) -> None:
    header = ",".join(f"f{column}" for column in range(rows.shape[1]))
    np.savetxt(path, rows, "%.4f", ",", header=header, comments="")
