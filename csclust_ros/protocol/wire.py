"""msg/Packet.msg as bytes: the little-endian CDR that ROS itself would make of it.

Nodes publish and take these bytes raw, which is several times faster than message objects and gives
the simulator the very same packets without ROS. Whatever can be checked of a datagram by itself is
checked here. What depends on who receives it is left to packet_filter.py.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable

import numpy as np

from csclust_ros.errors import BadPacket
from csclust_ros.protocol.averaging import MAX_SAMPLES
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.packet import (
    MAX_NAME_BYTES,
    MAX_RELAYED,
    PAGES,
    WRAP,
    Entry,
    Packet,
    Plan,
    Sketch,
)
from csclust_ros.protocol.table import MAX_LENGTH, NO_COALITION, read_table

OTHER_SETTINGS = "other settings"
LITTLE_ENDIAN = b"\x00\x01\x00\x00"  # CDR's first four bytes, which alignment does not count
_HEADER = struct.Struct("<4s5IB?2x2Q2I")
_COUNT, _ENTRY = struct.Struct("<I"), struct.Struct("<2dIi")
_PAGES, _SKETCH = struct.Struct(f"<{PAGES}Q"), struct.Struct("<fI")
_ABSENT, _PRESENT = _COUNT.pack(0), _COUNT.pack(1)
_PLANS = tuple(Plan)


def to_bytes(packet: Packet) -> bytes:
    name = packet.sender.encode() + b"\0"
    data = _HEADER.pack(
        *(LITTLE_ENDIAN, packet.settings, packet.priority, packet.sequence, packet.round),
        *(packet.leader, packet.plan, packet.moved, packet.roster_digest, packet.table_digest),
        *(packet.asked, len(name)),
    )
    data += name + bytes(-len(name) % 4)
    data = _with_entries(data, [packet.entry]) if packet.entry else data + _ABSENT
    data = _with_entries(data, packet.relayed.values()) if packet.relayed else data + _ABSENT
    data = _aligned(data, 1) + _PAGES.pack(*packet.pages) if packet.pages else data + _ABSENT
    if sketch := packet.sketch:
        data += _PRESENT + _SKETCH.pack(sketch.samples, len(sketch.values)) + sketch.values
        data += bytes(-len(data) % 4) + _COUNT.pack(len(sketch.floats) // 4) + sketch.floats
    else:
        data += _ABSENT
    return _aligned(data, 1) + packet.table.packed if packet.table else data + _ABSENT


def read_packets(datagrams: Iterable[bytes], fleet: Fleet) -> list[Packet | BadPacket]:
    """For each datagram its packet, or what is wrong with it. Nothing raises."""
    results: list[Packet | BadPacket] = []
    for datagram in datagrams:
        try:
            results.append(_checked(from_bytes(datagram, fleet.digest), fleet))
        except BadPacket as fault:
            results.append(BadPacket(fault.cause, fault.sender))  # which holds no traceback
    _add_estimates([result for result in results if isinstance(result, Packet)], fleet)
    return results


def _add_estimates(packets: list[Packet], fleet: Fleet) -> None:
    """A first packet stands for its sender's measurement, which follows from its point."""
    if firsts := [packet for packet in packets if packet.entry]:
        points = fleet.arena.to_unit(np.array([first.entry[:2] for first in firsts if first.entry]))
        for packet, values in zip(firsts, fleet.measurement.of(points), strict=True):
            packet.samples, packet.estimate = 1.0, values.tobytes()
    for packet in packets:
        if sketch := packet.sketch:
            values = np.frombuffer(sketch.values, np.int8) / np.float32(127)
            packet.samples, packet.estimate = sketch.samples, sketch.floats or values.tobytes()


def from_bytes(data: bytes, settings: int | None = None) -> Packet:
    """A packet with other `settings` is not read on, since it may be of another format."""
    sender, cause = "", "malformed"
    try:
        if data[:2] != LITTLE_ENDIAN[:2]:
            raise BadPacket(cause)
        if settings not in (None, _COUNT.unpack_from(data, len(LITTLE_ENDIAN))[0]):
            cause = OTHER_SETTINGS
        _, *header, length = _HEADER.unpack_from(data)
        if 1 < length <= MAX_NAME_BYTES + 1:
            sender = data[_HEADER.size : _HEADER.size + length - 1].decode()
        if cause == OTHER_SETTINGS or not sender:
            raise BadPacket(cause)
        packet = Packet(*header, sender)  # type: ignore[call-arg]
        packet.plan, packet.size = _PLANS[packet.plan], len(data)
        packet.key = packet.priority * WRAP + packet.sequence
        _read_parts(packet, data, _HEADER.size + length + -length % 4)
    except (struct.error, UnicodeDecodeError, IndexError):
        raise BadPacket(cause, sender) from None
    except BadPacket as fault:
        raise BadPacket(fault.cause, sender) from None
    return packet


def _read_parts(packet: Packet, data: bytes, at: int) -> None:
    count, at = _count(data, at, 1)
    if count:
        packet.entry, at = _entry(data, at), at + _ENTRY.size
    count, at = _count(data, at, MAX_RELAYED)
    if count:
        entries = [_entry(data, at + index * _ENTRY.size) for index in range(count)]
        packet.relayed, at = {entry.priority: entry for entry in entries}, at + count * _ENTRY.size
    count, at = _count(data, at, 1)
    if count:
        packet.pages, at = _PAGES.unpack_from(data, at), at + _PAGES.size
    count, at = _count(data, at, 1, aligned=False)
    if count:
        samples, size = _SKETCH.unpack_from(data, at)
        at += _SKETCH.size
        values = data[at : at + size]
        floats, at = _count(data, at + size + -size % 4, len(data), aligned=False)
        packet.sketch, at = Sketch(samples, values, data[at : at + 4 * floats]), at + 4 * floats
    count, at = _count(data, at, 1)
    if count:
        packet.table = read_table(data[at:])


def _checked(packet: Packet, fleet: Fleet) -> Packet:
    if sketch := packet.sketch:
        size = fleet.measurement.size
        lengths = (0, 4 * size) if fleet.as_published else (size, 0)
        if (len(sketch.values), len(sketch.floats)) != lengths:
            raise BadPacket("wrong length", packet.sender)
        tame = not sketch.floats or np.abs(np.frombuffer(sketch.floats, "<f4")).max() <= 1
        if not (tame and 1 <= sketch.samples <= MAX_SAMPLES):
            raise BadPacket("NaN or out of range", packet.sender)
    if packet.table and len(packet.table.rows) > fleet.max_rows:
        raise BadPacket("wrong length", packet.sender)
    misfiled = packet.entry and packet.entry.priority != packet.priority
    if misfiled or (packet.plan is Plan.ROSTER and not fleet.allows_roster):
        raise BadPacket("malformed", packet.sender)
    return packet


def _count(data: bytes, at: int, most: int, aligned: bool = True) -> tuple[int, int]:
    """A sequence's length, and where its first element starts."""
    (count,) = _COUNT.unpack_from(data, at)
    if count > most:
        raise BadPacket("wrong length")
    return count, at + _COUNT.size + (at % 8 if count and aligned else 0)


def _entry(data: bytes, at: int) -> Entry:
    entry = Entry._make(_ENTRY.unpack_from(data, at))
    if not (math.hypot(entry.x, entry.y) <= MAX_LENGTH and entry.coalition >= NO_COALITION):
        raise BadPacket("NaN or out of range")
    return entry


def _aligned(data: bytes, count: int) -> bytes:
    """With a sequence's length, and the padding before elements that hold 8-byte numbers."""
    return data + _COUNT.pack(count) + bytes(len(data) % 8)


def _with_entries(data: bytes, entries: Iterable[Entry]) -> bytes:
    packed = [_ENTRY.pack(*entry) for entry in entries]
    return _aligned(data, len(packed)) + b"".join(packed)
