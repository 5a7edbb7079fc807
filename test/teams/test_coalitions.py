"""Fleets such as users have, with the coalitions that are right for them."""

import numpy as np
import pytest

from csclust_ros import cluster, track
from csclust_ros.benchmarks.metrics import ari
from csclust_ros.benchmarks.trial import Trial
from csclust_ros.protocol.arena import Arena

SEEDS = range(500_000, 500_010)
HALL = (0, 0, 50, 50)


def grid(across, up, pitch):
    return np.indices((across, up)).reshape(2, -1).T * np.array(pitch, float)


def pairs(places):
    return places.repeat(2, axis=0) + np.tile([(0, 0), (0.6, 0)], (len(places), 1))


@pytest.mark.parametrize(("clusters", "least"), [(None, 97), (3, 100)])
def test_three_pairs_in_one_room_of_a_large_map(clusters, least):
    """With k unknown, the blur parts a pair by more than the separation in one scene of 200."""
    points, right = pairs(np.array([(90, 90), (98, 91), (94, 99)])), 0
    for seed in range(500_000, 500_100):
        result = cluster(points, arena=(0, 0, 200, 200), clusters=clusters, seed=seed)
        right += ari([0, 0, 1, 1, 2, 2], result.labels) == 1 and result.agreed.all()
    assert right >= least


@pytest.mark.parametrize("seed", SEEDS)
def test_a_row_of_docks_is_cut_into_stretches(seed):
    labels = cluster(5 + grid(12, 1, 0.8), arena=HALL, clusters=3, seed=seed).labels
    assert len(set(labels)) == 3 and np.count_nonzero(np.diff(labels)) == 2


@pytest.mark.parametrize("seed", SEEDS[:3])
def test_a_parked_fleet_has_k_coalitions_that_never_change(seed):
    frames = [grid(5, 4, 1)] * 30
    results = list(track(frames, clusters=4, graph="full", loss=0.1, arena=HALL, seed=seed))
    assert len({tuple(r.ids[r.labels]) for r in results}) == 1 and len(results[0].ids) == 4


@pytest.mark.parametrize("seed", SEEDS[:3])
def test_a_lone_robot_is_a_coalition_with_one_id(seed):
    points = np.r_[np.random.default_rng(seed).normal(10, 1, (60, 2)), [(45, 45)]]
    results = list(track([points] * 5, seed=seed))
    assert all(r.labels.tolist() == [0] * 60 + [1] for r in results)
    assert len({tuple(r.ids) for r in results}) == 1


@pytest.mark.parametrize("seed", SEEDS[:5])
def test_twenty_pairs_and_two_rows(seed):
    labels = cluster(pairs(3 + grid(5, 4, 11)), arena=HALL, seed=seed).labels
    assert ari(np.arange(40) // 2, labels) == 1
    labels = cluster(5 + grid(15, 2, (1, 35)), arena=HALL, seed=seed).labels
    assert ari(np.arange(30) % 2, labels) == 1


def test_the_end_of_a_long_group_stays_in_it_beside_a_nearer_centre():
    points = np.r_[grid(30, 1, 0.5), [(14.5, 4)]]
    labels = cluster(points, graph="full", blur=0, min_separation=3, seed=0).labels
    assert labels.tolist() == [0] * 30 + [1]


def test_a_scatter_gets_four_coalitions_and_much_the_same_for_any_seed():
    points = 50 * np.random.default_rng(500_000).random((20, 2))
    answers = [cluster(points, arena=HALL, seed=seed).labels for seed in SEEDS]
    assert {len(set(labels)) for labels in answers} == {4}
    assert np.mean([ari(answers[0], labels) for labels in answers]) > 0.8


def test_a_given_separation_is_obeyed_even_in_a_scatter_up_to_the_limit():
    for side, count in ((4, 16), (9, 64)):
        points = grid(side, side, 5) + np.random.default_rng(0).random((side * side, 2))
        assert len(cluster(points, graph="full", blur=0, min_separation=2, seed=0).ids) == count


def test_fewer_coalitions_than_asked_for_is_said_aloud(caplog):
    points = np.repeat([(0.0, 0.0), (9.0, 9.0)], 3, axis=0)
    assert len(cluster(points, clusters=2, blur=0, seed=0).ids) == 2 and not caplog.messages
    assert len(cluster(points, clusters=3, blur=0, seed=0).ids) == 2
    assert "clusters = 3, but only 2 formed" in caplog.text


def test_a_large_fleet_in_a_corner_of_its_map_is_not_left_to_the_sketch():
    truth = np.arange(600) % 3
    points = np.array([(5, 5), (25, 8), (15, 25)])[truth] + np.random.default_rng(0).random(
        (600, 2)
    )
    assert ari(truth, Trial(points, 0, arena=Arena(0, 0, 1000, 1000)).round().coalition) == 1


def test_a_fleet_that_was_a_scatter_while_it_booted_finds_its_groups():
    """Ten loose groups, which stand at about two thirds of the spacing of random points."""
    rng, truth = np.random.default_rng(500_000), np.arange(400) % 10
    points = 5 + grid(5, 2, 9)[truth] + rng.normal(0, 1.5, (400, 2))
    *_, last = track([rng.uniform(0, 50, (30, 2)), points], arena=HALL, graph="full", seed=500_000)
    assert ari(truth, last.labels) > 0.95
