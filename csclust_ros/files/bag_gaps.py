"""The packets that a bag lacks, as their senders' sequence numbers show.

A recorder finds each robot a little late, and on a radio it loses packets like any other listener.
"""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence

from csclust_ros.protocol.packet import WRAP, Packet, rounds_ahead


class Gaps:
    def __init__(self, packets: Sequence[Packet]) -> None:
        """`packets` are in the order of their recording."""
        self.has_losses = False  # of a robot that it had already found
        self._found_in: dict[str, int] = {}  # the round, for senders whose start it missed
        self._missed: defaultdict[int, set[str]] = defaultdict(set)  # senders, by round
        self._lowest: dict[int, int] = {}  # of their priorities
        rounds, last = sorted({packet.round for packet in packets}), dict[str, Packet]()
        for packet in packets:
            before = last.get(packet.sender)
            if before and packet.sequence < before.sequence:
                if packet.priority == before.priority:  # overtaken on the way
                    continue
                before = None  # it has booted again
            last[packet.sender] = packet
            if before and packet.sequence > before.sequence + 1:
                self.has_losses, since = True, before.round
            elif packet.sequence and not before:
                self._found_in.setdefault(packet.sender, packet.round)
                since = packet.round - packet.sequence  # it speaks at least once in a round
            else:
                continue
            for number in rounds[bisect_left(rounds, since) : bisect_right(rounds, packet.round)]:
                self._missed[number].add(packet.sender)
                self._lowest[number] = min(packet.priority, self._lowest.get(number, WRAP))

    def is_whole(self, round: int) -> bool:
        return round not in self._missed

    def hide(self, round: int, robot: str, leader: int) -> bool:
        """Whether they may hold what a robot decided by: its own packets, or the leader's table.

        `leader` is the lowest priority that the round's packets name. A lower one may have led.
        """
        is_early = robot in self._found_in and rounds_ahead(self._found_in[robot], round) >= 0
        is_missed = robot in self._missed.get(round, ())
        return is_early or is_missed or self._lowest.get(round, WRAP + 1) <= leader
