"""Orders from plain values, whether those come from a file, a caller, a message or a packet."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any

from csclust_ros.errors import BadPacket, InputError
from csclust_ros.protocol.arena import Point
from csclust_ros.protocol.orders import (
    AUTO,
    MAX_ORDERED_ROBOTS,
    MAX_SKILLS,
    MAX_TASKS,
    Held,
    Needs,
    Orders,
    Task,
)
from csclust_ros.settings import CONTROL, MAX_CLUSTERS, MAX_COORDINATE, Settings, Spec, words

KEYS = ("clusters", "equal_sizes", "needs", "hold", "tasks", "tasks_from_gold")
MAX_TASK_NAME_BYTES, MAX_SKILL_BYTES = 64, 32
_FLAG, _ID = Spec(False, bool, ""), Spec(0, int, "", most=2**32 - 1)
_SERIAL = Spec(0, int, "", most=2**40 - 2**24)  # a stamp has 64 bits, and the next must fit too
_ROBOTS = Spec(0, int, "", most=MAX_ORDERED_ROBOTS)
_COORDINATE = Spec(0.0, float, "", least=-MAX_COORDINATE, most=MAX_COORDINATE)


def parse_orders(values: Any) -> Orders:
    """From a mapping in the form of an orders file. A key with no value counts as left out."""
    given = _mapping("the orders", values, KEYS)
    listed = given.get("tasks", ())
    if not isinstance(listed, (list, tuple)):
        raise InputError("tasks must be a list")
    if len(listed) > MAX_TASKS:
        raise InputError(f"there are {len(listed)} tasks, but the limit is {MAX_TASKS}")
    if (pattern := given.get("tasks_from_gold")) is not None:
        pattern = _mapping("tasks_from_gold", pattern, ("robots", "needs"))
        pattern = Task("", (0.0, 0.0), *_staff("tasks_from_gold", pattern))
    orders = Orders(
        parse_clusters(given.get("clusters")),
        _FLAG.checked("equal_sizes", _plain(given.get("equal_sizes", False))),
        _needs("needs", given.get("needs", {})),
        _FLAG.checked("hold", _plain(given.get("hold", False))),
        tuple(_task(number, task) for number, task in enumerate(listed, 1)),
        pattern,
    )
    for name, times in Counter(task.name for task in orders.tasks).most_common(1):
        if times > 1:
            raise InputError(f"two tasks are named {name!r}")
    if len(orders.skills) > MAX_SKILLS:
        raise InputError(f"{len(orders.skills)} skills are named, but the limit is {MAX_SKILLS}")
    return orders


def parse_clusters(value: Any) -> int | None:
    if value is None:
        return None
    return Settings.specs()["clusters"].checked("clusters", _plain(value)) or AUTO


def parse_point(what: str, value: Any) -> Point:
    if isinstance(value, (str, Mapping)) or not isinstance(value, Collection) or len(value) != 2:
        raise InputError(f"{what} must be two numbers, [x, y]")
    x, y = (_COORDINATE.checked(what, _plain(number)) for number in value)
    return x, y


@lru_cache(maxsize=8)
def unpack_orders(data: bytes) -> Orders:
    """The reverse of `Orders.packed`, with every check that a file would get."""
    with suppress(ValueError, TypeError, KeyError, RecursionError):
        packed = dict(zip([f.name for f in fields(Orders)], json.loads(data), strict=True))
        given = {key: packed[key] for key in KEYS}
        given |= {"needs": dict(given["needs"]), "tasks": _unpack_tasks(given["tasks"])}
        if given["clusters"] == AUTO:
            given["clusters"] = "auto"
        if pattern := given["tasks_from_gold"]:
            _, _, robots, needs = pattern
            given["tasks_from_gold"] = {"robots": robots, "needs": dict(needs)}
        orders = replace(
            parse_orders(given),
            found=parse_orders({"tasks": _unpack_tasks(packed["found"])}).tasks,
            held=tuple(
                Held(_ID.checked("id", number), parse_point("centre", centre), bool(sent))
                for number, centre, sent in packed["held"][:MAX_CLUSTERS]
            ),
            frozen=bool(packed["frozen"]),
            serial=_SERIAL.checked("serial", packed["serial"]),
            formation=_ID.checked("formation", packed["formation"]),
            request=_ID.checked("request", packed["request"]),
        )
        pattern = orders.tasks_from_gold
        patterned = all(pattern and task.needs == pattern.needs for task in orders.found)
        if orders.packed == data and patterned and len(orders.task_by_id) <= MAX_TASKS:
            return orders
    raise BadPacket("malformed")


def _unpack_tasks(tasks: Any) -> list[dict[str, Any]]:
    return [
        {"name": name, "at": at, "robots": robots, "needs": dict(needs)}
        for name, at, robots, needs in tasks
    ]


def _task(number: int, value: Any) -> Task:
    given = _mapping(f"task {number}", value, ("name", "at", "robots", "needs"))
    name = given.get("name")
    name = str(name) if type(name) is int else name
    if not (isinstance(name, str) and _is_line(name, MAX_TASK_NAME_BYTES)):
        raise InputError(
            f"task {number} must have a name: one line of at most {MAX_TASK_NAME_BYTES} bytes, "
            "with no space at either end"
        )
    what = f"task {name!r}"
    return Task(name, parse_point(f"{what}: at", given.get("at")), *_staff(what, given))


def _staff(what: str, given: dict[str, Any]) -> tuple[int, Needs]:
    needs = _needs(f"{what}: needs", given.get("needs", {}))
    needed = sum(count for _, count in needs)
    robots = _ROBOTS.checked(f"{what}: robots", _plain(given.get("robots", needed)))
    if robots < needed:
        raise InputError(f"{what} has robots = {robots}, but its needs add up to {needed}")
    if not robots:
        raise InputError(f"{what} takes no robot: give it robots or needs")
    return robots, needs


def _needs(what: str, value: Any) -> Needs:
    if not isinstance(value, Mapping):
        raise InputError(f"{what} must give a number for each skill, as in {{lifter: 1}}")
    needs = []
    for skill, count in value.items():
        is_text = type(skill) is str and _is_line(skill, MAX_SKILL_BYTES)
        if not (is_text and words(skill) == (skill,)):
            raise InputError(
                f"{what}: {skill!r:.50} is no skill: "
                f"it must be one word of at most {MAX_SKILL_BYTES} bytes"
            )
        needs.append((skill, _ROBOTS.checked(f"{what}: {skill}", _plain(count))))
    return tuple(sorted(need for need in needs if need[1]))


def _mapping(what: str, value: Any, keys: tuple[str, ...]) -> dict[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{what} must be a mapping with some of {', '.join(keys)}")
    for key in value:
        if key not in keys:
            raise InputError(f"{key!r:.50} is not a key of {what}; they are {', '.join(keys)}")
    return {key: given for key, given in value.items() if given is not None}


def _is_line(text: str, most_bytes: int) -> bool:
    return (
        not CONTROL.search(text) and text == text.strip() and 0 < len(text.encode()) <= most_bytes
    )


def _plain(value: Any) -> Any:
    """A refusal quotes the value, and YAML's aliases can make a nested one vast."""
    return f"a {type(value).__name__}" if isinstance(value, (list, dict)) else value
