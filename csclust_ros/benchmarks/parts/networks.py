"""Graphs and links that the paper does not have."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from csclust_ros.benchmarks.figures import Bench, Figure
from csclust_ros.benchmarks.layouts import Layout, bridge, chain, in_range, ring
from csclust_ros.benchmarks.metrics import ari, central_labels
from csclust_ros.benchmarks.trial import Trial, unanimity
from csclust_ros.benchmarks.worlds import REDRAWN, WORLDS, World
from csclust_ros.simulation.faults import Faults
from csclust_ros.simulation.graphs import FixedGraph, from_pairs
from csclust_ros.simulation.playback import estimates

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


def with_faults(seed: int, faults: Faults, world: World = REDRAWN) -> tuple[float, ...]:
    scene, trial = world(seed, faults)
    decided = trial.run(4)
    return ari(scene.labels, decided.coalition), unanimity(decided), trial.megascalars


def staggered_start(seed: int, world: World = REDRAWN) -> tuple[float, ...]:
    """The robots boot one after another over 60 steps."""
    scene, trial = world(seed)
    for step in range(1, 61):
        trial.show(np.arange(step * len(scene.points) // 60))
        trial.wait(1)
    decided = trial.run(2)
    return ari(scene.labels, decided.coalition), unanimity(decided), trial.megascalars


def one_way_ring(seed: int) -> tuple[float, ...]:
    """The longest estimate over 1000 steps without a roster, relative to a measurement's length."""
    scene, pairs = ring(np.random.default_rng([seed, 2]), two_way=False)
    graph = FixedGraph(from_pairs(pairs, 100))
    trial, longest = Trial(scene.points, seed, graph=graph, roster=False), 0.0
    for _ in range(1000):
        trial.wait(1)
        longest = max(longest, 2 * float((estimates(trial.robots) ** 2).mean(axis=1).max()))
    return np.sqrt(longest), trial.radio.traffic.scalars / 1e6 / max(trial.rounds_finished(), 1)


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
    cases["Robots boot over 60 steps"] = partial(staggered_start)
    for world in WORLDS:
        for name, case in cases.items():
            score, same, traffic = bench.mean(world.scenes, partial(case, world=world))
            yield Figure(
                f"{world.name}. {name}: ARI ({same:.1%} agreed)", score, ">= 0.98", traffic
            )
