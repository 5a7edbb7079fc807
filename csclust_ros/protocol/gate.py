"""The one place where bytes from the network are checked. Invariants:

1. No datagram raises: it is admitted, or dropped and counted under its cause.
2. A packet is admitted at most once, in whatever order its copies arrive.
3. Memory is bounded, however many peers there claim to be.
"""

from __future__ import annotations

import zlib
from collections import Counter, OrderedDict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from csclust_ros.errors import BadPacket
from csclust_ros.protocol.charter import Charter
from csclust_ros.protocol.measurement import Measurement
from csclust_ros.protocol.packet import Packet, unpack_table

MAX_RATE = 4  # packets per step; a sound peer sends at most one
MAX_BURST = 16
REORDER_WINDOW = 64
MAX_COMPLAINTS = 256
MAX_WEIGHT = 1e9
MAX_VOICES = 4
OTHER_SETTINGS = "other settings"


class Batch:
    """Admitted packets as columns."""

    def __init__(self, packets: list[Packet], measurement: Measurement) -> None:
        self.packets = packets
        numbers = np.array([packet[1:7] for packet in packets], np.int64).reshape(-1, 6)
        self.boot, self.sequence, self.round, self.ticket, self.hops, self.depth = numbers.T
        self.sender = np.array([zlib.crc32(p.sender.encode()) for p in packets], np.int64)
        self.has_table = np.array([bool(p.table) for p in packets], bool)
        weights = np.array([p.weight for p in packets], np.float32)
        self.weight = np.maximum(weights, 0)  # of a partial mean
        self.voices = 1 - np.minimum(weights, 0)  # the neighbours that an estimate counts for
        self.sketches = np.zeros((len(packets), measurement.size), np.float32)
        lengths = np.array([len(p.values) for p in packets], np.int64)
        self.has_sketch = lengths > 0
        for length in set(lengths.tolist()) - {0}:
            rows = np.flatnonzero(lengths == length)
            self.sketches[rows] = measurement.expand(_numbers([packets[row] for row in rows]))


def _numbers(alike: list[Packet]) -> np.ndarray:
    packed = b"".join([p.values for p in alike])
    if not alike[0].scale:
        return np.frombuffer(packed, "<f4").reshape(len(alike), -1)
    scales = np.array([p.scale for p in alike], np.float32)[:, None]
    return np.frombuffer(packed, np.int8).reshape(len(alike), -1) * scales


@dataclass(frozen=True, slots=True)
class Deliveries:
    """Robot `receivers[i]` heard packet `indices[i]` of the batch."""

    batch: Batch
    receivers: np.ndarray
    indices: np.ndarray

    def where(self, keep: np.ndarray) -> Deliveries:
        if keep.all():
            return self
        return Deliveries(self.batch, self.receivers[keep], self.indices[keep])


@dataclass(slots=True)
class _Peer:
    newest: int
    heard_at: float
    seen: int = 0  # bit i: sequence number newest - i has been admitted
    allowance: float = MAX_BURST

    def is_new(self, sequence: int) -> bool:
        ahead = (sequence - self.newest + 2**31) % 2**32 - 2**31
        if abs(ahead) >= REORDER_WINDOW:
            # Starting afresh means that one wild number cannot shut a peer out.
            self.newest, self.seen, ahead = sequence, 0, 0
        elif ahead > 0:
            self.newest, self.seen, ahead = sequence, (self.seen << ahead) % 2**REORDER_WINDOW, 0
        if self.seen >> -ahead & 1:
            return False
        self.seen |= 1 << -ahead
        return True


class Gate:
    def __init__(self, charter: Charter, max_peers: int) -> None:
        self.dropped: Counter[str] = Counter()
        self._charter = charter
        self._max_peers = max_peers
        self._peers: OrderedDict[tuple[str, int], _Peer] = OrderedDict()
        self._complained: set[tuple[str, str]] = set()
        self._complaints: list[str] = []

    def admit(self, datagrams: Iterable[bytes], now: float) -> list[Packet]:
        """The sound packets among `datagrams`. `now` is in steps, on the receiver's own clock."""
        candidates = []
        for datagram in datagrams:
            try:
                packet = Packet.from_bytes(datagram)
            except BadPacket as fault:
                self.drop(fault.sender, fault.cause)
                continue
            if cause := self._fault(packet):
                self.drop(packet.sender, cause)
            elif (peer := self._peer(packet, now)).is_new(packet.sequence):
                peer.allowance += MAX_RATE * (now - peer.heard_at) - 1
                peer.heard_at = now
                candidates.append((packet, peer))
            else:
                self.dropped["duplicate"] += 1  # bridges echo, which is no one's fault
        admitted = []
        for packet, peer in candidates:
            # A flooding peer stays in debt, so none of its packets passes until it slows down.
            peer.allowance = min(max(peer.allowance, -MAX_BURST), MAX_BURST)
            if peer.allowance < 0:
                self.drop(packet.sender, "too fast")
            else:
                admitted.append(packet)
        return admitted

    def drop(self, sender: str, cause: str) -> None:
        self.dropped[cause] += 1
        if (sender, cause) not in self._complained and len(self._complained) < MAX_COMPLAINTS:
            self._complained.add((sender, cause))
            peer = repr(sender) if sender else "an unnamed peer"
            self._complaints.append(f"dropping packets from {peer}: {cause}")

    def losses(self, since: float) -> dict[str, float]:
        """For each peer heard since then, the share of its latest packets that never came."""
        return {
            sender: 1 - peer.seen.bit_count() / peer.seen.bit_length()
            for (sender, _), peer in self._peers.items()
            if peer.heard_at >= since
        }

    def take_complaints(self) -> list[str]:
        """Lines for the log: one for each peer and cause, ever."""
        lines, self._complaints = self._complaints, []
        return lines

    def _fault(self, packet: Packet) -> str:
        if packet.settings != self._charter.digest:
            return OTHER_SETTINGS
        if packet.values:
            if packet.length not in self._charter.measurement.lengths:
                return "wrong length"
            if self._charter.as_published:
                sound = not packet.scale and np.abs(np.frombuffer(packet.values, "<f4")).max() <= 1
            else:
                sound = 0 < packet.scale <= 1.001 / 127
            if not (sound and 1 - MAX_VOICES <= packet.weight <= MAX_WEIGHT):
                return "NaN or out of range"
        if packet.table:
            try:
                unpack_table(packet.table, self._charter.capacity)
            except BadPacket as fault:
                return fault.cause
        return ""

    def _peer(self, packet: Packet, now: float) -> _Peer:
        key = (packet.sender, packet.boot)
        peer = self._peers.pop(key, None) or _Peer(packet.sequence, now)
        self._peers[key] = peer
        if len(self._peers) > self._max_peers:
            self._peers.popitem(last=False)
        return peer
