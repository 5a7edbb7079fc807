"""Requests for new orders, to and from msg/Orders.msg."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import csclust_ros.msg as msg
from csclust_ros.errors import InputError
from csclust_ros.nodes.messages import point
from csclust_ros.protocol.order_format import parse_orders, parse_point
from csclust_ros.protocol.orders import AUTO, NO_ORDERS, Needs, Task
from csclust_ros.teams.ordering import Request


def to_message(request: Request) -> msg.Orders:
    orders = request.orders or NO_ORDERS
    clusters = orders.clusters if request.clusters is None else request.clusters
    team, to = request.send or ("", (0.0, 0.0))
    return msg.Orders(
        id=request.id,
        amend=request.orders is None,
        clusters={None: msg.Orders.UNSET, AUTO: msg.Orders.AUTO}.get(clusters, clusters),
        equal_sizes=orders.equal_sizes,
        needs=_needs(orders.needs),
        hold=orders.hold or request.hold,
        tasks=list(map(_task, orders.tasks)),
        tasks_from_gold=[_task(orders.tasks_from_gold)] if orders.tasks_from_gold else [],
        reform=request.reform,
        send=team,
        send_to=point(to),
    )


def from_message(message: msg.Orders) -> Request:
    """With every check that a file would get."""
    special = {msg.Orders.UNSET: None, msg.Orders.AUTO: "auto"}
    tasks = [{"name": t.name, "at": (t.at.x, t.at.y), **_staff(t)} for t in message.tasks]
    orders = parse_orders(
        {
            "clusters": special.get(message.clusters, message.clusters),
            "equal_sizes": message.equal_sizes,
            "needs": _counts(message.needs),
            "tasks": tasks,
            "tasks_from_gold": next(map(_staff, message.tasks_from_gold), None),
        }
    )
    if message.amend and replace(orders, clusters=None) != NO_ORDERS:
        raise InputError("amend can change only clusters, hold, reform and send")
    to = parse_point("send_to", (message.send_to.x, message.send_to.y))
    return Request(
        orders=None if message.amend else orders,
        clusters=orders.clusters,
        hold=message.hold,
        reform=message.reform,
        send=(message.send, to) if message.send else None,
        id=message.id,
    )


def _task(task: Task) -> msg.Task:
    return msg.Task(name=task.name, at=point(task.at), robots=task.robots, needs=_needs(task.needs))


def _needs(needs: Needs) -> list[msg.Need]:
    return [msg.Need(skill=skill, robots=robots) for skill, robots in needs]


def _staff(task: msg.Task) -> dict[str, Any]:
    return {"robots": task.robots or None, "needs": _counts(task.needs)}


def _counts(needs: Sequence[msg.Need]) -> Counter[str]:
    return sum((Counter({need.skill: need.robots}) for need in needs), Counter())
