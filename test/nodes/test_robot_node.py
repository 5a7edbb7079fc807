"""csclust robot, in processes of its own, as a ROS user meets it."""

import json
import os
import signal
from functools import partial

import pytest
from team_support import WIDE_SEPARATION

pytestmark = pytest.mark.ros
NO_POSE, ALONE, OWN, AGREED = range(4)


def test_a_fleet_forms_reports_and_survives_a_restart(observer, robot, csclust):
    from csclust_ros.msg import Coalition, Coalitions
    from visualization_msgs.msg import MarkerArray

    from csclust_ros.nodes.qos import LATCHED

    constants = [Coalition.NO_POSE, Coalition.ALONE, Coalition.OWN, Coalition.AGREED]
    assert constants == [NO_POSE, ALONE, OWN, AGREED]
    robot = partial(robot, min_separation=WIDE_SEPARATION)
    observer.pose("r0", -8, -8)  # before its node exists, and never again
    processes = {name: robot(name) for name in ("r0", "r1", "r2")}
    latest, statuses = observer.coalitions(*processes), observer.diagnostics()
    observer.until(lambda: latest["r0"].status == ALONE and latest["r0"].id >= 0)
    observer.until(lambda: "waiting for a pose on /r1/amcl_pose" in processes["r1"].log())
    observer.until(lambda: (latest["r1"].status, latest["r1"].id) == (NO_POSE, -1))
    observer.until(lambda: {status.hardware_id for status in statuses()} == set(processes))
    report = csclust("status", expect=1).stdout
    assert "Problem on r1 r2: waiting for a pose on /*/amcl_pose or /*/pose\n" in report
    assert "ALONE: r0\n" in report and "Problem on r0: no neighbours" in report

    observer.pose("r1", -7.8, -8)
    observer.pose("r2", 6, 7)
    observer.until_grouped(latest, ["r0", "r1"], ["r2"])
    first = latest["r2"].round
    observer.until(lambda: latest["r2"].round > first + 1)
    assert latest["r2"].header.frame_id == "map" and abs(latest["r2"].centre.y - 7) < 2.5
    assert latest["r2"].share == pytest.approx(1 / 3, abs=0.15)
    tables = observer.collect(Coalitions, "/r0/coalitions", LATCHED)
    markers = observer.collect(MarkerArray, "/csclust/markers", 10)
    observer.until(lambda: tables and {array.markers[0].ns for array in markers} == set(processes))
    assert set(tables[0].ids) == {latest["r0"].id, latest["r2"].id}
    for array in markers:
        assert [marker.id for marker in array.markers] == [-1, latest[array.markers[0].ns].id]
        assert all(marker.lifetime.sec > 0 for marker in array.markers)
    values = {pair.key: pair.value for pair in statuses()[-1].values}
    assert (values["neighbours"], values["rejected_packets"], values["status"]) == (
        "2",
        "0",
        "AGREED",
    )
    assert float(values["round_time"]) > 0 and float(values["loss"]) < 0.2
    assert ": r0 r1\n" in csclust("status").stdout
    assert not any(
        "cmd_vel" in topic or "goal" in topic
        for topic, _ in observer.node.get_topic_names_and_types()
    )

    before = latest["r0"].id
    for name, number in (("r1", signal.SIGINT), ("r2", signal.SIGTERM)):
        processes[name].send_signal(number)
        assert processes[name].wait(20) == 0 and "Traceback" not in processes[name].log()
    observer.until(lambda: any('"r2": ' in pair.value for pair in statuses()[-1].values))
    report = json.loads(csclust("status", "--json", expect=1).stdout)
    ((left,), lost) = report["fleets"][0]["robots"], report["fleets"][0]["lost"]
    assert (report["ok"], left["id"], sorted(lost)) == (False, "r0", ["r1", "r2"])
    assert left["pose_age"] > 10
    latest.update(r1=Coalition(id=-2), r2=Coalition(id=-2))  # the dead ones' last words
    robot("r1")
    robot("r2")
    observer.until_grouped(latest, ["r0", "r1"], ["r2"])
    assert "same id" not in processes["r0"].log() and before >= 0


def test_markers_show_the_blurred_point_unless_exact_ones_are_asked_for(observer, robot):
    from visualization_msgs.msg import MarkerArray

    heard = observer.collect(MarkerArray, "/csclust/markers", 10)
    for name, exact in (("shy", False), ("open", True)):
        observer.pose(name, 3, 4)
        robot(name, exact_markers=exact)

    def shown(name):
        robots = [array.markers[0] for array in heard]
        return {(m.points[0].x, m.points[0].y) for m in robots if m.ns == name}

    observer.until(lambda: shown("shy") and shown("open"))
    assert shown("open") == {(3, 4)} and (3, 4) not in shown("shy")


@pytest.mark.parametrize(
    ("kind", "profile"),
    [
        ("PoseStamped", "reliable"),
        ("Odometry", "best_effort"),
        ("PoseWithCovarianceStamped", "reliable"),
    ],
)
@pytest.mark.slow
def test_any_pose_type_and_qos_and_a_pose_that_expires(observer, robot, kind, profile):
    from geometry_msgs import msg as geometry_msgs
    from nav_msgs import msg as nav_msgs

    from csclust_ros.nodes.qos import BY_NAME

    message = getattr(nav_msgs if kind == "Odometry" else geometry_msgs, kind)()
    message.header.frame_id, getattr(message.pose, "pose", message.pose).position.x = "map", 4.0
    robot("r0", pose_topic="where", blur="0.0", pose_timeout=1)
    latest = observer.coalitions("r0")
    observer.until(lambda: latest["r0"].status == NO_POSE)
    publisher = observer.node.create_publisher(type(message), "/r0/where", BY_NAME[profile])
    timer = observer.node.create_timer(0.05, lambda: publisher.publish(message))
    observer.until(lambda: latest["r0"].id >= 0)
    assert latest["r0"].centre.x == pytest.approx(4, abs=0.2)
    timer.cancel()
    observer.until(lambda: (latest["r0"].status, latest["r0"].id) == (NO_POSE, -1))


def test_poses_that_cannot_be_used_are_refused_with_the_reason(observer, robot):
    from geometry_msgs.msg import PoseStamped

    from csclust_ros.nodes.qos import LOSSY

    observer.pose("r0", 1, 1, frame="odom")
    observer.pose("r1", 1, 1, frame="odom")
    observer.pose("r2", float("nan"), 1)
    observer.node.create_publisher(PoseStamped, "/r3/amcl_pose", LOSSY)
    robot("r1", frame="odom")
    reasons = {"in the frame 'odom', not 'map'": robot("r0"), "NaN": robot("r2")}
    reasons["QoS mismatch"] = robot("r3", pose_qos="latched")
    latest = observer.coalitions("r0", "r1")
    observer.until(lambda: all(reason in process.log() for reason, process in reasons.items()))
    observer.until(lambda: latest["r1"].id >= 0 and latest["r0"].status == NO_POSE)


@pytest.mark.tf
@pytest.mark.parametrize("shared", [False, True], ids=["namespaced tf", "one /tf"])
def test_pose_from_tf(observer, robot, shared):
    from geometry_msgs.msg import TransformStamped
    from tf2_msgs.msg import TFMessage

    prefix = "r0/" * shared
    chain = [TransformStamped(child_frame_id=prefix + child) for child in ("odom", "base_link")]
    chain[0].header.frame_id, chain[0].transform.translation.x = "map", 3.0
    chain[1].header.frame_id, chain[1].transform.translation.y = prefix + "odom", -2.0
    publisher = observer.node.create_publisher(TFMessage, "/tf" if shared else "/r0/tf", 10)

    def broadcast():
        for link in chain:
            link.header.stamp = observer.node.get_clock().now().to_msg()
        publisher.publish(TFMessage(transforms=chain))

    remaps = [] if shared else ["-r", "/tf:=tf", "-r", "/tf_static:=tf_static"]
    process = robot("r0", *remaps, pose_source="tf", base_frame=prefix + "base_link", blur="0.0")
    latest = observer.coalitions("r0")
    observer.until(
        lambda: f"waiting for a transform from map to {prefix}base_link" in process.log()
    )
    observer.node.create_timer(0.05, broadcast)
    observer.until(lambda: latest["r0"].id >= 0)
    assert (latest["r0"].centre.x, latest["r0"].centre.y) == pytest.approx((3, -2), abs=0.2)


def test_a_map_file_and_the_map_topic_give_one_arena(observer, robot, tmp_path):
    from nav_msgs.msg import OccupancyGrid

    from csclust_ros.nodes.qos import LATCHED

    (tmp_path / "m.pgm").write_bytes(b"P5 333 200 255\n" + bytes([254]) * 66600)
    (tmp_path / "m.yaml").write_text(
        "{image: m.pgm, resolution: 0.03, origin: [-5.1, -3, 0], free_thresh: 0.2}"
    )
    robot("r0", arena=None, map_file="m.yaml")
    waiting = robot("r1", arena=None)
    observer.pose("r0", -4, -2)
    observer.pose("r1", 4, 2)
    observer.until(lambda: "waiting for a map on /r1/map" in waiting.log())
    grid = OccupancyGrid(data=[0] * 66600)
    grid.header.frame_id = "map"
    grid.info.width = 333
    grid.info.height = 200
    grid.info.resolution = 0.03
    grid.info.origin.position.x, grid.info.origin.position.y = -5.1, -3.0
    observer.node.create_publisher(OccupancyGrid, "/r1/map", LATCHED).publish(grid)
    observer.until_grouped(observer.coalitions("r0", "r1"), ["r0"], ["r1"])


def test_clashes_are_errors_and_other_fleets_are_not_heard(observer, robot):
    from diagnostic_msgs.msg import DiagnosticStatus

    for name in "abcd":
        observer.pose(name, 1, 1)
    robot("a", robot_id=7)
    robot("b", robot_id=7)
    robot("c", arena="[0,0,5,5]")
    robot("d", fleet="night_shift")
    statuses, latest = observer.diagnostics(), observer.coalitions("d")

    def errors(name):
        return " ".join(
            s.message
            for s in statuses()
            if s.hardware_id == name and s.level == DiagnosticStatus.ERROR
        )

    observer.until(lambda: "another live robot has the id 7" in errors("7"))
    observer.until(
        lambda: "[-10.0, -10.0, 10.0, 10.0] there and [0.0, 0.0, 5.0, 5.0] here" in errors("c")
    )
    observer.until(lambda: latest["d"].id >= 0)
    assert latest["d"].status == ALONE and not errors("d")


def test_simulated_time_pauses_and_jumps_back(observer, robot):
    from rclpy.time import Time
    from rosgraph_msgs.msg import Clock

    settings = {"use_sim_time": True, "pose_timeout": 60, "min_separation": WIDE_SEPARATION}
    processes = [robot(name, **settings) for name in ("r0", "r1")]
    observer.pose("r0", -5, 0)
    observer.pose("r1", 5, 0)
    latest = observer.coalitions("r0", "r1")
    publisher = observer.node.create_publisher(Clock, "/clock", 1)
    now = [1000.0]

    def tick():
        now[0] += 0.04
        publisher.publish(Clock(clock=Time(seconds=now[0]).to_msg()))

    observer.until(lambda: all("/clock is silent" in process.log() for process in processes))
    timer = observer.node.create_timer(0.02, tick)
    observer.until_grouped(latest, ["r0"], ["r1"])
    assert 1000 <= latest["r0"].header.stamp.sec < 1100
    timer.cancel()
    observer.spin(0.5)
    before = latest["r0"]
    observer.spin(3)
    assert latest["r0"] is before
    now[0] = 5.0
    timer.reset()
    observer.until(lambda: latest["r0"].status == latest["r1"].status == NO_POSE)
    observer.pose("r0", 5, 0)
    observer.pose("r1", 5, 0)
    observer.until_grouped(latest, ["r0", "r1"])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["-p", "arena:=[0,0,1,1]"], "robot_id is required"),
        (["-r", "__ns:=/r0", "-p", "blur:=-1"], "blur = -1"),
        (["-r", "__ns:=/r0", "-p", "arena:=[0,0,1]"], "arena = "),
        (["-r", "__ns:=/r0", "-p", "arena:=[0,0,0,1]"], "XMIN < XMAX"),
        (["-r", "__ns:=/r0", "-p", "cluster:=3"], "cluster is not a setting"),
        (["-r", "__ns:=/r0", "-p", "map_file:=none.yaml"], "none.yaml"),
        (["-r", "__ns:=/r0", "-p", "pose_topic:=a-b"], "a-b"),
        (["-r", "__ns:=/r0", "-p", "pose_topic:=a//b"], "a//b"),
        (["-r", "__ns:=/r0", "-p", "map_topic:=a//b"], "map_topic = a//b"),
        (["-r", "__ns:=/r0", "-p", "pose_source:=gps"], "needs arena"),
        (["-r", "__ns:=/r0", "-p", "decoder:=none.onnx"], "none.onnx"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_parameters_exit_2_with_one_line(csclust, words, cause):
    (line,) = csclust("robot", "--ros-args", *words, expect=2).stderr.splitlines()
    assert cause in line


def test_options_beat_a_file_that_names_the_node_and_only_goals_is_live(observer, start, tmp_path):
    from csclust_ros.share import share_path

    (tmp_path / "p.yaml").write_text(
        "/r0/csclust:\n  ros__parameters: {clusters: 2, blur: 1, arena: [0, 0, 9, 9]}"
    )
    files = ["--params-file", share_path("config/defaults.yaml"), "--params-file", "p.yaml"]
    process = start("robot", "--clusters", 4, "--ros-args", "-r", "__ns:=/r0", *files)
    line = process.stderr.readline()
    assert "clusters 4," in line and "blur 1.0," in line and "sketch_size 96," in line
    changes = ("goals", True), ("goals", 3), ("blur", 2.0)
    assert observer.set_parameters("r0", *changes) == [True, False, False]


def test_later_values_win_whatever_their_type_and_a_list_may_mix_numbers(start, tmp_path):
    from csclust_ros.share import share_path

    (tmp_path / "p.yaml").write_text("/**:\n  ros__parameters: {arena: [0, 0, 20.5, 20], blur: 1}")
    files = ["--params-file", share_path("config/defaults.yaml"), "--params-file", "p.yaml"]
    later = ["-p", "blur:=0.25", "-p", "skills:=[lifter, späher]"]
    line = start("robot", "--ros-args", "-r", "__ns:=/r0", *files, *later).stderr.readline()
    assert "arena (0.0, 0.0, 20.5, 20.0)" in line and "blur 0.25," in line
    assert "skills ('lifter', 'späher')" in line


def test_a_parameter_file_with_nothing_for_the_node_is_not_passed_over(start, csclust, tmp_path):
    (tmp_path / "bare.yaml").write_text("csclust:\n  ros__parameters: {fleet: blue}")
    (tmp_path / "other.yaml").write_text("r0:\n  csclust:\n    ros__parameters: {fleet: blue}")
    words = ["robot", "--ros-args", "-r", "__ns:=/r1", "--params-file"]
    (line,) = csclust(*words, "bare.yaml", expect=2).stderr.splitlines()
    assert "no section of bare.yaml applies" in line and "/**/csclust" in line
    assert "no section of other.yaml applies" in start(*words, "other.yaml").stderr.readline()


def test_blas_gets_one_thread_unless_the_user_chose(monkeypatch):
    from csclust_ros.cli.main import main

    monkeypatch.setattr(signal, "signal", lambda *_: None)
    for chosen, expected in (({}, "1"), ({"OMP_NUM_THREADS": "3"}, "3")):
        monkeypatch.setattr(os, "environ", dict(chosen))
        assert main(["no-such-command"]) == 2
        assert os.environ["OMP_NUM_THREADS"] == expected


def test_status_says_why_it_found_nothing(csclust):
    report = csclust("status", "--wait", 0.5, expect=1).stdout
    assert f"ROS_DOMAIN_ID is {os.environ['ROS_DOMAIN_ID']}" in report
