"""Maps, paths, places and the timing of goals, without ROS."""

import math

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from team_support import HALL, WALLED, Team, scattered, task

from csclust_ros.errors import InputError
from csclust_ros.files.maps import read_map, read_occupancy
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.blur import Blur
from csclust_ros.simulation.faults import Faults
from csclust_ros.teams.dispatch import Dispatch
from csclust_ros.teams.floor import Floor
from csclust_ros.teams.floor_map import FloorMap
from csclust_ros.teams.places import Places


def clearance(floor_map, points):
    """The distance to the nearest cell that is not free, or a little less."""
    blocked = (np.argwhere(~floor_map.free)[:, ::-1] + 0.5) * floor_map.resolution
    gaps = KDTree(blocked + floor_map.origin).query(points)[0]
    return gaps - floor_map.resolution / np.sqrt(2)


@pytest.mark.parametrize(
    ("name", "arena", "grey_is_free"),
    [
        ("depot", Arena(0, 0, 30.2, 15.35), True),
        ("warehouse", Arena(-15.1, -25, 15.08, 25.22), False),
        ("tb3_sandbox", Arena(-2.95, -2.65, 2.75, 2.6), False),
    ],
)
def test_nav2_maps(data, name, arena, grey_is_free):
    from PIL import Image

    floor_map = read_map(data / "maps" / f"{name}.yaml")
    pixels = np.asarray(Image.open(data / "maps" / f"{name}.pgm"))[::-1]
    cells = read_occupancy(data / "maps" / f"{name}.yaml").cells
    assert floor_map.arena == arena and set(cells[pixels == 205]) == {0 if grey_is_free else -1}
    start = np.array([5.0, 8.0] if name == "depot" else [-2.0, -0.5])
    given = Places(Floor(floor_map, 0.3), arena, 0.7, 0.3, []).hand_out(
        start, np.tile(start, (11, 1))
    )
    places = np.array([*given.values()])
    assert len(places) == 11 and pdist(places).min() >= 0.7
    assert clearance(floor_map, places).min() >= 0.3


def test_paths_are_straight_on_open_floor_and_go_round_walls():
    ways = WALLED.lengths((5, 5), np.array([(9, 8), (25, 5), (14.8, 5)]))
    assert ways[[0, 2]] == pytest.approx([5, 9.8], rel=0.01)
    assert ways[1] == pytest.approx(2 * math.hypot(10, 22.3), rel=0.03)
    assert WALLED.detour((14.85, 5), (15.15, 5)) > 40 and WALLED.detour((5, 5), (15, 5)) == math.inf


@pytest.mark.parametrize(("width", "passable"), [(0.7, True), (0.45, False)])
@pytest.mark.parametrize("start", range(20, 28))
def test_a_door_lets_a_robot_through_if_it_fits_wherever_the_door_is(width, passable, start):
    free = np.ones((80, 80), bool)
    free[:, start] = False
    free[start : start + round(width / 0.05), start] = True
    floor = Floor(FloorMap(free, 0.05, (0, 0)), 0.3)
    assert np.isfinite(floor.lengths((0.5, 3), np.array([(3.5, 3)]))[0]) == passable


def test_a_room_that_cannot_be_reached():
    free = np.ones((200, 100), bool)
    free[100] = False
    floor_map = FloorMap(free, 0.1, (-10, 0))  # the wall runs along y = 10
    assert floor_map.arena == Arena(-10, 0, 0, 20)
    places = Places(Floor(floor_map, 0.3), floor_map.arena, 1.0, 0.3, [])
    given = places.hand_out((-5, 9.5), np.array([(-5, 9.9), (-5, 10.2), *[(-2, 2)] * 5]))
    assert sorted(given) == [0, *range(2, 7)] and max(y for _, y in given.values()) < 9.7


def test_places_keep_clear_of_those_that_are_taken():
    taken = [(5.0, 5.0), (5.3, 6.1)]
    given = Places(WALLED, HALL, 1.0, 0.3, taken).hand_out((5, 5), scattered(30))
    assert len(given) == 30 and pdist([*taken, *given.values()]).min() >= 1


def test_the_blur_stays_on_its_side_of_a_wall_and_keeps_its_size_elsewhere():
    def points(position):
        return np.array([Blur(0.5, bytes([n]))(position, WALLED) for n in range(250)])

    beside = points((14.6, 5))
    assert beside[:, 0].max() < 14.9 and len(np.unique(beside, axis=0)) == 250
    assert np.linalg.norm(points((7, 7)) - 7, axis=1).mean() == pytest.approx(0.5, abs=0.05)


def test_a_point_behind_a_wall_is_drawn_again_once_the_map_comes():
    blurs = [Blur(0.5, bytes([n])) for n in range(50)]
    assert max(blur((14.8, 5))[0] for blur in blurs) > 15.1
    assert max(blur((14.8, 5), WALLED)[0] for blur in blurs) < 14.9


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("image: m.pgm", "resolution"),
        ("{image: none.pgm, resolution: 1, origin: [0, 0, 0], free_thresh: 0.2}", "none.pgm"),
        ("{image: m.pgm, resolution: 0, origin: [0, 0, 0], free_thresh: 0.2}", "resolution 0"),
        ("[1, 2", "not valid YAML"),
    ],
)
def test_a_bad_map_is_refused(tmp_path, text, cause):
    (tmp_path / "m.pgm").write_bytes(b"P5 1 1 255\n\xff")
    (tmp_path / "m.yaml").write_text(text)
    with pytest.raises(InputError, match=cause):
        read_map(tmp_path / "m.yaml")


def test_goals_are_rare_but_never_lost():
    dispatch, goal = Dispatch(deadband=0.6, interval=5), (10.0, 0.0)

    def sent(times, position, pursued=False):
        return [now for now in times if dispatch.is_due(goal, position(now), pursued, now)]

    assert sent(range(200), lambda _: (0, 0)) == [0, 5, 15, 35, 75, 135, 195]  # no one listens
    assert sent(range(200, 400), lambda _: (0, 0), pursued=True) == []  # recovering
    assert sent(range(400, 500), lambda now: (0, now)) == []  # driving
    assert sent(range(500, 700), lambda _: (9.6, 0)) == []  # arrived
    assert dispatch.is_due((3.0, 0.0), (9.6, 0), False, 700)
    assert not dispatch.is_due((4.0, 0.0), (9.6, 0), False, 702)
    dispatch.hurry()
    assert dispatch.is_due((4.0, 0.0), (9.6, 0), False, 703)
    for now, due in ((707, False), (708, True)):  # although the robot still rolls
        dispatch.write_off()
        assert dispatch.is_due((4.0, 0.0), (now, 0), False, now) == due


def driven(team, steps):
    """Each robot's distinct (coalition, goal) pairs, from when it first has a goal."""
    seen = [{} for _ in team.robots]
    for _ in range(steps // 5):
        team.drive(5, stride=0.15)
        for history, robot in zip(seen, team.robots, strict=True):
            if (decided := robot.decision()).goal or history:
                history[decided.coalition, decided.goal] = None
    return [list(history) for history in seen]


@pytest.mark.parametrize(("seed", "clusters"), [(500_001, None), (500_002, 3), (500_003, 1)])
def test_twelve_robots_on_the_warehouse_map_hold_their_teams_and_come_to_rest(data, seed, clusters):
    floor_map = read_map(data / "maps" / "warehouse.yaml")
    floor = Floor(floor_map, 0.3)
    start = floor.nearest_free(np.random.default_rng(seed).uniform((-14, -24), (14, 24), (12, 2)))
    options = {"arena": floor_map.arena, "floor": floor, "faults": Faults(loss=0.2)}
    team = Team(start, seed=seed, goals=True, clusters=clusters, **options)
    histories, decided = driven(team, 700), team.decide()
    in_company = (decided.coalition[:, None] == decided.coalition).sum(axis=1) > 1
    assert list(map(len, histories)) == in_company.tolist()
    goals = np.array([goal for goal in team.goals if goal])
    assert np.abs(team.points[in_company] - goals).max() < 1e-9
    assert pdist(goals).min() >= 1 and clearance(floor_map, goals).min() >= 0.3
    assert np.diag(floor.between(decided.centre[in_company], goals)).max() < 3.5


def test_teams_that_pass_through_each_other_stay_as_they_are():
    points = [(2, 15), (3, 15), (27, 15), (28, 15)]
    team = Team(points, {"tasks": [task("a", 2, 15, 2), task("b", 28, 15, 2)]}, goals=True)
    before = team.agree()
    team.order({"tasks": [task("a", 28, 15, 2), task("b", 2, 15, 2)]})
    assert list(map(len, driven(team, 250))) == [1] * 4
    assert team.decide().tasks == before.tasks and team.points[:2, 0].min() > 26


def test_a_team_of_one_has_a_goal_only_at_a_task():
    points = [(2, 2), (3, 2), (28, 28)]
    team = Team(points, goals=True)
    team.agree()
    assert [goal is None for goal in team.goals] == [False, False, True]
    team.order({"tasks": [task("a", 20, 20, 1)]})
    assert [goal is None for goal in team.goals] == [True, True, False]


def test_goals_outlast_the_leader_and_a_newcomer_gets_a_place_beside_them():
    team = Team([(5, 5), (6, 5), (5, 6), (6, 6), (7, 7)], goals=True, clusters=1)
    team.show(np.arange(4))
    team.agree()
    before, centre = team.goals, team.agree().centre[0]
    leader = min(range(4), key=lambda row: team.robots[row].priority)
    team.show(np.delete(np.arange(5), leader))
    decided = team.agree()
    assert team.goals[:3] == before[:leader] + before[leader + 1 :]
    assert pdist(team.goals).min() >= 1 and math.dist(decided.centre[0], centre) < 1


def test_a_robot_that_is_taken_from_its_goal_joins_the_team_where_it_now_stands():
    team = Team([(2, 2), (3, 2), (2, 3), (28, 28), (27, 28)], goals=True)
    team.drive(100)
    before, goals = team.decide(), team.goals
    team.points[0] = 26, 27
    team.robots[0].member.leave_goal()
    team.drive(30)
    assert team.decide().coalition[0] == before.coalition[3] and team.goals[1:] == goals[1:]
    assert math.dist(team.goals[0], before.centre[3]) < 2


def test_an_unavailable_robot_loses_its_goal_at_once_and_is_replaced():
    team = Team([(2, 2), (9, 2), (20, 2)], {"tasks": [task("a", 1, 1, 2)]}, goals=True)
    team.agree()
    second = team.goals[1]
    team.robots[0].member.available = False
    assert team.goals[0] is None and team.robots[0].decision().coalition == -1
    assert team.agree().tasks == ["", "a", "a"] and team.goals[1] == second
