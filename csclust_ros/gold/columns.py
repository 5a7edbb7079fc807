"""Checks on tables of features, and the names and scales of their columns."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from csclust_ros.errors import InputError
from csclust_ros.gold.settings import listed

MAX_COLUMNS = 1024
MAX_VALUE = 1e50  # so that sums of squares stay finite
_COORDINATE = re.compile(r"((pose?|position)[._ ]?)*[xyz]([_ ]?[(\[]?m[)\]]?)?", re.IGNORECASE)


def checked_array(
    name: str,
    values: ArrayLike,
    shape: tuple[int | None, ...],
    least: float = -MAX_VALUE,
    most: float = MAX_VALUE,
) -> np.ndarray:
    """`values` as floats. None in `shape` allows any length."""
    array = None
    with suppress(TypeError, ValueError, OverflowError):
        if not np.iscomplexobj(values):
            array = np.ma.filled(np.ma.array(values, np.float64, subok=False), np.nan)
    if array is None:
        raise InputError(f"{name} must be an array of real numbers")
    if array.ndim != len(shape) or any(
        wanted not in (None, length) for wanted, length in zip(shape, array.shape, strict=True)
    ):
        wanted = ", ".join("any" if length is None else str(length) for length in shape)
        raise InputError(f"{name} has shape {array.shape}, but it must be ({wanted})")
    if array.size and not least <= array.min() <= array.max() <= most:
        place = np.argwhere(~((array >= least) & (array <= most)))[0].tolist()
        raise InputError(
            f"{name}{place} = {array[tuple(place)]}, but it must be from {least:g} to {most:g}"
        )
    return array


def checked_table(
    table: ArrayLike, columns: Sequence[str] | None = None
) -> tuple[tuple[str, ...], np.ndarray]:
    """The names and rows (n, d) of an array or data frame. Unnamed columns are "1", "2", ..."""
    rows = checked_array("X", table, (None, None))
    if columns is None:
        given = list(getattr(table, "columns", ()))
        named = given and all(isinstance(name, str) for name in given)
        columns = given if named else numbered(rows.shape[1])
    if len(columns) != rows.shape[1]:
        raise InputError(f"X has {rows.shape[1]} columns, but there are {len(columns)} names")
    return checked_names(columns), rows


def checked_names(columns: Sequence[str]) -> tuple[str, ...]:
    if not 1 <= len(columns) <= MAX_COLUMNS:
        raise InputError(f"there are {len(columns)} columns, but there must be 1 to {MAX_COLUMNS}")
    names = tuple(map(str, columns))
    if len(set(names)) < len(names):
        raise InputError(f"two columns have one name: {shown(names)}")
    return names


def numbered(count: int) -> tuple[str, ...]:
    return tuple(str(number + 1) for number in range(count))


def shown(columns: Sequence[str]) -> str:
    return ", ".join(repr(name[:40]) for name in columns[:12]) + ", ..." * (len(columns) > 12)


def order_of(wanted: Sequence[str], held: Sequence[str], holder: str) -> list[int]:
    """Where each of the `wanted` columns is among those `held`."""
    places = {name: place for place, name in enumerate(held)}
    lacking = [name for name in wanted if name not in places]
    extra = sorted(places.keys() - set(wanted))
    if lacking or extra:
        differences = {"lacks": lacking, "adds": extra}
        faults = [f"{verb} {shown(names)}" for verb, names in differences.items() if names]
        raise InputError(f"{holder} has other columns: it {' and '.join(faults)}")
    return [places[name] for name in wanted]


def metric_columns(columns: Sequence[str], setting: str) -> np.ndarray:
    """Which columns (d,) the setting `metric` names."""
    if setting in ("all", "none"):
        return np.full(len(columns), setting == "all")
    if setting == "auto":
        return np.array([bool(_COORDINATE.fullmatch(name)) for name in columns])
    for name in sorted(set(listed(setting)) - set(columns)):
        raise InputError(f"metric names {name!r}, but the columns are {shown(columns)}")
    return np.isin(columns, listed(setting))


def factors(spreads: np.ndarray, metric: np.ndarray) -> np.ndarray:
    """What to multiply columns of these spreads (d,) by: 0 if constant, and one value if metric."""
    shared = np.where(metric, spreads.max(where=metric, initial=0), spreads)
    return np.divide(1, shared, out=np.zeros_like(shared), where=spreads > 1 / MAX_VALUE)
