"""The paper's Figure 2: centre error against traffic, for a long and a short measurement."""

from __future__ import annotations

from collections.abc import Iterator

from csclust_ros.benchmarks import published
from csclust_ros.benchmarks.comparison import Comparison, by_traffic
from csclust_ros.benchmarks.figures import Bench, Curve, Panel, Plot, Result
from csclust_ros.benchmarks.methods import AS_PUBLISHED, DEFAULT, MAE
from csclust_ros.benchmarks.parts.steps import PRESET_14X, SCENES, with_steps

FAMILIES = {
    "Default": (DEFAULT, DEFAULT.but("Default, size 48", sketch_size=48)),
    "Paper preset": (AS_PUBLISHED.but("Paper preset, 7x"), PRESET_14X),
}


def swept(comparison: Comparison, metric: int) -> list[Curve]:
    """A curve over the steps for each size of measurement."""
    quick = comparison.bench.quick
    return [
        Curve(m.name, comparison.by_traffic(with_steps(m, quick).values(), metric), family)
        for family, methods in FAMILIES.items()
        for m in methods
    ]


def figures(bench: Bench) -> Iterator[Result]:
    comparison, sizes = Comparison(bench, SCENES), [m for pair in FAMILIES.values() for m in pair]
    yield from comparison.tables(
        "compression",
        "Figure 2. The default measures 96 numbers; 7x is 144 and 14x is 72.",
        [method for size in sizes for method in with_steps(size, bench.quick).values()],
        {f"{ratio}, steps {steps}": row for (ratio, steps), row in published.COMPRESSION.items()},
    )
    curves = swept(comparison, MAE)
    for ratio in ("7x", "14x"):
        rows = [row.metrics for key, row in published.COMPRESSION.items() if ratio in key]
        curves.append(Curve(f"Published, {ratio}", by_traffic(rows, MAE), "Paper preset", True))
    panel = Panel("Million scalars", "MAE, cells", curves, "xy")
    yield Plot("compression", "Figure 2. Centre error against traffic, over the steps", [panel])
