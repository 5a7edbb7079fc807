"""Bags of other people's robots, as positions."""

import logging
import math

import pytest
import yaml
from bag_support import COVARIANCE, FIX, ODOMETRY, STAMPED, pose, write_poses
from rosbags import rosbag1
from rosbags.rosbag2 import StoragePlugin
from rosbags.typesys import Stores, get_typestore

from csclust_ros.errors import InputError
from csclust_ros.files.bag_positions import read_bag_positions
from csclust_ros.files.bag_topics import named_topics, robots_topics

POSES = [
    (10.0, "/amcl_pose", COVARIANCE, "map", 1),
    (10.0, "/r1/odom", ODOMETRY, "odom", 99),
    (10.0, "/r1/odometry/filtered", ODOMETRY, "odom", 99),
    (10.0, "/r1/pose", STAMPED, "map", 2),
    (10.2, "/r1/goal_pose", STAMPED, "map", 99),
    (10.5, "/r2/odom", ODOMETRY, "map", 3),
    (11.4, "/r1/pose", STAMPED, "map", 4),
    (12.0, "/r1/pose", STAMPED, "map", 5),
]
FRAMES = ["root", "r1", "r2"], [[1, 2, 3], [1, 4, 3]]
STORAGES = pytest.mark.parametrize("storage", [StoragePlugin.MCAP, StoragePlugin.SQLITE3])


def read(path, **options):
    recording, _ = read_bag_positions(path, "map", **options)
    return recording.names, [frame.points[:, 0].tolist() for frame in recording.frames]


@STORAGES
@pytest.mark.parametrize("form", ["folder", "lone file", "no metadata", "other QoS"])
def test_a_bag_as_positions(tmp_path, storage, form):
    file, metadata = write_poses(tmp_path / "bag", POSES, storage), tmp_path / "bag/metadata.yaml"
    if form == "other QoS":
        document = yaml.safe_load(metadata.read_text())
        names = ("deadline", "lifespan", "liveliness_lease_duration")
        times = {name: {"sec": 0, "nsec": 0} for name in names}
        policies = {"history": 1, "depth": 7, "reliability": 2, "durability": 2, "liveliness": 1}
        offered = yaml.safe_dump([policies | times | {"avoid_ros_namespace_conventions": False}])
        for topic in document["rosbag2_bagfile_information"]["topics_with_message_count"]:
            topic["topic_metadata"]["offered_qos_profiles"] = offered
        metadata.write_text(yaml.safe_dump(document))
    elif form != "folder":
        metadata.unlink()
    assert read(file if form == "lone file" else tmp_path / "bag") == FRAMES


def test_a_ros_1_bag(tmp_path):
    types = get_typestore(Stores.ROS1_NOETIC)
    with rosbag1.Writer(tmp_path / "old.bag") as writer:
        kinds = {topic: kind for _, topic, kind, _, _ in POSES}
        made = {t: writer.add_connection(t, kind, typestore=types) for t, kind in kinds.items()}
        for seconds, topic, kind, frame, x in POSES:
            data = types.serialize_ros1(pose(kind, f"/{frame}", x, types), kind)
            writer.write(made[topic], round(seconds * 1e9), data)
    assert read(tmp_path / "old.bag") == FRAMES


@STORAGES
@pytest.mark.parametrize("share", [0, 0.3])
def test_a_bag_with_nothing_whole_in_it_gives_a_clear_message(tmp_path, storage, share):
    file = write_poses(tmp_path / "bag", POSES, storage)
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    with pytest.raises(InputError, match="cut it short"):
        read(tmp_path / "bag")


def test_other_intervals_and_named_topics(tmp_path):
    write_poses(tmp_path / "bag", POSES)
    assert read(tmp_path / "bag", every=0.4)[1][:2] == [[1, 2], [1, 2]]
    assert read(tmp_path / "bag", topics=["*/odom"]) == (["r1", "r2"], [[99, 3]])
    with pytest.raises(InputError, match="/r3/odom matches none of /amcl_pose"):
        read(tmp_path / "bag", topics=["/r3/odom"])


def test_a_nan_is_skipped_and_the_choice_is_printed(tmp_path, caplog):
    write_poses(tmp_path / "bag", [*POSES, (12.0, "/r1/pose", STAMPED, "map", math.nan)])
    with caplog.at_level(logging.INFO, "csclust_ros"):
        assert read(tmp_path / "bag") == FRAMES
    assert "from /amcl_pose, /r1/pose, /r2/odom" in caplog.text and "skipping 1 " in caplog.text


def test_gps_fixes_are_metres_on_wgs84_and_no_fix_is_no_pose(tmp_path):
    fixes = [(0, "/a/gps/fix", FIX, "", 10), (0, "/b/fix", FIX, "", 11), (1, "/b/fix", FIX, "", 0)]
    write_poses(tmp_path / "bag", fixes)
    names, ((west, east),) = read(tmp_path / "bag")
    assert names == ["a", "b"] and east - west == pytest.approx(111_319.491, abs=0.01)


@pytest.mark.parametrize(
    ("estimate", "others"),
    [
        ("self_localization/pose", "ground_truth/pose motion_reference/pose"),
        ("pose", "dock_pose staging_pose goal_pose initialpose"),
        ("amcl_pose", "diff_drive_controller/odom odometry/global zed/zed_node/pose"),
        ("odometry/global", "odometry/local odometry/gps diff_drive_controller/odom"),
        ("diff_drive_controller/odom", "staging_pose"),
        (
            "mavros/local_position/pose",
            "mavros/setpoint_position/local mavros/vision_pose/pose mavros/local_position/odom "
            "mavros/global_position/local",
        ),
        ("where", "move_base_simple/goal"),
    ],
)
def test_each_robot_has_one_topic_which_is_its_own_estimate(estimate, others):
    robots = ("/r0", "/r1", "/site/scout")
    topics = [f"{robot}/{name}" for robot in robots for name in (estimate, *others.split())]
    assert robots_topics(dict.fromkeys(topics, True)) == {r: f"{r}/{estimate}" for r in robots}


@pytest.mark.parametrize(
    "topics",
    ["/mocap/body0 /mocap/body1", "/vrpn/ann/pose /vrpn/bob/pose", "/a1/r0/odom /a1/r1/odom"],
)
def test_robots_under_one_namespace(topics):
    assert sorted(robots_topics(dict.fromkeys(topics.split(), True)).values()) == topics.split()


@pytest.mark.parametrize(
    "topics",
    [
        "/mocap/ann /mocap/bob",
        "/r0/ekf/pose /r0/lidar/pose",
        "/r0/cam0 /r0/cam1",
        "/odom /camera/odom",
        "/r0/odom! /r0/marker",
    ],
)
def test_layouts_that_could_mean_two_things_are_refused(topics):
    in_frame = {topic.rstrip("!"): "!" not in topic for topic in topics.split()}
    with pytest.raises(InputError, match="--pose-topics"):
        robots_topics(in_frame)
    assert len(named_topics([*in_frame], ["*"])) == 2
