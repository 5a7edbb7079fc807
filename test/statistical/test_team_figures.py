"""The benchmarks of teams, on seeds of their own."""

from functools import partial

import numpy as np
import pytest

from csclust_ros.benchmarks.baselines.grape import grape
from csclust_ros.benchmarks.figures import Bench
from csclust_ros.benchmarks.parts import teams
from csclust_ros.benchmarks.sites import OPEN, WAREHOUSE, Site

mean = Bench(first_seed=500_000).mean


@pytest.mark.parametrize(("robots", "tasks"), [(12, 3), (200, 10)])
@pytest.mark.parametrize("on_map", [False, True])
def test_travel_is_near_the_optimum(request, robots, tasks, on_map):
    site = Site.of_map(request.getfixturevalue("data") / WAREHOUSE) if on_map else OPEN
    ours, theirs, _, _ = mean(5, partial(teams.to_tasks, robots=robots, tasks=tasks, site=site))
    assert 1 <= ours <= 1.02 < theirs


def test_a_thousand_robots_have_their_tasks_in_a_first_round_of_few_steps():
    ours, _, steps, _ = teams.to_tasks(500_000, 1000, 10)
    assert ours <= 1.02 and steps <= 44


@pytest.mark.parametrize("graph", ["full", "range:20"])
def test_sizes_and_needs_are_exact_despite_loss(graph):
    assert mean(10, partial(teams.exactness, graph=graph)) == [1]


def test_equal_teams_are_about_as_tight_as_a_servers():
    assert mean(10, partial(teams.equal_teams, robots=50, teams=5))[0] <= 1.03


def test_grape_makes_one_change_in_a_step_until_teams_are_equal():
    travel = np.array([(1, 9), (2, 8), (3, 7), (4, 6)], float)
    tasks, steps = grape(travel, np.random.default_rng(500_000))
    assert (np.bincount(tasks).tolist(), steps) == ([2, 2], 3)
