"""The benchmarks of real fleets and their links, on seeds of their own."""

from functools import partial
from random import Random

import numpy as np
import pytest

from csclust_ros.benchmarks.figures import Bench
from csclust_ros.benchmarks.metrics import ari
from csclust_ros.benchmarks.parts import changes, coalitions, networks, robot, rounds
from csclust_ros.benchmarks.trial import Trial, unanimity
from csclust_ros.benchmarks.worlds import IN_RANGE, ONE_TOPIC
from csclust_ros.protocol.answer import Status
from csclust_ros.protocol.roster import MAX_ENTRIES
from csclust_ros.simulation.graphs import FixedGraph, RandomGraph, from_pairs
from csclust_ros.simulation.scenes import tight_groups

BENCH = Bench(first_seed=500_000)
mean, each = BENCH.mean, BENCH.each


def moving(scenes_in_range):
    worlds = [(ONE_TOPIC, 4), (IN_RANGE, scenes_in_range)]
    return pytest.mark.parametrize(("world", "scenes"), worlds, ids=["one topic", "in range"])


@pytest.mark.parametrize("robots", [12, 50, 100])
def test_later_rounds_on_one_topic(robots):
    packets, traffic, _, same = mean(5, partial(rounds.topic_rounds, robots=robots))
    assert packets <= 1.5 and same == 1 and (traffic <= 0.08 or robots > 50)


def test_more_robots_than_a_roster_holds_on_one_topic():
    scene = tight_groups(np.random.default_rng(500_000), MAX_ENTRIES + 76, 4)
    trial = Trial(scene.points, 500_000, graph=RandomGraph(1.0))
    for _ in range(2):
        decided = trial.round()
        assert unanimity(decided) == 1 and ari(scene.labels, decided.coalition) == 1
    assert trial.megascalars <= 20


def test_later_rounds_in_range():
    _, traffic, steps, same = mean(2, rounds.range_rounds)
    assert traffic <= 15 and steps <= 52 and same == 1


def test_a_fleet_at_rest_sends_half_the_packets_of_poses():
    assert mean(3, partial(rounds.packet_rate, moving=False))[0] <= 0.5


def test_a_move_is_in_the_table_within_a_second():
    assert each(20, rounds.after_a_move).max() <= 1


@pytest.mark.parametrize("who", ["another robot", "the leader", "all but one"])
def test_a_death_is_noticed_within_six_seconds(who):
    assert each(20, partial(rounds.after_a_death, who=who)).max() <= 6


@pytest.mark.parametrize("robots", [2, 3, 12])
def test_heavy_loss_drops_no_live_robot(robots):
    assert mean(12 // robots, partial(rounds.wrongly_dropped, robots=robots))[0] < 0.01


@pytest.mark.parametrize("period", [0.2, 5])
def test_a_robot_with_another_period_works_with_the_rest(period):
    assert mean(4, partial(rounds.uneven_periods, odd_period=period))[0] >= 0.99


def test_no_packet_outgrows_a_datagram():
    assert robot.longest_packet(500_000) <= 1200


@pytest.mark.parametrize("seed", range(500_000, 500_004))
def test_a_deaf_robot_cannot_keep_the_others_from_agreeing(seed):
    """The first robot is heard by all and hears no one. It is the one that would lead."""
    points = tight_groups(np.random.default_rng(seed), 6, 2).points
    links = np.array([(a, b) for a in range(6) for b in range(1, 6) if a != b])
    trial = Trial(points, seed, graph=FixedGraph(from_pairs(links, 6)))
    trial.robots[0]._rng = Random(2734)  # which draws a very low priority
    trial.wait(1)
    assert min(trial.robots, key=lambda robot: robot.priority) is trial.robots[0]
    trial.wait(200)
    agreed = []
    for _ in range(300):
        trial.wait(1)
        agreed.append((trial.decide().status[1:] == Status.AGREED).all())
    assert np.mean(agreed) == 1 and trial.decide().status[0] == Status.ALONE


@moving(2)
@pytest.mark.parametrize("name", networks.LINK_FAULTS)
def test_link_faults_in_motion(name, world, scenes):
    case = partial(networks.with_faults, faults=networks.LINK_FAULTS[name], world=world)
    assert mean(scenes, case)[0] >= 0.98


@moving(5)
@pytest.mark.parametrize("event", ["join", "crash", "reboot"])
def test_churn_in_motion(event, world, scenes):
    assert mean(scenes, partial(changes.churn, event=event, world=world))[0] >= 0.98


@moving(3)
def test_split_and_heal_in_motion(world, scenes):
    apart, healed, same, kept, _ = mean(scenes, partial(changes.split_and_heal, world=world))
    assert apart >= 0.98 and healed >= 0.98 and same >= 0.999 and kept >= 0.98


def test_the_map_does_not_change_the_coalitions():
    assert mean(10, coalitions.on_any_map)[0] == 1


@pytest.mark.parametrize("blur", [None, 0])
def test_k_given(blur):
    exact, ratio = mean(30, partial(coalitions.given_k, blur=blur))
    assert exact == 1 and ratio <= 1.03


@pytest.mark.parametrize("groups", [2, 5, 20, 64])
def test_every_separate_group_is_found(groups):
    assert mean(20, partial(coalitions.separate_groups, groups=groups))[0] >= 0.95


@pytest.mark.parametrize("name", coalitions.STILL_FLEETS)
def test_nothing_changes_at_rest(name):
    fleet = coalitions.STILL_FLEETS[name]
    case = partial(coalitions.changes_at_rest, rounds=20 if fleet["robots"] > 100 else 100, **fleet)
    assert each(1, case).sum() == 0
