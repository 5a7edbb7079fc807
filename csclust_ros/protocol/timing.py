"""How long a robot waits, in its own steps. It has no clock, and learns the pace of its links.

`degree` is the number of neighbours, and `quiet` the steps since the robot last learnt something.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from csclust_ros.protocol.packet import Packet
    from csclust_ros.protocol.round import Round

REST_STEPS = 28  # with the round itself about 3 s, which bounds how late a death is noticed
LEAST_REST_STEPS = 3  # in which a neighbour that missed the table asks for it and is answered
CALL_STEPS = 6  # that a round lasts at least, before the peer that began it can begin another
GROWTH = 4  # of the chance to speak in each step, so one robot among 1000 speaks within five
ASK_AFTER = 2  # quiet steps; a sound round on one topic never has a longer pause
SKETCH_ASK_AFTER = 6  # a sketch's table needs about this long to be made and to spread
MISSING_STEPS = 18  # the least wait for a robot of the last round: several tries to ask and answer
MISSING_GAPS = 4  # on slow or lossy links, that wait is this many of their longest pauses
EXCHANGE_WAITS = 3  # of those waits, that a slow exchange across a lone link may take
FEW_NEIGHBOURS = 3  # with no more, pauses are too rare to learn from, so loss is counted too
LOSS_MEMORY = 0.95  # from packet to packet
LONGEST_LOSS = 8  # [packets] a longer run is a partition, which says nothing of the link
TABLE_STEPS = 12  # that others wait on top of the leader's longest wait, for its table to come
GAP_MEMORY = 0.97  # from round to round; a long memory, since long pauses are rare
STRETCH_MEMORY = 0.9  # likewise, of the longer deadline after a round that failed
MAX_STRETCH = 16  # so that a robot that is back in a sound fleet does not wait for minutes
MAX_LEADER_STEPS = 300  # for which a leader that is heard but never proposes can hold a round open
MAX_AVERAGING_STEPS = 300  # links that mix more slowly than this need a roster


class Patience:
    __slots__ = ("_came", "_gap", "_lost", "_newest", "_stretch")

    def __init__(self) -> None:
        self._gap = 1.0  # the longest pause, lately, after which something awaited still came
        self._stretch = 1.0
        self._newest: dict[int, int] = {}  # sequence numbers, by priority
        self._came, self._lost = 1.0, 0.0

    def note_gap(self, quiet: int) -> None:
        self._gap = max(self._gap, quiet)

    def note_loss(self, packets: Sequence[Packet]) -> None:
        """For a robot with few neighbours. Among many, one relays what another's link has lost."""
        for packet in packets:
            skipped = packet.sequence - 1 - self._newest.get(packet.priority, packet.sequence)
            self._newest[packet.priority] = packet.sequence
            if skipped >= 0:
                self._came = LOSS_MEMORY * self._came + 1
                self._lost = LOSS_MEMORY * self._lost + min(skipped, LONGEST_LOSS)
        if len(self._newest) > 4 * FEW_NEIGHBOURS:
            self._newest = {}

    def note_round(self, failed: bool) -> None:
        self._gap = max(1.0, GAP_MEMORY * self._gap)
        stretch = self._stretch * (2 if failed else STRETCH_MEMORY)
        self._stretch = min(max(stretch, 1.0), MAX_STRETCH)

    def for_estimates(self) -> float:
        """The quiet after which the averaging is over."""
        return 1 + self._gap

    def for_verdict(self, in_company: bool) -> float:
        """The quiet after which a leader stops listening for whether its links last."""
        return self.for_missing() if in_company else SKETCH_ASK_AFTER

    def for_strangers(self, degree: int, news_age: int) -> float:
        """The quiet after which no unknown robot is expected: all have asked twice by then."""
        return 2 * (ASK_AFTER + math.log(degree, GROWTH)) + self._gap + news_age / 4

    def hears_exchange(self, round: Round) -> bool:
        """Whether neighbours were asking for entries just now, so that more may come.

        It is heeded only for a while, since a neighbour that hears no answer may ask for ever.
        """
        lately = round.age - round.request_age < self.for_strangers(round.degree, 0)
        return (
            round.request_age > 0 and lately and round.quiet < EXCHANGE_WAITS * self.for_missing()
        )

    def for_missing(self) -> float:
        """The quiet after which a robot of the last round is taken to be gone."""
        tries = 1 + self._lost / self._came  # for one packet to get through
        return max(MISSING_STEPS * tries, MISSING_GAPS * self._gap)

    def is_spent(self, round: Round, wants_table: bool) -> bool:
        """Whether to end the round without a table."""
        quiet = round.quiet
        if quiet < SKETCH_ASK_AFTER:
            return False
        if not wants_table:
            return quiet >= SKETCH_ASK_AFTER + self._gap
        # A leader that is still heard may only be slower, so the wait counts from its last word.
        waited = max(min(quiet, round.age - round.leader_age), quiet - MAX_LEADER_STEPS)
        # News that took long to come shows a wide fleet, which the table must cross again.
        deadline = self._stretch * (self.for_missing() + TABLE_STEPS + 2 * round.news_age)
        return waited >= deadline and not self.hears_exchange(round)
