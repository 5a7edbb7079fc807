"""What a fleet does under each kind of orders."""

import numpy as np
import pytest
from team_support import WALLED, Team, scattered, sizes, task, walled

from csclust_ros.benchmarks.metrics import ari
from csclust_ros.benchmarks.trial import unanimity
from csclust_ros.errors import InputError
from csclust_ros.protocol.answer import Status
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.order_format import parse_orders
from csclust_ros.protocol.orders import MAX_ORDERED_ROBOTS
from csclust_ros.protocol.table import Basis
from csclust_ros.simulation.faults import Faults
from csclust_ros.simulation.graphs import RandomGraph, RangeGraph
from csclust_ros.simulation.scenes import paper_scene
from csclust_ros.teams.floor import Floor
from csclust_ros.teams.ordering import Request, give, with_gold

ROW = [(x, 5) for x in (2, 6, 10, 18, 22, 26)]
FOUR = {"clusters": 4, "equal_sizes": True}


def moved(before, after, rows=slice(None)):
    return int((before.coalition[rows] != after.coalition).sum())


@pytest.mark.parametrize(("robots", "wanted"), [(20, [5] * 4), (22, [5, 5, 6, 6]), (3, [1] * 3)])
@pytest.mark.parametrize("loss", [0, 0.3])
def test_equal_sizes(robots, wanted, loss):
    assert sizes(Team(scattered(robots), FOUR, faults=Faults(loss=loss)).agree()) == wanted


def test_equal_sizes_keep_the_number_of_groups_that_is_found():
    points = np.repeat([(3, 3), (27, 3), (15, 27)], [6, 2, 1], axis=0)
    assert sizes(Team(points, {"equal_sizes": True}).agree()) == [3, 3, 3]


@pytest.mark.parametrize("equal", [True, False])
@pytest.mark.parametrize("lifters", [4, 2, 0])
def test_needs_are_met_in_as_many_coalitions_as_possible(equal, lifters):
    points = np.r_[np.full((4, 2), 2.0), scattered(16)]
    orders = {"clusters": 4, "equal_sizes": equal, "needs": {"lifter": 1}}
    team = Team(points, orders, ["lifter"] * lifters)
    decided = team.agree()
    assert len(set(decided.coalition[:lifters])) == lifters and len(sizes(decided)) == 4
    lines = decided.shortfalls(team.fleet)
    assert len(lines) == 4 - lifters and all("1 robot with the skill 'lifter'" in n for n in lines)


def test_a_robot_fills_one_need_so_two_teams_cannot_share_three_skilled_robots():
    orders = {"clusters": 2, "needs": {"lifter": 1, "scout": 1}}
    team = Team(ROW, orders, ["lifter scout", "", "", "", "lifter scout", "scout"])
    assert len(team.agree().shortfalls(team.fleet)) == 1


def test_tasks_are_staffed_in_full_by_importance_and_the_rest_are_free():
    tasks = [task("big", 1, 5, 3), task("bigger", 15, 5, 4), task("small", 29, 5, 2)]
    team = Team(ROW, {"tasks": tasks}, blur=0)
    decided = team.agree()
    assert decided.tasks == ["big", "big", "big", "", "small", "small"]
    assert decided.coalition[3] == -1 and decided.centre[0].tolist() == [1, 5]
    assert decided.unstaffed() == ["bigger"]
    assert decided.shortfalls(team.fleet) == [
        "task 'bigger' is unstaffed: it lacks 1 robot of any kind"
    ]


def test_the_only_lifter_is_left_for_the_task_that_needs_it():
    tasks = [task("near", 2, 5, 1), task("pallet", 29, 5, lifter=1)]
    decided = Team(ROW, {"tasks": tasks}, ["lifter"], blur=0).agree()
    assert decided.tasks == ["pallet", "near", "", "", "", ""]


def test_robots_that_no_task_takes_form_coalitions_if_the_orders_give_their_number():
    decided = Team(ROW, {"tasks": [task("a", 1, 5, 2)], "clusters": 2}, clusters=5, blur=0).agree()
    assert ari([0, 0, 1, 2, 2, 2], decided.coalition) == 1


def test_distance_is_by_path_and_a_robot_with_no_path_never_gets_the_task():
    points, orders = [(14, 5), (28, 5)], {"tasks": [task("a", 16, 5, 1), task("b", 17, 5, 1)]}
    assert Team(points, {"tasks": orders["tasks"][:1]}, floor=WALLED).agree().tasks == ["", "a"]
    assert Team(points, orders, floor=Floor(walled(door=False), 0.3)).agree().tasks == ["", "a"]


@pytest.mark.parametrize("settings", [{}, {"clusters": 2}, {"orders": {"equal_sizes": True}}])
@pytest.mark.parametrize("seed", range(500_000, 500_005))
def test_no_coalition_spans_a_wall(settings, seed):
    points = [(x, y) for x in (14.4, 15.6) for y in (3, 4, 5)]
    decided = Team(points, seed=seed, floor=WALLED, **settings).agree()
    assert ari([0, 0, 0, 1, 1, 1], decided.coalition) == 1
    assert ((decided.blurred[:, 0] < 15) == [True] * 3 + [False] * 3).all()


@pytest.mark.parametrize("dead", range(3))
def test_a_lost_member_is_replaced_and_no_one_else_moves(dead):
    team = Team(scattered(12), {"tasks": [task("a", 5, 5, 3), task("b", 25, 25, 4)]})
    before = team.agree()
    team.points[:] = team.points[::-1]  # which makes other teams the nearest
    leader = min(range(12), key=lambda row: team.robots[row].priority)
    lost = {leader, np.flatnonzero(np.array(before.tasks) == "a")[dead]}
    after = team.without(*lost)
    kept = before.coalition[team.rows] >= 0
    assert sizes(after) == [3, 4] and (after.coalition == before.coalition[team.rows])[kept].all()


def test_a_more_important_task_takes_its_replacement_from_a_lesser_one():
    team = Team(ROW[:4], {"tasks": [task("a", 1, 5, 2), task("b", 29, 5, 2)]}, blur=0)
    team.agree()
    assert team.without(0).tasks == ["a", "a", ""]


def test_a_newcomer_that_leads_continues_the_teams():
    team = Team(scattered(13), {"tasks": [task("a", 5, 5, 3)], **FOUR})
    team.round()
    leader = min(range(13), key=lambda row: team.robots[row].priority)
    for _ in range(100):  # it reboots until it leads again
        before = team.without(leader)
        team.show(np.arange(13))
        after = team.agree()
        if team.robots[leader].round.is_leader:
            break
    assert team.robots[leader].round.is_leader
    assert (np.delete(after.coalition, leader) == before.coalition).all()


def test_new_orders_move_only_the_robots_that_they_must():
    team = Team(scattered(20), FOUR)
    four = team.agree()
    five = team.order(clusters=5)
    assert sizes(five) == [4] * 5 and moved(four, five) == 4
    again = team.order(clusters=4)
    assert sizes(again) == [5] * 4 and moved(five, again) == 4
    assert moved(again, team.order({"clusters": 4})) == 0
    with_task = team.order({"clusters": 4, "tasks": [task("a", 15, 15, 2)]})
    assert moved(again, with_task) == 2


def test_a_new_k_splits_and_joins_along_the_groups():
    truth = np.arange(12) // 3
    team = Team(np.array([(2, 2), (10, 2), (20, 28), (28, 28)])[truth], clusters=2)
    team.agree()
    assert ari(truth, team.order(clusters=4).coalition) == 1
    assert ari(truth // 2, team.order(clusters=2).coalition) == 1


def test_members_stay_until_the_fleet_is_told_to_reform():
    team = Team(ROW, {"clusters": 2, "equal_sizes": True}, blur=0)
    before = team.agree()
    team.points[[0, 5]] = team.points[[5, 0]]
    assert moved(before, team.without()) == 0
    assert ari([1, 0, 0, 1, 1, 0], (reformed := team.order(reform=True)).coalition) == 1
    team.points[[0, 5]] = team.points[[5, 0]]
    assert moved(reformed, team.without()) == 0  # it acted once


def test_a_hold_keeps_members_and_centres_whoever_leads_until_a_reform():
    team = Team(scattered(12), FOUR)
    team.agree()
    held = team.order(hold=True)
    team.points[:] = scattered(12, seed=500_001)
    team.without()
    leader = min(range(12), key=lambda row: team.robots[row].priority)
    after = team.without(*{leader, *np.flatnonzero(held.coalition == held.coalition[0])[:2]})
    assert moved(held, after, team.rows) == 0 and (after.centre == held.centre[team.rows]).all()
    assert np.ptp(sizes(team.order(reform=True))) <= 1 and not team.host.running[0].orders.hold


def test_a_hold_leaves_plain_coalitions_exactly_as_they_are():
    team = Team(scattered(30), clusters=4)
    before, held = team.agree(), team.order(hold=True)
    assert moved(before, held) == 0 and (held.centre == before.centre).all()


def test_a_team_is_sent_to_a_point_by_its_id_or_its_task():
    team = Team(ROW, {"tasks": [task("a", 1, 5, 2)], "clusters": 2}, goals=True)
    before = team.agree()
    team.order(send=(str(before.coalition[-1]), (20.0, 20.0)))
    after = team.order(send=("a", (3.0, 25.0)))
    assert moved(before, after) == 0 and after.centre[[0, -1]].tolist() == [[3, 25], [20, 20]]
    assert np.abs(np.subtract(team.goals[::5], [(3, 25), (20, 20)])).max() < 1.5


def test_orders_that_ask_for_nothing_bring_back_plain_coalitions():
    team = Team([(2, 2), (3, 2), (4, 2), (28, 28)], {"clusters": 2, "equal_sizes": True})
    assert (sizes(team.agree()), sizes(team.order({}))) == ([2, 2], [1, 3])


def test_a_task_that_has_gone_leaves_its_id_to_no_coalition():
    team = Team(ROW, {"tasks": [task("a", 1, 5, 3)]})
    number = team.agree().coalition[0]
    assert number not in team.order({}).coalition
    assert team.order({"tasks": [task("a", 29, 5, 1)], "clusters": 2}).tasks == [*[""] * 5, "a"]


@pytest.mark.parametrize("orders", [FOUR, {"clusters": 4}, {"needs": {"a": 1}}, {"hold": True}])
@pytest.mark.parametrize("floor", [None, WALLED])
def test_robots_on_one_spot_or_in_a_wall_get_teams_and_places_of_their_own(orders, floor):
    team = Team([(15, 5)] * 8, orders, floor=floor, blur=0, goals=True)
    assert len(sizes(team.agree())) == orders.get("clusters", 1)
    goals = list(filter(None, team.goals))
    assert len(set(goals)) == len(goals) >= 5


def test_members_are_known_from_the_first_table():
    team = Team([(2, 2), (3, 2), (28, 28)])
    team.agree()
    assert [sorted(robot.teammates()) for robot in team.robots] == [["0", "1"], ["0", "1"], ["2"]]


@pytest.mark.parametrize(
    ("request_", "cause"),
    [
        ({"send": ("17", (1.0, 1.0))}, "no coalition or task is called '17'"),
        ({"send": ("a", (31.0, 1.0))}, "outside the arena"),
        ({"orders": parse_orders({"tasks": [task("b", 15, 5, 1)]})}, "'b' .* in an obstacle"),
    ],
)
def test_impossible_orders_change_nothing(request_, cause):
    team = Team(ROW, {"tasks": [task("a", 1, 5, 2)]}, floor=WALLED)
    before = team.agree()
    with pytest.raises(InputError, match=cause):
        give(Request(**request_), team.robots[0])
    assert team.agree().tables == before.tables


def test_the_longest_orders_cross_a_lossy_fleet_and_reach_a_robot_that_boots_later():
    skills = [f"{n:032}" for n in range(16)]
    tasks = [task(f"{n:é<32}", 1 + n % 28, 5, **dict.fromkeys(skills, 1)) for n in range(63)]
    team = Team(ROW, graph=RangeGraph(9), faults=Faults(loss=0.3))
    team.show(np.arange(1, 6))
    team.run(2)
    give(Request(orders=parse_orders({"tasks": [*tasks, task("a", 1, 5, 6)]})), team.robots[5])
    team.wait(1000)
    team.show(np.arange(6))
    team.wait(1000)
    decided = team.decide()
    assert decided.tasks == ["a"] * 6 and len(decided.unstaffed()) == 63


def test_of_two_orders_given_at_once_all_robots_take_the_same():
    team = Team(scattered(12), graph=RangeGraph(15))
    team.agree()
    give(Request(clusters=2), team.robots[0])
    assert len(sizes(team.order(clusters=3))) in (2, 3)
    assert len({robot.orders for robot in team.robots}) == 1


def test_gold_s_clusters_become_tasks_that_stay_put_while_they_barely_move():
    team = Team(ROW, {"tasks_from_gold": {"robots": 2}}, floor=WALLED, blur=0)
    assert team.agree().coalition.tolist() == [-1] * 6
    robot = team.robots[0]
    robot.orders = with_gold(robot.orders, [(8, (25, 6)), (3, (15, 5)), (4, (99, 0))], team.fleet)
    decided = team.agree()
    assert decided.tasks[4:] == ["gold_8"] * 2 and decided.tasks.count("gold_3") == 2
    assert WALLED.is_free(decided.centre[decided.coalition >= 0]).all()
    assert with_gold(robot.orders, [(8, (25.3, 6)), (3, (15, 5))], team.fleet) is robot.orders


@pytest.mark.parametrize("options", [{}, {"clusters": 1}, {"roster": False}, {"orders": FOUR}])
def test_an_unavailable_robot_is_in_no_team_draws_no_centre_and_relays(options):
    points = [(x, 5) for x in (2, 2.1, 2.2, 2.3, 2.4, 2.5)] + [(2, 25)]
    points[3] = 2, 15  # the only link to the last
    team = Team(points, graph=RangeGraph(10.5), blur=0, **options)
    team.robots[3].member.available = False
    decided = team.agree()
    assert (decided.coalition < 0).tolist() == [row == 3 for row in range(7)]
    if "clusters" in options:
        assert decided.centre[0, 1] == pytest.approx((5 * 5 + 25) / 6)
    else:
        assert np.abs(decided.tables[0].centres[:, 1] - 15).min() > 8
    team.robots[3].member.available = True
    assert team.agree().coalition[3] >= 0


def test_one_unavailable_robot_has_a_fleet_on_redrawn_links_share_a_roster():
    points = paper_scene(np.random.default_rng(500_000), 600, 3).points
    team = Team(points, graph=RandomGraph(), arena=Arena(0, 0, 1, 1))
    team.robots[7].member.available = False
    decided = team.agree()
    assert decided.tables[0].from_roster and np.flatnonzero(decided.coalition < 0).tolist() == [7]


@pytest.mark.slow
def test_a_fleet_that_outgrows_the_roster_says_so_and_keeps_its_teams():
    team = Team(scattered(MAX_ORDERED_ROBOTS + 6), {"tasks": [task("a", 5, 5, 100)], **FOUR})
    team.show(np.arange(MAX_ORDERED_ROBOTS))
    before = team.agree()
    assert sizes(before) == [100, *[231] * 4]
    team.show(np.arange(len(team.robots)))
    after = team.agree()
    assert after.tables[0].basis is Basis.OUTGROWN and "outgrown" in after.shortfalls(team.fleet)[0]
    assert after.coalition.tolist() == [*before.coalition, *[-1] * 6]
    with pytest.raises(InputError, match="limit of 1024 robots"):
        team.order(clusters=3)


def test_robots_that_boot_one_by_one_get_the_teams_of_the_whole_fleet():
    team = Team(ROW, {"clusters": 2, "equal_sizes": True}, blur=0)
    for count in range(1, 7):
        team.show(np.arange(count))
        team.wait(25)
    assert ari([0, 0, 0, 1, 1, 1], team.run(3).coalition) == 1


def test_a_robot_that_is_cut_off_keeps_its_team_and_does_not_claim_agreement():
    team = Team(scattered(12), FOUR)
    team.wait(100)
    before = team.decide()
    team.radio.part[0] = 1
    team.wait(100)
    assert (team.decide().status[0], team.decide().coalition[0]) == (
        Status.ALONE,
        before.coalition[0],
    )
    team.radio.part[0] = 0
    after = team.run(3)
    assert unanimity(after) == 1 and moved(before, after) == 0


@pytest.mark.parametrize("orders", [None, FOUR])
@pytest.mark.parametrize("graph", [RandomGraph(1.0), RangeGraph(12)], ids=["topic", "range"])
def test_members_are_those_that_report_the_same_coalition_and_share_a_leader(orders, graph):
    team = Team(scattered(40), orders, graph=graph, faults=Faults(loss=0.2))
    decided = team.run(6)
    for robot, coalition in zip(team.robots, decided.coalition, strict=True):
        mates = np.flatnonzero(decided.coalition == coalition)
        assert sorted(map(int, robot.teammates())) == mates.tolist()
        assert robot.teammates()[0] == team.robots[mates[0]].teammates()[0]
