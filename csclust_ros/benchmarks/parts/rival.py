"""The default beside what users would write, on the links that they have."""

from __future__ import annotations

from collections.abc import Iterator

from csclust_ros.benchmarks.comparison import Comparison
from csclust_ros.benchmarks.figures import Bench, Cell, Result, Table
from csclust_ros.benchmarks.methods import ARI, BYTES, DEFAULT, POSES, SCALARS, Case, InRange

LATER_ROUND = DEFAULT.but("Default", rounds=2)
CASES = {
    "12 robots, one topic": Case(12, 3, "full"),
    "50 robots, one topic": Case(50, 5, "full"),
    "50 robots, one topic, 30 % loss": Case(50, 5, "full", 0.3),
    "50 robots, one topic, 70 % loss": Case(50, 5, "full", 0.7),
    "400 robots, range 0.35, 30 % loss": InRange(loss=0.3),
}


def figures(bench: Bench) -> Iterator[Result]:
    rows: list[list[Cell]] = []
    for name, case in CASES.items():
        comparison = Comparison(bench, 20 if case.robots < 100 else 5, case)
        for method in (LATER_ROUND, POSES):
            spreads = comparison.spreads(method)
            rows.append([name, method.name, spreads[ARI], spreads[SCALARS], spreads[BYTES]])
    caption = "A round after the first, beside the three broadcasts of poses in the same 3 s."
    yield Table("rival", caption, ("Links", "Method", "ARI", "Scalars, M", "Bytes, M"), rows)
