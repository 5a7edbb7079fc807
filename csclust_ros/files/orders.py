"""An orders file."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.files.documents import yaml_loader
from csclust_ros.files.geography import Geography
from csclust_ros.protocol.arena import Point
from csclust_ros.protocol.order_format import parse_orders
from csclust_ros.protocol.orders import NO_ORDERS, Orders


def read_orders(path: str | Path) -> Orders:
    """An empty `path` gives no orders."""
    if not path:
        return NO_ORDERS
    with yaml_loader(Path(path).expanduser(), text_keys=("name",)) as loader:
        document = loader.get_single_data()
    if document is None:
        raise InputError(f"{path} is empty: for orders that ask for nothing, write {{}}")
    try:
        return parse_orders(document)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def in_metres(orders: Orders, geography: Geography) -> Orders:
    """Among robots that give degrees, a task's place is a longitude and a latitude."""
    tasks = (
        task._replace(at=place_in_metres(f"task {task.name!r}: at", task.at, geography))
        for task in orders.tasks
    )
    return replace(orders, tasks=tuple(tasks))


def place_in_metres(what: str, degrees: Point, geography: Geography) -> Point:
    if abs(degrees[0]) > 360 or abs(degrees[1]) > 90:
        raise InputError(f"{what} must be [longitude, latitude], like the robots")
    x, y = geography.to_plane(np.array([degrees]))[0].tolist()
    return x, y
