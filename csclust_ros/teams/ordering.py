"""Turns what someone asks of a running fleet into its next orders, or refuses it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.protocol.arena import Point
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.orders import MAX_ORDERED_ROBOTS, MAX_TASKS, REVISIONS, Held, Orders
from csclust_ros.protocol.robot import Robot
from csclust_ros.protocol.table import Table
from csclust_ros.settings import MAX_CLUSTERS
from csclust_ros.teams.floor import Floor

GOLD_TASK_PREFIX = "gold_"


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    orders: Orders | None = None  # in place of the fleet's; the other fields amend either
    clusters: int | None = None
    hold: bool = False
    reform: bool = False
    send: tuple[str, Point] | None = None  # a coalition's id or a task's name, and where to
    id: int = 0


def check_orders(orders: Orders, fleet: Fleet, robots: int) -> None:
    """Refuses orders that this fleet cannot carry out, whoever is available."""
    if orders.bind:
        fleet.need_roster("orders")
        if robots > MAX_ORDERED_ROBOTS:
            raise InputError(
                f"the fleet is over the limit of {MAX_ORDERED_ROBOTS} robots for orders"
            )
    if orders.has_tasks and fleet.settings.projection:
        raise InputError("tasks cannot be used with a projection: its points are not places")
    for task in orders.tasks:
        _check_place(f"task {task.name!r}", task.at, fleet)


def check_goals(fleet: Fleet) -> None:
    fleet.need_roster("goals")
    if not fleet.settings.has_places:
        raise InputError(
            "goals cannot be used with a projection or with gps: no navigator knows their plane"
        )


def give(request: Request, robot: Robot) -> None:
    """The robot takes the next version of the orders, and passes it on."""
    current, table = robot.orders, robot.decision().table
    orders = request.orders or current
    if request.clusters is not None:
        orders = replace(orders, clusters=request.clusters)
    if request.reform:
        orders = replace(orders, hold=bool(request.orders and orders.hold), held=(), frozen=False)
    elif orders.clusters != current.clusters:  # teams must change once before they are held again
        orders = replace(orders, frozen=False)
    if orders.tasks_from_gold and orders.tasks_from_gold == current.tasks_from_gold:
        orders = _with_found(orders, [(task.name, task.at) for task in current.found])
    if request.send:
        orders = _sent(orders, *request.send, table, robot.fleet)
    version = current.version + 1
    orders = replace(
        orders,
        hold=orders.hold or request.hold,
        serial=version * REVISIONS,
        formation=version if request.reform else current.formation,
        request=request.id,
    )
    check_orders(orders, robot.fleet, len(robot.counted))
    robot.orders = orders


def gold_sites(
    ids: Sequence[int], columns: Sequence[str], centres: Sequence[float] | np.ndarray
) -> list[tuple[int, Point]]:
    """From the `centres` of GOLD's clusters, row by row."""
    if not len(ids):
        return []
    if not {"x", "y"} <= set(columns) or len(centres) != len(ids) * len(columns):
        raise InputError("GOLD's clusters are not places: they have no columns x and y")
    points = np.reshape(centres, (len(ids), -1))[:, [columns.index("x"), columns.index("y")]]
    return [(number, (x, y)) for number, (x, y) in zip(ids, points.tolist(), strict=True)]


def with_gold(orders: Orders, clusters: Iterable[tuple[int, Point]], fleet: Fleet) -> Orders:
    """The revision with a task at each of GOLD's clusters: (id, centre), largest first.

    A task stays put while its cluster moves by less than `goal_spacing`. One in an obstacle, such
    as an object on a shelf, is moved to the nearest floor, and one outside the arena is left out.
    """
    earlier, found = {task.name: task.at for task in orders.found}, []
    for number, centre in clusters:
        name, point = f"{GOLD_TASK_PREFIX}{number}", np.array([centre], float)
        if fleet.arena.contains(point)[0]:
            if isinstance(fleet.floor, Floor):
                point = fleet.floor.nearest_free(point)
            x, y = point[0].tolist()
            at = earlier.get(name, (x, y))
            found.append(
                (name, at if math.dist(at, (x, y)) < fleet.settings.goal_spacing else (x, y))
            )
    revised = _with_found(orders, found)
    return orders if revised == orders else replace(revised, serial=orders.serial + 1)


def sites_left_out(orders: Orders, clusters: int) -> str:
    is_full = len(orders.tasks) + len(orders.found) == MAX_TASKS and clusters > len(orders.found)
    limit = f"there is room for {MAX_TASKS} tasks"
    return f"only {len(orders.found)} of GOLD's {clusters} clusters are tasks: {limit}" * is_full


def _with_found(orders: Orders, sites: list[tuple[str, Point]]) -> Orders:
    pattern, taken = orders.tasks_from_gold, {task.name for task in orders.tasks}
    found = [pattern._replace(name=n, at=at) for n, at in sites if pattern and n not in taken]
    return replace(orders, found=tuple(found[: MAX_TASKS - len(orders.tasks)]))


def _sent(orders: Orders, team: str, to: Point, table: Table | None, fleet: Fleet) -> Orders:
    _check_place(f"the place for {team!r}", to, fleet)
    ids = {str(row.id): row.id for row in table.rows} if table else {}
    named = any(task.name == team for task in orders.task_by_id.values())
    if name := team if named else orders.task_name(ids.get(team, 0)):
        if name not in [task.name for task in orders.tasks]:
            raise InputError(
                f"the task {name!r} follows one of GOLD's clusters, so it cannot be sent"
            )
        tasks = tuple(task._replace(at=to) if task.name == name else task for task in orders.tasks)
        return replace(orders, hold=True, tasks=tasks)
    if team not in ids:
        raise InputError(f"no coalition or task is called {team!r}; the ids are {', '.join(ids)}")
    others = [held for held in orders.held if held.coalition != ids[team]][: MAX_CLUSTERS - 1]
    return replace(orders, hold=True, held=tuple(sorted([*others, Held(ids[team], to, True)])))


def _check_place(what: str, place: Point, fleet: Fleet) -> None:
    point, arena = np.array([place]), fleet.arena
    where = f"{what} at [{place[0]:g}, {place[1]:g}]"
    if not arena.contains(point)[0]:
        bounds = f"[{arena.x_min:g}, {arena.y_min:g}, {arena.x_max:g}, {arena.y_max:g}]"
        raise InputError(f"{where} is outside the arena, {bounds}")
    if isinstance(fleet.floor, Floor) and not fleet.floor.is_free(point)[0]:
        raise InputError(f"{where} is in an obstacle or an unknown cell of the map")
