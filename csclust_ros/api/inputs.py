"""Checks what callers of the Python interface give."""

from __future__ import annotations

import os
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from csclust_ros.errors import InputError
from csclust_ros.files.orders import read_orders
from csclust_ros.files.projection import read_projection
from csclust_ros.files.setting_up import given_map
from csclust_ros.files.spaces import given_arena, in_space
from csclust_ros.protocol.arena import Point
from csclust_ros.protocol.order_format import parse_orders
from csclust_ros.protocol.orders import NO_ORDERS, Orders
from csclust_ros.settings import MAX_COORDINATE, MAX_ROBOTS, RobotSettings, Settings, Spec

SEED = Spec(0, int, "", most=2**63 - 1)

AnyOrders = Mapping[str, Any] | str | os.PathLike | None  # as in an orders file, or that file


class Setup:
    """The checked settings, and the way between the caller's states and the arena's plane."""

    def __init__(
        self, clusters: object, arena: object, orders: AnyOrders, others: dict[str, Any]
    ) -> None:
        names = Settings.specs()
        for name in others.keys() - names.keys():
            raise InputError(f"{name} is not a setting; they are {', '.join(names)}")
        given = {n: os.fspath(v) if isinstance(v, os.PathLike) else v for n, v in others.items()}
        given |= {"clusters": clusters, "arena": arena}
        settings = Settings(**given)
        self._projection = read_projection(settings.projection) if settings.projection else None
        self._columns = self._projection.columns if self._projection else ("x", "y")
        self.settings = in_space(settings, self._projection)
        self.orders, self.floor_map = checked_orders(orders), given_map(settings)
        on_map = self.floor_map.arena if self.floor_map else None
        self.arena = given_arena(settings.arena, self._projection) or on_map

    def points(self, name: str, values: ArrayLike) -> np.ndarray:
        states, width = _numbers(name, values), len(self._columns)
        if states.shape[1:] != (width,) or not 1 <= len(states) <= MAX_ROBOTS:
            raise InputError(
                f"{name} has shape {states.shape}, "
                f"but it must be (robots, {width}) with 1 to {MAX_ROBOTS:,} robots"
            )
        return self._in_plane(states, f"{name}[{{}}]")

    def point(self, values: ArrayLike) -> Point:
        state = _numbers("position", values)
        if state.shape != (len(self._columns),):
            wanted = ", ".join(self._columns)
            raise InputError(f"position has shape {state.shape}, but it must be ({wanted}) or None")
        x, y = self._in_plane(state[None], "position")[0].tolist()
        return x, y

    def states(self, points: np.ndarray) -> np.ndarray:
        return self._projection.from_plane(points) if self._projection else points

    def _in_plane(self, states: np.ndarray, row_name: str) -> np.ndarray:
        with np.errstate(all="ignore"):
            points = self._projection.to_plane(states) if self._projection else states
        for row in np.flatnonzero(~(np.abs(points) <= MAX_COORDINATE).all(axis=1))[:1]:
            raise InputError(
                f"{row_name.format(row)} = {states[row].tolist()}, "
                f"but it must be finite and within {MAX_COORDINATE:g}"
            )
        return points


def checked_orders(given: AnyOrders) -> Orders:
    if given is None:
        return NO_ORDERS
    return (
        read_orders(os.fspath(given))
        if isinstance(given, (str, os.PathLike))
        else parse_orders(given)
    )


def checked_skills(given: object) -> frozenset[str]:
    return frozenset(RobotSettings.specs()["skills"].checked("skills", given))


def checked_flag(name: str, given: object) -> bool:
    return bool(Spec(False, bool, "").checked(name, given))


def _numbers(name: str, values: ArrayLike) -> np.ndarray:
    """A copy, in which masked values are NaN."""
    with suppress(TypeError, ValueError, OverflowError):
        if not np.iscomplexobj(values):
            return np.ma.filled(np.ma.array(values, np.float64, copy=True), np.nan)
    raise InputError(f"{name} must be an array of real numbers")
