"""The orders' tasks as plain values, for reports and diagnostics."""

from __future__ import annotations

import json
import math
from typing import Any, NamedTuple

from csclust_ros.protocol.arena import Point
from csclust_ros.protocol.orders import MAX_TASKS, Orders


class Site(NamedTuple):
    id: int  # of the task's team
    name: str
    at: Point


def sites_of(orders: Orders) -> list[Site]:
    return [Site(number, task.name, task.at) for number, task in orders.task_by_id.items()]


def read_sites(listed: Any) -> list[Site]:
    """From JSON, or from its text. Whatever is no such list gives none."""
    try:
        rows = json.loads(listed) if isinstance(listed, str) else listed
        sites = [Site(int(n), str(name), (float(x), float(y))) for n, name, (x, y) in rows]
    except (TypeError, ValueError, OverflowError, RecursionError):
        return []
    return [site for site in sites[:MAX_TASKS] if math.isfinite(sum(site.at))]
