"""Ids follow their members."""

import numpy as np
import pytest

from csclust_ros.benchmarks.trial import Trial, unanimity
from csclust_ros.protocol.arena import Arena
from csclust_ros.simulation.graphs import RandomGraph

SEEDS = range(500_000, 500_005)
PLACES = np.array([(10.0, 10.0), (40.0, 10.0), (20.0, 45.0)])
GROUP = np.arange(12) // 4


def fleet(seed, **settings):
    points = PLACES[GROUP] + np.random.default_rng(seed).normal(0, 0.3, (12, 2))
    return Trial(points, seed, graph=RandomGraph(1.0), arena=Arena(0, 0, 100, 100), **settings)


def ids_of(trial, rows=None):
    trial.show(trial.rows if rows is None else rows)
    return trial.round().coalition


@pytest.mark.parametrize("roster", [True, False])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_new_group_far_away_does_not_inherit_an_id(seed, roster):
    trial = fleet(seed, roster=roster)
    trial.points[8:] = trial.points[4:8] + np.array([50, 80])
    before = ids_of(trial, np.arange(8))
    after = ids_of(trial, np.r_[:4, 8:12])
    assert after[4] not in before and len(set(after)) == 2
    assert (after[:4] == before[:4]).all()


@pytest.mark.parametrize("roster", [True, False])
@pytest.mark.parametrize("seed", SEEDS)
def test_groups_that_merge_for_a_round_get_their_ids_back(seed, roster):
    trial = fleet(seed, roster=roster)
    before, home = ids_of(trial), trial.points.copy()
    trial.points[4:8] = home[:4]
    assert len(set(ids_of(trial))) == 2
    trial.points = home
    np.testing.assert_array_equal(ids_of(trial), before)


@pytest.mark.parametrize("seed", SEEDS)
def test_groups_that_swap_places_keep_their_ids(seed):
    trial = fleet(seed)
    before = ids_of(trial)
    trial.points = np.roll(trial.points, 4, axis=0)
    np.testing.assert_array_equal(ids_of(trial), before)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_leader_that_was_frozen_does_not_bring_back_its_old_table(seed):
    trial = fleet(seed)
    before = trial.run(2)
    leader = np.argmin([robot.priority for robot in trial.robots])
    trial.radio.part[leader], trial.host._next_step[leader] = 1, np.inf
    trial.points[np.arange(12) != leader] += 5
    trial.show(trial.rows)
    trial.wait(150)
    trial.radio.part[leader], trial.host._next_step[leader] = 0, trial.host.now
    others = np.arange(12) != leader
    for _ in range(150):
        trial.wait(1)
        assert (trial.decide().centre - before.centre)[others].min() > 2


CUTS = {
    "between groups": GROUP == 0,
    "through the middle of each": np.arange(12) % 2 == 0,
    "one robot": np.arange(12) == 5,
    "three of one group": np.arange(12) < 3,
}


@pytest.mark.parametrize("clusters", [None, 3])
@pytest.mark.parametrize("cut", CUTS)
@pytest.mark.parametrize("seed", SEEDS)
def test_parts_share_no_id_and_healing_renames_no_group(seed, cut, clusters):
    trial, apart = fleet(seed, clusters=clusters), CUTS[cut]
    before = trial.run(2).coalition
    trial.radio.part[:] = apart
    ids = trial.run(3).coalition
    assert not set(ids[apart]) & set(ids[~apart])
    trial.radio.part[:] = 0
    healed = trial.run(4)
    assert unanimity(healed) == 1
    np.testing.assert_array_equal(healed.coalition, before)


@pytest.mark.parametrize("seed", SEEDS)
def test_ids_outlast_the_leader_and_a_newcomer_that_leads(seed):
    trial = fleet(seed)
    before = trial.run(2).coalition
    for _ in range(12):  # so that in some boot a newcomer draws the lowest priority
        leader = np.argmin([robot.priority for robot in trial.robots])
        others = np.delete(np.arange(12), leader)
        trial.show(others)
        np.testing.assert_array_equal(trial.run(2).coalition, before[others])
        trial.show(np.arange(12))
        np.testing.assert_array_equal(trial.run(2).coalition, before)
