"""The paper's Figure 3: from 1000 to 5000 robots, at the same chance of a link."""

from __future__ import annotations

from collections.abc import Iterator

from csclust_ros.benchmarks import published
from csclust_ros.benchmarks.comparison import Comparison
from csclust_ros.benchmarks.figures import Bench, Curve, Panel, Plot, Result
from csclust_ros.benchmarks.methods import CONSENSUS, DEFAULT, MERGING, METRICS, PRESET, Case

SCENES = {1000: 50, 3000: 5, 5000: 5}
METHODS = (DEFAULT, PRESET, CONSENSUS, MERGING)
PLOTTED = ("ARI", "NMI", "Silhouette", "Davies-Bouldin")


def figures(bench: Bench) -> Iterator[Result]:
    fleets = list(SCENES)[: 2 if bench.quick else None]
    sizes = {robots: Comparison(bench, SCENES[robots], Case(robots)) for robots in fleets}
    for robots, comparison in sizes.items():
        yield from comparison.tables(
            f"scale-{robots}",
            f"Figure 3. {robots} robots in 10 clusters, with p = 0.02.",
            METHODS,
            published.of_size(robots),
            [(PRESET, CONSENSUS)],
        )
    theirs = {"method": (published.METHOD, PRESET), "baseline": (published.BASELINE, CONSENSUS)}
    panels = []
    for metric in map(METRICS.index, PLOTTED):
        curves = [
            Curve(m.name, [(n, sizes[n].spreads(m)[metric]) for n in sizes], m.name)
            for m in METHODS
        ]
        for name, (rows, ours) in theirs.items():
            points = [(robots, row.metrics[metric]) for robots, row in rows.items()]
            curves.append(Curve(f"Published {name}", points, ours.name, published=True))
        panels.append(Panel("Robots", METRICS[metric], curves))
    yield Plot("scale", "Figure 3. Quality against the fleet's size", panels)
