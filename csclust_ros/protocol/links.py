"""Whether a robot's links last, which it tells from how often it hears the same sender again.

This is capture and recapture. If senders are drawn from a pool of n robots, a packet comes from one
of k known senders with chance k / n. On a radio or a LAN the pool is the robot's neighbourhood. On
links that are redrawn for each packet it is the whole fleet, and a large one's roster is dear.
"""

from __future__ import annotations

from collections.abc import Sequence

from csclust_ros.protocol.packet import Packet

SMALL_POOL = 300  # [robots] a roster of fewer is affordable on any links
LOSSY_POOL = 8  # [neighbours heard at once] a lasting pool looks this large under heavy loss
LOYALTY = {None: 1.0, True: 2.0, False: 0.5}  # of those limits, by the last round's verdict
# The returns beyond those expected of a pool at the limit, at which the robot is sure either way.
# A wrong yes costs a large fleet fifteen times the traffic, so it takes more.
SURE_OF_LASTING, SURE_OF_PASSING = 4.0, -2.0
MAX_KNOWN = 8192  # senders: a bound on memory
MAX_SURPLUS = 8.0  # old evidence must not outweigh a change of links for long


class LinkWatch:
    __slots__ = ("_known", "_surplus", "lasted")

    def __init__(self) -> None:
        self.lasted: bool | None = None  # according to the last table
        self._known: set[int] = set()  # senders in this round
        self._surplus = 0.0

    @property
    def verdict(self) -> bool | None:
        """None while there is neither enough evidence nor a last table."""
        in_doubt = SURE_OF_PASSING < self._surplus < SURE_OF_LASTING
        return self.lasted if in_doubt else self._surplus > 0

    @property
    def best_guess(self) -> bool:
        """For when no more evidence comes. A robot that hears next to no one has a small fleet."""
        return self._surplus > SURE_OF_LASTING / 2 or len(self._known) < SURE_OF_LASTING

    def start_round(self) -> None:
        self._known = set()

    def hear(self, packets: Sequence[Packet], degree: int) -> None:
        known = self._known = self._known if len(self._known) < MAX_KNOWN else set()
        known.update([packet.priority for packet in packets if packet.entry])
        # A first packet is never a return, so it is no evidence.
        later = [packet.priority for packet in packets if not packet.entry]
        pool = LOYALTY[self.lasted] * max(SMALL_POOL, LOSSY_POOL * max(degree, len(packets)))
        surplus = self._surplus + sum([p in known for p in later]) - len(later) * len(known) / pool
        self._surplus = min(max(surplus, -MAX_SURPLUS), MAX_SURPLUS)
        known.update(later)
