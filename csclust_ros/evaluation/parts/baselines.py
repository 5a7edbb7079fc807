"""The paper's Table 3, and the same methods with loss and on lasting links."""

from __future__ import annotations

from collections.abc import Iterator

from csclust_ros.evaluation import published
from csclust_ros.evaluation.comparison import Comparison
from csclust_ros.evaluation.figures import Bench, Figure, Result
from csclust_ros.evaluation.methods import (
    ARI,
    CENTRAL,
    CONSENSUS,
    DEFAULT,
    FLOODING,
    MERGING,
    PRESET,
    SCALARS,
    UNKNOWN_K,
    Case,
    InRange,
)

PAPER_BUDGET = "<= 83"
ONE_DECODER = PRESET.but("Paper preset, no agreement", agreement=False)
CHEAP_CONSENSUS = CONSENSUS.but("Consensus k-means, our budget", iterations=2, steps=2)
CHEAP_MERGING = MERGING.but("Merging k-means, two steps", slots=10, steps=2)
RICH_MERGING = MERGING.but("Merging k-means, paper's budget", slots=30, steps=6)
PATIENT_MERGING = MERGING.but("Merging k-means, 12 steps", steps=12, repeats=3, levelling=0.85)


def figures(bench: Bench) -> Iterator[Result]:
    benchmark = Comparison(bench, 30)
    consensus = CONSENSUS.but("Consensus k-means, paper's budget")
    kmeans = [consensus, CHEAP_CONSENSUS, RICH_MERGING, MERGING.but("Merging k-means, our budget")]
    yield from benchmark.tables(
        "baselines",
        "Table 3. 1000 robots in 10 clusters, on a random digraph with p = 0.02.",
        [DEFAULT, UNKNOWN_K, PRESET, ONE_DECODER, *kmeans, CHEAP_MERGING, FLOODING, CENTRAL],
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
    yield Figure("Paper preset: million scalars", preset[SCALARS].mean, PAPER_BUDGET)
