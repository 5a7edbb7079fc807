"""The paper's Tables 1 and 2: quality against the number of steps."""

from __future__ import annotations

from collections.abc import Iterator

from csclust_ros.benchmarks import published
from csclust_ros.benchmarks.comparison import Comparison
from csclust_ros.benchmarks.figures import Bench, Curve, Panel, Plot, Result
from csclust_ros.benchmarks.methods import ARI, AS_PUBLISHED, DEFAULT, MAE, METRICS, Method

SCENES = 20
PRESET_14X = AS_PUBLISHED.but("Paper preset, 14x", sketch_size=72)  # the published tables' size


def with_steps(method: Method, quick: bool) -> dict[int, Method]:
    counts = list(published.STEPS) if ("preset", "paper") in method.options else [1, 2, 3, 5, 10]
    counts = counts[:4:2] if quick else counts
    return {steps: method.but(f"{method.name}, steps {steps}", steps=steps) for steps in counts}


def figures(bench: Bench) -> Iterator[Result]:
    comparison = Comparison(bench, SCENES)
    runs = {method.name: with_steps(method, bench.quick) for method in (DEFAULT, PRESET_14X)}
    yield from comparison.tables(
        "steps",
        "Tables 1 and 2. Each of 1000 robots sends so many estimates.",
        [DEFAULT, *(method for series in runs.values() for method in series.values())],
        {f"steps {steps}": row for steps, row in published.STEPS.items()},
    )
    panels = []
    for metric in (ARI, MAE):
        curves = [
            Curve(name, [(n, comparison.spreads(m)[metric]) for n, m in series.items()], name)
            for name, series in runs.items()
        ]
        points = [(steps, row.metrics[metric]) for steps, row in published.STEPS.items()]
        curves.append(Curve("Published", points, PRESET_14X.name, published=True))
        panels.append(Panel("Steps", METRICS[metric], curves, "x"))
    yield Plot("steps", "Tables 1 and 2. Quality against steps", panels)
