"""The paper's Tables 1 and 2: quality against the number of steps."""

from __future__ import annotations

from collections.abc import Iterator

from csclust_ros.evaluation import published
from csclust_ros.evaluation.comparison import Comparison
from csclust_ros.evaluation.figures import Bench, Curve, Panel, Plot, Result
from csclust_ros.evaluation.methods import ARI, DEFAULT, MAE, METRICS, PRESET

STEPS = {DEFAULT: (1, 2, 3, 5, 10), PRESET: tuple(published.STEPS)}


def figures(bench: Bench) -> Iterator[Result]:
    comparison = Comparison(bench, 20)
    runs = {
        method.name: {n: method.but(f"{method.name}, {n} steps", steps=n) for n in counts}
        for method, counts in STEPS.items()
    }
    yield from comparison.tables(
        "steps",
        "Tables 1 and 2. The estimates that each of 1000 robots sends.",
        [DEFAULT, *(method for series in runs.values() for method in series.values())],
        {f"{steps} steps": row for steps, row in published.STEPS.items()},
    )
    panels = []
    for metric in (ARI, MAE):
        curves = [
            Curve(name, [(n, comparison.spreads(m)[metric]) for n, m in series.items()], name)
            for name, series in runs.items()
        ]
        points = [(steps, row.metrics[metric]) for steps, row in published.STEPS.items()]
        curves.append(Curve("Published", points, PRESET.name, published=True))
        panels.append(Panel("Steps", METRICS[metric], curves, "x"))
    yield Plot("steps", "Tables 1 and 2. Quality against steps", panels)
