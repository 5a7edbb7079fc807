"""A table or orders may not fit one packet, so each travels as numbered parts of its bytes."""

from __future__ import annotations

import zlib
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from csclust_ros.errors import BadPacket

PART_BYTES = 1024  # so that a datagram stays within 1200 bytes beside the longest header
MAX_PARTS = 128  # above the longest orders, and the longest table of 1024 robots
MAX_UNFINISHED = 4  # a bound on memory; a sound fleet has one table and one set of orders


class Kind(IntEnum):
    TABLE = 0
    ORDERS = 1


class Part(NamedTuple):
    kind: Kind
    number: int  # from 0
    total: int
    checksum: int  # of the whole, which tells its parts from those of another
    data: bytes


@lru_cache(maxsize=16)
def split(kind: Kind, whole: bytes) -> tuple[Part, ...]:
    starts, checksum = range(0, len(whole), PART_BYTES), zlib.crc32(whole)
    return tuple(
        Part(kind, number, len(starts), checksum, whole[start : start + PART_BYTES])
        for number, start in enumerate(starts)
    )


class Assembler:
    """Parts may come in any order, and from any senders."""

    __slots__ = ("_unfinished",)

    def __init__(self) -> None:
        self._unfinished: dict[tuple[int, int, int], dict[int, bytes]] = {}

    def add(self, part: Part) -> bytes | None:
        """The whole, if this was its last missing part."""
        key = part.kind, part.total, part.checksum
        pieces = self._unfinished.pop(key, {})
        pieces[part.number] = part.data
        if len(pieces) < part.total:
            self._unfinished[key] = pieces
            if len(self._unfinished) > MAX_UNFINISHED:
                del self._unfinished[next(iter(self._unfinished))]
            return None
        whole = b"".join([pieces[number] for number in range(part.total)])
        if zlib.crc32(whole) != part.checksum:
            raise BadPacket("malformed")
        return whole
