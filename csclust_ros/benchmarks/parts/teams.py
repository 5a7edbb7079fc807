"""Teams under orders, beside GRAPE and beside a server that knows every true position."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from csclust_ros.benchmarks.baselines.central_teams import (
    balanced_k_means,
    equal_assignment,
    spread,
)
from csclust_ros.benchmarks.baselines.grape import grape
from csclust_ros.benchmarks.figures import Bench, Figure, Result
from csclust_ros.benchmarks.sites import OPEN, WAREHOUSE, Site, tasks_at
from csclust_ros.benchmarks.trial import Trial, unanimity
from csclust_ros.protocol.order_format import parse_orders
from csclust_ros.protocol.robot import State
from csclust_ros.simulation.faults import Faults
from csclust_ros.simulation.graphs import parse_graph

FLEETS = {(12, 3): 40, (50, 5): 40, (200, 10): 20, (1000, 10): 5}  # (robots, teams): scenes


def under_orders(
    seed: int,
    points: np.ndarray,
    orders: dict[str, Any],
    site: Site = OPEN,
    graph: str = "full",
    loss: float = 0.0,
) -> Trial:
    links, faults, given = parse_graph(graph), Faults(loss=loss), parse_orders(orders)
    return Trial(
        points, seed, graph=links, faults=faults, arena=site.arena, floor=site.walls, orders=given
    )


def to_tasks(seed: int, robots: int, tasks: int, site: Site = OPEN) -> tuple[float, ...]:
    """Our travel over the optimum and GRAPE's, and the steps of our first round and of GRAPE."""
    rng = np.random.default_rng([seed, 2])
    places, points = np.split(site.draw(rng, tasks + robots), [tasks])
    trial, busy = under_orders(seed, points, tasks_at(places, robots // tasks), site), []
    decided = trial.round(
        lambda: busy.append(any(r.state is not State.RESTING for r in trial.robots))
    )
    travel, rows = site.floor.between(places, points).T, np.arange(robots)
    theirs, their_steps = grape(travel, rng)
    ours, best = np.array(decided.tasks, int), travel[rows, equal_assignment(travel)].sum()
    steps = len(busy) + 1 - busy[::-1].index(True)
    return travel[rows, ours].sum() / best, travel[rows, theirs].sum() / best, steps, their_steps


def exactness(seed: int, graph: str) -> tuple[float, ...]:
    """With 30 % loss: do 20 to 100 robots meet every size and need in their first round?"""
    rng = np.random.default_rng([seed, 2])
    robots = int(rng.integers(20, 101))
    orders = tasks_at(OPEN.draw(rng, 2), 4, lifter=1, scout=2)
    orders |= {"clusters": 3, "equal_sizes": True, "needs": {"lifter": 1}}
    # The tasks come first, and may take four of the lifters.
    skills = rng.permutation(["lifter"] * 7 + ["scout"] * 4 + [""] * (robots - 11))
    trial = under_orders(seed, OPEN.draw(rng, robots), orders, graph=graph, loss=0.3)
    for robot, skill in zip(trial.robots, skills.tolist(), strict=True):
        robot.member.skills = frozenset([skill])
    decided = trial.round()
    tasks = np.array(decided.tasks)
    teams = [Counter(skills[tasks == name].tolist()) for name in "01"]
    staffed = all(team.total() == 4 and team["lifter"] and team["scout"] == 2 for team in teams)
    sizes = list(Counter(decided.coalition[tasks == ""].tolist()).values())
    supplied = len(set(decided.coalition[skills == "lifter"])) == 2 + 3
    return (unanimity(decided) == 1 and staffed and supplied and max(sizes) - min(sizes) <= 1,)


def equal_teams(seed: int, robots: int, teams: int) -> tuple[float, ...]:
    points = OPEN.draw(np.random.default_rng([seed, 2]), robots)
    decided = under_orders(seed, points, {"clusters": teams, "equal_sizes": True}).round()
    return (spread(points, decided.coalition) / balanced_k_means(points, teams),)


def figures(bench: Bench) -> Iterator[Result]:
    sites = {"Open floor": OPEN}
    if bench.data:
        sites["Warehouse"] = Site.of_map(bench.file(WAREHOUSE))
    else:
        yield "The warehouse's rows are left out: they need --data."
    for name, site in sites.items():
        for (robots, tasks), scenes in FLEETS.items():
            runs = bench.each(scenes, partial(to_tasks, robots=robots, tasks=tasks, site=site))
            ours, theirs, steps, their_steps = runs.mean(axis=0)
            what = f"{name}, {robots} robots at {tasks} tasks"
            yield Figure(f"{what}: travel over the optimum (GRAPE {theirs:.2f})", ours, "<= 1.02")
            if site is OPEN:
                target = "<= 44" if robots == 1000 else ""
                yield Figure(f"The same: steps (GRAPE {their_steps:.0f})", steps, target)
    for name, graph in (("One topic", "full"), ("Range 20 m", "range:20")):
        (share,) = bench.mean(100, partial(exactness, graph=graph))
        yield Figure(
            f"{name}, 30 % loss: share of scenes with exact sizes and needs", share, ">= 1"
        )
    for (robots, teams), scenes in FLEETS.items():
        (ratio,) = bench.mean(scenes, partial(equal_teams, robots=robots, teams=teams))
        what = f"{robots} robots in {teams} equal teams: spread over central balanced k-means"
        yield Figure(what, ratio, "<= 1.03")
