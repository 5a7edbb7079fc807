"""The core's values as ROS messages."""

from __future__ import annotations

import colorsys
from array import array
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import astuple

import numpy as np
from builtin_interfaces.msg import Duration
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Point, PoseStamped
from nav_msgs.msg import OccupancyGrid
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

import csclust_ros.msg as msg
from csclust_ros.protocol.answer import Decision
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.shortfalls import unstaffed
from csclust_ros.simulation.decisions import Decisions
from csclust_ros.teams.floor_map import OCCUPIED, FloorMap
from csclust_ros.topics import DIAGNOSTIC_PREFIX

MARKER_LIFETIME = Duration(sec=3)
ROBOT_MARKER_ID = -1


def point(xy: Sequence[float] | np.ndarray) -> Point:
    return Point(x=float(xy[0]), y=float(xy[1]))


def pose_stamped(header: Header, xy: Sequence[float] | np.ndarray, yaw: float = 0.0) -> PoseStamped:
    message = PoseStamped(header=header)
    message.pose.position = point(xy)
    message.pose.orientation.z, message.pose.orientation.w = np.sin(yaw / 2), np.cos(yaw / 2)
    return message


def each_coalition(
    header: Header, names: Sequence[str], decided: Decisions
) -> Iterator[msg.Coalition]:
    """One message, refilled for each robot in turn: making a new one costs more than sending it."""
    message = msg.Coalition(header=header)
    columns = decided.status, decided.coalition, decided.share, decided.round, decided.outside
    rows = zip(*(c.tolist() for c in (*columns, *np.nan_to_num(decided.centre).T)), strict=True)
    for message.robot_id, message.task, row in zip(names, decided.tasks, rows, strict=True):
        message.status, message.id, message.share, message.round, message.outside_arena = row[:5]
        message.centre.x, message.centre.y = row[5:]
        yield message


def coalitions(header: Header, decided: Decision) -> msg.Coalitions:
    rows, shares = (decided.table.rows, decided.table.shares) if decided.table else ((), ())
    return msg.Coalitions(
        header=header,
        status=int(decided.status),
        round=decided.round,
        ids=[row.id for row in rows],
        centres=[point(row.centre) for row in rows],
        shares=list(shares),
        tasks=[decided.orders.task_name(row.id) for row in rows],
        unstaffed=unstaffed(decided.table, decided.orders) if decided.table else [],
    )


def members(header: Header, coalition: int, teammates: Sequence[str]) -> msg.Members:
    """The first of `teammates` is the team's leader."""
    names = sorted(teammates, key=lambda name: (len(name), name))  # r2 before r10
    leader = teammates[0] if teammates else ""
    return msg.Members(header=header, coalition=coalition, robot_ids=names, leader=leader)


def charter(sender: str, held: Fleet) -> msg.Charter:
    settings = held.settings
    return msg.Charter(
        sender=sender,
        settings=held.digest,
        fleet=settings.fleet,
        frame=settings.frame,
        arena=[float(bound) for bound in astuple(held.arena)],
        clusters=settings.clusters or 0,
        min_separation=-1.0 if settings.min_separation is None else settings.min_separation,
        preset=settings.preset,
        sketch_size=settings.sketch_size,
        agreement=settings.agreement,
        blur=settings.blur,
    )


def differences(ours: msg.Charter, theirs: msg.Charter) -> str:
    def shown(message: msg.Charter, name: str) -> object:
        value = getattr(message, name)
        if name == "arena":
            return value.tolist()
        return "auto" if (name, value) in (("clusters", 0), ("min_separation", -1)) else value

    names = (
        "arena",
        "frame",
        "fleet",
        "preset",
        "clusters",
        "agreement",
        "min_separation",
        "sketch_size",
    )
    return (
        ", ".join(
            f"{name} is {shown(theirs, name)} there and {shown(ours, name)} here"
            for name in names
            if shown(theirs, name) != shown(ours, name)
        )
        or "it runs another release, or has another roster setting or model of preset paper"
    )


def diagnostics(
    header: Header,
    name: str,
    level: bytes,
    summary: str,
    values: Mapping[str, object],
    prefix: str = DIAGNOSTIC_PREFIX,
) -> DiagnosticArray:
    pairs = [KeyValue(key=key, value=str(value)) for key, value in values.items()]
    status = DiagnosticStatus(
        level=level, name=prefix + name, message=summary, hardware_id=name, values=pairs
    )
    return DiagnosticArray(header=header, status=[status])


def occupancy_grid(header: Header, floor_map: FloorMap) -> OccupancyGrid:
    cells = np.where(floor_map.free, 0, OCCUPIED).astype(np.int8)
    grid = OccupancyGrid(header=header, data=array("b", cells.tobytes()))
    (grid.info.height, grid.info.width), grid.info.resolution = cells.shape, floor_map.resolution
    grid.info.origin.position = point(floor_map.origin)
    return grid


def markers(
    header: Header, name: str, positions: np.ndarray, decided: Decisions, arena: Arena
) -> MarkerArray:
    """The robots as balls and their centres as discs, coloured by coalition."""

    def marker(number: int, kind: int, width: float, height: float) -> Marker:
        made = Marker(header=header, ns=name, id=number, type=kind, lifetime=MARKER_LIFETIME)
        made.scale.x = made.scale.y = width * arena.side
        made.scale.z = height * arena.side
        return made

    size = 0.025 if len(positions) < 100 else 0.008
    robots = marker(ROBOT_MARKER_ID, Marker.SPHERE_LIST, size, size)
    ids, first = np.unique(decided.coalition, return_index=True)
    colours = {number: colour(number, 1.0) for number in ids.tolist()}
    robots.points = [point(position) for position in positions]
    robots.colors = [colours[number] for number in decided.coalition.tolist()]
    robots.color.a = 1.0
    made = [robots]
    for number, centre in zip(ids.tolist(), decided.centre[first], strict=True):
        if number >= 0:
            made.append(marker(number, Marker.CYLINDER, 0.06, 0.001))
            made[-1].pose.position, made[-1].color = point(centre), colour(number, 0.4)
    return MarkerArray(markers=made)


def colour(coalition: int, alpha: float) -> ColorRGBA:
    # Steps of the golden ratio keep successive ids far apart in hue. No coalition is grey.
    r, g, b = colorsys.hsv_to_rgb(coalition * 0.618034 % 1, 0.8 * (coalition >= 0), 0.9)
    return ColorRGBA(r=r, g=g, b=b, a=alpha)
