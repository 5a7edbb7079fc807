"""ARI against traffic, for every method and the default's sketch_size and steps."""

from __future__ import annotations

from collections.abc import Iterator

from csclust_ros.benchmarks import published
from csclust_ros.benchmarks.comparison import Comparison, by_traffic
from csclust_ros.benchmarks.figures import Bench, Curve, Panel, Plot, Result
from csclust_ros.benchmarks.methods import (
    ARI,
    CHEAP_CONSENSUS,
    CHEAP_MERGING,
    CONSENSUS,
    DEFAULT,
    FLOODING,
    MERGING,
    RICH_MERGING,
)
from csclust_ros.benchmarks.parts.compression import swept
from csclust_ros.benchmarks.parts.steps import SCENES

USUAL_SIZE = 96
SIZES = (48, 64, 80, USUAL_SIZE, 128)


def figures(bench: Bench) -> Iterator[Result]:
    comparison = Comparison(bench, SCENES)
    sizes = [
        DEFAULT if size == USUAL_SIZE else DEFAULT.but(f"Default, size {size}", sketch_size=size)
        for size in SIZES[:: 3 if bench.quick else 1]
    ]
    yield from comparison.tables(
        "frontier", "The default's sketch_size, with steps auto.", sizes, {}
    )
    name = "Default, steps auto, by size"
    curves = [Curve(name, comparison.by_traffic(sizes, ARI), name), *swept(comparison, ARI)]
    baselines = {
        MERGING.name: (CHEAP_MERGING, MERGING, RICH_MERGING),
        CONSENSUS.name: (CHEAP_CONSENSUS, CONSENSUS),
        FLOODING.name: (FLOODING,),
    }
    curves += [
        Curve(name, comparison.by_traffic(runs, ARI), name) for name, runs in baselines.items()
    ]
    for name, rows, family in (
        ("Published, 7x", [published.METHOD[1000]], "Paper preset"),
        ("Published, 14x", list(published.STEPS.values()), "Paper preset"),
        ("Published baseline", [published.BASELINE[1000]], CONSENSUS.name),
    ):
        curves.append(Curve(name, by_traffic([row.metrics for row in rows], ARI), family, True))
    panels = [
        Panel("Million scalars", "ARI", curves, "x", (0.3, 1.01)),
        Panel("Million scalars", "ARI, enlarged", curves, "x", (0.96, 1.001)),
    ]
    yield Plot("frontier", "Quality against traffic: 1000 robots, 10 clusters, k given", panels)
