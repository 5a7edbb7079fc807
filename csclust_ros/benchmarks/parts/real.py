"""The paper's Table 5, on fish and pedestrians: its GeoLife data may not be passed on."""

from __future__ import annotations

from collections.abc import Iterator

from csclust_ros.benchmarks import published
from csclust_ros.benchmarks.comparison import Comparison
from csclust_ros.benchmarks.figures import Bench, Curve, Panel, Plot, Result
from csclust_ros.benchmarks.methods import (
    CENTRAL,
    CONSENSUS,
    DEFAULT,
    FLOODING,
    MERGING,
    METRICS,
    PRESET,
    Recorded,
)

SETS = {"fish": ("fish.csv", 10), "pedestrians": ("ucy_students.csv", 3)}
# With no groups to hold them, centres drift in each merge, so a budget is best spent on slots.
FINE_MERGING = MERGING.but("Merging k-means, 120 centres", slots=120, steps=3)
DISTRIBUTED = (DEFAULT, PRESET, CONSENSUS, MERGING, FINE_MERGING, FLOODING)


def figures(bench: Bench) -> Iterator[Result]:
    panels = []
    geolife = {f"{name}, on GeoLife": row for name, row in published.GEOLIFE.items()}
    for name, (file, clusters) in SETS.items():
        comparison = Comparison(bench, 20, Recorded(file=bench.file(file), clusters=clusters))
        yield from comparison.tables(
            f"real-{name}",
            f"Table 5. Frames of {file}, k = {clusters}. ARI, NMI and MAE are to central k-means.",
            [*DISTRIBUTED, CENTRAL],
            geolife if name == "fish" else {},
            [(PRESET, CONSENSUS)],
        )
        silhouette = METRICS.index("Silhouette")
        curves = [
            Curve(m.name, comparison.by_traffic([m], silhouette), m.name) for m in DISTRIBUTED
        ]
        panels.append(Panel("Million scalars", f"Silhouette, {name}", curves, "x"))
    yield Plot("real", "Table 5. Real crowds", panels)
