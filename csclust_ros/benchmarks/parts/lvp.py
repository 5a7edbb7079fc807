"""Plain LVP beside Accelerated-LVP: the steps to consensus, in lock-step and without loss."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, repeat

import numpy as np
from scipy.sparse import csr_matrix

from csclust_ros.benchmarks.baselines.links import Links, mean_with_own
from csclust_ros.benchmarks.figures import Bench, Cell, Curve, Panel, Plot, Result, Spread, Table
from csclust_ros.benchmarks.layouts import Layout, in_range, ring
from csclust_ros.protocol.averaging import ALPHA, PAPER_STEP, accelerated_step, paper_step
from csclust_ros.protocol.measurement import FourierMeasurement
from csclust_ros.simulation.graphs import FixedGraph, Graph, RandomGraph, from_pairs
from csclust_ros.simulation.scenes import paper_scene

# z, v, the gradient and the steps taken -> the next z and v
Rule = Callable[[np.ndarray, np.ndarray, np.ndarray, int], tuple[np.ndarray, np.ndarray]]

TOLERANCE = 0.01  # of the first disagreement
MAX_STEPS = 100_000
MOMENTA = (0.95, 0.93, 0.9, 0.85, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1, 0.0)
GRAPHS: dict[str, Layout | None] = {
    "Random, 1000 robots, p = 0.02": None,
    "Range 0.35, 400 robots": in_range,
    "Ring of 100": ring,
}


def steady(alpha: float, step: float = 1.0) -> Rule:
    return lambda z, v, gradient, _taken: accelerated_step(z, v, step * gradient, alpha)


def with_momentum(momentum: float) -> Rule:
    return steady((1 - momentum) / (1 + momentum))


RULES: dict[str, Rule] = {
    "Plain, h = 0.2": steady(1, PAPER_STEP),
    "Paper's constants, h = 0.2": paper_step,
    "Plain, h = 1": steady(1),
    "Default's momentum, h = 1": steady(ALPHA),
}


def disagreement(
    values: np.ndarray, weights: Iterator[csr_matrix], rule: Rule, limit: int = MAX_STEPS
) -> list[float]:
    """Relative RMS distance from the mean after 0, 1, ... steps, until it is within TOLERANCE.

    Momentum makes it swing, so it must then stay there half as long again. Empty past the limit.
    """
    z = v = values
    first, trace, needed = np.linalg.norm(values - values.mean(axis=0)), [1.0], 1
    while len(trace) <= 1.5 * needed:
        z, v = rule(z, v, z - next(weights) @ z, len(trace) - 1)
        trace.append(float(np.linalg.norm(z - z.mean(axis=0)) / first))
        needed = len(trace) if trace[-1] > TOLERANCE else needed
        if needed > limit or trace[-1] > 1 / TOLERANCE:
            return []
    return trace[: needed + 1]


def traces(seed: int, layout: Layout | None) -> tuple[list[list[float]], float]:
    """The disagreement under each of RULES and under the best of MOMENTA, and that momentum."""
    rng = np.random.default_rng([seed, 2])
    scene, pairs = layout(rng) if layout else (paper_scene(rng), None)
    robots, values = len(scene.points), FourierMeasurement(np.ones(2), 8)(scene.points)
    graph: Graph = RandomGraph(0.02) if pairs is None else FixedGraph(from_pairs(pairs, robots))

    def run(rule: Rule, limit: int = MAX_STEPS) -> list[float]:
        links, ones = Links(scene.points, graph, 0, np.random.default_rng(seed)), np.ones(robots)
        drawn = (mean_with_own(links.broadcast(ones, ones)) for _ in count())
        return disagreement(values, repeat(next(drawn)) if layout else drawn, rule, limit)

    best, best_momentum = [1.0] * MAX_STEPS, np.nan
    for momentum in MOMENTA:
        if trace := run(with_momentum(momentum), len(best) - 1):
            best, best_momentum = trace, momentum
    return [*map(run, RULES.values()), best], best_momentum


def figures(bench: Bench) -> Iterator[Result]:
    names, panels = (*RULES, "Best momentum, h = 1"), []
    rows: list[list[Cell]] = []
    for graph, layout in GRAPHS.items():
        runs = list(map(partial(traces, layout=layout), bench.seeds(10)))
        steps = [[len(t) - 1 if t else np.nan for t in run] for run, _ in runs]
        momentum = Spread.of(np.array([best for _, best in runs]))
        rows.append([graph, *map(Spread.of, np.array(steps).T), momentum])
        curves = []
        for name, trace in zip(names, runs[0][0], strict=True):
            shown = np.unique(np.geomspace(1, len(trace) - 1, 14).round().astype(int))
            curves.append(Curve(name, [(step, Spread(trace[step])) for step in shown], name))
        panels.append(Panel(f"Steps: {graph}", "Disagreement", curves, "xy", (TOLERANCE, 1.1)))
    caption = "Steps until the estimates' disagreement stays under 1 % of the first."
    yield Table("lvp", caption, ("Graph", *names, "That momentum"), rows)
    yield Plot("lvp", "Plain and accelerated LVP, in the first scene", panels)
