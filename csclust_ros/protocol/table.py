"""A table of coalitions, and the row of it that a robot joins.

A robot's *place* is its index on the roster, counted from the lowest priority. A table's bytes are
_HEAD, with the length of each list, and then the lists in that order. All is little-endian.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from csclust_ros.errors import BadPacket
from csclust_ros.protocol.arena import Point
from csclust_ros.protocol.orders import MAX_TASKS
from csclust_ros.settings import MAX_CLUSTERS

NO_COALITION = -1
FREE = -1  # the row of a robot that is in none
ANY_SKILL = -1
MAX_ROWS = MAX_TASKS + MAX_CLUSTERS
SKETCH_WEIGHT = 60_000  # a sketch counts no robots, so its rows' weights add up to about this
MAX_LENGTH = 1e18  # of a coordinate: above any real one, and with a square that is still finite
MAX_MISSED_SHARE = 0.05  # of a robot's own decode, that may lie out of a fitting table's reach
_HEAD = struct.Struct("<Bf6H")  # basis, reach, robots, and the lengths of the five lists
_ROW, _BOUND = struct.Struct("<i2dH"), struct.Struct("<Hb")  # as Row; place and row
_MEMBER = struct.Struct("<b")  # the row of each place in turn
_GOAL, _LACK = struct.Struct("<H2d"), struct.Struct("<ibH")  # place, x and y; as Lack
_LISTS = (_ROW, _BOUND, _MEMBER, _GOAL, _LACK)


class Basis(IntEnum):
    """What a table was made from, and so how a robot finds its row."""

    SKETCH = 0  # it joins the nearest centre
    ROSTER = 1  # likewise, unless it is one of the few that are bound to a row
    LIST = 2  # from the roster too, and it lists every robot's row
    OUTGROWN = 3  # orders, but more robots than a roster holds: each keeps the team that it has


class Row(NamedTuple):
    id: int
    centre: Point
    weight: int  # its members on the roster, or its part of SKETCH_WEIGHT


class Lack(NamedTuple):
    """What keeps a task unstaffed, or a coalition short of its needs."""

    id: int
    skill: int  # its index in the orders' skills, or ANY_SKILL
    robots: int


@dataclass(frozen=True, slots=True)
class Table:
    """Make one with `make_table`, so that it equals what others will receive."""

    packed: bytes
    basis: Basis = field(compare=False)
    rows: tuple[Row, ...] = field(compare=False)
    reach: float = field(compare=False)  # a sketch's groups lie this near a centre; else 0
    bound: Mapping[int, int] = field(compare=False)  # place -> the row that it must join
    goals: Mapping[int, Point] = field(compare=False)  # place -> where it is to drive
    lacks: tuple[Lack, ...] = field(compare=False)
    centres: np.ndarray = field(compare=False, repr=False)  # (rows, 2)
    shares: tuple[float, ...] = field(compare=False, repr=False)
    scalars: int = field(compare=False, repr=False)

    @property
    def from_roster(self) -> bool:
        return self.basis is not Basis.SKETCH

    def choose(
        self,
        position: Point,
        place: int | None,
        current: int,
        margin: float,
        ways: Sequence[float] = (),
    ) -> int:
        """The row that a robot is bound to, or else the nearest, by its `ways` to them if given.

        It leaves its `current` coalition only for a centre that is nearer by `margin`.
        """
        if place is not None and place in self.bound:
            return self.bound[place]
        if self.basis is Basis.OUTGROWN or not self.rows:
            return next((n for n, row in enumerate(self.rows) if row.id == current), FREE)
        ways = ways or [math.dist(position, row.centre) for row in self.rows]
        gaps = [
            way - margin * (row.id == current) for way, row in zip(ways, self.rows, strict=True)
        ]
        return gaps.index(min(gaps))

    def covers(self, centres: np.ndarray, shares: np.ndarray, reach: float) -> bool:
        """Whether nearly all that these centres (k, 2) stand for is within `reach` of a row."""
        missed = distances(centres, self.centres).min(axis=1) > reach
        return bool(shares @ missed <= MAX_MISSED_SHARE)


def make_table(
    basis: Basis,
    rows: Sequence[Row],
    *,
    reach: float = 0.0,
    bound: Mapping[int, int] | None = None,
    members: Sequence[int] = (),
    goals: Mapping[int, Point] | None = None,
    lacks: Sequence[Lack] = (),
) -> Table:
    """`members` binds every place in turn, and `bound` only some."""
    lists: list[Sequence[tuple]] = [
        [(row.id, *row.centre, row.weight) for row in rows],
        sorted((bound or {}).items()),
        [(row,) for row in members],
        [(place, *goal) for place, goal in sorted((goals or {}).items())],
        lacks,
    ]
    robots = max(1, len(members), sum(row.weight for row in rows))
    packed = [form.pack(*item) for form, items in zip(_LISTS, lists, strict=True) for item in items]
    return read_table(b"".join([_HEAD.pack(basis, reach, robots, *map(len, lists)), *packed]))


@lru_cache(maxsize=64)
def read_table(data: bytes) -> Table:
    """A whole fleet relays the same bytes, hence the cache."""
    if len(data) < _HEAD.size:
        raise BadPacket("wrong length")
    basis, reach, robots, *lengths = _HEAD.unpack_from(data)
    ends = np.cumsum([_HEAD.size, *(n * f.size for n, f in zip(lengths, _LISTS, strict=True))])
    if ends[-1] != len(data) or lengths[0] > MAX_ROWS:
        raise BadPacket("wrong length")
    lists = [
        list(f.iter_unpack(data[a:b])) for f, a, b in zip(_LISTS, ends, ends[1:], strict=False)
    ]
    rows = tuple(Row(number, (x, y), weight) for number, x, y, weight in lists[0])
    bound = dict(lists[1]) | {place: row for place, (row,) in enumerate(lists[2])}
    goals = {place: (x, y) for place, x, y in lists[3]}
    centres = np.array([row.centre for row in rows]).reshape(-1, 2)
    sound = (
        basis < len(Basis)
        and (rows or basis >= Basis.LIST)
        and 0 <= reach <= MAX_LENGTH
        and (np.abs([*centres, *goals.values()]) <= MAX_LENGTH).all()
        and sum(row.weight for row in rows) <= robots > 0
        and len({row.id for row in rows if row.id >= 0}) == len(rows)
        and all(FREE <= row < len(rows) for row in bound.values())
    )
    if not sound:
        raise BadPacket("NaN or out of range")
    lacks, shares = tuple(map(Lack._make, lists[4])), tuple(row.weight / robots for row in rows)
    scalars = 3 + sum(n * values for n, values in zip(lengths, (4, 2, 1, 3, 3), strict=True))
    return Table(data, Basis(basis), rows, reach, bound, goals, lacks, centres, shares, scalars)


def distances(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """Points (a, 2) and (b, 2) -> (a, b)."""
    return np.hypot(these[:, :1] - those[:, 0], these[:, 1:] - those[:, 1])


def pair_off(costs: np.ndarray, limit: float) -> dict[int, int]:
    """Row -> column of `costs`, cheapest first, with none twice and none at `limit` or above."""
    rows, columns = np.nonzero(costs < limit)
    order = np.argsort(costs[rows, columns], kind="stable")
    pairs: dict[int, int] = {}
    taken = set()
    for row, column in zip(rows[order].tolist(), columns[order].tolist(), strict=True):
        if row not in pairs and column not in taken:
            pairs[row] = column
            taken.add(column)
    return pairs
