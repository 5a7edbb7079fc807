"""One robot over any transport: bytes in, bytes out, and a record of whom it hears."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from csclust_ros.protocol.answer import Status
from csclust_ros.protocol.arena import Point
from csclust_ros.protocol.packet import Packet, rounds_ahead
from csclust_ros.protocol.robot import Robot
from csclust_ros.protocol.shortfalls import shortfalls
from csclust_ros.protocol.wire import read_packets, to_bytes

MAX_PEERS = 8192
RECENT_STEPS = 50  # longer than a round at rest, in which every neighbour speaks
LOSS_WINDOW = 64  # [packets]


@dataclass(slots=True)
class _Peer:
    priority: int
    newest: int  # sequence number
    heard_at: int = 0  # [steps]
    came: int = 0  # bit i: packet newest - i has

    def note(self, sequence: int) -> None:
        ahead = rounds_ahead(sequence, self.newest)
        if abs(ahead) >= LOSS_WINDOW:
            self.newest, self.came = sequence, 1
        elif ahead > 0:
            self.newest, self.came = sequence, (self.came << ahead | 1) % 2**LOSS_WINDOW
        else:
            self.came |= 1 << -ahead


class Endpoint:
    def __init__(self, robot: Robot) -> None:
        self.robot = robot
        self._peers: dict[str, _Peer] = {}  # only for reports: the protocol does not use it

    def step(self, position: Point | None, datagrams: Iterable[bytes]) -> bytes | None:
        heard = read_packets(datagrams, self.robot.fleet)
        sent = self.robot.step(position, heard)
        for packet in heard:
            if isinstance(packet, Packet) and packet.sender != self.robot.name:
                self._note(packet)
        return to_bytes(sent) if sent else None

    def neighbours(self) -> dict[str, float]:
        """For each peer heard lately, the share of its latest packets that never came."""
        return {
            name: 1 - peer.came.bit_count() / peer.came.bit_length()
            for name, peer in self._peers.items()
            if self.robot.steps - peer.heard_at <= RECENT_STEPS
        }

    def silent(self) -> dict[str, int]:
        """Former neighbours, the last to be heard first, with the steps since then."""
        ages = ((name, self.robot.steps - peer.heard_at) for name, peer in self._peers.items())
        return dict(reversed([(name, age) for name, age in ages if age > RECENT_STEPS]))

    def shortfalls(self) -> list[str]:
        """Warnings of what the fleet lacks to do as it was asked."""
        decided = self.robot.decision()
        if not decided.table or decided.status is Status.ALONE:
            return []
        return shortfalls(decided.table, decided.orders, self.robot.fleet)

    def _note(self, packet: Packet) -> None:
        peer = self._peers.pop(packet.sender, None)
        if peer is None or peer.priority != packet.priority:
            peer = _Peer(packet.priority, packet.sequence)
        peer.note(packet.sequence)
        peer.heard_at, self._peers[packet.sender] = self.robot.steps, peer
        if len(self._peers) > MAX_PEERS:
            del self._peers[next(iter(self._peers))]
