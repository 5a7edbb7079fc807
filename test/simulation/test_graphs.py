import numpy as np
import pytest

from csclust_ros.errors import InputError
from csclust_ros.protocol.arena import Arena
from csclust_ros.simulation.graphs import RandomGraph, RangeGraph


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
