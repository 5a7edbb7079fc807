"""Graphs and links that the paper does not have."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from scipy.sparse.csgraph import connected_components

from csclust_ros.benchmarks.figures import Bench, Figure
from csclust_ros.benchmarks.metrics import ari, central_labels
from csclust_ros.benchmarks.trial import Trial, unanimity
from csclust_ros.simulation.faults import Faults
from csclust_ros.simulation.graphs import FixedGraph, from_pairs, pairs_within
from csclust_ros.simulation.scenes import Scene, paper_scene, tight_groups

# A scene, and the (sender, receiver) pairs of its lasting links
Layout = Callable[[np.random.Generator], tuple[Scene, np.ndarray]]

LINK_FAULTS = {
    "70 % loss": Faults(loss=0.7),
    "Bursts: each radio is out for 30 % of the time": Faults(outage_share=0.3),
    "Delays of up to 5 steps, with reordering": Faults(delay_steps=5),
    "Half of the packets echoed": Faults(echoes=0.5),
    "Clocks 20 % apart": Faults(clock_spread=0.2),
    "All of these together": Faults(
        loss=0.7, outage_share=0.3, delay_steps=5, echoes=0.5, clock_spread=0.2
    ),
}


def in_range(
    rng: np.random.Generator, one_way: float = 0.0, uneven: float = 0.0
) -> tuple[Scene, np.ndarray]:
    """400 robots with range 0.35, redrawn until each can reach every other through the rest.

    `one_way` is the share of links with one direction cut; ranges differ by up to `uneven`.
    """
    while True:
        scene = paper_scene(rng, 400)
        ranges = 0.35 * rng.uniform(1 - uneven, 1 + uneven, 400)
        pairs = pairs_within(scene.points, ranges.max())
        draws = rng.random(len(pairs) // 2)
        lengths = np.linalg.norm(np.subtract(*scene.points[pairs.T]), axis=1)
        pairs = pairs[(np.r_[draws, 1 - draws] >= one_way / 2) & (lengths <= ranges[pairs[:, 0]])]
        if connected_components(from_pairs(pairs, 400), connection="strong")[0] == 1:
            return scene, pairs


def ring(rng: np.random.Generator, two_way: bool = True) -> tuple[Scene, np.ndarray]:
    """100 robots in 5 clusters, linked in cluster order: the slowest order for averaging."""
    scene = paper_scene(rng, 100, 5)
    order = np.argsort(scene.labels, kind="stable")
    pairs = np.c_[order, np.roll(order, 1)]
    return scene, np.r_[pairs, pairs[:, ::-1]] if two_way else pairs


def chain(rng: np.random.Generator) -> tuple[Scene, np.ndarray]:
    """Three groups of 60, each joined to the next by a single line of five relays."""
    centres = np.array([[0.1, 0.2], [0.5, 0.75], [0.9, 0.2]]) + rng.uniform(-0.02, 0.02, (3, 2))
    groups = centres.repeat(60, axis=0) + rng.normal(0, 0.025, (180, 2))
    relays = [np.linspace(centres[i], centres[i + 1], 7)[1:-1] for i in range(2)]
    points = np.concatenate([groups, *relays])
    return Scene(points, centres), pairs_within(points, 0.13)


def bridge(rng: np.random.Generator) -> tuple[Scene, np.ndarray]:
    """Two groups of 40 that hear each other through one link."""
    scene = tight_groups(rng, 80, 2)
    together = (scene.labels[:, None] == scene.labels) & ~np.eye(80, dtype=bool)
    return scene, np.r_[np.argwhere(together), [[0, 1], [1, 0]]]


def on_layout(seed: int, layout: Layout, rounds: int, given: bool = False) -> tuple[float, ...]:
    """ARI, central k-means' ARI, unanimity and traffic of the last round, with 30 % loss."""
    scene, pairs = layout(np.random.default_rng([seed, 2]))
    graph, clusters = FixedGraph(from_pairs(pairs, len(scene.points))), len(scene.centres)
    trial = Trial(
        scene.points,
        seed,
        graph=graph,
        faults=Faults(loss=0.3),
        clusters=clusters if given else None,
    )
    decided = trial.run(rounds)
    central = ari(scene.labels, central_labels(scene.points, clusters))
    return (
        ari(scene.labels, decided.coalition),
        central,
        unanimity(decided),
        trial.megascalars,
    )


def with_faults(seed: int, faults: Faults) -> tuple[float, ...]:
    scene = paper_scene(np.random.default_rng([seed, 2]))
    trial = Trial(scene.points, seed, faults=faults)
    decided = trial.run(4)
    return ari(scene.labels, decided.coalition), unanimity(decided), trial.megascalars


def staggered_start(seed: int) -> tuple[float, ...]:
    """The robots boot one after another over 60 steps, about three rounds."""
    scene = paper_scene(np.random.default_rng([seed, 2]))
    trial = Trial(scene.points, seed)
    for step in range(1, 61):
        trial.show(np.arange(step * 1000 // 60))
        trial.wait(1)
    decided = trial.run(2)
    return ari(scene.labels, decided.coalition), unanimity(decided), trial.megascalars


def one_way_ring(seed: int) -> tuple[float, ...]:
    """The longest estimate over 1000 steps, relative to a measurement's length."""
    scene, pairs = ring(np.random.default_rng([seed, 2]), two_way=False)
    trial, longest = Trial(scene.points, seed, graph=FixedGraph(from_pairs(pairs, 100))), 0.0
    for _ in range(1000):
        trial.wait(1)
        longest = max(longest, 2 * float((trial.robots.estimates**2).mean(axis=1).max()))
    return np.sqrt(longest), trial.radio.traffic.scalars / 1e6 / trial.robots.rounds_finished.mean()


def figures(bench: Bench) -> Iterator[Figure]:
    ranged: dict[str, Layout] = {
        "Range 0.35": in_range,
        "Range 0.35, half of the links one-way": partial(in_range, one_way=0.5),
        "Ranges from 0.25 to 0.45": partial(in_range, uneven=0.3),
    }
    for name, layout in ranged.items():
        score, _, same, traffic = bench.mean(40, partial(on_layout, layout=layout, rounds=1))
        yield Figure(
            f"{name}, 30 % loss, first round: ARI ({same:.1%} agreed)", score, ">= 0.98", traffic
        )
    thin: dict[str, Layout] = {
        "Ring of 100": ring,
        "Three groups chained by relays": chain,
        "Two groups joined by one link": bridge,
    }
    for name, layout in thin.items():
        score, central, same, traffic = bench.mean(20, partial(on_layout, layout=layout, rounds=2))
        what = f"{name}, 30 % loss: ARI below central k-means ({same:.1%} agreed)"
        yield Figure(what, central - score, "<= 0.02", traffic)
    longest, traffic = bench.mean(5, one_way_ring)
    yield Figure("One-way ring: longest estimate over a measurement", longest, "<= 1.01", traffic)
    cases = {name: partial(with_faults, faults=faults) for name, faults in LINK_FAULTS.items()}
    for name, case in {**cases, "Robots boot over three rounds": partial(staggered_start)}.items():
        score, same, traffic = bench.mean(20, case)
        yield Figure(f"{name}: ARI ({same:.1%} agreed)", score, ">= 0.98", traffic)
