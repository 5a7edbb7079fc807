"""Which of the packets that reach one robot it acts on. Invariants:

1. Each is admitted, or dropped and counted under its cause. Only the robot's own are not counted.
2. A packet is admitted once, however its copies are ordered, unless they are many steps apart.
3. Memory is bounded, however many peers there claim to be.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence

from csclust_ros.errors import BadPacket
from csclust_ros.protocol.packet import Packet
from csclust_ros.protocol.parts import Assembler
from csclust_ros.protocol.wire import completed

MAX_RATE = 16  # [packets of one peer in a step] it may step five times as fast, and links bunch up
MEMORY_STEPS = 20  # a packet is remembered for one to two of these, longer than a bridge echoes
MAX_REMEMBERED = 50_000  # packets
MAX_COMPLAINTS = 256
NAMESAKE = "another robot has the same id"


class PacketFilter:
    __slots__ = (
        *("_assembler", "_complained", "_name", "_older", "_recent", "_since"),
        *("complaints", "dropped"),
    )

    def __init__(self, name: str) -> None:
        self.dropped: dict[str, int] = {}  # by cause
        self.complaints: list[str] = []  # for the log: a line for each peer and cause, ever
        self._name = name
        self._complained: dict[str, None] = {}
        self._recent: dict[int, None] = {}  # a dict of keys is smaller than a set
        self._older: dict[int, None] = {}
        self._since, self._assembler = 0, Assembler()

    def admit(self, heard: Sequence[Packet | BadPacket], priority: int, step: int) -> list[Packet]:
        """`priority` and `step` are the robot's own."""
        if step - self._since >= MEMORY_STEPS or len(self._recent) > MAX_REMEMBERED:
            self._older, self._recent, self._since = self._recent, {}, step
        recent, older, name, admitted = self._recent, self._older, self._name, []
        for packet in heard:
            if isinstance(packet, BadPacket):
                self._drop(packet.sender, packet.cause)
            elif packet.sender == name:
                if packet.priority != priority:
                    self._drop(name, NAMESAKE)
            elif packet.key in recent or packet.key in older:
                # Bridges echo, which is no one's fault.
                self.dropped["duplicate"] = self.dropped.get("duplicate", 0) + 1
            else:
                recent[packet.key] = None
                if packet.part and packet.part.total > 1:
                    admitted += self._assembled(packet)
                else:
                    admitted.append(packet)
        return self._without_floods(admitted) if len(admitted) > MAX_RATE else admitted

    def take_complaints(self) -> list[str]:
        lines, self.complaints = self.complaints, []
        return lines

    def _assembled(self, packet: Packet) -> list[Packet]:
        try:
            return [completed(packet, self._assembler)]
        except BadPacket as fault:
            self._drop(packet.sender, fault.cause)
            return []

    def _without_floods(self, packets: list[Packet]) -> list[Packet]:
        senders = [packet.sender for packet in packets]
        if len(senders) - len(set(senders)) < MAX_RATE:
            return packets
        flooding = {sender for sender, count in Counter(senders).items() if count > MAX_RATE}
        for sender in filter(flooding.__contains__, senders):
            self._drop(sender, "too fast")
        return [packet for packet in packets if packet.sender not in flooding]

    def _drop(self, sender: str, cause: str) -> None:
        self.dropped[cause] = self.dropped.get(cause, 0) + 1
        line = f"dropping packets from {repr(sender) if sender else 'an unnamed peer'}: {cause}"
        if line not in self._complained and len(self._complained) < MAX_COMPLAINTS:
            self._complained[line] = None
            self.complaints.append(line)
