"""What one robot tells its neighbours in one step. msg/Packet.msg describes each field."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from csclust_ros.errors import InputError
from csclust_ros.protocol.arena import Point
from csclust_ros.protocol.orders import Orders
from csclust_ros.protocol.parts import Part
from csclust_ros.protocol.table import Table

MAX_NAME_BYTES = 64
WRAP = 2**32  # of priorities, and of sequence and round numbers
PAGES = 32  # that a roster is compared by; each holds about a packet's worth of the fullest
MAX_RELAYED = 43  # plain entries that fit a datagram of 1200 bytes beside the longest header
HEADER_SCALARS = 12


class Plan(IntEnum):
    """What the round's leader makes its table from. Within a round it only ever rises."""

    QUICK_SKETCH = 0  # neighbours are ever new, so a few steps of averaging reach the whole fleet
    SETTLED_SKETCH = 1  # links last but a roster is not allowed, so averaging goes on to its end
    ROSTER = 2


class Duty(NamedTuple):
    """What a robot can do for a team, and what it is doing."""

    skills: int = 0  # a bit for each skill that the orders name
    available: bool = True
    drives: bool = False  # its goals are on
    settling: bool = False  # the fleet is still booting, so its team is not yet one to keep
    goal: Point | None = None


PLAIN = Duty()  # which is not sent


class Entry(NamedTuple):
    """One robot's line in the roster. It is frozen for the round."""

    x: float  # blurred
    y: float
    priority: int
    coalition: int
    name: str = ""  # empty if it was relayed without
    duty: Duty = PLAIN


class Sketch(NamedTuple):
    samples: float
    values: bytes  # int8 in 127ths, or else
    floats: bytes = b""  # float32, with preset paper


@dataclass(slots=True)
class Packet:
    settings: int
    priority: int
    sequence: int
    round: int
    leader: int
    plan: Plan
    moved: bool
    roster_digest: int
    table_digest: int
    stamp: int
    asked: int
    sender: str
    entry: Entry | None = None
    relayed: dict[int, Entry] | None = None
    pages: tuple[int, ...] = ()
    sketch: Sketch | None = None
    part: Part | None = None
    # What that part makes, once all the others have come too:
    table: Table | None = field(default=None, compare=False)
    orders: Orders | None = field(default=None, compare=False)
    # Worked out once when the datagram is read, for all the robots of a host:
    key: int = field(default=0, compare=False)  # the same for all copies of this packet
    estimate: bytes = field(default=b"", compare=False)  # float32: its sketch or its measurement
    samples: float = field(default=0.0, compare=False)  # behind the estimate: 1 in a first packet
    size: int = field(default=0, compare=False)  # [bytes]

    @property
    def entries(self) -> list[Entry]:
        return [self.entry] if self.entry else list(self.relayed.values()) if self.relayed else []

    @property
    def scalars(self) -> int:
        """Logical values, however they are packed. In orders or a long table, each byte is one."""
        count = HEADER_SCALARS + len(self.pages)
        if entries := self.entries:
            named = bool(self.relayed) and any(entry.name for entry in entries)
            count += len(entries) * (4 + named + 7 * any([e.duty != PLAIN for e in entries]))
        if sketch := self.sketch:
            count += 1 + len(sketch.values) + len(sketch.floats) // 4
        if self.part:
            count += 4 + (self.table.scalars if self.table else len(self.part.data))
        return count


def rounds_ahead(theirs: int, ours: int) -> int:
    """Negative when behind. Numbers wrap round, so none is the highest and can stall a fleet."""
    return (theirs - ours + WRAP // 2) % WRAP - WRAP // 2


def check_id(name: str) -> None:
    if not 0 < len(name.encode()) <= MAX_NAME_BYTES or "\0" in name:
        raise InputError(f"robot_id = {name!r}, but it must have 1 to {MAX_NAME_BYTES} bytes")
