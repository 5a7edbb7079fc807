"""Places, claims and the timing of goals, without ROS."""

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from csclust_ros.benchmarks.trial import Trial
from csclust_ros.errors import InputError
from csclust_ros.files.maps import read_map
from csclust_ros.protocol.answer import Status
from csclust_ros.protocol.arena import Arena
from csclust_ros.simulation.graphs import RandomGraph
from csclust_ros.teams.dispatch import Dispatch
from csclust_ros.teams.floor import Floor, FloorMap
from csclust_ros.teams.slots import Claim, Slots

OPEN = Floor(Arena(0, 0, 20, 20), None, spacing=1.0, radius=0.3)
ORIGIN = np.zeros(2)


def clearance(floor_map, points):
    """The distance to the nearest cell that is not free, or a little less."""
    blocked = (np.argwhere(~floor_map.free)[:, ::-1] + 0.5) * floor_map.resolution
    gaps = KDTree(blocked + floor_map.origin[:2]).query(points)[0]
    return gaps - floor_map.resolution / np.sqrt(2)


@pytest.mark.parametrize(
    ("name", "arena", "grey_is_free"),
    [
        ("depot", Arena(0, 0, 30.2, 15.35), True),
        ("warehouse", Arena(-15.1, -25, 15.08, 25.22), False),
        ("tb3_sandbox", Arena(-10, -10, 9.2, 9.2), False),
    ],
)
def test_nav2_maps(data, name, arena, grey_is_free):
    from PIL import Image

    floor_map = read_map(data / "maps" / f"{name}.yaml")
    pixels = np.asarray(Image.open(data / "maps" / f"{name}.pgm"))[::-1]
    assert floor_map.arena == arena and set(floor_map.free[pixels == 205]) == {grey_is_free}
    start = np.array([5.0, 8.0] if name == "depot" else [-2.0, -0.5])
    places = Floor(arena, floor_map, 0.7, 0.3).places(start + 1, start)
    assert len(places) > 10 and pdist(places).min() >= 0.7
    assert clearance(floor_map, places).min() >= 0.3


def test_a_turned_map_and_a_room_that_cannot_be_reached():
    free = np.ones((100, 200), bool)
    free[:, 100] = False
    floor_map = FloorMap(free, 0.1, (0, 0, np.pi / 2))  # the wall runs along y = 10
    assert floor_map.arena == Arena(-10, 0, 0, 20)
    floor = Floor(floor_map.arena, floor_map, 1.0, 0.3)
    places = floor.places(np.array([-5.0, 15.0]), position=np.array([-5.0, 9.9]))
    assert 8.5 < places[0, 1] == places[:, 1].max() < 9.7
    assert len(floor.places(ORIGIN, position=np.array([50.0, 50.0]))) == 0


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


def test_a_clash_goes_to_the_lower_id():
    centres = {0: np.array([10.0, 10.0])}
    slots = {name: Slots(name, 1.0, tolerance=2.0) for name in ("r2", "r10")}
    for own in slots.values():
        own.choose(OPEN, ORIGIN, 0, centres, now=0)
    best = slots["r2"].claim.place
    slots["r2"].hear(slots["r10"].claim, 0)
    slots["r10"].hear(slots["r2"].claim, 0)
    slots["r10"].hear(Claim("rogue", 0, (np.nan, 0)), 0)
    for own in slots.values():
        own.choose(OPEN, ORIGIN, 0, centres, now=1)
    assert slots["r2"].goal(now=2) == best and slots["r10"].goal(now=2) is None
    assert pdist([best, slots["r10"].goal(now=3)]) == pytest.approx(1, abs=1e-3)
    assert slots["r10"].members == ["r2", "r10"]


def test_a_pose_inside_an_obstacle_does_not_cost_a_robot_its_place():
    free = np.ones((100, 100), bool)
    free[:40, :40] = False
    floor = Floor(Arena(0, 0, 10, 10), FloorMap(free, 0.1, (0, 0, 0)), 1.0, 0.3)
    slots, centres = Slots("r0", 1.0, tolerance=2.0), {0: np.array([7.0, 7.0])}
    slots.choose(floor, np.array([5.0, 5.0]), 0, centres, now=0)
    place = slots.claim.place
    slots.choose(floor, np.array([2.0, 2.0]), 0, centres, now=2)
    assert slots.goal(now=2) == place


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


@pytest.mark.parametrize(("seed", "clusters"), [(1, None), (2, 3), (3, 1)])
def test_twelve_robots_on_the_warehouse_map_come_to_rest(data, seed, clusters):
    floor_map = read_map(data / "maps" / "warehouse.yaml")
    arena, rng = floor_map.arena, np.random.default_rng(seed)
    floor = Floor(arena, floor_map, 1.0, 0.3)
    start = rng.permutation(floor.places(ORIGIN, ORIGIN))[:12] + 0.1
    trial = Trial(start, seed, arena=arena, graph=RandomGraph(1.0), clusters=clusters)
    slots = [Slots(f"r{row}", 1.0, 0.6 + 2 * trial.fleet.blur) for row in range(12)]
    dispatches = [Dispatch(0.6, 5) for _ in slots]
    now = last_goal = 0.0
    while now < last_goal + 60:
        now += 0.5
        assert now < 400
        trial.wait(5)
        decided = trial.decide()
        for row in np.flatnonzero(decided.status == Status.AGREED):
            table = {line.id: np.array(line.centre) for line in decided.tables[row].rows}
            slots[row].choose(floor, trial.points[row], decided.coalition[row], table, now)
            goal = slots[row].goal(now)
            if goal and dispatches[row].is_due(goal, tuple(trial.points[row]), False, now):
                last_goal = now
        for claim in filter(None, [own.to_send(now) for own in slots]):
            for other in slots:
                if rng.random() > 0.2:
                    other.hear(claim, now)
        targets = np.array(
            [d.sent or point for d, point in zip(dispatches, trial.points, strict=True)]
        )
        way = targets - trial.points
        trial.points += way * np.minimum(
            1, 0.25 / (np.linalg.norm(way, axis=1, keepdims=True) + 1e-12)
        )
        trial.show(trial.rows)
    assert all(dispatch.sent for dispatch in dispatches) and np.abs(way).max() < 1e-6
    assert pdist(trial.points).min() >= 1 and clearance(floor_map, trial.points).min() >= 0.3
    assert np.linalg.norm(trial.points - decided.centre, axis=1).max() < 6
