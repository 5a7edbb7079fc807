import shutil
import signal

import numpy as np
import pytest
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import Reader, StoragePlugin, Writer

from csclust_ros.errors import InputError
from csclust_ros.files.bag_reader import read_bag_positions
from csclust_ros.files.bag_writer import open_bag, typestore
from csclust_ros.protocol.wire import from_bytes, to_bytes

TYPES = typestore()
STAMPED, COVARIANCE = "geometry_msgs/msg/PoseStamped", "geometry_msgs/msg/PoseWithCovarianceStamped"
ODOMETRY = "nav_msgs/msg/Odometry"
POSES = [  # seconds, topic, type, frame, x
    (10.0, "/amcl_pose", COVARIANCE, "map", 1),
    (10.0, "/r1/odom", ODOMETRY, "odom", 99),
    (10.0, "/r1/odometry/filtered", ODOMETRY, "odom", 99),
    (10.0, "/r1/pose", STAMPED, "map", 2),
    (10.2, "/r1/goal_pose", STAMPED, "map", 99),
    (10.5, "/r2/odom", ODOMETRY, "map", 3),
    (11.4, "/r1/pose", STAMPED, "map", 4),
    (12.0, "/r1/pose", STAMPED, "map", 5),
]


def write_poses(folder, storage):
    with Writer(folder, version=9, storage_plugin=storage) as writer:
        kinds = {topic: kind for _, topic, kind, _, _ in POSES}
        connections = {
            t: writer.add_connection(t, kind, typestore=TYPES) for t, kind in kinds.items()
        }
        for seconds, topic, kind, frame, x in POSES:
            message = blank(kind)
            message.header.frame_id = frame
            getattr(message.pose, "pose", message.pose).position.x = x
            writer.write(
                connections[topic], round(seconds * 1e9), TYPES.serialize_cdr(message, kind)
            )
    (storage_file,) = (file for file in folder.iterdir() if file.suffix != ".yaml")
    return storage_file


def blank(kind):
    fields = {}
    for name, (_, detail) in TYPES.fielddefs[kind][1]:
        if isinstance(detail, str):
            fields[name] = blank(detail)
        else:
            fields[name] = np.zeros(36) if name == "covariance" else "" if "string" in detail else 0
    return TYPES.types[kind](**fields)


@pytest.mark.parametrize("storage", [StoragePlugin.MCAP, StoragePlugin.SQLITE3])
@pytest.mark.parametrize("form", ["folder", "lone file", "no metadata"])
def test_a_bag_as_positions(tmp_path, storage, form):
    file = write_poses(tmp_path / "bag", storage)
    if form != "folder":
        (tmp_path / "bag/metadata.yaml").unlink()
    recording = read_bag_positions(file if form == "lone file" else tmp_path / "bag", "map")
    assert recording.names == ["root", "r1", "r2"]
    assert [frame.points[:, 0].tolist() for frame in recording.frames] == [
        [1, 2],
        [1, 2, 3],
        [1, 5, 3],
    ]


@pytest.mark.parametrize("storage", [StoragePlugin.MCAP, StoragePlugin.SQLITE3])
@pytest.mark.parametrize("share", [0, 0.3, 0.9])
def test_a_bag_cut_short_gives_a_clear_message(tmp_path, storage, share):
    file = write_poses(tmp_path / "bag", storage)
    file.write_bytes(file.read_bytes()[: int(share * file.stat().st_size)])
    with pytest.raises(InputError, match="cut it short"):
        read_bag_positions(tmp_path / "bag", "map")


def test_a_bag_is_never_overwritten(tmp_path):
    write_poses(tmp_path / "bag", StoragePlugin.MCAP)
    with pytest.raises(InputError, match="never overwritten"), open_bag(tmp_path / "bag"):
        pass


def rewrite(source, target, change):
    shutil.rmtree(target, ignore_errors=True)
    with Reader(source) as reader, open_bag(target) as bag:
        for connection, time, data in reader.messages():
            changed = change(connection, bytes(data))
            bag.write(connection.topic, connection.msgtype, "reliable", time, changed)


@pytest.mark.ros
@pytest.mark.parametrize("agreement", ["--agreement", "--no-agreement"])
def test_a_recorded_swarm_replays_and_tampering_shows(csclust, tmp_path, agreement):
    import json

    options = [
        "--robots",
        200,
        "--clusters",
        3,
        "--rounds",
        2,
        "--loss",
        0.2,
        "--seed",
        4,
        agreement,
    ]
    csclust("swarm", *options, "--record", "bag", "--out", "out")
    rounds = json.loads((tmp_path / "out/report.json").read_text())["rounds"]
    with AnyReader([tmp_path / "bag"]) as reader:  # from the bag's own definitions
        (packets,) = reader.topics["/csclust/packets"].connections
        assert packets.msgcount == sum(report["packets"] for report in rounds)
        assert packets.ext.offered_qos_profiles[0].reliability.name == "BEST_EFFORT"
        _, _, data = next(reader.messages([packets]))
        assert len(reader.deserialize(data, packets.msgtype).entry) == 1
    assert csclust("replay", "bag").stdout == "2 rounds: 0 of 400 decisions differ\n"
    assert "200 robots, 3 coalitions" in csclust("simulate", "bag", "--clusters", 3).stdout

    def moved_centre(connection, data):
        if connection.topic != "/r7/coalition":
            return data
        decision = TYPES.deserialize_cdr(data, connection.msgtype)
        decision.centre.x += 2
        return bytes(TYPES.serialize_cdr(decision, connection.msgtype))

    def moved_point(connection, data):
        if connection.topic != "/csclust/packets":
            return data
        packet = from_bytes(data)
        packet.entry = packet.entry and packet.entry._replace(x=1 - packet.entry.x)
        packet.relayed = None
        return to_bytes(packet)

    rewrite(tmp_path / "bag", tmp_path / "changed", moved_centre)
    report = csclust("replay", "changed", expect=1).stdout
    assert "robot '7'" in report and "2 of 400 decisions differ" in report
    if agreement == "--agreement":
        rewrite(tmp_path / "bag", tmp_path / "changed", moved_point)
        assert "400 of 400" in csclust("replay", "changed", expect=1).stdout


@pytest.mark.ros
def test_a_recording_of_stand_alone_robots_replays_and_plays_back(observer, robot, start, csclust):
    recorder = start("record", "bag")
    for name, x in (("r0", -7), ("r1", -7.2), ("r2", 6)):
        observer.pose(name, x, 0)
        robot(name)
    latest = observer.coalitions("r0", "r1", "r2")
    observer.until_grouped(latest, ["r0", "r1"], ["r2"])
    first = latest["r0"].round
    observer.until(lambda: latest["r0"].round >= first + 3)
    recorder.send_signal(signal.SIGINT)
    assert recorder.wait(20) == 0
    report = csclust("replay", "bag").stdout
    assert ": 0 of " in report and ": 0 of 0" not in report
    assert (
        "3 robots, 2 coalitions" in csclust("simulate", "bag", "--arena", -10, -10, 10, 10).stdout
    )
