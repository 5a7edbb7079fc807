"""Poses from SLAM, GPS and tf, and what a recording has of them."""

import math
import signal
from contextlib import suppress

import numpy as np
import pytest

from csclust_ros.errors import InputError
from csclust_ros.files.bag_audit import audit_bag
from csclust_ros.files.bag_positions import read_bag_positions
from csclust_ros.files.bag_reader import read_bag
from csclust_ros.files.bag_results import read_bag_results

pytestmark = pytest.mark.ros
NO_POSE = 0


def stop(recorder):
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait(20) == 0, recorder.stderr.read()


def recorded_x(bag):
    """The last position in a bag that is still being written, if it has one yet."""
    with suppress(InputError):
        positions = read_bag(bag, lambda topic, _: topic.endswith("/csclust/position"))
        return [None, *(entry.message.pose.position.x for entry in positions)][-1]


def test_a_bad_pose_ends_the_good_one_before_it(observer, robot):
    robot("r0")
    latest, said = observer.coalitions("r0"), observer.summaries()
    for bad, cause in (((math.nan, 1), "NaN"), ((1, 1, "odom"), "in the frame 'odom'")):
        observer.pose("r0", 1, 1)
        observer.until(lambda: latest["r0"].id >= 0)
        observer.pose("r0", *bad)
        observer.until(lambda cause=cause: latest["r0"].status == NO_POSE and cause in said["r0"])


def test_slam_robots_whose_maps_differ_and_grow_keep_their_teams(observer, robot, start, tmp_path):
    from geometry_msgs.msg import PoseWithCovarianceStamped

    places, recorder = {"r0": 1.0, "r1": 1.5, "r2": 19.0}, start("record", "bag")
    publishers = {}
    for name, x in places.items():
        robot(name, arena=None, blur="0.1")
        observer.grid(f"/{name}/map", np.zeros((40, 40 + len(publishers))), 0.1, (x - 2, -2))
        topic = f"/{name}/pose"
        publishers[name] = observer.node.create_publisher(PoseWithCovarianceStamped, topic, 10)

    def localise():
        for name, x in places.items():
            message = PoseWithCovarianceStamped()
            message.header.frame_id, message.pose.pose.position.x = "map", x
            publishers[name].publish(message)

    observer.node.create_timer(0.2, localise)
    latest, said = observer.coalitions(*places), observer.summaries()
    observer.until_grouped(latest, ["r0", "r1"], ["r2"])
    observer.until(lambda: all(said[name].startswith("AGREED") for name in places))
    ids = {name: coalition.id for name, coalition in latest.items()}
    observer.grid("/r2/map", np.zeros((40, 400)), 0.1, (17, -2))
    places["r2"] = 50.0
    observer.until(lambda: abs(latest["r2"].centre.x - 50) < 1)
    observer.until_grouped(latest, ["r0", "r1"], ["r2"])
    observer.until(lambda: all(said[name].startswith("AGREED") for name in places))
    assert {name: coalition.id for name, coalition in latest.items()} == ids
    stop(recorder)
    audit = audit_bag(tmp_path / "bag", "onnx")
    assert audit.checked and not audit.differences
    assert sorted(read_bag_results(tmp_path / "bag").rounds[-1].points[:, 0]) == [1, 1.5, 50]


def test_gps_robots_take_tasks_in_degrees_and_no_fix_is_no_pose(
    observer, robot, start, csclust, tmp_path
):
    from sensor_msgs.msg import NavSatFix
    from std_msgs.msg import Float64MultiArray

    from csclust_ros.nodes.qos import LATCHED

    recorder, publishers = start("record", "bag"), {}

    def fix(name, latitude, status=0):
        message = NavSatFix(longitude=30.0, latitude=latitude)
        message.status.status = status
        publishers[name].publish(message)

    for name, latitude in (("r0", 0.0), ("r1", 0.001), ("lost", 0.0)):
        publishers[name] = observer.node.create_publisher(NavSatFix, f"/{name}/gps/fix", LATCHED)
        fix(name, latitude)
    for name in ("r0", "r1"):
        robot(name, pose_source="gps", arena="[29.99,-0.01,30.01,0.01]", blur="0.0")
    robot("lost", pose_topic="gps/fix", fleet="other")
    latest, said = observer.coalitions("r0", "r1"), observer.summaries()
    observer.until_grouped(latest, ["r0"], ["r1"])
    assert latest["r1"].centre.y - latest["r0"].centre.y == pytest.approx(110.574, abs=0.01)
    observer.until(lambda: "set pose_source to gps" in said["lost"])

    (tmp_path / "o.yaml").write_text("tasks: [{name: buoy, at: [30.002, 0.003], robots: 1}]")
    csclust("order", "o.yaml")
    states = observer.collect(Float64MultiArray, "/r1/coalition_state", LATCHED)
    observer.until(lambda: states and latest["r1"].task == "buoy")
    observer.until(lambda: states[-1].data == pytest.approx([30.002, 0.003], abs=1e-7))
    stop(recorder)
    recording, _ = read_bag_positions(tmp_path / "bag", "map", topics=["/r?/csclust/position"])
    assert np.ptp(recording.frames[-1].points[:, 1]) == pytest.approx(110.574, abs=0.01)
    fix("r1", 0.001, status=-1)
    observer.until(lambda: latest["r1"].status == NO_POSE and "has no fix" in said["r1"])


@pytest.mark.tf
def test_a_volatile_tf_static_a_nan_and_a_recording(observer, robot, start, tmp_path):
    from geometry_msgs.msg import TransformStamped
    from tf2_msgs.msg import TFMessage

    recorder, where = start("record", "bag"), [-2.0]
    robot("r0", "-r", "/tf:=tf", "-r", "/tf_static:=tf_static", pose_source="tf", blur="0.0")

    def broadcast(publisher, parent, child, x, y):
        link = TransformStamped(child_frame_id=child)
        link.header.frame_id, link.header.stamp = parent, observer.node.get_clock().now().to_msg()
        link.transform.translation.x, link.transform.translation.y = x, y
        publisher.publish(TFMessage(transforms=[link]))

    moving, static = (
        observer.node.create_publisher(TFMessage, t, 10) for t in ("/r0/tf", "/r0/tf_static")
    )
    observer.node.create_timer(0.05, lambda: broadcast(moving, "odom", "base_link", 0.0, where[0]))
    observer.node.create_timer(1, lambda: broadcast(static, "map", "odom", 3.0, 0.0))
    latest, said = observer.coalitions("r0"), observer.summaries()
    observer.until(lambda: latest["r0"].id >= 0)
    assert (latest["r0"].centre.x, latest["r0"].centre.y) == pytest.approx((3, -2), abs=0.01)
    observer.spin(4)
    stop(recorder)
    assert read_bag_positions(tmp_path / "bag", "map")[0].frames[-1].points.tolist() == [[3, -2]]
    where[0] = math.nan
    observer.until(lambda: latest["r0"].status == NO_POSE and "not finite" in said["r0"])


def test_a_recording_outlasts_a_pose_topic_that_changes_its_type(observer, robot, start, tmp_path):
    from geometry_msgs.msg import PoseStamped, PoseWithCovarianceStamped

    from csclust_ros.nodes.qos import LATCHED

    recorder, latest = start("record", "bag"), observer.coalitions("r0")
    robot("r0", blur="0.0")
    for x, kind in ((1.0, PoseWithCovarianceStamped), (5.0, PoseStamped)):
        message = kind()
        message.header.frame_id, getattr(message.pose, "pose", message.pose).position.x = "map", x
        publisher = observer.node.create_publisher(kind, "/r0/amcl_pose", LATCHED)
        publisher.publish(message)
        observer.until(lambda x=x: latest["r0"].centre.x == x)
        observer.until(lambda x=x: recorder.poll() or recorded_x(tmp_path / "bag") == x)
        observer.node.destroy_publisher(publisher)
    stop(recorder)
