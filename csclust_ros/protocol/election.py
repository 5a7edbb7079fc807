"""Who proposes: the owner of the round's lowest ticket. Robots also learn how far away it is."""

from __future__ import annotations

import numpy as np

from csclust_ros.protocol.gate import Deliveries

MAX_HOPS = 2**16 - 1
# A ticket's top bits are handicaps, so that the proposer is a robot with a good sketch, that can
# keep the ids going, and that has taken part in the whole round.
CHECKING = 1 << 31  # no election: the rest names the table that the sender hopes to keep
FIRST_BALLOT = 1 << 30  # a second one replaces a proposer that is gone or unfit
UNSUITED = 1 << 29  # in the second: has a poorly mixed sketch, or was content with the first
STRANGER = 1 << 28  # has agreed with no one lately
LAPSED = 1 << 27  # did not agree in the last round
LATE = 1 << 26  # joined a round that was under way


class Election:
    def __init__(self, robots: int, rng: np.random.Generator) -> None:
        self.ticket = np.zeros(robots, np.int64)
        self.hops = np.zeros(robots, np.int64)
        self.depth = np.zeros(robots, np.int64)
        self.last_depth = np.zeros(robots, np.int64)  # of the round before
        self._own_ticket = np.zeros(robots, np.int64)
        self._rng = rng

    def start(self, rows: np.ndarray, handicaps: np.ndarray) -> None:
        self.last_depth[rows] = self.depth[rows]
        self._own_ticket[rows] = handicaps + self._rng.integers(LATE, size=len(rows))
        self.stand(rows, FIRST_BALLOT)

    def stand(self, rows: np.ndarray, handicaps: np.ndarray | int) -> None:
        self.ticket[rows] = handicaps + self._own_ticket[rows]
        self.hops[rows] = self.depth[rows] = 0

    def abstain(self, rows: np.ndarray, tickets: np.ndarray) -> None:
        self.ticket[rows] = tickets

    def hear(self, heard: Deliveries, unsuited: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Masks of the robots that learnt of a lower ticket, and of new distances."""
        batch, indices = heard.batch, heard.indices
        earlier, before = self.ticket.copy(), self.ticket << 16 | self.hops
        called = heard.receivers[batch.ticket[indices] < FIRST_BALLOT]
        called = called[self.ticket[called] >= FIRST_BALLOT]
        self.stand(called, UNSUITED * unsuited[called])

        best = self.ticket << 16 | self.hops
        offers = batch.ticket << 16 | np.minimum(batch.hops + 1, MAX_HOPS)
        np.minimum.at(best, heard.receivers, offers[indices])
        outbid = best >> 16 < earlier
        self.ticket, self.hops = best >> 16, best & MAX_HOPS

        depth = np.where(outbid, self.hops, self.depth)
        same = batch.ticket[indices] == self.ticket[heard.receivers]
        np.maximum.at(depth, heard.receivers[same], batch.depth[indices[same]])
        moved = (best < before) | (depth > self.depth)
        self.depth = depth
        return outbid, moved
