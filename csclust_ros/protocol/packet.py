"""msg/Packet.msg as bytes: the little-endian CDR that ROS itself would make of it.

Hosts publish and take these bytes raw, which is several times faster than message objects and
gives the simulator the very same packets without ROS.
"""

from __future__ import annotations

import struct
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from csclust_ros.errors import BadPacket
from csclust_ros.protocol.tables import Tables

MAX_NAME_BYTES = 64
_ENCAPSULATION = b"\x00\x01\x00\x00"
_HEADER = struct.Struct("<4s5I2HI")
_COUNT = struct.Struct("<I")
_SKETCH = struct.Struct("<2fI")
_TABLE = struct.Struct("<2fiI")
_ROW = np.dtype([("id", "<i4"), ("centre", "<f4", 2), ("share", "<f4")])
_ABSENT, _PRESENT = _COUNT.pack(0), _COUNT.pack(1)


class Packet(NamedTuple):
    """The fields of Packet.msg. `values` and `table` stay packed, and are empty when absent.

    `values` are the sketch's floats if `scale` is 0.
    """

    settings: int
    boot: int
    sequence: int
    round: int
    ticket: int
    hops: int
    depth: int
    sender: str
    scale: float = 0.0
    weight: float = 0.0
    values: bytes = b""
    table: bytes = b""

    @property
    def length(self) -> int:
        """Of the sketch."""
        return len(self.values) if self.scale else len(self.values) // 4

    @property
    def scalars(self) -> int:
        """Logical values, however they are packed."""
        sketch = 2 + self.length if self.values else 0
        return 8 + sketch + (3 + (len(self.table) - _TABLE.size) // 4 if self.table else 0)

    @property
    def size(self) -> int:
        """Serialised bytes."""
        name, values = len(self.sender.encode()) + 1, len(self.values)
        sketch = _SKETCH.size + _COUNT.size + values + -values % 4 if values else 0
        return _HEADER.size + name + -name % 4 + 2 * _COUNT.size + sketch + len(self.table)

    def to_bytes(self) -> bytes:
        name = self.sender.encode() + b"\0"
        parts = [_HEADER.pack(_ENCAPSULATION, *self[:7], len(name)), name, bytes(-len(name) % 4)]
        if self.values:
            size = len(self.values) if self.scale else 0
            parts += [_PRESENT, _SKETCH.pack(self.scale, self.weight, size)]
            if self.scale:
                parts += [self.values, bytes(-size % 4), _ABSENT]
            else:
                parts += [_COUNT.pack(self.length), self.values]
        else:
            parts.append(_ABSENT)
        parts += [_PRESENT, self.table] if self.table else [_ABSENT]
        return b"".join(parts)

    @classmethod
    def from_bytes(cls, data: bytes) -> Packet:
        sender, scale, weight, values, table = "", 0.0, 0.0, b"", b""
        try:
            encapsulation, *header, length = _HEADER.unpack_from(data)
            if encapsulation[:2] != _ENCAPSULATION[:2] or not 1 < length <= MAX_NAME_BYTES + 1:
                raise BadPacket("malformed")
            sender = data[_HEADER.size : _HEADER.size + length - 1].decode()
            at = _HEADER.size + length + -length % 4
            (sketches,) = _COUNT.unpack_from(data, at)
            at += _COUNT.size
            if sketches:
                scale, weight, size = _SKETCH.unpack_from(data, at)
                at += _SKETCH.size
                values = data[at : at + size]
                at += size + -size % 4
                (floats,) = _COUNT.unpack_from(data, at)
                at += _COUNT.size + 4 * floats
                if not scale:
                    values = data[at - 4 * floats : at]
                if size and floats:
                    raise BadPacket("malformed", sender)
            (tables,) = _COUNT.unpack_from(data, at)
            at += _COUNT.size
            if tables:
                size = _TABLE.size + _TABLE.unpack_from(data, at)[-1] * _ROW.itemsize
                table = data[at : at + size]
                at += size
        except (struct.error, UnicodeDecodeError):
            raise BadPacket("malformed", sender) from None
        if sketches > 1 or tables > 1 or at > len(data):
            raise BadPacket("malformed", sender)
        if sketches and not values:
            raise BadPacket("wrong length", sender)
        return cls._make((*header, sender, scale, weight, values, table))


def quantise(sketches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Sketches (n, size) -> scales (n,) and int8 values (n, size)."""
    scales = np.maximum(np.abs(sketches).max(axis=1, initial=0), 1e-6) / 127
    return scales, np.rint(sketches / scales[:, None]).astype(np.int8)


def pack_table(table: Tables) -> bytes:
    """The first table of `table`."""
    used = table.used[0]
    rows = np.empty(used.sum(), _ROW)
    rows["id"], rows["share"] = table.ids[0, used], table.shares[0, used]
    rows["centre"] = table.centres[0, used]
    return _TABLE.pack(*table.reach[0], table.next_id[0], len(rows)) + rows.tobytes()


@lru_cache(maxsize=256)
def unpack_table(packed: bytes, slots: int) -> Tables:
    """One checked table. A whole fleet relays the same bytes, so the result is shared."""
    *reach, next_id, count = _TABLE.unpack_from(packed)
    if not 1 <= count <= slots:
        raise BadPacket("wrong length")
    rows = np.frombuffer(packed, _ROW, offset=_TABLE.size)
    in_range = (
        all(0 <= length <= 2 for length in reach)
        and (np.abs(rows["centre"] - 0.5) <= 1).all()
        and ((rows["share"] >= 0) & (rows["share"] <= 1)).all()
        and ((rows["id"] >= 0) & (rows["id"] < next_id)).all()
    )
    if not in_range or len(np.unique(rows["id"])) < count:
        raise BadPacket("NaN or out of range")
    table = Tables.empty(1, slots)
    table.ids[0, :count], table.shares[0, :count] = rows["id"], rows["share"]
    table.centres[0, :count], table.reach[0], table.next_id[0] = rows["centre"], reach, next_id
    return table
