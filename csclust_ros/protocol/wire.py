"""msg/Packet.msg as bytes: the little-endian CDR that ROS itself would make of it.

Nodes publish and take these bytes raw, which is several times faster than message objects and gives
the simulator the very same packets without ROS. Whatever can be checked of a datagram by itself is
checked here. What depends on who receives it is left to packet_filter.py.
"""

from __future__ import annotations

import math
import struct
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate

import numpy as np

from csclust_ros.errors import BadPacket
from csclust_ros.protocol.averaging import MAX_SAMPLES
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.order_format import unpack_orders
from csclust_ros.protocol.orders import MAX_SKILLS
from csclust_ros.protocol.packet import (
    MAX_NAME_BYTES,
    MAX_RELAYED,
    PAGES,
    PLAIN,
    WRAP,
    Duty,
    Entry,
    Packet,
    Plan,
    Sketch,
)
from csclust_ros.protocol.parts import MAX_PARTS, PART_BYTES, Assembler, Kind, Part
from csclust_ros.protocol.table import MAX_LENGTH, NO_COALITION, read_table

OTHER_SETTINGS = "other settings"
LITTLE_ENDIAN = b"\x00\x01\x00\x00"  # CDR's first four bytes, which alignment does not count
_HEADER = struct.Struct("<4s5IB?2x3QI")
_COUNT = struct.Struct("<I")
_ENTRY, _DUTY = struct.Struct("<2dIi"), struct.Struct("<2dI4?")
_PAGES, _SKETCH, _PART = struct.Struct(f"<{PAGES}Q"), struct.Struct("<fI"), struct.Struct("<3BxII")
_ABSENT, _PRESENT = _COUNT.pack(0), _COUNT.pack(1)
_NO_ENTRIES = 4 * _ABSENT  # no entry, none relayed, no duties and no names
_PLANS, _KINDS = tuple(Plan), tuple(Kind)


def to_bytes(packet: Packet) -> bytes:
    data = _HEADER.pack(
        *(LITTLE_ENDIAN, packet.settings, packet.priority, packet.sequence, packet.round),
        *(packet.leader, packet.plan, packet.moved, packet.roster_digest, packet.table_digest),
        *(packet.stamp, packet.asked),
    )
    data += _text(packet.sender)
    data = _with_entries(data, packet) if packet.entry or packet.relayed else data + _NO_ENTRIES
    data = _with(data, [_PAGES.pack(*packet.pages)]) if packet.pages else data + _ABSENT
    if sketch := packet.sketch:
        data += _PRESENT + _SKETCH.pack(sketch.samples, len(sketch.values)) + sketch.values
        data += bytes(-len(data) % 4) + _COUNT.pack(len(sketch.floats) // 4) + sketch.floats
    else:
        data += _ABSENT
    part = packet.part
    return data + (
        _PRESENT + _PART.pack(*part[:4], len(part.data)) + part.data if part else _ABSENT
    )


def entries_that_fit(entries: list[Entry]) -> int:
    """How many of the first one packet can relay. If one has a duty or a name, all are sent one."""
    size = _ENTRY.size + _DUTY.size * any(entry.duty != PLAIN for entry in entries)
    named = any(entry.name for entry in entries)
    ends = accumulate(size + (len(_text(entry.name)) if named else 0) for entry in entries)
    return sum(end <= MAX_RELAYED * _ENTRY.size for end in ends)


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


def completed(packet: Packet, assembler: Assembler) -> Packet:
    """For one of several parts: a copy of its packet with the whole, if no more are missing."""
    if (part := packet.part) and (whole := assembler.add(part)) is not None:
        packet = replace(packet)
        _read_whole(packet, part, whole)
    return packet


def from_bytes(data: bytes, settings: int | None = None) -> Packet:
    """A packet with other `settings` is not read on, since it may be of another format."""
    sender, cause = "", "malformed"
    try:
        if data[:2] != LITTLE_ENDIAN[:2]:
            raise BadPacket(cause)
        if settings not in (None, _COUNT.unpack_from(data, len(LITTLE_ENDIAN))[0]):
            cause = OTHER_SETTINGS
        _, *header = _HEADER.unpack_from(data)
        sender, at = _read_text(data, _HEADER.size)
        if cause == OTHER_SETTINGS or not sender:
            raise BadPacket(cause)
        packet = Packet(*header, sender)  # type: ignore[call-arg]
        packet.plan, packet.size = _PLANS[packet.plan], len(data)
        packet.key = packet.priority * WRAP + packet.sequence
        _read_rest(packet, data, _read_entries(packet, data, at))
    except (struct.error, ValueError, IndexError):
        raise BadPacket(cause, sender) from None
    except BadPacket as fault:
        raise BadPacket(fault.cause, sender) from None
    return packet


def _with_entries(data: bytes, packet: Packet) -> bytes:
    entries = packet.entries
    packed = [_ENTRY.pack(*entry[:4]) for entry in entries]
    data = _with(data, packed) + _ABSENT if packet.entry else _with(data + _ABSENT, packed)
    duties = [entry.duty for entry in entries]
    plain = duties.count(PLAIN) == len(duties)
    data = data + _ABSENT if plain else _with(data, list(map(_pack_duty, duties)))
    names = [entry.name for entry in entries] if packet.relayed else ()
    return data + (_COUNT.pack(len(names)) + b"".join(map(_text, names)) if any(names) else _ABSENT)


def _read_entries(packet: Packet, data: bytes, at: int) -> int:
    if data.startswith(_NO_ENTRIES, at):
        return at + len(_NO_ENTRIES)
    own, at = _items(data, at, 1, _ENTRY)
    relayed, at = _items(data, at, 0 if own else MAX_RELAYED, _ENTRY)
    duties, at = _items(data, at, MAX_RELAYED, _DUTY)
    count, at = _count(data, at, len(relayed), aligned=False)
    if not (rows := own or relayed):
        return at
    names = [packet.sender] * len(own)
    for _ in range(count):
        name, at = _read_text(data, at)
        names.append(name)
    columns = names or [""] * len(rows), map(_duty, duties) if duties else [PLAIN] * len(rows)
    entries = [Entry(*row, name, duty) for row, name, duty in zip(rows, *columns, strict=True)]  # type: ignore[call-arg]
    if not all(math.hypot(x, y) <= MAX_LENGTH and c >= NO_COALITION for x, y, _, c in rows):
        raise BadPacket("NaN or out of range")
    if own:
        packet.entry = entries[0]
    else:
        packet.relayed = {entry.priority: entry for entry in entries}
    return at


def _read_rest(packet: Packet, data: bytes, at: int) -> None:
    pages, at = _items(data, at, 1, _PAGES)
    packet.pages = pages[0] if pages else ()
    count, at = _count(data, at, 1, aligned=False)
    if count:
        samples, size = _SKETCH.unpack_from(data, at)
        at += _SKETCH.size
        values = data[at : at + size]
        floats, at = _count(data, at + size + -size % 4, len(data), aligned=False)
        packet.sketch, at = Sketch(samples, values, data[at : at + 4 * floats]), at + 4 * floats
    count, at = _count(data, at, 1, aligned=False)
    if count:
        (kind, number, total, checksum, size), at = _PART.unpack_from(data, at), at + _PART.size
        if not (number < total <= MAX_PARTS and size <= min(PART_BYTES, len(data) - at)):
            raise BadPacket("wrong length")
        packet.part = Part(_KINDS[kind], number, total, checksum, data[at : at + size])
        if total == 1:
            _read_whole(packet, packet.part, packet.part.data)


def _read_whole(packet: Packet, part: Part, whole: bytes) -> None:
    if part.kind is Kind.ORDERS:
        packet.orders = unpack_orders(whole)
        if packet.orders.stamp != packet.stamp:
            raise BadPacket("malformed")
    else:
        packet.table = read_table(whole)


def _checked(packet: Packet, fleet: Fleet) -> Packet:
    if sketch := packet.sketch:
        size = fleet.measurement.size
        lengths = (0, 4 * size) if fleet.as_published else (size, 0)
        if (len(sketch.values), len(sketch.floats)) != lengths:
            raise BadPacket("wrong length", packet.sender)
        tame = not sketch.floats or np.abs(np.frombuffer(sketch.floats, "<f4")).max() <= 1
        if not (tame and 1 <= sketch.samples <= MAX_SAMPLES):
            raise BadPacket("NaN or out of range", packet.sender)
    misfiled = packet.entry and packet.entry.priority != packet.priority
    if misfiled or ((packet.plan is Plan.ROSTER or packet.stamp) and not fleet.allows_roster):
        raise BadPacket("malformed", packet.sender)
    return packet


def _add_estimates(packets: list[Packet], fleet: Fleet) -> None:
    """A first packet stands for its sender's measurement, which follows from its point."""
    if firsts := [(packet, packet.entry) for packet in packets if packet.entry]:
        points = fleet.arena.to_unit(np.array([entry[:2] for _, entry in firsts]))
        for (packet, entry), values in zip(firsts, fleet.measurement.of(points), strict=True):
            packet.samples, packet.estimate = 1.0, values.tobytes() * entry.duty.available
    for packet in packets:
        if sketch := packet.sketch:
            values = np.frombuffer(sketch.values, np.int8) / np.float32(127)
            packet.samples, packet.estimate = sketch.samples, sketch.floats or values.tobytes()


def _pack_duty(duty: Duty) -> bytes:
    return _DUTY.pack(*duty.goal or (0, 0), *duty[:4], duty.goal is not None)


def _duty(values: tuple) -> Duty:
    x, y, skills, available, drives, settling, has_goal = values
    if not (math.hypot(x, y) <= MAX_LENGTH and skills < 2**MAX_SKILLS):
        raise BadPacket("NaN or out of range")
    return Duty(skills, available, drives, settling, (x, y) if has_goal else None)


def _count(data: bytes, at: int, most: int, aligned: bool = True) -> tuple[int, int]:
    """A sequence's length, and where its first element starts."""
    (count,) = _COUNT.unpack_from(data, at)
    if count > most:
        raise BadPacket("wrong length")
    return count, at + _COUNT.size + (at % 8 if count and aligned else 0)


def _items(data: bytes, at: int, most: int, form: struct.Struct) -> tuple[list[tuple], int]:
    if data.startswith(_ABSENT, at):
        return [], at + _COUNT.size
    count, at = _count(data, at, most)
    end = at + count * form.size
    return [form.unpack_from(data, start) for start in range(at, end, form.size)], end


def _with(data: bytes, items: list[bytes]) -> bytes:
    """And a sequence: its length, the padding before elements of 8-byte numbers, and those."""
    return data + _COUNT.pack(len(items)) + bytes(len(data) % 8 * bool(items)) + b"".join(items)


@lru_cache(maxsize=8192)
def _text(text: str) -> bytes:
    encoded = text.encode() + b"\0"
    return _COUNT.pack(len(encoded)) + encoded + bytes(-len(encoded) % 4)


def _read_text(data: bytes, at: int) -> tuple[str, int]:
    (length,), at = _COUNT.unpack_from(data, at), at + _COUNT.size
    if not 0 < length <= MAX_NAME_BYTES + 1:
        raise ValueError("a name has no end, or is too long")
    return data[at : at + length - 1].decode(), at + length + -length % 4
