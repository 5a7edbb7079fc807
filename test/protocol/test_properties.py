"""What must hold for any fleet on any faulty network."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from csclust_ros.benchmarks.trial import Trial, unanimity
from csclust_ros.protocol.answer import Status
from csclust_ros.protocol.packet import rounds_ahead
from csclust_ros.simulation.faults import Faults
from csclust_ros.simulation.graphs import FixedGraph, RandomGraph, from_pairs
from csclust_ros.simulation.playback import estimates
from csclust_ros.simulation.scenes import tight_groups
from csclust_ros.teams.assembly import make_robots

seeds = st.integers(0, 2**32)
faults = st.builds(
    Faults,
    loss=st.floats(0, 0.7),
    outage_share=st.floats(0, 0.3),
    delay_steps=st.integers(0, 4),
    echoes=st.floats(0, 1),
    clock_spread=st.floats(0, 0.2),
)


@st.composite
def digraphs(draw):
    robots = draw(st.integers(1, 12))
    ends = st.integers(0, robots - 1)
    pairs = [pair for pair in draw(st.sets(st.tuples(ends, ends))) if pair[0] != pair[1]]
    return robots, FixedGraph(from_pairs(np.array(pairs, int).reshape(-1, 2), robots))


@given(seeds, digraphs(), faults, st.booleans())
def test_every_round_ends_with_a_sound_answer_on_any_digraph(seed, digraph, faults, agreement):
    robots, graph = digraph
    points = np.random.default_rng(seed).uniform(-0.2, 1.2, (robots, 2))
    trial = Trial(points, seed, graph=graph, faults=faults, agreement=agreement)
    for _ in range(2):
        decided = trial.round()
        assert np.abs(estimates(trial.robots)).max() <= 1
        assert (decided.coalition >= 0).all() and np.abs(
            decided.centre - 0.5
        ).max() < 0.5 + 10 * trial.fleet.blur
        np.testing.assert_allclose([sum(table.shares) for table in decided.tables], 1, atol=1e-3)
        assert agreement or Status.AGREED not in decided.status
    assert not trial.host.dropped().keys() - {"duplicate"}


@given(seeds, st.integers(2, 40), faults)
def test_a_connected_fleet_comes_to_agree_on_its_groups(seed, robots, faults):
    scene = tight_groups(np.random.default_rng(seed), robots, min(robots, 3))
    trial = Trial(scene.points, seed, graph=RandomGraph(), faults=faults, blur=0)
    same_group = scene.labels[:, None] == scene.labels
    for _ in range(400):
        trial.wait(2)
        decided = trial.decide()
        together = decided.coalition[:, None] == decided.coalition
        if unanimity(decided) == 1 and (together == same_group).all():
            return
    raise AssertionError(f"no agreement: {decided.status}, {decided.coalition}")


@given(seeds, st.integers(6, 16))
def test_a_robot_depends_only_on_what_it_can_hear(seed, steps):
    """The last three hear the first three but are not heard, so where they stand cannot matter."""
    pairs = [
        (sender, receiver) for sender in range(3) for receiver in range(6) if sender != receiver
    ]
    rng, held = np.random.default_rng(seed), []
    speakers = rng.random((3, 2))
    for _ in range(2):
        graph = FixedGraph(from_pairs(np.array(pairs), 6))
        trial = Trial(np.r_[speakers, rng.random((3, 2))], seed, graph=graph)
        for row in range(6):  # hosted robots share one generator, and here each needs its own
            trial.robots[row : row + 1] = make_robots(trial.fleet, [str(row)], seed + row)
        trial.wait(steps)
        held.append(estimates(trial.robots))
    np.testing.assert_array_equal(held[0][:3], held[1][:3])
    assert not np.array_equal(held[0][3:], held[1][3:])


@given(seeds, st.integers(0, 2**32 - 1), st.sampled_from([2, 3, 12]), st.integers(0, 40))
def test_a_booting_robot_adopts_the_fleets_round_and_ids(seed, first_round, robots, pause):
    trial = Trial(tight_groups(np.random.default_rng(seed), robots, 2).points, seed, blur=0)
    for robot in trial.robots:
        robot.first_round = first_round
    before = trial.run(2)
    trial.show(np.arange(1, robots))
    trial.robots[0].first_round = 0
    trial.wait(pause / 4)
    trial.show(np.arange(robots))
    after = trial.run(2)
    assert (
        np.ptp([rounds_ahead(r.round.number, trial.robots[1].round.number) for r in trial.robots])
        <= 1
    )
    assert unanimity(after) == 1
    np.testing.assert_array_equal(after.coalition[1:], before.coalition[1:])
