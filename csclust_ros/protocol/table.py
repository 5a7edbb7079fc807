"""A table of coalitions, and the row of it that a robot joins."""

from __future__ import annotations

import math
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from csclust_ros.errors import BadPacket
from csclust_ros.protocol.arena import Point

NO_COALITION = -1
NOBODY = 2**16 - 1  # the anchor of a row that has none
SKETCH_WEIGHT = 60_000  # a sketch counts no robots, so its rows' weights add up to about this
MAX_TABLE_BYTES = 1060  # what a packet has room for beside the longest header
MAX_LENGTH = 1e18  # of a coordinate: above any real one, and with a square that is still finite
MAX_MISSED_SHARE = 0.05  # of a robot's own decode, that may lie out of a fitting table's reach
_HEAD, _COUNT = struct.Struct("<2dfI"), struct.Struct("<I")
_ROW, _MEMBER = struct.Struct("<i2f2H"), struct.Struct("<2H")


class Row(NamedTuple):
    id: int
    centre: Point
    weight: int  # its members on the roster, or its part of SKETCH_WEIGHT
    anchor: int = NOBODY  # the place on the roster of a robot that stays, so that it is not empty


@dataclass(frozen=True, slots=True)
class Table:
    """msg/Table.msg. Make one with `make_table`, so that it equals what others will receive."""

    packed: bytes
    rows: tuple[Row, ...] = field(compare=False)
    reach: float = field(compare=False)  # a sketch's groups lie this near a centre; else 0
    bound: Mapping[int, int] = field(compare=False)  # place on the roster -> the row it must join
    centres: np.ndarray = field(compare=False, repr=False)  # (rows, 2)
    shares: tuple[float, ...] = field(compare=False, repr=False)

    @property
    def from_roster(self) -> bool:
        return self.rows[0].anchor != NOBODY

    @property
    def scalars(self) -> int:
        members = len(self.packed) - _HEAD.size - _ROW.size * len(self.rows) - _COUNT.size
        return 3 + 5 * len(self.rows) + 2 * members // _MEMBER.size

    def choose(self, position: Point, place: int | None, current: int, margin: float) -> int:
        """The row that a robot is bound to, or else the nearest.

        It leaves its `current` coalition only for a centre that is nearer by `margin`.
        """
        if place is not None and place in self.bound:
            return self.bound[place]
        gaps = [math.dist(position, row.centre) - margin * (row.id == current) for row in self.rows]
        return gaps.index(min(gaps))

    def covers(self, centres: np.ndarray, shares: np.ndarray, reach: float) -> bool:
        """Whether nearly all that these centres (k, 2) stand for is within `reach` of a row."""
        missed = distances(centres, self.centres).min(axis=1) > reach
        return bool(shares @ missed <= MAX_MISSED_SHARE)


def make_table(
    rows: Sequence[Row], reach: float = 0.0, members: Sequence[tuple[int, int]] = ()
) -> Table:
    """`members` are further (place, row) pairs to bind. The first that fit the packet are kept."""
    x, y = rows[0].centre
    packed = _HEAD.pack(x, y, reach, len(rows)) + b"".join(
        _ROW.pack(row.id, row.centre[0] - x, row.centre[1] - y, row.weight, row.anchor)
        for row in rows
    )
    members = members[: (MAX_TABLE_BYTES - len(packed) - _COUNT.size) // _MEMBER.size]
    pairs = [_MEMBER.pack(*member) for member in members]
    return read_table(b"".join([packed, _COUNT.pack(len(pairs)), *pairs]))


@lru_cache(maxsize=256)
def read_table(data: bytes) -> Table:
    """The table that `data` starts with. A whole fleet relays the same bytes, hence the cache."""
    x, y, reach, count = _HEAD.unpack_from(data)
    start = _HEAD.size + count * _ROW.size + _COUNT.size
    end = start + _MEMBER.size * _COUNT.unpack_from(data, start - _COUNT.size)[0]
    if not count or end > min(len(data), MAX_TABLE_BYTES):
        raise BadPacket("wrong length")
    rows = tuple(
        Row(number, (x + across, y + up), weight, anchor)
        for number, across, up, weight, anchor in _ROW.iter_unpack(
            data[_HEAD.size : start - _COUNT.size]
        )
    )
    bound = {row.anchor: index for index, row in enumerate(rows) if row.anchor != NOBODY}
    bound.update(_MEMBER.iter_unpack(data[start:end]))
    centres, total = np.array([row.centre for row in rows]), sum(row.weight for row in rows)
    sound = 0 <= reach <= MAX_LENGTH and np.abs(centres).max() <= MAX_LENGTH and total > 0
    distinct = len({row.id for row in rows if row.id >= 0}) == count
    if not (sound and distinct and all(index < count for index in bound.values())):
        raise BadPacket("NaN or out of range")
    return Table(data[:end], rows, reach, bound, centres, tuple(r.weight / total for r in rows))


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
