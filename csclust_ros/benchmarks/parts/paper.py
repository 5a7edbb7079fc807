"""The paper's benchmark: 1000 robots, 10 clusters, a new random digraph in each step."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from csclust_ros.benchmarks.figures import Bench, Figure
from csclust_ros.benchmarks.metrics import ari, central_labels, centre_error, right_centre
from csclust_ros.benchmarks.trial import Trial, unanimity
from csclust_ros.simulation.graphs import RandomGraph
from csclust_ros.simulation.scenes import paper_scene


def agreed_round(seed: int, clusters: int | None) -> tuple[float, ...]:
    scene = paper_scene(np.random.default_rng([seed, 2]))
    trial = Trial(scene.points, seed, graph=RandomGraph(0.02), clusters=clusters)
    decided = trial.round()
    quality = ari(scene.labels, decided.coalition), centre_error(scene, decided)
    return *quality, trial.megascalars, unanimity(decided)


def own_round(seed: int, clusters: int | None) -> tuple[float, ...]:
    scene = paper_scene(np.random.default_rng([seed, 2]))
    trial = Trial(scene.points, seed, graph=RandomGraph(0.02), clusters=clusters, agreement=False)
    return right_centre(scene, trial.round()), trial.megascalars


def central(seed: int) -> tuple[float, ...]:
    scene = paper_scene(np.random.default_rng([seed, 2]))
    return (ari(scene.labels, central_labels(scene.points, 10)),)


def figures(bench: Bench) -> Iterator[Figure]:
    for clusters, mode in ((None, "k unknown"), (10, "k given")):
        score, error, traffic, same = bench.mean(100, partial(agreed_round, clusters=clusters))
        yield Figure(f"{mode}: ARI", score, ">= 0.99")
        yield Figure(f"{mode}: MAE, cells", error, "<= 1.3")
        yield Figure(f"{mode}: million scalars", traffic, "<= 3.7")
        yield Figure(f"{mode}: share agreed on the same table", same, ">= 0.999")
        right, traffic = bench.mean(100, partial(own_round, clusters=clusters))
        yield Figure(f"{mode}, no agreement: share at the right centre", right, ">= 0.98", traffic)
    yield Figure("Central k-means on the true positions: ARI", bench.mean(100, central)[0])
