"""The baselines and metrics that the comparison rests on."""

import numpy as np
import pytest
from scipy.stats import t as student

from csclust_ros.benchmarks.baselines.flooding import flood, flooding
from csclust_ros.benchmarks.baselines.kmeans import consensus_kmeans, merging_kmeans
from csclust_ros.benchmarks.baselines.links import Links
from csclust_ros.benchmarks.baselines.poses import broadcast_poses
from csclust_ros.benchmarks.comparison import Comparison, paired_test
from csclust_ros.benchmarks.figures import Bench
from csclust_ros.benchmarks.methods import ARI, CENTRAL, CONSENSUS, MERGING, SCALARS, Case
from csclust_ros.benchmarks.metrics import ari, central_labels, dunn, quality
from csclust_ros.benchmarks.parts.flooding import crossover
from csclust_ros.protocol.packet import Packet
from csclust_ros.simulation.graphs import FixedGraph, RandomGraph, from_pairs
from csclust_ros.simulation.radio import Radio
from csclust_ros.simulation.scenes import Scene, paper_scene

SEED = 500_000
ALGORITHMS = {
    "flooding": flooding,
    "consensus": lambda *given: consensus_kmeans(*given, iterations=5, steps=3),
    "merging": lambda *given: merging_kmeans(*given, slots=5, steps=3),
}


def links_of(points, graph, loss=0.0):
    return Links(points, graph, loss, np.random.default_rng(SEED))


@pytest.mark.parametrize("loss", [0, 0.5])
def test_traffic_is_counted_as_the_protocols_radio_counts_it(loss):
    links = links_of(np.zeros((120, 2)), graph := RandomGraph(0.1), loss)
    header = Packet(0, 0, 0, 0, 0, 0, False, 0, 0, 0, 0, "r", size=72)
    heard = links.broadcast(np.full(120, header.scalars), np.full(120, 72), with_header=False)
    radio = Radio(graph, loss, np.random.default_rng(SEED))
    radio.send([header] * 120, np.arange(120))
    (arrived,) = radio.arrivals()
    assert links.traffic.scalars == radio.traffic.scalars
    assert links.traffic.bytes == radio.traffic.bytes
    assert set(zip(*heard.nonzero(), strict=True)) == set(
        zip(arrived.receivers, arrived.indices, strict=True)
    )


def test_flooding_along_a_one_way_line():
    links = links_of(np.zeros((3, 2)), FixedGraph(from_pairs(np.array([[0, 1], [1, 2]]), 3)))
    assert (flood(links) == np.tri(3)).all()
    assert links.traffic.scalars == 3 * (8 + 3)  # 0 -> 1, and 1 -> 2 twice


@pytest.mark.parametrize("name", ALGORITHMS)
def test_a_robot_uses_nothing_from_a_part_that_it_cannot_hear(name):
    points = paper_scene(np.random.default_rng(SEED), 60, 3).points
    side = np.arange(60) < 30
    reach = from_pairs(np.argwhere((side[:, None] == side) & ~np.eye(60, dtype=bool)), 60)
    tables = [
        ALGORITHMS[name](scene, 3, links_of(scene, FixedGraph(reach))).centres
        for scene in (points, np.where(side[:, None], points, 1 - points))
    ]
    assert np.allclose(tables[0][side], tables[1][side])
    assert not np.allclose(tables[0][~side], tables[1][~side])


@pytest.mark.parametrize("name", ALGORITHMS)
def test_a_robot_that_hears_nothing_is_its_own_centre(name):
    points = np.random.default_rng(SEED).random((6, 2))
    outcome = ALGORITHMS[name](points, 3, links_of(points, RandomGraph(1), loss=1))
    assert np.allclose(outcome.centres[np.arange(6), outcome.labels], points, atol=0.003)


def test_broadcast_poses_give_central_k_means_on_one_topic_for_ten_scalars_each():
    points = paper_scene(np.random.default_rng(SEED), 30, 3).points
    outcome = broadcast_poses(points, 3, links_of(points, RandomGraph(1.0)), repeats=3)
    assert ari(central_labels(points, 3), outcome.labels) == 1
    assert (outcome.traffic.packets, outcome.traffic.scalars) == (3 * 30, 3 * 30 * 29 * 10)


def test_flooding_gives_central_k_means():
    points = paper_scene(np.random.default_rng(SEED), 200, 5).points
    outcome = flooding(points, 5, links_of(points, RandomGraph(), 0.3))
    assert ari(central_labels(points, 5), outcome.labels) == 1


def test_the_k_means_baselines_are_no_straw_men():
    comparison = Comparison(Bench(SEED), 6)
    central, merging, consensus = map(comparison.spreads, (CENTRAL, MERGING, CONSENSUS))
    assert merging[ARI].mean >= central[ARI].mean - 0.003 and merging[SCALARS].mean <= 4
    assert consensus[ARI].mean >= 0.7 and consensus[SCALARS].mean <= 83
    assert Comparison(Bench(SEED), 3, Case(loss=0.3)).spreads(MERGING)[ARI].mean >= 0.98


def test_metrics_by_hand():
    points = np.array([[0, 0], [0, 0.1], [0.4, 0], [0.4, 0.1]])
    scene, labels = Scene(points, np.array([[0, 0.05], [0.4, 0.05]])), np.array([7, 7, 2, 2])
    found = quality(scene, labels, scene.centres[None] + [1 / 128, 2 / 128])
    silhouette = 1 - 0.1 / ((0.4 + np.hypot(0.4, 0.1)) / 2)
    assert found == pytest.approx((1, 1, silhouette, 4, 0.25, 3))
    assert dunn(points, np.array([0, 1, 2, 2])) == pytest.approx(1)
    assert np.isnan(quality(scene, np.zeros(4), scene.centres[None]).silhouette)


def test_the_test_is_paired():
    those = np.array([[10.0, 1], [50, 2], [90, 3]])
    differing, alike = paired_test(those + np.array([[1, 0], [2, 0], [3, 0]]), those)
    assert differing == pytest.approx(2 * student.sf(2 * np.sqrt(3), 2)) and np.isnan(alike)


def test_crossover():
    assert crossover((10, 40, 90), np.array([0.5, 2, 3])) == pytest.approx(20)
    assert np.isnan(crossover((10, 40), np.array([0.2, 0.5])))
