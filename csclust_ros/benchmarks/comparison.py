"""Tables and curves that set methods side by side, on the same scenes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.stats import ttest_rel

from csclust_ros.benchmarks.figures import Bench, Cell, Spread, Table
from csclust_ros.benchmarks.methods import BENCHMARK, DEFAULT, METRICS, SCALARS, Case, Method, score
from csclust_ros.benchmarks.published import Published


@dataclass(frozen=True, slots=True)
class Comparison:
    bench: Bench
    scenes: int
    case: Case = BENCHMARK

    def scores(self, method: Method) -> np.ndarray:
        """(scenes, METRICS)"""
        return self.bench.each(self.scenes, partial(score, self.case, method))

    def spreads(self, method: Method) -> list[Spread]:
        return [Spread.of(column) for column in self.scores(method).T]

    def tables(
        self,
        name: str,
        caption: str,
        methods: Sequence[Method],
        published: Mapping[str, Published],
        pairs: Sequence[tuple[Method, Method]] = (),
        reference: Method = DEFAULT,
    ) -> Iterator[Table]:
        """Means beside the published ones, paired tests, and every scene's scores.

        Each method is tested against the `reference`, and `pairs` against each other.
        """
        seeds = self.bench.seeds(self.scenes)
        rows: list[list[Cell]] = [[m.name, len(seeds), *self.spreads(m)] for m in methods]
        for label, figures in published.items():
            rows.append([f"Published: {label}", figures.scenes, *figures.metrics, ""])
        yield Table(name, caption, ("Method", "Scenes", *METRICS), rows)

        if len(seeds) > 1:
            pairs = [*((method, reference) for method in methods if method != reference), *pairs]
            rows = [
                [a.name, b.name, *paired_test(self.scores(a), self.scores(b))] for a, b in pairs
            ]
            yield Table(
                f"{name}-tests", "Paired t-tests, p:", ("Method", "Against", *METRICS), rows
            )
        rows = [
            [method.name, seed, *scores]
            for method in methods
            for seed, scores in zip(seeds, self.scores(method).tolist(), strict=True)
        ]
        yield Table(f"{name}-scenes", "", ("Method", "Seed", *METRICS), rows)

    def by_traffic(self, methods: Iterable[Method], metric: int) -> list[tuple[float, Spread]]:
        return by_traffic([self.spreads(method) for method in methods], metric)


def by_traffic(rows: Sequence[Sequence[Spread]], metric: int) -> list[tuple[float, Spread]]:
    return [(row[SCALARS].mean, row[metric]) for row in rows]


def paired_test(these: np.ndarray, those: np.ndarray) -> list[float]:
    """The two-sided p for each column. Where all scenes differ alike, there is no t to compute."""
    return [
        float(ttest_rel(a, b).pvalue if np.ptp(a - b) > 1e-9 else np.nan)
        for a, b in zip(these.T, those.T, strict=True)
    ]
