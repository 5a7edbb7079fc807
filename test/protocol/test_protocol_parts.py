import numpy as np
import pytest

from csclust_ros.errors import InputError
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.averaging import accelerated_step, paper_step
from csclust_ros.protocol.blur import Blur
from csclust_ros.protocol.measurement import FourierMeasurement
from csclust_ros.protocol.packet import quantise
from csclust_ros.protocol.rounds import lead
from csclust_ros.protocol.tables import Tables, choose, fits, inherit_ids
from csclust_ros.simulation.graphs import RandomGraph, RangeGraph


def table(centres, ids=None, reach=0.1):
    made, count = Tables.empty(1, 6), len(centres)
    made.ids[0, :count] = range(count) if ids is None else ids
    made.centres[0, :count], made.shares[0, :count] = centres, 1 / count
    made.reach[0], made.next_id[0] = reach, made.ids.max() + 1
    return made


def test_the_step_is_the_published_recursion_at_its_fixed_point():
    x, v, g = np.random.default_rng(0).normal(size=(3, 5))
    alpha, h = 0.6, 1.0
    gamma = strong = alpha**2  # strong is mu - eta
    next_gamma = (1 - alpha) * gamma + alpha * strong

    def broadcast(x, v):
        return (alpha * gamma * v + next_gamma * x) / (gamma + alpha * strong)

    z = broadcast(x, v)
    next_v = ((1 - alpha) * gamma * v + alpha * strong * z - alpha * g) / next_gamma
    np.testing.assert_allclose(
        accelerated_step(z, v, g, alpha), [broadcast(z - h * g, next_v), next_v]
    )


def test_the_papers_constants_follow_the_published_recursion():
    alpha, h, gamma, strong = 0.09, 0.2, 0.07, 0.9 - 0.8
    x = v = ours = our_v = np.random.default_rng(0).normal(size=5)
    for step in range(6):
        next_gamma = (1 - alpha) * gamma + alpha * strong
        z = (alpha * gamma * v + next_gamma * x) / (gamma + alpha * strong)
        np.testing.assert_allclose(ours, z)
        g = z - z.mean()
        x, v = z - h * g, ((1 - alpha) * gamma * v + alpha * strong * z - alpha * g) / next_gamma
        gamma, (ours, our_v) = next_gamma, paper_step(ours, our_v, g, step)


def test_a_measurement_by_hand():
    measurement = FourierMeasurement(np.ones(2), 4)
    quarter_period = np.array([[measurement.period[0] / 4, 0]])
    np.testing.assert_allclose(measurement(quarter_period), [[1, 0, 0, 1]], atol=1e-6)


def test_blur_has_the_stated_mean_and_is_kept_until_the_robot_leaves():
    rows, points = np.arange(20_000), np.full((20_000, 2), 0.5)
    blur = Blur(len(rows), 0.02, np.random.default_rng(0))
    first = blur(rows, points)
    assert np.linalg.norm(first - points, axis=1).mean() == pytest.approx(0.02, rel=0.02)
    np.testing.assert_array_equal(blur(rows, points + 0.01), first)
    assert np.abs((blur(rows, points + 0.1) - points).mean(axis=0) - 0.1).max() < 1e-3


def test_a_robot_that_comes_back_shows_the_same_point():
    rows, blur = np.arange(100), Blur(100, 0.02, np.random.default_rng(0))
    here, there = np.full((100, 2), 0.2), np.full((100, 2), 0.7)
    first, elsewhere = blur(rows, here), blur(rows, there)
    assert np.linalg.norm((first - here) - (elsewhere - there), axis=1).min() > 0
    np.testing.assert_array_equal(blur(rows, here), first)


@pytest.mark.parametrize("extent", [(1, 1), (1, 0.05)])
def test_a_first_packet_gives_the_whole_measurement(extent):
    measurement = FourierMeasurement(np.array(extent), 96)
    points = measurement.confine(np.random.default_rng(0).uniform(-0.1, 1.1, (500, 2)) * extent)
    scales, values = quantise(measurement.opening(points))
    expanded = measurement.expand(values * scales[:, None])
    assert values.shape[1] == 4 and np.abs(expanded - measurement(points)).mean() < 0.01


def test_zero_blur_is_no_blur():
    blur, points = Blur(1, 0, np.random.default_rng(0)), np.array([[0.25, 0.5]])
    for moved in (points, points + 1e-9):
        np.testing.assert_array_equal(blur(np.array([0]), moved), moved)


def test_ids_last_through_a_split_and_a_merge_and_are_not_reused():
    before = table([[0.1, 0.1], [0.9, 0.9]], ids=[4, 7])
    split = table([[0.9, 0.6], [0.88, 0.92], [0.12, 0.1]])
    inherit_ids(split, before)
    assert split.ids[0, :3].tolist() == [8, 7, 4]
    merged = table([[0.1, 0.1], [0.9, 0.85]])
    inherit_ids(merged, split)
    assert merged.ids[0].tolist() == [4, 7, -1, -1, -1, -1]
    again = table([[0.1, 0.1], [0.9, 0.85], [0.9, 0.6]])
    inherit_ids(again, merged)
    assert again.ids[0, :3].tolist() == [4, 7, 9]


def test_a_robot_on_a_border_keeps_its_coalition_until_it_is_well_across():
    both = table([[0.0, 0.0], [1.0, 0.0]])
    assert choose(both, np.array([[0.502, 0.0]]), np.array([0])) == [0]
    assert choose(both, np.array([[0.502, 0.0]]), np.array([-1])) == [1]
    assert choose(both, np.array([[0.52, 0.0]]), np.array([0])) == [1]


def test_a_table_that_misses_a_group_does_not_fit():
    own = table([[0.1, 0.1], [0.9, 0.9]])
    assert fits(table([[0.12, 0.1], [0.9, 0.85], [0.5, 0.5]]), own, slack=0.05)
    assert not fits(table([[0.12, 0.1], [0.5, 0.5]]), own, slack=0.05)


def test_round_numbers_wrap():
    assert lead(np.array([0, 2**32 - 1, 7]), np.array([2**32 - 1, 0, 7])).tolist() == [1, -1, 0]


@pytest.mark.parametrize(
    "bounds", [(0, 0, 0, 1), (1, 0, 0, 1), (0, 0, np.inf, 1), (np.nan, 0, 1, 1)]
)
def test_a_bad_arena_is_refused(bounds):
    with pytest.raises(InputError, match="arena"):
        Arena(*bounds)


def test_random_links_have_the_stated_chance_and_no_loops_or_repeats():
    graph, senders = RandomGraph(0.1), np.arange(500)
    graph.update(np.zeros((600, 2)), np.arange(600) < 500)
    receivers, indices = graph.links(senders, np.random.default_rng(0))
    assert len(set(zip(receivers, indices, strict=True))) == len(receivers)
    assert len(receivers) == pytest.approx(500 * 499 * 0.1, rel=0.03)
    assert (receivers != senders[indices]).all() and receivers.max() == 499


def test_range_links_skip_absent_and_distant_robots():
    graph = RangeGraph(1.5)
    graph.update(np.c_[[0, 1, 1, 3.0], np.zeros(4)], np.array([True, True, False, True]))
    receivers, indices = graph.links(np.array([0, 3]), np.random.default_rng(0))
    assert (receivers.tolist(), indices.tolist()) == ([1], [0])
