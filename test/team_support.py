"""Fleets under orders on one topic, and a small map with a wall."""

from collections import Counter

import numpy as np

from csclust_ros.benchmarks.trial import Trial, unanimity
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.order_format import parse_orders
from csclust_ros.simulation.graphs import RandomGraph
from csclust_ros.teams.floor import Floor, OpenFloor, advance
from csclust_ros.teams.floor_map import FloorMap
from csclust_ros.teams.ordering import Request, give

HALL = Arena(0, 0, 30, 30)
# A real robot's blur takes no seed, and the automatic separation lets it part one pair in 1000.
WIDE_SEPARATION = 5.0  # [m]


def walled(door=True):
    """The hall with a wall along x = 15, which has a door from y = 27 to 28."""
    free = np.ones((300, 300), bool)
    free[:, 149:151] = False
    free[270:280] |= door
    return FloorMap(free, 0.1, (0, 0))


WALLED = Floor(walled(), 0.3)


def save_map(folder, floor_map):
    rows, columns = floor_map.free.shape
    pixels = (254 * floor_map.free[::-1]).astype(np.uint8).tobytes()
    (folder / "map.pgm").write_bytes(f"P5 {columns} {rows} 255\n".encode() + pixels)
    described = f"resolution: {floor_map.resolution}\norigin: {[*floor_map.origin, 0]}\n"
    (folder / "map.yaml").write_text(f"image: map.pgm\n{described}free_thresh: 0.2\n")
    return folder / "map.yaml"


def scattered(count, seed=500_000):
    return np.random.default_rng(seed).uniform(1, 29, (count, 2))


def task(name, x, y, robots=None, **needs):
    return {"name": name, "at": [x, y], "robots": robots, "needs": needs}


class Team(Trial):
    """`skills` has words for each robot."""

    def __init__(self, points, orders=None, skills=(), seed=500_000, goals=False, **options):
        options = {"graph": RandomGraph(1.0), "arena": HALL} | options
        orders = parse_orders(orders or {})
        super().__init__(np.array(points, float), seed, orders=orders, **options)
        for robot, words in zip(self.robots, skills, strict=False):
            robot.member.skills = frozenset(words.split())
        for robot in self.robots:
            robot.member.drives = goals
        self._routes = {}

    def agree(self):
        decided = self.round()
        assert unanimity(decided) == 1
        return decided

    def order(self, orders=None, **amendments):
        """Through the last robot. Returns what the fleet then decides."""
        given = None if orders is None else parse_orders(orders)
        give(Request(orders=given, **amendments), self.host.running[-1])
        return self.agree()

    def without(self, *rows):
        self.show(np.setdiff1d(self.rows, rows))
        return self.agree()

    @property
    def goals(self):
        return [robot.decision().goal for robot in self.host.running]

    def drive(self, steps, stride=0.1):
        """Every robot follows the path to its goal, while the rounds run freely."""
        floor = self.fleet.floor or OpenFloor()
        for _ in range(steps):
            for row, goal in zip(self.rows, self.goals, strict=True):
                if goal and (row, goal) not in self._routes:
                    self._routes[row, goal] = floor.route(tuple(self.points[row]), goal)
                if goal:
                    self.points[row] = advance(self.points[row], self._routes[row, goal], stride)
            self.show(self.rows)
            self.wait(1)


def sizes(decided):
    return sorted(Counter(decided.coalition[decided.coalition >= 0].tolist()).values())
