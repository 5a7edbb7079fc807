"""Any number of clusters, any number of robots, any arena."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from csclust_ros.benchmarks.figures import Bench, Figure
from csclust_ros.benchmarks.metrics import ari, central_labels
from csclust_ros.benchmarks.trial import Trial
from csclust_ros.protocol.arena import UNIT_SQUARE, Arena
from csclust_ros.simulation.scenes import paper_scene, paper_shapes, tight_groups

SMALL_FLEETS = ((1, 1), (2, 2), (3, 2), (3, 3), (8, 3), (30, 5))
ARENAS = {
    "100 x 5 m": Arena(0, 0, 100, 5),
    "20 x 60 m": Arena(-50, -200, -30, -140),
    "UTM, 300 x 300 m": Arena(499_850, 5_399_850, 500_150, 5_400_150),
}


def finds_k(seed: int, choices: range, fitted: bool = False) -> tuple[float, ...]:
    clusters = choices[seed % len(choices)]
    points = paper_scene(np.random.default_rng([seed, 2]), clusters=clusters).points
    trial = Trial(points, seed, arena=Arena.around(points) if fitted else UNIT_SQUARE)
    return len(np.unique(trial.round().coalition)) == clusters, trial.megascalars


def close_groups(seed: int) -> tuple[float, ...]:
    rng = np.random.default_rng([seed, 2])
    angle = rng.uniform(0, np.pi)
    ends = rng.uniform(0.2, 0.8, 2) + np.outer([0, 0.07], [np.cos(angle), np.sin(angle)])
    trial = Trial(ends.repeat(20, axis=0) + rng.normal(0, 0.005, (40, 2)), seed)
    return len(np.unique(trial.round().coalition)) == 1, trial.megascalars


def of_size(seed: int, robots: int, clusters: int) -> tuple[float, ...]:
    draw = tight_groups if robots < 100 else paper_scene
    points = draw(np.random.default_rng([seed, 2]), robots, clusters).points
    trial = Trial(points, seed)
    return ari(central_labels(points, clusters), trial.round().coalition), trial.megascalars


def in_arena(seed: int, arena: Arena) -> tuple[float, ...]:
    """Five of the paper's clusters along the arena's longer side, squeezed to fit across it."""
    rng = np.random.default_rng([seed, 2])
    centres = rng.uniform(0.2, 0.8, (5, 2))
    centres[:, arena.extent.argmax()] = np.linspace(0.1, 0.9, 5) + rng.uniform(-0.02, 0.02, 5)
    members = rng.integers(5, size=500)
    offsets = np.einsum("nij,nj->ni", paper_shapes(rng, 5)[members], rng.normal(size=(500, 2)))
    points = arena.from_unit((centres[members] + offsets).clip(0, 1) * arena.extent)
    trial = Trial(points, seed, arena=arena)
    return ari(central_labels(points, 5), trial.round().coalition), trial.megascalars


def figures(bench: Bench) -> Iterator[Figure]:
    counts = {
        "k = 2 to 10": (180, partial(finds_k, choices=range(2, 11)), ">= 0.95"),
        "k = 11 to 15": (150, partial(finds_k, choices=range(11, 16)), ">= 0.85"),
        "One blob": (40, partial(finds_k, choices=range(1, 2)), ">= 0.95"),
        "k = 1 to 10, arena fitted": (100, partial(finds_k, choices=range(1, 11), fitted=True), ""),
        "Two groups 0.07 apart, as one": (40, partial(close_groups), ">= 0.95"),
    }
    for name, (scenes, case, target) in counts.items():
        right, traffic = bench.mean(scenes, case)
        yield Figure(f"{name}: share of scenes with k right", right, target, traffic)
    for robots, clusters in (*SMALL_FLEETS, (5000, 10), (100_000, 10)):
        if robots > 5000 and bench.quick:
            continue
        scenes = 500 if robots < 100 else max(6, 100_000 // robots)
        score, traffic = bench.mean(scenes, partial(of_size, robots=robots, clusters=clusters))
        what = f"{robots:,} robots in {clusters} groups: ARI against central k-means"
        yield Figure(what, score, ">= 0.99", traffic)
    for name, arena in ARENAS.items():
        score, traffic = bench.mean(30, partial(in_arena, arena=arena))
        yield Figure(f"Arena {name}: ARI against central k-means", score, ">= 0.99", traffic)
