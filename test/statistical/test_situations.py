"""Each benchmark on seeds of its own, and the cases that need only one."""

from functools import partial

import numpy as np
import pytest

from csclust_ros.benchmarks import layouts
from csclust_ros.benchmarks.figures import Bench
from csclust_ros.benchmarks.metrics import ari
from csclust_ros.benchmarks.parts import changes, fleets, networks, paper
from csclust_ros.benchmarks.parts import data as public
from csclust_ros.benchmarks.trial import Trial, unanimity
from csclust_ros.files.positions import read_positions
from csclust_ros.protocol.answer import Status
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.wire import from_bytes
from csclust_ros.simulation.graphs import RandomGraph, parse_graph
from csclust_ros.simulation.scenes import paper_scene, tight_groups

mean = Bench(first_seed=500_000).mean


@pytest.mark.parametrize("clusters", [None, 10])
def test_paper_scenes(clusters):
    score, error, traffic, same = mean(40, partial(paper.agreed_round, clusters=clusters))
    assert score >= 0.99 and error <= 1.3 and traffic <= 3.7 and same >= 0.999
    assert mean(8, partial(paper.own_round, clusters=clusters))[0] >= 0.98


@pytest.mark.parametrize(
    ("choices", "least"), [(range(1, 11), 0.95), (range(11, 16), 0.85)], ids=["few", "many"]
)
def test_k_is_found(choices, least):
    assert mean(20, partial(fleets.finds_k, choices=choices))[0] >= least


def test_min_separation_decides_what_is_one_group():
    assert mean(5, fleets.close_groups)[0] == 1
    points = np.array([[0.2, 0.5], [0.4, 0.5], [0.9, 0.5]])
    assert len(set(Trial(points, 0).round().coalition)) == 3
    assert ari([0, 0, 1], Trial(points, 0, min_separation=0.3).round().coalition) == 1


@pytest.mark.parametrize(("robots", "clusters"), [*fleets.SMALL_FLEETS, (5000, 10)])
def test_fleet_sizes(robots, clusters):
    scenes = 10 if robots < 100 else 2
    assert mean(scenes, partial(fleets.of_size, robots=robots, clusters=clusters))[0] >= 0.99


@pytest.mark.parametrize("name", fleets.ARENAS)
def test_arenas(name):
    assert mean(5, partial(fleets.in_arena, arena=fleets.ARENAS[name]))[0] >= 0.99


@pytest.mark.parametrize("kind", [{}, {"one_way": 0.5}, {"uneven": 0.3}], ids=str)
def test_range_limited_radios(kind):
    layout = partial(layouts.in_range, **kind)
    score, _, same, _ = mean(12, partial(networks.on_layout, layout=layout, rounds=1))
    assert score >= 0.98 and same >= 0.99


def test_a_group_behind_a_one_way_link_is_counted():
    score, _, same, _ = networks.on_layout(77, partial(layouts.in_range, one_way=0.5), rounds=1)
    assert score >= 0.95 and same == 1


@pytest.mark.parametrize(
    ("layout", "scenes"), [(layouts.ring, 6), (layouts.chain, 40), (layouts.bridge, 80)]
)
def test_thin_graphs(layout, scenes):
    score, central, same, _ = mean(scenes, partial(networks.on_layout, layout=layout, rounds=2))
    assert score >= central - 0.02 and same >= 0.98


@pytest.mark.parametrize("robots", [60, 100, 200, 400])
def test_a_well_mixed_fleet_of_middle_size_agrees_in_its_first_round(robots):
    trial = Trial(paper_scene(np.random.default_rng(0), robots, 3).points, 0)
    assert unanimity(trial.round()) == 1
    assert trial.megascalars * 1e6 / (20 * robots) < 900


def test_a_one_way_ring_does_not_diverge():
    assert mean(1, networks.one_way_ring)[0] <= 1.01


@pytest.mark.parametrize("name", networks.LINK_FAULTS)
def test_link_faults(name):
    assert mean(2, partial(networks.with_faults, faults=networks.LINK_FAULTS[name]))[0] >= 0.98


def test_staggered_start():
    assert mean(2, networks.staggered_start)[0] >= 0.98


def test_ids_hold_under_drift():
    assert mean(2, changes.drift)[0] >= 0.98


def test_neither_k_nor_any_robot_flickers_at_rest():
    flicker, flaps, _ = mean(7, changes.standing_still)
    assert flicker == 0 and flaps < 1e-3


def test_a_fleet_that_barely_moves_stays_right():
    score, same, _ = mean(4, partial(changes.tracking, stride=0.001))
    assert score >= 0.99 and same == 1


@pytest.mark.parametrize("event", ["nothing", "a cluster moves", "a cluster crashes", "one boots"])
def test_a_large_fleet_at_rest_keeps_its_table_until_it_changes(event):
    scene = paper_scene(np.random.default_rng(0))
    trial, first = Trial(scene.points, 0), scene.labels == 0
    everyone = trial.rows
    trial.show(everyone[~first] if event == "one boots" else everyone)
    before = trial.round().tables[0]
    trial.points[first] += 0.03 * (event == "a cluster moves")
    trial.show(everyone[~first] if event == "a cluster crashes" else everyone)
    after = trial.round()
    assert unanimity(after) == 1 and (after.tables[0] == before) == (event == "nothing")
    assert len(after.tables[0].rows) == 10 - (event == "a cluster crashes")


@pytest.mark.parametrize(
    ("robots", "graph", "settings", "from_roster"),
    [
        (1000, "random", {}, False),
        (100, "random", {}, True),
        (12, "full", {}, True),
        (12, "full", {"roster": False}, False),
        (12, "full", {"preset": "paper", "clusters": 3}, False),
        (150, "range:0.6", {"roster": False}, False),
    ],
    ids=str,
)
def test_what_decides(robots, graph, settings, from_roster):
    scene = paper_scene(np.random.default_rng(1), robots, 3)
    trial, sent = Trial(scene.points, 1, graph=parse_graph(graph), **settings), []
    trial.transport.intruder = lambda datagrams: sent.extend(map(from_bytes, datagrams)) or ()
    decided = trial.round()
    assert unanimity(decided) == 1 and decided.tables[0].from_roster == from_roster
    assert any(len(packet.relayed or ()) > 1 for packet in sent) == from_roster
    # The paper's network has seen no fleet of under 300 robots.
    assert ari(scene.labels, decided.coalition) >= 0.95 or "preset" in settings


@pytest.mark.parametrize("event", ["join", "crash", "reboot"])
def test_churn(event):
    score, same, _ = mean(3, partial(changes.churn, event=event))
    assert score >= 0.98 and same >= 0.999


def test_split_and_heal():
    apart, healed, same, _, _ = mean(2, changes.split_and_heal)
    assert apart >= 0.98 and healed >= 0.98 and same >= 0.999


def test_one_group_that_parts_into_two_close_ones_gets_two_coalitions():
    trial = Trial(np.random.default_rng(0).normal(0.3, 0.012, (80, 2)), 0)
    assert len(set(trial.round().coalition)) == 1
    trial.points[40:] += 0.14, 0.09
    trial.show(trial.rows)
    assert ari(np.arange(80) // 40, trial.round().coalition) == 1


@pytest.mark.parametrize("seed", range(6))
def test_a_small_group_beside_a_large_one_is_its_own_coalition(seed):
    labels = np.repeat([0, 1, 2], [450, 50, 500])
    centres = np.array([[0.3, 0.3], [0.47, 0.33], [0.7, 0.8]])
    points = centres[labels] + np.random.default_rng(seed).normal(0, 0.02, (1000, 2))
    assert ari(labels, Trial(points, seed).round().coalition) == 1


def test_ids_last_when_a_group_splits_and_merges_again():
    points = np.repeat([[0.2, 0.2], [0.8, 0.3], [0.8, 0.3]], [20, 20, 10], axis=0)
    trial = Trial(points, 1)
    before = trial.round().coalition
    trial.points[40:] = 0.8, 0.8
    trial.show(trial.rows)
    split = trial.round().coalition
    assert (split[:40] == before[:40]).all() and len(set(split[40:]) - set(before)) == 1
    trial.points[40:] = 0.8, 0.3
    trial.show(trial.rows)
    np.testing.assert_array_equal(trial.round().coalition, before)


@pytest.mark.parametrize(("clusters", "blur"), [(None, None), (3, 0)])
def test_robots_on_one_spot_are_one_coalition(clusters, blur):
    points = np.full((12, 2), 5.4e6)
    decided = Trial(points, 0, arena=Arena.around(points), clusters=clusters, blur=blur).round()
    assert len(set(decided.coalition)) == 1 and np.abs(decided.centre - points).max() < 0.05


@pytest.mark.parametrize("x", [1.12, 2.0, 1e15])
def test_a_robot_outside_is_reported_and_not_wrapped_round(x):
    points = np.array([[0.05, 0.5], [0.05, 0.5], [0.5, 0.1], [x, 0.5]])
    decided = Trial(points, 0).round()
    assert decided.outside.tolist() == [False, False, False, True]
    assert ari([0, 0, 1, 2], decided.coalition) == 1 and decided.centre[3, 0] > 0.9


def test_status_says_how_far_to_trust_the_answer():
    scene = tight_groups(np.random.default_rng(0), 12, 3)
    trial, everyone = Trial(scene.points, 0, graph=RandomGraph(1.0)), np.arange(12)
    trial.show(everyone[1:])
    assert trial.robots[0].decision().status == Status.NO_POSE
    trial.show(everyone)
    decided = trial.run(2)
    assert unanimity(decided) == 1
    np.testing.assert_allclose(decided.share, 1 / 3, atol=0.06)
    trial.radio.part[0] = 1
    decided = trial.run(2)
    assert decided.status[0] == Status.ALONE and decided.share[0] == pytest.approx(1)
    assert (Trial(scene.points, 0, agreement=False).round().status == Status.OWN).all()


def test_a_stale_table_is_not_shown_as_agreed():
    """The robots jump, and then every table is lost on the air."""
    trial = Trial(paper_scene(np.random.default_rng(0), 100, 3).points, 0)
    assert unanimity(trial.round()) == 1
    exchange = trial.transport.exchange
    trial.transport.exchange = lambda *sent: [d for d in exchange(*sent) if not from_bytes(d).part]
    assert (trial.round().status == Status.AGREED).sum() <= 1  # the leader


@pytest.mark.parametrize(
    ("name", "clusters"), [("fish.csv", 5), ("ucy_students.csv", 5), ("sipu/d31.csv", 31)]
)
def test_public_data_with_k_given(data, name, clusters):
    recording = read_positions(data / name)
    arena = Arena.around(recording.points)
    case = partial(public.one_frame, recording=recording, arena=arena, clusters=clusters)
    assert mean(1 if clusters > 10 else 8, case)[0] <= 1.05


def test_fish_form_a_few_coalitions_and_keep_their_number(data):
    frames = read_positions(data / "fish_track.csv").frames[:5]
    trial = Trial(np.zeros((1200, 2)), 0, arena=Arena(0, 0, 3, 3))
    counts = set()
    for frame in frames:
        trial.points[frame.rows] = frame.points
        trial.show(frame.rows)
        counts.add(len(set(trial.round().coalition)))
    assert len(counts) == 1 and 2 <= counts.pop() <= 6
