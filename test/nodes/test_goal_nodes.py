"""Goals, as a navigation stack receives them."""

import math

import pytest

pytestmark = pytest.mark.ros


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
