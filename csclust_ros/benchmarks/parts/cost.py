"""CPU and memory of whole processes, beside tutorial-style rclpy measured in the same run."""

from __future__ import annotations

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from csclust_ros.benchmarks.figures import Bench, Figure
from csclust_ros.benchmarks.usage import Usage, measure
from csclust_ros.simulation.scenes import paper_scene

FURTHER_ROUNDS = 10


def write_moving_scene(path: Path, seed: int, robots: int, frames: int) -> None:
    """Every robot moves between frames, far enough to be blurred and measured afresh."""
    rng = np.random.default_rng([seed, 2])
    points = paper_scene(rng, robots).points
    moved = [
        points + 0.03 * (frame % 2) + rng.normal(0, 0.005, points.shape) for frame in range(frames)
    ]
    table = np.c_[np.arange(frames).repeat(robots), np.concatenate(moved)]
    np.savetxt(path, table, "%.5f", ",", header="t,x,y", comments="")


def figures(bench: Bench) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        scene = Path(scratch, "scene.csv")

        def csclust(command: str, rounds: int) -> Usage:
            return measure(
                "-m", "csclust_ros", command, scene, "--rounds", rounds, "--out", scratch
            )

        def costs(seed: int) -> tuple[float, ...]:
            write_moving_scene(scene, seed, 1000, 1 + FURTHER_ROUNDS)
            usual = measure("-m", "csclust_ros.benchmarks.baselines.tutorial_nodes")
            one, many = csclust("swarm", 1), csclust("swarm", 1 + FURTHER_ROUNDS)
            further = (many.cpu_seconds - one.cpu_seconds) / FURTHER_ROUNDS
            steps = 3 * float(usual.output)
            return one.cpu_seconds, usual.cpu_seconds, further, steps, many.megabytes

        one, usual, further, steps, megabytes = bench.mean(5, costs)
        what = f"1000 nodes, one round: CPU over the baseline's ({one:.2f} s and {usual:.2f} s)"
        yield Figure(what, one / usual, "<= 1")
        what = (
            f"Each further round: CPU over three baseline steps ({further:.2f} s and {steps:.2f} s)"
        )
        yield Figure(what, further / steps, "<= 1")
        yield Figure("1000 nodes: peak memory, MB", megabytes, "<= 400")
        for robots in (1000, 10_000) if bench.quick else (1000, 10_000, 100_000):
            write_moving_scene(scene, bench.first_seed, robots, 1)
            usage = csclust("simulate", 1)
            what = f"simulate, {robots:,} robots, one round ({usage.megabytes:.0f} MB): CPU, s"
            yield Figure(what, usage.cpu_seconds)
