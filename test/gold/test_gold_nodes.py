"""GOLD's client and aggregator, in processes of their own, as a ROS user meets them."""

import signal
import time

import numpy as np
import pytest

from csclust_ros.errors import InputError
from csclust_ros.gold import GoldClient

pytestmark = pytest.mark.ros
XYZ = ("x", "y", "z")


@pytest.fixture
def node(start, tmp_path):
    def started(*words, namespace=""):
        path = tmp_path / f"{time.monotonic_ns()}.log"
        with path.open("w") as log:
            process = start(
                *words, "--ros-args", "-r", f"__ns:=/{namespace}", stdout=log, stderr=log
            )
        process.log = path.read_text
        return process

    return started


def cloud(rows, padding=0):
    """Organised in two rows, big-endian, with gaps between fields, points and rows."""
    from sensor_msgs.msg import PointCloud2, PointField
    from std_msgs.msg import Header

    layout = {"names": XYZ, "formats": [">f4", ">f8", ">f4"], "offsets": [20, 8, 0], "itemsize": 32}
    points = np.zeros(len(rows), np.dtype(layout))
    points["x"], points["y"], points["z"] = rows.T
    fields = zip(XYZ, layout["offsets"], (7, 8, 7), strict=True)
    return PointCloud2(
        header=Header(frame_id="map"),
        height=2,
        width=len(rows) // 2,
        fields=[PointField(name=n, offset=at, datatype=kind, count=1) for n, at, kind in fields],
        is_bigendian=True,
        point_step=32,
        row_step=16 * len(rows) + padding,
        data=b"".join(half.tobytes() + b"\xff" * padding for half in np.split(points, 2)),
        is_dense=True,
    )


def matrix(rows):
    from std_msgs.msg import Float64MultiArray, MultiArrayDimension

    message = Float64MultiArray(data=np.ravel(rows).astype(float).tolist())
    message.layout.dim = [MultiArrayDimension(size=size) for size in np.shape(rows)]
    return message


@pytest.mark.slow
def test_a_fleet_with_late_small_and_restarted_members(observer, node):
    from csclust_ros.msg import GoldResult, GoldSummary
    from gold_support import A, B, C, D, around, cells, ids_at, poses
    from sensor_msgs.msg import PointCloud2
    from visualization_msgs.msg import MarkerArray

    from csclust_ros.nodes.qos import LATCHED, LATCHED_BY_MANY, LOSSY

    def publish(name, message, profile=LATCHED):
        publisher = observer.node.create_publisher(type(message), f"/{name}/observations", profile)
        observer.until(lambda: profile is LATCHED or publisher.get_subscription_count())
        publisher.publish(message)
        return lambda: publisher.publish(message)

    def labels(name):
        return cells(labelled[name][-1])["cluster"].tolist() if labelled[name] else None

    results = observer.collect(GoldResult, "/csclust/gold/result", LATCHED)
    summaries = observer.collect(GoldSummary, "/csclust/gold/summaries", LATCHED_BY_MANY)
    labelled = {n: observer.collect(PointCloud2, f"/{n}/labelled", LATCHED) for n in "abc"}
    aggregator = node("gold-aggregator")
    first, second = (node("gold-client", namespace=name) for name in "ab")
    node("gold-client", "--fields", "z,y,x", "--window", "50", namespace="c")

    seen = around(A, B)
    seen[3] = np.nan
    publish("a", cloud(seen, padding=8))
    observer.until(lambda: results and results[-1].client_ids == ["a"])  # b and c are silent
    a, b = ids_at(results[-1], A, B)
    observer.until(lambda: labels("a") == [a] * 39 + [b] * 40)
    assert cells(labelled["a"][-1])["row"].tolist() == [0, 1, 2, *range(4, 80)]
    assert cells(labelled["a"][-1])["y"] == pytest.approx(np.delete(seen[:, 1], 3), abs=1e-5)

    publish("b", poses(around(B, C), "odom"))
    observer.until(lambda: "in the frame 'odom'" in second.log())
    again = publish("b", poses(around(B, C, rows=99)), LOSSY)
    observer.until(lambda: again() or results[-1].client_ids == ["a", "b"])
    assert ids_at(results[-1], A, B, C) == [a, b, 2] and list(results[-1].ids) == [b, 2, a]

    publish("c", matrix([C[::-1], A[::-1]]))
    observer.until(lambda: labels("c") == [2, a])
    assert {summary.client_id for summary in summaries} == {"a", "b"}
    assert min(min(summary.counts) for summary in summaries) >= 3
    publish("c", matrix(around(D[::-1])))
    observer.until(lambda: labels("c") == [2, a] + [3] * 40)

    first.kill()
    first = node("gold-client", namespace="a")
    observer.until(lambda: len({s.boot for s in summaries if s.client_id == "a"}) == 2)
    aggregator.kill()
    counts, boot = list(results[-1].counts), results[-1].memory.boot
    aggregator = node("gold-aggregator")
    observer.until(lambda: results[-1].memory.boot != boot and len(results[-1].client_ids) == 3)
    assert list(results[-1].counts) == counts and ids_at(results[-1], A, B, C, D) == [a, b, 2, 3]

    markers = observer.collect(MarkerArray, "/csclust/gold/markers", 10)
    observer.until(lambda: markers)
    places = {m.id: m.pose.position for m in markers[-1].markers if m.ns == "clusters"}
    assert len(places) == 4 and (places[2].x, places[2].y) == pytest.approx(C[:2], abs=0.2)
    for process, number in ((aggregator, signal.SIGINT), (first, signal.SIGTERM)):
        process.send_signal(number)
        assert process.wait(20) == 0 and "Traceback" not in process.log()


@pytest.mark.slow
def test_bad_summaries_change_nothing_and_state_outlasts_the_clients(observer, node):
    from csclust_ros.msg import GoldIds, GoldResult, GoldSummary
    from diagnostic_msgs.msg import DiagnosticArray
    from gold_support import A, B, C, D, around, ids_at
    from rclpy.serialization import serialize_message
    from std_msgs.msg import Header

    from csclust_ros.gold.nodes.messages import summary_message
    from csclust_ros.nodes.qos import LATCHED, LATCHED_BY_MANY

    def message(name, rows, columns=XYZ, **changes):
        summary = GoldClient().fit(rows, columns=columns).summary_
        made = summary_message(Header(frame_id="map"), name, 1, 5, summary)
        for field, value in changes.items():
            setattr(made, field, value)
        return made

    def rejected():
        pairs = reports[-1].status[0].values
        return {p.key.split()[1]: p.value for p in pairs if p.key.startswith("rejected")}

    far, size = around(D), len(message("a", around(D)).means)
    malformed = [
        message("a", far, sequence=9, format=2),
        message("a", far, sequence=9, means=[float("nan")] * size),
        message("a", far, sequence=9, variances=[-1.0] * size),
        message("e", far, means=[1.0] * 7),
        message("e", far, counts=[4_000_000_000] * (size // 3)),
        message("e", far, header=Header(frame_id="odom")),
        message("", far),
        serialize_message(message("e", far))[:100],
        serialize_message(message("name", far)).replace(b"name", b"\xff" * 4),
    ]
    good = [message("a", around(A, B)), message("../b", around(B))]
    stale = [*good, message("a", far, sequence=4), message("odd", far, "uvw")]
    results = observer.collect(GoldResult, "/csclust/gold/result", LATCHED)
    reports = observer.collect(DiagnosticArray, "/diagnostics", 10)
    sender = observer.node.create_publisher(GoldSummary, "/csclust/gold/summaries", LATCHED_BY_MANY)
    for each in (stale[-1], *good, *malformed, *stale):
        sender.publish(each)
    reminder = observer.node.create_publisher(GoldIds, "/csclust/gold/ids", LATCHED)
    reminder.publish(GoldIds(revision=9, next_id=2**31 - 1, columns=XYZ))
    aggregator = node("gold-aggregator", "--state-dir", "state")
    observer.until(lambda: results and "leaving out 'odd'" in aggregator.log())
    observer.until(lambda: reports and rejected() == {"summaries": "9", "ids": "1"})
    assert results[-1].client_ids == ["../b", "a"] and ids_at(results[-1], B, A, D) == [0, 1, None]
    assert sum(results[-1].counts) == sum(sum(each.counts) for each in good)

    sender.publish(message("c", around(C, rows=200)))
    observer.until(lambda: list(results[-1].ids) == [2, 0, 1])
    aggregator.terminate()
    aggregator.wait(20)
    observer.node.destroy_publisher(sender)
    results.clear()
    node("gold-aggregator", "--state-dir", "state", "--summary-timeout", "6")
    observer.until(lambda: results)
    assert ids_at(results[0], A, B, C) == [1, 0, 2]
    observer.until(lambda: not results[-1].client_ids and not results[-1].ids)


@pytest.mark.slow
def test_many_client_nodes_reach_one_paper_aggregator(observer, node):
    from gold_support import A, B, C, around

    from csclust_ros.benchmarks.gold_crowd import send_and_wait

    node("gold-aggregator", "--method", "paper", "--clusters", "3")
    clients = [GoldClient(method="paper").fit(around(A, B, C, seed=n)) for n in range(50)]
    model, _ = send_and_wait(observer.context, [client.summary_ for client in clients])
    labels = clients[0].label(model)
    assert model.centres[labels[::40]] == pytest.approx(np.array([A, B, C]), abs=0.1)


@pytest.mark.parametrize(
    "words, cause",
    [
        (["gold-client"], "set it, or a namespace"),
        (["gold-aggregator", "--ros-args", "-p", "clustres:=3"], "clustres is not a setting"),
    ],
)
def test_a_wrong_setting_is_one_line(csclust, words, cause):
    assert cause in csclust(*words, expect=2).stderr.splitlines()[-1]


def test_odd_messages_are_read_or_refused():
    from gold_support import A, around, poses
    from sensor_msgs.msg import PointCloud2, PointField
    from std_msgs.msg import Float32MultiArray, Header

    from csclust_ros.gold.nodes.points import read_points

    def read(message, *fields, **changes):
        for name, value in changes.items():
            setattr(message, name, value)
        return read_points(message, fields)

    rows = around(A, rows=4)
    assert read(PointCloud2(header=Header(frame_id="map"))).rows.shape == (0, 3)
    assert read(poses([])).rows.shape == (0, 3)
    assert read(poses(rows), "y", "x").rows.tolist() == rows[:, 1::-1].tolist()
    assert read(matrix(rows)).columns == ("1", "2", "3")
    assert read(Float32MultiArray(data=[1.0, 2, 3, 4]), "u", "v").rows.tolist() == [[1, 2], [3, 4]]
    pairs = [PointField(name="f", offset=0, datatype=PointField.UINT8, count=2)]
    described = read(cloud(rows), "f", fields=pairs, point_step=2, row_step=4, data=bytes(range(8)))
    assert described.columns == ("f_0", "f_1") and described.rows[-1].tolist() == [6, 7]
    refusals = [
        (lambda: read(cloud(rows), data=b"123"), "too few"),
        (lambda: read(cloud(rows), row_step=1), "row_step"),
        (lambda: read(cloud(rows), point_step=16), "does not fit"),
        (lambda: read(cloud(rows), "intensity"), "no field 'intensity'"),
        (lambda: read(poses(rows), "yaw"), "only x, y and z"),
        (lambda: read(matrix(rows), data=[1.0]), "do not make 4 rows"),
        (lambda: read(matrix(rows), "u", "v"), "3 columns"),
        (lambda: read(Float32MultiArray(data=[1.0])), "layout"),
    ]
    for attempt, cause in refusals:
        with pytest.raises(InputError, match=cause):
            attempt()


@pytest.mark.slow
def test_a_window_of_repeats_and_two_clients_with_one_id(observer, node):
    from csclust_ros.msg import GoldResult
    from geometry_msgs.msg import PoseArray
    from gold_support import A, B, around, poses

    from csclust_ros.nodes.qos import LATCHED

    said = observer.summaries()
    results = observer.collect(GoldResult, "/csclust/gold/result", LATCHED)
    node("gold-aggregator")
    node("gold-client", "--window", "5000", "--client-id", "twin", namespace="a")
    publishers = [observer.node.create_publisher(PoseArray, f"/{n}/observations", 10) for n in "ab"]
    seen = poses(around(A, B))
    observer.node.create_timer(0.1, lambda: [publisher.publish(seen) for publisher in publishers])
    observer.until(lambda: results)
    observer.spin(3)
    assert {len(result.ids) for result in results} == {2} and sum(results[-1].counts) <= 80
    node("gold-client", "--client-id", "twin", namespace="b")
    observer.until(lambda: "two live clients have the id 'twin'" in said["/gold_aggregator"])


@pytest.mark.tf
def test_a_cloud_in_a_sensors_frame_is_transformed(observer, node):
    from csclust_ros.msg import GoldResult
    from geometry_msgs.msg import TransformStamped
    from gold_support import A, B, around, ids_at
    from sensor_msgs.msg import PointCloud2
    from tf2_msgs.msg import TFMessage

    from csclust_ros.nodes.qos import LATCHED

    link, seen = TransformStamped(child_frame_id="lidar"), cloud(around(A, B))
    link.header.frame_id, seen.header.frame_id, link.transform.translation.x = "map", "lidar", 5.0
    link.transform.rotation.z = link.transform.rotation.w = 0.5**0.5
    tf = observer.node.create_publisher(TFMessage, "/tf_static", LATCHED)
    tf.publish(TFMessage(transforms=[link]))
    observer.node.create_publisher(PointCloud2, "/a/observations", LATCHED).publish(seen)
    results = observer.collect(GoldResult, "/csclust/gold/result", LATCHED)
    node("gold-aggregator")
    node("gold-client", namespace="a")
    observer.until(lambda: results)
    assert sorted(ids_at(results[-1], (5, 0, 0), (5, 10, 0))) == [0, 1]
