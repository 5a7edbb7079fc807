import csv
import re
import subprocess
import sys

import numpy as np
import pytest
from conftest import ROOT

import csclust_ros
from csclust_ros import InputError, Robot, Status, cluster, track
from csclust_ros.files.projection import Projection
from csclust_ros.simulation.scenes import tight_groups

SEED = 500_000
ARENA = (0, 0, 10, 10)
MANUALS = "".join((ROOT / folder / "python.md").read_text() for folder in ("docs", "test/released"))
EXAMPLES = list(dict.fromkeys(re.findall(r"```python\n(.*?)```", MANUALS, re.DOTALL)))


@pytest.mark.parametrize("code", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_examples_of_this_manual_and_the_released_one_print_what_they_say(code, capsys):
    exec(code, {})
    promised = re.findall(r"print\(.*\)  # (.*)", code)
    assert promised and capsys.readouterr().out.splitlines() == promised


def test_importing_the_package_loads_nothing_until_it_is_used():
    code = (
        "import sys, csclust_ros; print('numpy' in sys.modules, 'Robot' in dir(csclust_ros)); "
        "csclust_ros.Robot; print({'sklearn', 'numba', 'matplotlib', 'rclpy'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert output == "False True\nset()\n"
    assert all(getattr(csclust_ros, name).__name__ == name for name in csclust_ros.__all__)
    assert not hasattr(csclust_ros, "Charter")


def test_cluster_decides_as_the_command_does(csclust, tmp_path):
    points = 50 + 20 * tight_groups(np.random.default_rng(SEED), 60, 3).points
    np.savetxt(tmp_path / "p.csv", points, "%.17g", ",", header="x,y", comments="")
    csclust("simulate", "p.csv", "--loss", 0.2, "--blur", 0.1, "--seed", SEED, "--out", "out")
    rows = list(csv.DictReader((tmp_path / "out/assignments.csv").read_text().splitlines()))
    result = cluster(points, loss=0.2, blur=0.1, seed=SEED)
    assert result.ids[result.labels].tolist() == [int(row["coalition"]) for row in rows]
    written = [(float(row["centre_x"]), float(row["centre_y"])) for row in rows]
    assert np.allclose(result.centres[result.labels], written)
    assert len(result.centres) == 3 and result.agreed.all() and result.packets >= 60


def test_parts_that_never_meet_get_labels_of_their_own():
    points = np.repeat([(1.0, 1.0), (9.0, 9.0)], 4, axis=0)
    result = cluster(points, clusters=1, arena=ARENA, graph="range:2", blur=0, seed=SEED)
    assert len(set(result.ids)) == 2
    assert np.abs(result.centres[result.labels] - points).max() < 0.3


def test_track_keeps_ids_and_follows_the_frames():
    points = tight_groups(np.random.default_rng(SEED), 60, 3).points
    first, second = track([points, points + 0.03], arena=(0, 0, 1.1, 1.1), blur=0, seed=SEED)
    assert (first.ids[first.labels] == second.ids[second.labels]).all()
    assert np.allclose(second.centres - first.centres, 0.03, atol=0.015)


def test_a_projection_takes_states_and_gives_centres_as_states(tmp_path):
    states, file = np.repeat([(0, 0, 0.0), (5, 0, 1), (0, 4, 3)], 5, axis=0), tmp_path / "p.json"
    file.write_text(Projection.fit(("x", "y", "z"), states, standardise=False).to_json())
    result = cluster(states, projection=file, blur=0, seed=SEED)
    assert np.abs(result.centres[result.labels] - states).max() < 0.2
    robot = Robot("a", projection=file, blur=0)
    for _ in range(60):
        robot.step(states[-1])
    assert np.allclose(robot.coalition.centre, states[-1], atol=0.2)
    with pytest.raises(InputError, match=re.escape("must be (x, y, z)")):
        robot.step((0, 0))


def test_robots_agree_over_a_link_that_loses_repeats_and_echoes(caplog):
    rng, points = np.random.default_rng(SEED), [(1, 1), (1.2, 1), (1, 1.3), (8, 8), (8.3, 8)]
    robots = [Robot(f"r{row}", arena=ARENA, blur=0, seed=SEED) for row in range(5)]
    assert (robots[0].status, robots[0].coalition, robots[0].coalitions) == (0, None, [])
    air = []
    for _ in range(70):
        heard = [[bytearray(p) for p in air * 2 if rng.random() > 0.4] for _ in robots]
        air = [p for p in map(Robot.step, robots, points, heard) if p]
    assert {robot.status for robot in robots} == {Status.AGREED}
    assert [robot.coalition == robots[0].coalition for robot in robots] == [1, 1, 1, 0, 0]
    assert np.allclose(robots[4].coalition.centre, (8.15, 8), atol=0.3)
    assert robots[0].neighbours.keys() == {"r1", "r2", "r3", "r4"}
    robots[0].step(points[0], [b"noise", b""])
    assert robots[0].dropped["malformed"] == 2 and caplog.text.count("malformed") == 1
    robots[0].step(None)
    assert (robots[0].status, robots[0].coalition) == (Status.NO_POSE, None)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: cluster([]), "shape (0,)"),
        (lambda: cluster(np.zeros((2, 5))), "shape (2, 5)"),
        (lambda: cluster(np.zeros((1_000_001, 2))), "1,000,000 robots"),
        (lambda: cluster([(0, 0), (1,)]), "real numbers"),
        (lambda: cluster([(1j, 0)]), "real numbers"),
        (lambda: cluster("positions.csv"), "real numbers"),
        (lambda: cluster([(0, 0), (1, None)]), "positions[1] = [1.0, nan]"),
        (lambda: cluster(np.ma.masked_equal([(0, 7)], 7)), "positions[0] = [0.0, nan]"),
        (lambda: cluster([(0, 0)], clusters=2), "only 1 robots"),
        (lambda: cluster([(0, 0)], n_clusters=1), "n_clusters is not a setting"),
        (lambda: cluster([(0, 0)], loss=2), "loss = 2"),
        (lambda: cluster([(0, 0)], seed=-1), "seed = -1"),
        (lambda: cluster([(0, 0)], graph="ring"), "graph = 'ring'"),
        (lambda: track([]), "empty"),
        (lambda: track([[(0, 0)], [(0, np.inf)]]), "frames[1][0]"),
        (lambda: Robot("", arena=ARENA), "1 to 64 bytes"),
        (lambda: Robot(7, arena=ARENA), "name = 7"),
        (lambda: Robot("a"), "arena is required"),
        (lambda: cluster([(0, 0)], skills=["a", "b"]), "an item for each of the 1 robots"),
        (lambda: cluster([(0, 0)], skills=[[1]]), "words with spaces between"),
        (lambda: cluster([(0, 0)], available=["soon"]), "available = soon"),
        (lambda: cluster([(0, 0)], orders={"task": []}), "'task' is not a key"),
        (lambda: Robot("a", arena=ARENA, roster=False, goals=True), "goals need the roster"),
        (lambda: Robot("a", arena=ARENA).order(send=(1, 2)), "two numbers"),
        (lambda: Robot("a", arena=(0, 0, 1)), "four finite numbers"),
        (lambda: Robot("a", arena=ARENA).step((0, 0, 0)), "shape (3,)"),
        (lambda: Robot("a", arena=ARENA).step((0, np.nan)), "position = [0.0, nan]"),
        (lambda: Robot("a", arena=ARENA).step((0, 0), b"one packet"), "list of packets"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_is_refused_with_its_cause(call, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        call()


def test_track_follows_who_is_available_in_each_frame():
    orders = {"tasks": [{"name": "a", "at": (0, 9), "robots": 1}]}
    frames, available = [[(0, 0), (9, 0)]] * 3, [[True, True], [False, True], [False, False]]
    rounds = list(track(frames, orders=orders, available=available, seed=SEED))
    assert [r.labels.tolist() for r in rounds] == [[0, -1], [-1, 0], [-1, -1]]
    assert [r.unstaffed for r in rounds] == [(), (), ("a",)] and rounds[2].centres.shape == (0, 2)


def test_robots_on_a_map_are_sent_to_what_gold_found(tmp_path):
    from team_support import save_map, walled

    positions, air = {"near": (14, 5), "far": (28, 5)}, []
    settings = {"map_file": save_map(tmp_path, walled()), "goals": True, "skills": ["arm"]}
    orders = {"tasks_from_gold": {"needs": {"arm": 1}}}
    near, far = robots = [Robot(name, orders=orders, seed=SEED, **settings) for name in positions]
    near.tell_gold({4: (17, 5)})
    for _ in range(120):
        sent = [r.step(at, air) for r, at in zip(robots, positions.values(), strict=True)]
        air = list(filter(None, sent))
    assert (near.coalition, near.goal, near.members, near.unstaffed) == (None, None, [], [])
    assert (far.coalition.task, far.members) == ("gold_4", ["far"])
    assert far.goal == pytest.approx((17, 5), abs=0.6)
    with pytest.raises(InputError, match="cannot be sent"):
        far.order(send=("gold_4", 1, 1))
