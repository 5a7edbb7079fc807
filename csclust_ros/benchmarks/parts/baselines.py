"""The paper's Table 3, and the same methods with loss and on lasting links."""

from __future__ import annotations

from collections.abc import Iterator

from csclust_ros.benchmarks import published
from csclust_ros.benchmarks.comparison import Comparison
from csclust_ros.benchmarks.figures import Bench, Figure, Result
from csclust_ros.benchmarks.methods import (
    ARI,
    AS_PUBLISHED,
    CENTRAL,
    CHEAP_CONSENSUS,
    CHEAP_MERGING,
    CONSENSUS,
    DEFAULT,
    FLOODING,
    MERGING,
    PRESET,
    RICH_MERGING,
    SCALARS,
    UNKNOWN_K,
    Case,
    InRange,
)

PATIENT_MERGING = MERGING.but("Merging k-means, 12 steps", steps=12, repeats=3, levelling=0.85)


def figures(bench: Bench) -> Iterator[Result]:
    benchmark = Comparison(bench, 50)
    consensus = CONSENSUS.but("Consensus k-means, paper's budget")
    kmeans = [consensus, CHEAP_CONSENSUS, RICH_MERGING, MERGING.but("Merging k-means, our budget")]
    yield from benchmark.tables(
        "baselines",
        "Table 3. 1000 robots in 10 clusters, on a random digraph with p = 0.02.",
        [DEFAULT, UNKNOWN_K, PRESET, AS_PUBLISHED, *kmeans, CHEAP_MERGING, FLOODING, CENTRAL],
        published.of_size(1000),
        [(PRESET, consensus)],
    )
    if not bench.quick:
        yield from Comparison(bench, 15, Case(loss=0.3)).tables(
            "baselines-loss",
            "The same with 30 % loss.",
            [DEFAULT, PRESET, CONSENSUS, MERGING, FLOODING],
            {},
        )
        yield from Comparison(bench, 15, InRange(loss=0.3)).tables(
            "baselines-range",
            "400 robots with range 0.35 and 30 % loss.",
            [DEFAULT, PRESET, CONSENSUS, MERGING, PATIENT_MERGING, FLOODING],
            {},
        )
    preset = benchmark.spreads(PRESET)
    yield Figure("Paper preset: ARI", preset[ARI].mean, ">= 0.9")
    yield Figure("Paper preset: million scalars", preset[SCALARS].mean, "<= 83")
