"""Which of a bag's topics say where its robots are.

A robot often has several pose topics: its estimate, its odometry, and places that it is told to go
to. Names that ROS's common stacks use are told apart here, and other layouts must be plain.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from csclust_ros.errors import InputError
from csclust_ros.topics import RECORDED_POSITION

# What follows a robot's namespace in the topics of its own position, the best first
ESTIMATES = (
    RECORDED_POSITION,
    "amcl_pose",
    "self_localization/pose",
    "(mavros/)?local_position/pose",
    "odometry/global",
    "(robot_|current_)?pose",
    "(self_localization|(mavros/)?local_position)/\\w+",
    "odometry/(filtered(/\\w+)?|local|gps)",
    "ground_truth/(pose|odom)",
    "odom(etry)?",
    "\\w+_controller/odom(etry)?",
    "(gps/)?fix|(mavros/)?global_position/global",
    "mavros/.+",
)
UNKNOWN = len(ESTIMATES)
NOT_POSITIONS = {
    *("goal", "initialpose", "setpoint", "target", "reference", "desired", "waypoint"),
    *("command", "cmd", "dock", "staging"),
}
REMEDY = "name the topic of each robot with --pose-topics"


class Source(NamedTuple):
    robot: str  # its namespace
    rank: int
    topic: str


def source_of(topic: str) -> Source:
    """The robot is the shortest namespace that leaves a known name, or else the topic's own."""
    known = (
        Source(match[1], rank, topic)
        for rank, name in enumerate(ESTIMATES)
        if (match := re.fullmatch(f"(.*?)/(?:{name})", topic))
    )
    unknown = Source(topic.rpartition("/")[0], UNKNOWN, topic)
    return min(known, key=lambda source: (len(source.robot), source.rank), default=unknown)


def is_place_to_go(topic: str) -> bool:
    name = re.sub(r"^/[^/]+/", "", topic)  # a robot may be called anything
    return not NOT_POSITIONS.isdisjoint(re.split("[/_]", name))


def named_topics(topics: Sequence[str], patterns: Sequence[str]) -> dict[str, str]:
    """Each topic that the user named, by its robot."""
    chosen: set[str] = set()
    for pattern in patterns:
        if not (found := {t for t in topics if fnmatchcase(t, f"/{pattern.lstrip('/')}")}):
            raise InputError(f"--pose-topics {pattern} matches none of {_some(sorted(topics))}")
        chosen |= found
    by_robot = {source_of(topic).robot: topic for topic in chosen}
    return by_robot if len(by_robot) == len(chosen) else {topic: topic for topic in chosen}


def robots_topics(in_frame: Mapping[str, bool]) -> dict[str, str]:
    """Each robot's topic, by its namespace. `in_frame` is whether a topic has the fleet's frame."""
    sources = [source_of(topic) for topic in sorted(in_frame) if not is_place_to_go(topic)]
    if recorded := {s.robot: s.topic for s in sources if s.rank == 0 and in_frame[s.topic]}:
        return recorded
    namespaces = {source.robot for source in sources}
    robots: defaultdict[str, list[Source]] = defaultdict(list)
    for source in sources:
        # Whatever lies deeper in a robot's namespace is one of its sensors.
        above = [source.robot[: slash.start()] for slash in re.finditer("(?<!^)/", source.robot)]
        owner = next((name for name in above if name in namespaces), source.robot)
        robots[owner].append(source if owner == source.robot else source._replace(rank=UNKNOWN))
    chosen: dict[str, str] = {}
    for robot, own in robots.items():
        chosen |= _choose(robot, own, in_frame)
    _refuse_lookalikes(chosen)
    return chosen


def _choose(robot: str, sources: list[Source], in_frame: Mapping[str, bool]) -> dict[str, str]:
    sources.sort(key=lambda source: (not in_frame[source.topic], source.rank))
    best, topics = sources[0], [source.topic for source in sources]
    if best.rank < UNKNOWN or len(sources) == 1:
        return {robot: best.topic}
    if len(set(map(_unnumbered, topics))) == 1 and not robot[-1:].isdigit():  # /mocap/body0, ...
        return {topic: topic for topic in topics}
    raise InputError(f"{_some(topics)} may be one robot or several: {REMEDY}")


def _refuse_lookalikes(chosen: dict[str, str]) -> None:
    """/r0/ekf and /r0/gps are not two robots, and neither are the root and /camera."""
    parts: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for robot, topic in chosen.items():
        if numbered := re.match(r"(.*?\d)/", robot):
            parts[numbered[1]][_unnumbered(robot)] = topic
        elif "" in chosen and not (robot[-1:].isdigit() or topic.endswith("/amcl_pose")):
            parts[""] |= {"": chosen[""], robot: topic}
    for topics in parts.values():
        if len(topics) > 1:
            raise InputError(f"{_some([*topics.values()])} may be one robot or several: {REMEDY}")


def _unnumbered(name: str) -> str:
    return re.sub(r"\d+", "0", name)


def summarised(topics: Sequence[str]) -> str:
    """With each family of numbered topics as one."""
    families: defaultdict[str, list[str]] = defaultdict(list)
    for topic in topics:
        families[_unnumbered(topic)].append(topic)
    return ", ".join(
        ", ".join(like) if len(like) <= 4 else f"{like[0]} and {len(like) - 1} more like it"
        for like in families.values()
    )


def _some(topics: Sequence[str]) -> str:
    return ", ".join(topics[:6]) + (f" and {len(topics) - 6} more" if len(topics) > 6 else "")
