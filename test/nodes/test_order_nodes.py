"""Orders for running robot processes, and what those then publish."""

import json
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import pytest
from team_support import save_map, walled

pytestmark = pytest.mark.ros
HALL = "[0,0,30,30]"


def latest_members(observer, *names):
    from csclust_ros.msg import Members

    from csclust_ros.nodes.qos import LATCHED

    heard = {name: observer.collect(Members, f"/{name}/members", LATCHED) for name in names}
    return lambda name: heard[name] and (heard[name][-1].robot_ids, heard[name][-1].leader)


def test_a_fleet_takes_orders_and_keeps_its_teams_staffed(observer, robot, csclust, tmp_path):
    from sensor_msgs.msg import BatteryState

    names, start = ("r0", "r1", "r2", "r3"), partial(robot, arena=HALL)
    map_file = save_map(tmp_path, walled())
    for name, x in zip(names, (14, 20, 24, 28), strict=True):
        observer.pose(name, x, 5)
    for name in names[:3]:
        start(name, map_file=map_file, skills="[lifter,scout]" * (name == "r2"))
    latest, members = observer.coalitions(*names), latest_members(observer, *names)

    def tasks_are(*wanted):
        observer.until(lambda: [latest[name].task for name in names] == list(wanted))

    observer.until(lambda: all(latest[name].status == latest[name].AGREED for name in names[:3]))
    orders = (
        "tasks:\n- {name: 007, at: [16, 5], robots: 2}\n- {name: b, at: [1, 1], needs: {hook: 1}}"
    )
    (tmp_path / "o.yaml").write_text(orders)
    assert (
        "'b' is unstaffed: it lacks 1 robot with the skill 'hook'"
        in csclust("order", "o.yaml").stdout
    )
    tasks_are("", "007", "007", "")  # r0 is nearest, but behind the wall
    teams = [(["r1", "r2"], leader) for leader in ("r1", "r2")]
    observer.until(lambda: members("r1") == members("r2") in teams and members("r0") == ([], ""))

    refusal = csclust("order", "--send", "007", 15, 5, expect=2).stderr
    assert "in an obstacle" in refusal and latest["r1"].centre.x == 16

    start("r3", map_file=map_file)  # it learns the orders from the others
    observer.until(lambda: latest["r3"].status == latest["r3"].AGREED)
    battery = observer.node.create_publisher(BatteryState, "/r1/battery_state", 1)
    observer.until(battery.get_subscription_count)
    charging = BatteryState(power_supply_status=BatteryState.POWER_SUPPLY_STATUS_CHARGING)
    observer.node.create_timer(0.2, lambda: battery.publish(charging))
    tasks_are("", "", "007", "007")
    assert observer.set_parameters("r0", ("skills", "hook"), ("skills", 5)) == [True, False]
    tasks_are("b", "", "007", "007")
    assert observer.set_parameters("r0", ("available", False)) == [True]
    tasks_are("", "", "007", "007")
    assert "for the task 007: r2 r3" in csclust("status", expect=1).stdout  # b is unstaffed


def test_what_gold_sees_becomes_a_task_and_the_map_topic_gives_the_walls(observer, robot, start):
    from csclust_ros.msg import Orders, Task
    from geometry_msgs.msg import PoseArray, PoseStamped
    from gold_support import around, poses
    from nav_msgs.msg import OccupancyGrid

    from csclust_ros.nodes.qos import LATCHED

    grid = OccupancyGrid(data=(100 * ~walled().free).astype(np.int8).ravel().tolist())
    grid.header.frame_id, grid.info.resolution = "map", 0.1
    grid.info.width = grid.info.height = 300
    for name, x in (("r0", 14), ("r1", 28)):
        observer.pose(name, x, 5)
        observer.node.create_publisher(OccupancyGrid, f"/{name}/map", LATCHED).publish(grid)
        robot(name, arena="", goals=True, goal_interface="topic")
    start("gold-aggregator")
    start("gold-client", "--client-id", "c")
    seen = observer.node.create_publisher(PoseArray, "/observations", LATCHED)
    seen.publish(poses(around((17, 5, 0))))
    latest = observer.coalitions("r0", "r1")
    goals = observer.collect(PoseStamped, "/r1/goal_pose", 9)
    orders = observer.node.create_publisher(Orders, "/csclust/orders", 1)
    observer.until(lambda: orders.get_subscription_count() == 2)
    observer.until_grouped(latest, ["r0"], ["r1"])
    orders.publish(Orders(tasks_from_gold=[Task(robots=1)]))
    observer.until(lambda: goals and latest["r0"].id == -1 and latest["r1"].task)
    assert latest["r1"].task == "gold_0" and abs(goals[-1].pose.position.x - 17) < 1


def test_a_running_swarm_takes_orders(start, csclust, observer):
    start("swarm", "--robots", 20, "--rounds", 1000, "--clusters", 2)
    names = [f"r{row}" for row in range(20)]
    latest, members = observer.coalitions(*names), latest_members(observer, *names)
    csclust("order", "--clusters", 5, "--wait", 40)

    def five_teams_list_their_members():
        """Judged afresh each time, as the robots' messages of one round arrive one by one."""
        teams = defaultdict(list)
        for name in names:
            teams[latest[name].id].append(latest[name].robot_id)
        listed = all(members(name) and members(name)[0] == teams[latest[name].id] for name in names)
        return listed and len(teams) == 5 and min(teams) >= 0

    observer.until(five_teams_list_their_members)


def test_with_no_robot_to_answer_the_exit_code_is_one(csclust):
    assert "no robot answered" in csclust("order", "--hold", "--wait", 0.5, expect=1).stderr


def test_a_fleet_that_has_answered_is_given_longer_to_act(observer):
    from csclust_ros.msg import Orders, Receipt

    from csclust_ros.nodes.order_sender import send_orders
    from csclust_ros.teams.ordering import Request

    receipts, heard = observer.node.create_publisher(Receipt, "/csclust/receipts", 10), []

    def answer(orders):
        heard.append(orders)  # five times a second
        state = Receipt.ACTING if len(heard) > 30 else Receipt.TAKEN
        receipts.publish(Receipt(robot_id="r0", id=orders.id, state=state))

    observer.node.create_subscription(Orders, "/csclust/orders", answer, 10)
    with ThreadPoolExecutor(1) as worker:
        sent = worker.submit(send_orders, observer.context, "", Request(hold=True, id=7), 5, 30)
        observer.until(sent.done)
    assert [r.state for r in sent.result()] == [Receipt.ACTING]


@pytest.mark.parametrize(
    ("words", "cause"),
    [([], "nothing to order"), (["--clusters", 0], "clusters = 0"), (["--send", 1, "x", 2], "= x")],
)
def test_bad_options_send_nothing(csclust, words, cause):
    assert cause in csclust("order", *words, expect=2).stderr


def test_a_robot_does_not_start_with_a_task_in_an_obstacle(csclust, tmp_path):
    (tmp_path / "o.yaml").write_text(
        json.dumps({"tasks": [{"name": "a", "at": [15, 5], "robots": 1}]})
    )
    words = ["--robot-id=r", "--orders=o.yaml", "--map-file", save_map(tmp_path, walled())]
    assert "task 'a' at [15, 5] is in an obstacle" in csclust("robot", *words, expect=2).stderr


def test_a_request_crosses_as_a_message_unchanged():
    from csclust_ros.nodes.order_messages import from_message, to_message
    from csclust_ros.protocol.order_format import parse_orders
    from csclust_ros.teams.ordering import Request

    tasks = [{"name": "é", "at": [1, 2], "robots": 3, "needs": {"a": 1, "b": 2}}]
    given = {
        "clusters": "auto",
        "needs": {"a": 1},
        "tasks": tasks,
        "tasks_from_gold": {"robots": 2},
    }
    for request in (
        Request(orders=parse_orders(given), clusters=0, reform=True, id=7),
        Request(clusters=3, hold=True, send=("é", (3.0, 4.0))),
    ):
        assert from_message(to_message(request)) == request


def test_a_slow_table_is_made_beside_the_steps_and_only_for_the_roster_that_asked():
    from threading import Event
    from types import SimpleNamespace

    from csclust_ros.nodes.background import BackgroundProposer

    go = Event()
    slow = SimpleNamespace(from_roster=lambda entries, *_: go.wait() and f"table of {entries}")
    with ThreadPoolExecutor(1) as worker:
        proposer = BackgroundProposer(slow, worker, patience=0.01)
        assert proposer.from_roster([1], None, None, None) is None
        go.set()
        tables = (proposer.from_roster([1, 2], None, None, None) for _ in range(1000))
        assert next(filter(None, tables)) == "table of [1, 2]"
