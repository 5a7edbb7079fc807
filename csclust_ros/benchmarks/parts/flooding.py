"""The fleet size below which flooding raw positions costs less than the default."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from csclust_ros.benchmarks.comparison import Comparison
from csclust_ros.benchmarks.figures import Bench, Curve, Figure, Panel, Plot, Result, Spread, Table
from csclust_ros.benchmarks.methods import BYTES, FLOODING, SCALARS, UNKNOWN_K, Case

FLEETS = (10, 20, 30, 40, 50, 60, 80, 100, 130, 160, 200, 300)
UNITS = {"scalars": SCALARS, "bytes": BYTES}


def crossover(fleets: Sequence[int], ratios: np.ndarray) -> float:
    """Where the ratios first reach 1, interpolated on logarithmic scales. NaN if outside."""
    above = int(np.argmax(ratios >= 1))
    pair = slice(above - 1, above + 1)
    return (
        float(np.exp(np.interp(0, np.log(ratios[pair]), np.log(fleets[pair])))) if above else np.nan
    )


def figures(bench: Bench) -> Iterator[Result]:
    costs: dict[tuple[str, str], list[Spread]] = {}
    for robots in FLEETS:
        comparison = Comparison(bench, 10, Case(robots, 5, "random"))
        for name, method in (("Flooding", FLOODING), ("Default", UNKNOWN_K)):
            for unit, metric in UNITS.items():
                each = comparison.scores(method)[:, metric] * 1000 / robots
                costs.setdefault((name, unit), []).append(Spread.of(each))
    yield Table(
        "flooding-traffic",
        "Thousands of scalars and bytes for each robot, in a first round with up to 20 neighbours.",
        ("Robots", *map(", ".join, costs)),
        list(zip(FLEETS, *costs.values(), strict=True)),
    )
    panels = []
    for unit in UNITS:
        pair = {name: costs[name, unit] for name in ("Default", "Flooding")}
        default, flooding = np.array(list(pair.values()))[..., 0]
        what = f"Flooding sends fewer {unit} below this many robots"
        yield Figure(what, float(np.rint(crossover(FLEETS, flooding / default))))
        curves = [Curve(n, list(zip(FLEETS, pair[n], strict=True)), n) for n in pair]
        panels.append(Panel("Robots", f"Thousand {unit} for each robot", curves, "xy"))
    yield Plot("flooding-traffic", "Flooding against the default", panels)
