"""csclust swarm, on real DDS."""

import json

import numpy as np
import pytest

from csclust_ros.benchmarks.metrics import ari, cost_ratio
from csclust_ros.protocol.packet import Packet, pack_table
from csclust_ros.protocol.tables import Tables
from csclust_ros.simulation.scenes import paper_scene

pytestmark = pytest.mark.ros


def results(folder):
    rounds = json.loads((folder / "report.json").read_text())["rounds"]
    return np.genfromtxt(folder / "assignments.csv", delimiter=",", names=True), rounds


def count_values(value):
    if hasattr(value, "get_fields_and_field_types"):
        return sum(
            count_values(getattr(value, name)) for name in value.get_fields_and_field_types()
        )
    return 1 if np.isscalar(value) else sum(map(count_values, value))


@pytest.mark.parametrize("name", ["a", "abc", "abcd", "é" * 32])
@pytest.mark.parametrize("size", [0, 6, 96])
def test_our_bytes_are_what_ros_makes_of_the_message(name, size):
    from rclpy.serialization import deserialize_message, serialize_message

    from csclust_ros import msg

    table = Tables.empty(1, 3)
    table.ids[0, :2], table.centres[0, :2], table.shares[0, :2] = [4, 9], [[0, 1], [0.5, 0.25]], 0.5
    packet = Packet(1, 2, 3, 4, 5, 6, 7, name, 0.5 * bool(size), 2 * bool(size), bytes(range(size)))
    for ours in (packet, packet._replace(table=pack_table(table))):
        message = deserialize_message(ours.to_bytes(), msg.Packet)
        assert [getattr(message, field) for field in Packet._fields[:8]] == list(ours[:8])
        assert [list(sketch.values) for sketch in message.sketch] == [list(range(size))] * bool(
            size
        )
        rows = [(row.id, row.x, row.y) for table in message.table for row in table.rows]
        assert rows == [(4, 0, 1), (9, 0.5, 0.25)] * bool(ours.table)
        assert Packet.from_bytes(serialize_message(message)) == ours
        assert (ours.scalars, ours.size) == (count_values(message), len(serialize_message(message)))
    exact = packet._replace(scale=0, weight=0, values=np.arange(size, dtype="<f4").tobytes())
    message = deserialize_message(exact.to_bytes(), msg.Packet)
    assert [value for sketch in message.sketch for value in sketch.floats] == list(range(size))
    assert Packet.from_bytes(serialize_message(message)) == exact
    assert (exact.scalars, exact.size) == (count_values(message), len(serialize_message(message)))


@pytest.mark.parametrize("graph", ["full", "random:0.3"])
def test_the_report_matches_what_an_independent_subscriber_counts(observer, start, tmp_path, graph):
    from rclpy.qos import QoSProfile, ReliabilityPolicy
    from rclpy.serialization import serialize_message

    from csclust_ros import msg

    qos = QoSProfile(depth=5000, reliability=ReliabilityPolicy.BEST_EFFORT)
    heard = observer.collect(msg.Packet, "/csclust/packets", qos)
    swarm = start(
        "swarm", "--robots", 24, "--rounds", 2, "--graph", graph, "--loss", 0.2, "--out", "out"
    )
    observer.until(lambda: heard)
    publishers = observer.node.get_publishers_info_by_topic("/csclust/packets")
    assert {p.node_namespace for p in publishers} == {f"/r{robot}" for robot in range(24)}
    assert {p.qos_profile.reliability for p in publishers} == {ReliabilityPolicy.BEST_EFFORT}
    observer.until(lambda: swarm.poll() is not None)
    observer.spin(1)
    assert swarm.returncode == 0
    for number, report in enumerate(results(tmp_path / "out")[1]):
        packets = [packet for packet in heard if packet.round == number]
        assert report["packets"] == len(packets)
        if graph == "full":
            assert report["scalars"] == 23 * sum(map(count_values, packets))
            assert report["bytes"] == 23 * sum(len(serialize_message(packet)) for packet in packets)


def test_swarm_and_simulate_reach_the_same_quality(csclust, tmp_path):
    scene = paper_scene(np.random.default_rng(600_000))
    np.savetxt(tmp_path / "p.csv", scene.points, delimiter=",", header="x,y", comments="")
    scores = []
    for command in ("swarm", "simulate"):
        csclust(command, "p.csv", "--seed", 1, "--out", command)
        rows, (report,) = results(tmp_path / command)
        assert report["same_table"] == report["status"]["agreed"] == 1000
        scores.append(ari(scene.labels, rows["coalition"]))
    assert min(scores) >= 0.97 and scores[0] == pytest.approx(scores[1], abs=0.01)


def test_the_fish(csclust, tmp_path, data):
    csclust("swarm", data / "fish.csv", "--clusters", 5, "--rounds", 1, "--out", "out")
    rows, (report,) = results(tmp_path / "out")
    assert len(rows) == report["same_table"] == 929 and len(set(rows["centre_x"])) == 5
    assert cost_ratio(np.c_[rows["x"], rows["y"]], rows["coalition"], 5) <= 1.05


def test_hosted_and_stand_alone_robots_form_one_fleet(observer, robot, start, tmp_path):
    for name, x in (("scout", 8), ("mate", 7.8)):
        observer.pose(name, x, 8)
        robot(name)
    latest = observer.coalitions("scout", "mate", "r0", "r1", "r2")
    observer.until_grouped(latest, ["scout", "mate"])
    (tmp_path / "p.csv").write_text("x,y\n" + "-8,-8\n-8,-7.8\n8,-8\n" * 4)
    swarm = start("swarm", "p.csv", "--arena", -10, -10, 10, 10, "--rounds", 3, "--out", "out")
    observer.until_grouped(latest, ["scout", "mate"], ["r0", "r1"], ["r2"])
    observer.until(lambda: swarm.poll() is not None)
    for report in results(tmp_path / "out")[1]:
        assert (report["coalitions"], report["status"]["agreed"]) == (3, 12)


@pytest.mark.parametrize("exact", [False, True])
def test_a_swarms_markers_are_blurred_by_default(observer, start, tmp_path, exact):
    from visualization_msgs.msg import MarkerArray

    heard = observer.collect(MarkerArray, "/csclust/markers", 10)
    (tmp_path / "p.csv").write_text("x,y\n0,0\n30,30\n")
    start("swarm", "p.csv", "--rounds", 999, "--markers", *["--exact-markers"] * exact)
    observer.until(lambda: heard)
    gaps = np.array([(p.x, p.y) for p in heard[0].markers[0].points]) - [(0, 0), (30, 30)]
    assert np.abs(gaps).max() < 6 and gaps.any() != exact


def test_markers_and_status_show_a_swarm(observer, start, csclust):
    from visualization_msgs.msg import MarkerArray

    heard = observer.collect(MarkerArray, "/csclust/markers", 10)
    swarm = start("swarm", "--robots", 40, "--clusters", 2, "--rounds", 999, "--markers")
    observer.until(lambda: heard)
    robots, *centres = heard[-1].markers
    assert (
        len(robots.points) == 40
        and len({(c.r, c.g, c.b) for c in robots.colors}) == len(centres) == 2
    )
    assert "hosts 40 robots: 40 robots, 2 coalitions, 40 agreed" in csclust("status").stdout
    swarm.terminate()
    assert swarm.wait(20) == 0
