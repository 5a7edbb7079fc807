"""States of more than two dimensions, by command and by node."""

import csv
import json
import signal

import numpy as np
import pytest

from csclust_ros.errors import InputError
from csclust_ros.files.positions import read_projected
from csclust_ros.files.projection import Projection, read_projection

# The first two flights are one above the other, so x and y alone cannot part them.
FLIGHTS = np.array([[0.0, 0, 2], [0, 0, 20], [15, 10, 8]])
SENSORS = ("temperature", "pressure", "humidity", "gas", "light")
ROOMS = np.array(
    [[18, 101_000, 0.3, 400, 5], [25, 101_300, 0.6, 420, 90], [31, 100_900, 0.5, 900, 40]]
)


def states_round(centres, each=30):
    noise = np.random.default_rng(500_000).normal(0, 0.02, (3 * each, centres.shape[1]))
    return np.repeat(centres, each, axis=0) + noise * np.ptp(centres, axis=0)


def save_states(path, columns, states):
    rows = np.c_[np.arange(len(states)), states]
    np.savetxt(path, rows, "%.17g", ",", header=",".join(("id", *columns)), comments="")


def save_projection(path, columns, centres):
    projection = Projection.fit(columns, states_round(centres), standardise=len(columns) > 3)
    path.write_text(projection.to_json())
    return path


@pytest.mark.parametrize("standardise", [False, True])
def test_the_fit_is_scikit_learns_and_survives_its_file(tmp_path, standardise):
    from sklearn.decomposition import PCA

    states = states_round(ROOMS)
    fitted = Projection.fit(SENSORS, states, standardise)
    scaled = states / states.std(axis=0) if standardise else states
    reference = PCA(2, svd_solver="full").fit(scaled)
    assert np.abs(fitted.to_plane(states)) == pytest.approx(np.abs(reference.transform(scaled)))
    assert fitted.explained_variance == pytest.approx(reference.explained_variance_ratio_)
    assert fitted.arena.contains(1.05 * fitted.to_plane(states)).all()
    (tmp_path / "p.json").write_text(fitted.to_json())
    read = read_projection(tmp_path / "p.json")
    assert (read.name, read.arena) == (fitted.name, fitted.arena)
    assert read.name != Projection.fit(SENSORS, states[1:], standardise).name


@pytest.mark.parametrize(("columns", "centres"), [("xyz", FLIGHTS), (SENSORS, ROOMS)])
def test_groups_are_found_and_their_centres_mapped_back(csclust, tmp_path, columns, centres):
    save_states(tmp_path / "s.csv", columns, states := states_round(centres))
    fitting = csclust("project", "s.csv", "--out", "p.json")
    assert ("standardised" in fitting.stdout) == (columns == SENSORS) and not fitting.stderr
    csclust("simulate", "s.csv", "--projection", "p.json", "--seed", 500_000, "--out", "out")
    with (tmp_path / "out/assignments.csv").open() as file:
        header, *rows = csv.reader(file)
    assert header[7:] == [f"{kind}_{c}" for kind in ("state", "centre_state") for c in columns]
    rows = np.array(rows, float)
    assert len(set(rows[:, 4])) == 3 and np.ptp(rows[:, 4].reshape(3, -1), axis=1).max() == 0
    given, mapped = np.split(rows[:, 7:], 2, axis=1)
    assert (given == states).all()
    assert (np.abs(mapped - np.repeat(centres, 30, axis=0)) < 0.06 * np.ptp(centres, axis=0)).all()


def test_little_variance_kept_is_a_warning(csclust, tmp_path):
    save_states(tmp_path / "s.csv", "abcdefgh", np.random.default_rng(500_000).random((40, 8)))
    assert "keeps only" in csclust("project", "s.csv", "--out", "p.json").stderr
    assert "keeps only" in csclust("simulate", "s.csv", "--projection", "p.json").stderr


def test_a_spawn_layout_has_heights(tmp_path):
    (tmp_path / "s.yaml").write_text("drones:\n- {model_name: a, xyz: [1, 2, 3]}\n")
    projection = Projection.fit("zx", FLIGHTS[:, ::-2], standardise=False)
    assert read_projected(tmp_path / "s.yaml", projection).frames[0].states.tolist() == [[3, 1]]
    with pytest.raises(InputError, match="only x, y and z"):
        read_projected(tmp_path / "s.yaml", Projection.fit(SENSORS, ROOMS, standardise=True))


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        ("a,b\n1,2\n1,2\n", [], "all are the same"),
        ("t,a\n0,1\n1,2\n", [], "columns, not 1"),
        ("1,2\n3,4\n", [], "no header"),
        ("a,b\n1,2\n3,4\n", ["--columns", "A", "c"], "columns a and c"),
        ("a,b\n1,2\n3,4\n", ["--out", "s.csv"], "is the input"),
    ],
)
def test_states_that_cannot_be_fitted_are_refused(csclust, tmp_path, content, options, cause):
    (tmp_path / "s.csv").write_text(content)
    assert cause in csclust("project", "s.csv", "--out", "p.json", *options, expect=2).stderr
    assert [file.read_text() for file in tmp_path.iterdir()] == [content]


@pytest.mark.parametrize(
    "damage",
    [
        {"format": 2},
        {"columns": ["x", "x", "z"]},
        {"centre": [0, 0]},
        {"centre": [0, float("nan"), 0]},
        {"scaling": [1, 0, 1]},
        {"components": [[1, 0, 0], [1, 0, 0]]},
        {"components": [[1, 0, 0], [1]]},
        {"arena": [0, 0, -1, 1]},
    ],
    ids=str,
)
def test_a_damaged_file_is_refused_by_its_field(tmp_path, damage):
    path = save_projection(tmp_path / "p.json", "xyz", FLIGHTS)
    path.write_text(json.dumps(json.loads(path.read_text()) | damage))
    with pytest.raises(InputError, match=f"is not a projection .*: {next(iter(damage))}"):
        read_projection(path)


@pytest.mark.ros
def test_a_projected_swarm_replays(csclust, tmp_path):
    save_states(tmp_path / "s.csv", SENSORS, states_round(ROOMS, 4))
    save_projection(tmp_path / "p.json", SENSORS, ROOMS)
    options = ["--projection", "p.json", "--period", 0.02, "--seed", 500_000, "--record", "bag"]
    assert "3 coalitions, 12 agreed" in csclust("swarm", "s.csv", *options).stdout
    assert "0 of 12 decisions differ" in csclust("replay", "bag").stdout


@pytest.mark.ros
def test_drones_part_by_height_and_their_bag_replays(observer, robot, start, csclust, tmp_path):
    from geometry_msgs.msg import PoseStamped

    from csclust_ros.nodes.qos import LATCHED

    path = save_projection(tmp_path / "p.json", "xyz", FLIGHTS)
    recorder = start("record", "bag")
    observer.until(lambda: len(observer.node.get_node_names()) > 1)
    heights = {"a": 2.0, "b": 2.2, "c": 20.0}
    for name, height in heights.items():
        pose = PoseStamped()
        pose.header.frame_id, pose.pose.position.z = "map", height
        observer.node.create_publisher(PoseStamped, f"/{name}/amcl_pose", LATCHED).publish(pose)
        robot(name, arena="", projection=path, blur=0.05, period=0.05)
    latest = observer.coalitions(*heights)
    observer.until_grouped(latest, ["a", "b"], ["c"])
    assert latest["a"].header.frame_id == f"map_{read_projection(path).name}"
    assert observer.set_parameters("a", ("goals", True), ("goals", False)) == [False, True]
    first = latest["a"].round
    observer.until(lambda: latest["a"].round > first + 2)
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait(20) == 0
    replayed = csclust("replay", "bag").stdout
    assert "rounds: 0 of " in replayed and " 0 of 0 " not in replayed
    assert "3 robots, 2 coalitions" in csclust("simulate", "bag", "--projection", path).stdout


@pytest.mark.ros
def test_sensor_robots_group_and_keep_other_projections_out(observer, robot, tmp_path):
    from std_msgs.msg import Float64MultiArray

    from csclust_ros.nodes.qos import LATCHED

    ours = save_projection(tmp_path / "p.json", SENSORS, ROOMS)
    theirs = tmp_path / "q.json"
    theirs.write_text(json.dumps(json.loads(ours.read_text()) | {"centre": ROOMS[0].tolist()}))
    fleet = {"a": (ours, 0), "b": (ours, 0), "c": (ours, 2), "stranger": (theirs, 0)}
    processes, publishers = {}, {}
    for name, (path, _) in fleet.items():
        processes[name] = robot(name, arena="", projection=path, state_topic="air", blur=0.01)
        publishers[name] = observer.node.create_publisher(
            Float64MultiArray, f"/{name}/air", LATCHED
        )
    publishers["a"].publish(Float64MultiArray(data=[1.0, 2.0]))
    observer.until(lambda: "2 values, but the projection has 5 columns" in processes["a"].log())
    for name, (_, room) in fleet.items():
        publishers[name].publish(Float64MultiArray(data=ROOMS[room].tolist()))
    latest = observer.coalitions(*fleet)
    centres = observer.collect(Float64MultiArray, "/c/coalition_state", LATCHED)
    observer.until_grouped(latest, ["a", "b"], ["c"])
    observer.until(lambda: centres and len(centres[-1].data))
    assert (np.abs(centres[-1].data - ROOMS[2]) < 0.1 * np.ptp(ROOMS, axis=0)).all()
    observer.until(lambda: "frame is map_pca_" in processes["stranger"].log())
    observer.until(lambda: latest["stranger"].status == latest["stranger"].ALONE)


@pytest.mark.ros
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--projection", "p.json", "--state-topic", "air", "--goals"], "goals cannot be used"),
        (["--projection", "p.json"], "without state_topic"),
        (["--state-topic", "air"], "projection is not"),
    ],
)
def test_a_node_that_cannot_use_its_projection_says_why(csclust, tmp_path, options, cause):
    save_projection(tmp_path / "p.json", SENSORS, ROOMS)
    assert cause in csclust("robot", "--robot-id", "a", *options, expect=2).stderr
