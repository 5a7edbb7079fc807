"""The coalitions of fleets such as users have: how right they are, and how steady."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from csclust_ros.benchmarks.figures import Bench, Figure
from csclust_ros.benchmarks.metrics import ari, cost_ratio
from csclust_ros.benchmarks.trial import Trial
from csclust_ros.protocol.arena import Arena
from csclust_ros.simulation.faults import Faults
from csclust_ros.simulation.graphs import RandomGraph, parse_graph
from csclust_ros.simulation.scenes import paper_scene, tight_groups
from csclust_ros.teams.groups import SCATTER_COALITIONS

SITE = Arena(-5, -5, 105, 105)
LATTICE, PITCH = 8, 14.0  # places along each side, and [m] between them
STILL_ROUNDS = 100
STILL_FLEETS: dict[str, dict[str, Any]] = {
    "12 robots in groups, one topic": {"robots": 12, "graph": "full"},
    "A scatter of 40, one topic": {"robots": 40, "graph": "full", "scattered": True},
    "A scatter of 40, k = 5, range 30 m": {
        "robots": 40,
        "graph": "range:30",
        "scattered": True,
        "clusters": 5,
    },
    "30 robots, no roster": {"robots": 30, "graph": "full", "roster": False},
    "1000 robots, redrawn links": {"robots": 1000, "graph": "random"},
}


def separate_groups(seed: int, groups: int) -> tuple[float, ...]:
    """Groups of one to five at places of a lattice. Is each of them a coalition?"""
    rng = np.random.default_rng([seed, 2])
    places = PITCH * rng.permutation(np.indices((LATTICE, LATTICE)).reshape(2, -1).T)[:groups]
    truth = np.repeat(np.arange(groups), rng.integers(1, 6, groups))
    points = places[truth] + rng.normal(0, 0.4, (len(truth), 2))
    decided = Trial(points, seed, graph=RandomGraph(1.0), arena=SITE).round()
    return (ari(truth, decided.coalition) == 1,)


def scatter(seed: int) -> tuple[float, ...]:
    """Do 15 to 100 robots at random places get the few coalitions of a scatter?"""
    rng = np.random.default_rng([seed, 2])
    points = 100 * rng.random((rng.integers(15, 101), 2))
    decided = Trial(points, seed, graph=RandomGraph(1.0), arena=SITE).round()
    return (len(set(decided.coalition)) == SCATTER_COALITIONS,)


def given_k(seed: int, blur: float | None) -> tuple[float, ...]:
    """Six to 100 robots at random places. Are there exactly k coalitions, and how tight?"""
    rng = np.random.default_rng([seed, 2])
    points = 100 * rng.random((robots := rng.integers(6, 101), 2))
    clusters = int(rng.integers(2, 1 + robots // 2))
    trial = Trial(points, seed, graph=RandomGraph(1.0), arena=SITE, clusters=clusters, blur=blur)
    labels = trial.round().coalition
    return len(set(labels)) == clusters, cost_ratio(points, labels, clusters)


def on_any_map(seed: int) -> tuple[float, ...]:
    """Does a fleet in one hall get the same coalitions when that is part of a far larger map?"""
    rng = np.random.default_rng([seed, 2])
    points = 30 * tight_groups(rng, int(rng.integers(3, 101)), int(rng.integers(2, 7))).points
    arenas = Arena(0, 0, 30, 30), Arena(-400, -500, 600, 500)
    labels = [
        Trial(points, seed, graph=RandomGraph(1.0), arena=a).round().coalition for a in arenas
    ]
    return (ari(*labels) == 1,)


def changes_at_rest(
    seed: int,
    robots: int,
    graph: str,
    scattered: bool = False,
    rounds: int = STILL_ROUNDS,
    **settings: Any,
) -> tuple[float, ...]:
    """With 10 % loss: the rounds after the first in which any robot has another id than before."""
    rng = np.random.default_rng([seed, 2])
    draw = paper_scene if robots >= 100 else tight_groups
    points = rng.random((robots, 2)) if scattered else draw(rng, robots, 3 + seed % 8).points
    arena, faults = Arena(0, 0, 50, 50), Faults(loss=0.1)
    trial = Trial(
        50 * points, seed, graph=parse_graph(graph), faults=faults, arena=arena, **settings
    )
    ids = np.array([trial.round().coalition for _ in range(rounds)])
    return ((ids[1:] != ids[:-1]).any(axis=1).sum(),)


def figures(bench: Bench) -> Iterator[Figure]:
    (share,) = bench.mean(100, on_any_map)
    yield Figure("A 30 m and a 1 km map: share of scenes with the same coalitions", share, ">= 1")
    for blur, name in ((None, "default blur"), (0, "no blur")):
        exact, ratio = bench.mean(200, partial(given_k, blur=blur))
        yield Figure(f"k given, {name}: share of scenes with exactly k", exact, ">= 1")
        yield Figure(f"k given, {name}: sum of squares over central k-means", ratio, "<= 1.03")
    for groups in (2, 5, 20, 64):
        (share,) = bench.mean(100, partial(separate_groups, groups=groups))
        yield Figure(f"{groups} separate groups: share of scenes with all found", share, ">= 0.95")
    (share,) = bench.mean(200, scatter)
    yield Figure("A scatter: share of scenes with four coalitions", share, ">= 0.95")
    for name, fleet in STILL_FLEETS.items():
        runs = bench.each(5 if fleet["robots"] > 100 else 20, partial(changes_at_rest, **fleet))
        yield Figure(f"{name}, at rest: rounds with any change, in all scenes", runs.sum(), "<= 0")
