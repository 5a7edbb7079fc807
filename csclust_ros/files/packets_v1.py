"""Reads the packets of format 1 in a bag, as the packets of today that say the same."""

from __future__ import annotations

import struct

import numpy as np

from csclust_ros.errors import BadPacket
from csclust_ros.protocol.answer import Decoded
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.measurement import FourierMeasurement
from csclust_ros.protocol.packet import WRAP, Entry, Packet, Plan
from csclust_ros.protocol.table import NO_COALITION, Table

MARGIN = 0.01  # [arena sides] by which a robot of that format stayed with its coalition
POINT_SIZE = 4  # a sketch this short held the phases of its sender's point
_HEADER, _COUNT = struct.Struct("<4x5I2HI"), struct.Struct("<I")
_SKETCH, _TABLE = struct.Struct("<2fI"), struct.Struct("<2fiI")
_ROW = np.dtype([("id", "<i4"), ("centre", "<f4", 2), ("share", "<f4")])


def read_packet(data: bytes, fleet: Fleet) -> Packet | BadPacket:
    """It keeps what a recording is read for: points, whole estimates and tables."""
    try:
        return _read(data, fleet)
    except (struct.error, ValueError, IndexError, OverflowError, BadPacket):
        return BadPacket("malformed")


def _read(data: bytes, fleet: Fleet) -> Packet:
    settings, boot, sequence, number, *_, length = _HEADER.unpack_from(data)
    if settings != fleet.digest_of(1):
        raise ValueError("it is of another fleet")
    sender = data[_HEADER.size : _HEADER.size + length - 1].decode()
    header = (settings, boot, (sequence - 1) % WRAP, number, boot)
    packet = Packet(*header, Plan.QUICK_SKETCH, False, 0, 0, 0, boot, sender)
    packet.key = boot * WRAP + sequence
    at = _HEADER.size + length + -length % 4
    (sketches,), at = _COUNT.unpack_from(data, at), at + _COUNT.size
    if sketches:
        (scale, weight, size), at = _SKETCH.unpack_from(data, at), at + _SKETCH.size
        values, at = np.frombuffer(data, np.int8, size, at) * scale, at + size + -size % 4
        (floats,), at = _COUNT.unpack_from(data, at), at + _COUNT.size
        values, at = np.r_[values, np.frombuffer(data, "<f4", floats, at)], at + 4 * floats
        if not (np.abs(values) <= 1.01).all():
            raise ValueError("its sketch is out of range")
        if weight <= 0:  # or it is a partial sum
            _add_sketch(packet, values, fleet)
    if _COUNT.unpack_from(data, at)[0]:
        packet.table = _table(data[at + _COUNT.size :], fleet)
    return packet


def _add_sketch(packet: Packet, values: np.ndarray, fleet: Fleet) -> None:
    measurement = fleet.measurement
    if len(values) == measurement.size:
        packet.estimate = values.astype(np.float32).tobytes()
    elif len(values) == POINT_SIZE and isinstance(measurement, FourierMeasurement):
        # Phases wrap round, so the point is the one nearest the arena's middle.
        turns, middle = np.arctan2(values[2:], values[:2]) / (2 * np.pi), measurement.extent / 2
        unit = middle + ((turns - middle / measurement.period + 0.5) % 1 - 0.5) * measurement.period
        x, y = fleet.arena.from_unit(unit).tolist()
        packet.entry = Entry(x, y, packet.priority, NO_COALITION)
        packet.estimate = fleet.measure((x, y)).tobytes()


def _table(data: bytes, fleet: Fleet) -> Table:
    reach, _, _, count = _TABLE.unpack_from(data)
    rows = np.frombuffer(data, _ROW, count, _TABLE.size)
    if not ((rows["share"] >= 0) & (rows["share"] <= 1)).all():
        raise ValueError("a share is out of range")
    decoded = Decoded(
        fleet.arena.from_unit(rows["centre"]), rows["share"], reach * fleet.arena.side
    )
    return decoded.table(rows["id"].tolist())
