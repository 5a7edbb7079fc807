"""Goals, as a navigation stack receives them."""

import math
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.ros


@pytest.mark.slow
def test_goal_pose_needs_agreement_reaches_a_late_navigator_and_stops(observer, robot):
    from csclust_ros.msg import Members
    from geometry_msgs.msg import PoseStamped

    from csclust_ros.nodes.qos import LATCHED

    settings = {"goals": True, "goal_interface": "topic", "clusters": 1, "goal_interval": 1}
    first, latest = robot("r0", **settings), observer.coalitions("r0", "r1")
    goals = observer.collect(PoseStamped, "/r0/goal_pose", 10)
    observer.pose("r0", -6, 0)
    observer.until(lambda: latest["r0"].id >= 0 and "waiting for an agreed table" in first.log())
    observer.spin(2)
    assert not goals

    second = robot("r1", **settings)
    observer.pose("r1", 6, 0)
    members = observer.collect(Members, "/r1/members", LATCHED)
    observer.until(lambda: goals and "no one subscribes to /r1/goal_pose" in second.log())
    late = observer.collect(PoseStamped, "/r1/goal_pose", 10)
    observer.until(lambda: len(late) >= 2)  # the robot stands still, so its goal comes again
    places = [(g[-1].pose.position.x, g[-1].pose.position.y) for g in (goals, late)]
    assert 1 <= math.dist(*places) < 4 and all(math.hypot(*place) < 4 for place in places)
    assert late[0].pose.position == late[1].pose.position and late[0].header.frame_id == "map"
    assert members[-1].robot_ids == ["r0", "r1"]

    observer.set_parameters("r1", ("goals", False))
    observer.spin(0.5)
    count = len(late)
    observer.spin(4)
    assert len(late) == count and members[-1].robot_ids == ["r0", "r1"]


@pytest.mark.nav2
def test_navigate_to_pose_is_retried_when_refused_and_only_ours_is_cancelled(observer, robot):
    from nav2_msgs.action import NavigateToPose
    from rclpy.action import ActionClient, ActionServer, CancelResponse, GoalResponse

    for name, x in (("r0", -6), ("r1", 6)):
        observer.pose(name, x, 0)
    process = robot("r0", goals=True, clusters=1, goal_interval=1)
    robot("r1", clusters=1)
    observer.until(lambda: "the navigate_to_pose server is not up" in process.log())
    requests, running, cancelled = [], [], []

    def consider(request):
        requests.append(request)  # like an inactive lifecycle node, it refuses at first
        return GoalResponse.ACCEPT if len(requests) > 2 else GoalResponse.REJECT

    server = ActionServer(
        observer.node,
        NavigateToPose,
        "/r0/navigate_to_pose",
        execute_callback=lambda _: None,
        goal_callback=consider,
        handle_accepted_callback=running.append,
        cancel_callback=lambda goal: cancelled.append(goal) or CancelResponse.ACCEPT,
    )
    observer.until(lambda: running)
    observer.spin(4)
    assert len(requests) == 3  # a running goal is left alone

    operator = ActionClient(observer.node, NavigateToPose, "/r0/navigate_to_pose")
    observer.until(operator.server_is_ready)
    observer.until(operator.send_goal_async(NavigateToPose.Goal()).done)
    observer.set_parameters("r0", ("goals", False))
    observer.until(lambda: cancelled)
    observer.set_parameters("r0", ("goals", True))
    observer.until(lambda: "busy with someone else's goal" in process.log())
    assert cancelled == running[:1] and len(running) == 2
    server.destroy()
    operator.destroy()


def pair(observer, robot, **settings):
    """Two robots of one coalition, of which r0 drives."""
    for name, x in (("r0", -6), ("r1", 6)):
        observer.pose(name, x, 0)
    robot("r1", clusters=1)
    return robot("r0", goals=True, clusters=1, **{"goal_interval": 1} | settings)


def test_a_shared_map_and_its_keepout_mask_are_found_and_their_lack_is_said(observer, robot):
    from geometry_msgs.msg import PoseStamped

    said, goals = observer.summaries(), observer.collect(PoseStamped, "/r0/goal_pose", 10)
    robot("blind", goals=True, goal_interface="topic", fleet="other", map_topic="nowhere")
    observer.pose("blind", 0, 0)
    cells, mask = np.zeros((200, 200)), np.zeros((20, 20))
    cells[70:130, 70:100], mask[7:13, 10:13] = 100, 100  # together, 6 x 6 m round the centre
    observer.grid("/map", cells, 0.1, (-10, -10))
    observer.grid("/keepout_filter_mask", mask, 1.0, (-10, -10))
    pair(observer, robot, goal_interface="topic")
    observer.until(lambda: goals and "may lie in obstacles" in said["blind"])
    assert "/blind/nowhere" in said["blind"] and "obstacles" not in said["r0"]
    assert all(max(abs(g.pose.position.x), abs(g.pose.position.y)) >= 3.3 for g in goals)


@pytest.mark.slow
def test_nothing_is_sent_while_another_server_works_but_our_own_recovery_is_no_obstacle(
    observer, robot
):
    from action_msgs.msg import GoalStatus, GoalStatusArray
    from geometry_msgs.msg import PoseStamped

    from csclust_ros.nodes.qos import LATCHED

    servers = {
        name: observer.node.create_publisher(GoalStatusArray, f"/r0/{name}/_action/status", LATCHED)
        for name in ("navigate_to_pose", "dock_robot", "follow_waypoints", "spin")
    }

    def tell(name, status):
        servers[name].publish(GoalStatusArray(status_list=[GoalStatus(status=status)]))

    said, goals = observer.summaries(), observer.collect(PoseStamped, "/r0/goal_pose", 10)
    others = ("dock_robot", "follow_waypoints", "spin")
    for name in others:
        tell(name, GoalStatus.STATUS_EXECUTING)
    pair(observer, robot, goal_interface="topic", map_topic="none", goal_interval=3)
    for name in ("follow_waypoints", "dock_robot", "spin"):
        observer.until(lambda name=name: f"{name} is busy with someone else's goal" in said["r0"])
        assert not goals
        tell(name, GoalStatus.STATUS_SUCCEEDED)
    observer.until(lambda: goals)
    tell("navigate_to_pose", GoalStatus.STATUS_EXECUTING)
    tell("spin", GoalStatus.STATUS_EXECUTING)
    observer.spin(4)
    assert len(goals) == 1 and said["r0"].startswith("AGREED")
    tell("spin", GoalStatus.STATUS_ABORTED)
    tell("navigate_to_pose", GoalStatus.STATUS_ABORTED)
    observer.until(lambda: "aborted the goal" in said["r0"])
    observer.until(lambda: len(goals) == 2)


@pytest.mark.nav2
def test_a_goal_comes_again_after_the_server_is_killed_and_an_abort_is_reported(observer, robot):
    from std_msgs.msg import String

    from csclust_ros.nodes.qos import LATCHED

    events, said, servers = observer.collect(String, "/goals", LATCHED), observer.summaries(), []

    def serve(outcome):
        script = Path(__file__).with_name("navigation_server.py")
        servers.append(subprocess.Popen([sys.executable, script, outcome]))

    try:
        serve("run")
        pair(observer, robot, map_topic="none", goal_interval=2)
        observer.until(lambda: events)
        observer.spin(3)
        assert len(events) == 1 and said["r0"].startswith("AGREED")
        servers[0].kill()
        serve("abort")
        observer.until(lambda: len(events) == 2, 15)  # the dead one is in the graph for 20 s
        observer.until(lambda: "navigate_to_pose aborted the goal" in said["r0"])
    finally:
        for server in servers:
            server.kill()
            server.wait()
