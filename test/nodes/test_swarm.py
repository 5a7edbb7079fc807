"""csclust swarm, on real DDS."""

import json

import numpy as np
import pytest
from team_support import WIDE_SEPARATION

from csclust_ros.benchmarks.metrics import ari, cost_ratio
from csclust_ros.protocol.packet import HEADER_SCALARS, Duty, Entry, Packet, Plan, Sketch
from csclust_ros.protocol.parts import Kind, Part
from csclust_ros.protocol.table import read_table
from csclust_ros.protocol.wire import from_bytes, to_bytes
from csclust_ros.simulation.scenes import paper_scene

pytestmark = pytest.mark.ros
PARTS = {
    "entry": Entry(0.5, 1.5, 2, -1, "", Duty(available=False)),
    "relayed": {7: Entry(1.0, 2.0, 7, 4), 8: Entry(3.0, 4.0, 8, 9)},
    "sketch": Sketch(3.0, bytes(range(6))),
    "pages": tuple(range(32)),
    "part": Part(Kind.ORDERS, 1, 3, 77, b"abcde"),
    "relayed'": {7: Entry(1.0, 2.0, 7, 4, "seven", Duty(5, True, True, False, (6.0, 7.0)))},
    "sketch'": Sketch(3.0, b"", np.arange(5, dtype="<f4").tobytes()),
}


def results(folder):
    rounds = json.loads((folder / "report.json").read_text())["rounds"]
    return np.genfromtxt(folder / "assignments.csv", delimiter=",", names=True), rounds


def count_values(value):
    if getattr(value, "total", 0) == 1:  # a whole table in one part
        return 4 + 3 + 4 * len((table := read_table(bytes(value.data))).rows) + 2 * len(table.bound)
    if hasattr(value, "get_fields_and_field_types"):
        return sum(
            count_values(getattr(value, name)) for name in value.get_fields_and_field_types()
        )
    return 1 if np.isscalar(value) else sum(map(count_values, value))


@pytest.mark.parametrize("name", ["a", "abc", "abcd", "é" * 32])
@pytest.mark.parametrize(
    "parts",
    [(), *((part,) for part in PARTS), tuple(PARTS)[::2], tuple(PARTS)[1::2], tuple(PARTS)[1:]],
    ids=str,
)
def test_our_bytes_are_what_ros_makes_of_the_message(name, parts):
    from rclpy.serialization import deserialize_message, serialize_message

    from csclust_ros import msg

    fields = {part.rstrip("'"): PARTS[part] for part in parts}
    if "entry" in fields:
        fields["entry"] = fields["entry"]._replace(name=name)
    ours = Packet(1, 2, 3, 4, 5, Plan.ROSTER, True, 2**40, 2**41, 2**50, 6, name, **fields)
    message = deserialize_message(to_bytes(ours), msg.Packet)
    header = list(message.get_fields_and_field_types())[:HEADER_SCALARS]
    assert [getattr(message, n) for n in header] == [getattr(ours, n) for n in header]
    entries = [(e.x, e.y, e.priority, e.coalition) for e in (*message.entry, *message.relayed)]
    assert entries == [entry[:4] for entry in ours.entries]
    assert message.names == ["seven"] * ("relayed'" in parts)
    duties = [
        (d.skills, d.available, d.drives, d.settling, (d.goal_x, d.goal_y) if d.has_goal else None)
        for d in message.duties
    ]
    assert duties == [entry.duty for entry in ours.entries if entry.duty != Duty()]
    assert tuple(digest for pages in message.pages for digest in pages.digests) == ours.pages
    sketches = [(s.samples, bytes(s.values), bytes(s.floats)) for s in message.sketch]
    assert sketches == [*filter(None, [ours.sketch])]
    pieces = [(p.kind, p.number, p.total, p.checksum, bytes(p.data)) for p in message.part]
    assert pieces == [*filter(None, [ours.part])]
    theirs = serialize_message(message)
    assert from_bytes(theirs) == ours
    assert (ours.scalars, len(to_bytes(ours))) == (count_values(message), len(theirs))
    assert list(Plan) == [message.QUICK_SKETCH, message.SETTLED_SKETCH, message.ROSTER]


@pytest.mark.parametrize("graph", ["full", "random:0.3"])
@pytest.mark.slow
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


@pytest.mark.slow
def test_hosted_and_stand_alone_robots_form_one_fleet(observer, robot, start, tmp_path):
    for name, x in (("scout", 8), ("mate", 7.8)):
        observer.pose(name, x, 8)
        robot(name, min_separation=WIDE_SEPARATION)
    latest = observer.coalitions("scout", "mate", "r0", "r1", "r2")
    observer.until_grouped(latest, ["scout", "mate"])
    (tmp_path / "p.csv").write_text("x,y\n" + "-8,-8\n-8,-7.8\n8,-8\n" * 4)
    settings = ["--arena", -10, -10, 10, 10, "--min-separation", WIDE_SEPARATION]
    swarm = start("swarm", "p.csv", *settings, "--rounds", 3, "--out", "out")
    observer.until_grouped(latest, ["scout", "mate"], ["r0", "r1"], ["r2"])
    observer.until(lambda: swarm.poll() is not None)
    for report in results(tmp_path / "out")[1]:
        assert (report["coalitions"], report["status"]["agreed"]) == (3, 12)


@pytest.mark.parametrize("exact", [False, True])
@pytest.mark.slow
def test_a_swarms_markers_are_blurred_by_default(observer, start, tmp_path, exact):
    from visualization_msgs.msg import MarkerArray

    heard = observer.collect(MarkerArray, "/csclust/markers", 10)
    (tmp_path / "p.csv").write_text("x,y\n0,0\n30,30\n")
    start("swarm", "p.csv", "--rounds", 999, "--markers", *["--exact-markers"] * exact)
    observer.until(lambda: heard)
    gaps = np.array([(p.x, p.y) for p in heard[0].markers[0].points]) - [(0, 0), (30, 30)]
    assert np.abs(gaps).max() < 6 and gaps.any() != exact


@pytest.mark.slow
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
