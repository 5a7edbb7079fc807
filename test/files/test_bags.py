"""The bags that we record."""

import resource
import shutil
import signal

import pytest
from bag_support import STAMPED, TYPES, pose, write_poses
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import Reader
from team_support import WIDE_SEPARATION

from csclust_ros.errors import InputError
from csclust_ros.files import bag_writer
from csclust_ros.files.bag_reader import read_bag
from csclust_ros.files.bag_results import read_bag_results
from csclust_ros.files.bag_writer import open_bag
from csclust_ros.protocol.wire import from_bytes, to_bytes


def test_a_bag_that_is_cut_anywhere_keeps_all_that_was_flushed_before(tmp_path, monkeypatch):
    monkeypatch.setattr(bag_writer, "FLUSH_SECONDS", -1)
    file, sizes = tmp_path / "bag/bag.mcap", []
    with open_bag(tmp_path / "bag") as bag:
        for x in range(3):
            data = TYPES.serialize_cdr(pose(STAMPED, "map", x), STAMPED)
            bag.write("/pose", STAMPED, "reliable", 9 - x, data)  # time may jump back
            bag.flush()
            sizes.append(file.stat().st_size)
    whole = file.read_bytes()
    for end in [*sizes, sizes[0] + 5, sizes[1] + 60, len(whole) - 1]:
        file.write_bytes(whole[:end])
        read = [entry.message.pose.position.x for entry in read_bag(file.parent, lambda *_: True)]
        assert read == list(range(sum(size <= end for size in sizes)))


@pytest.mark.ros
@pytest.mark.slow
def test_a_full_disk_ends_a_recording_that_still_opens(start, csclust):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    swarm = start(
        "swarm",
        "--robots",
        30,
        "--rounds",
        1000,
        "--period",
        0.01,
        "--record",
        "bag",
        preexec_fn=limit,
    )
    errors = swarm.communicate(timeout=100)[1]
    assert swarm.returncode == 2 and "bag ends here" in errors and "Traceback" not in errors
    replayed = csclust("replay", "bag")
    assert ": 0 of " in replayed.stdout and "cut short" in replayed.stderr


def test_a_bag_is_never_overwritten(tmp_path):
    write_poses(tmp_path / "bag", [])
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
@pytest.mark.slow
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
@pytest.mark.parametrize("end", [signal.SIGHUP, signal.SIGKILL], ids=["closed terminal", "kill"])
@pytest.mark.slow
def test_a_recording_of_stand_alone_robots_replays_and_plays_back(
    observer, robot, start, csclust, tmp_path, end
):
    # Under nohup it would inherit the wish to outlast its terminal.
    recorder = start("record", "bag", prefix=["env", "--default-signal=HUP"])
    for name, x in (("r0", -7), ("r1", -7.2), ("r2", 6)):
        observer.pose(name, x, 0)
        robot(name, min_separation=WIDE_SEPARATION)
    latest = observer.coalitions("r0", "r1", "r2")
    observer.until_grouped(latest, ["r0", "r1"], ["r2"])
    csclust("order", "--clusters", 2)
    first = latest["r0"].round
    observer.until(lambda: latest["r0"].round > first)
    last = latest["r0"].round
    observer.spin(2)
    recorder.send_signal(end)
    assert recorder.wait(20) == (0 if end == signal.SIGHUP else -end)
    assert read_bag_results(tmp_path / "bag").rounds[-1].report["round"] >= last
    topics = {entry.topic for entry in read_bag(tmp_path / "bag", lambda *_: True)}
    assert {"/csclust/orders_taken", "/csclust/receipts", "/r0/amcl_pose"} <= topics
    report = csclust("replay", "bag").stdout
    assert ": 0 of " in report and ": 0 of 0" not in report
    assert (
        "3 robots, 2 coalitions" in csclust("simulate", "bag", "--arena", -10, -10, 10, 10).stdout
    )
