"""What a robot decides while it leads a round: the plan, and when to propose which table.

Proposing too early is harmless, since the leader proposes again if its roster grows. Waiting only
saves the fleet a table that would not last.
"""

from __future__ import annotations

from typing import Protocol

from csclust_ros.protocol.answer import Answer
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.links import LinkWatch
from csclust_ros.protocol.orders import Orders
from csclust_ros.protocol.packet import Entry, Plan
from csclust_ros.protocol.round import Round
from csclust_ros.protocol.table import Table
from csclust_ros.protocol.timing import Patience


class Proposer(Protocol):
    """Makes one robot's tables."""

    def from_roster(
        self, entries: list[Entry], orders: Orders, last: Table | None, counted: frozenset[int]
    ) -> Table | None:
        """`entries` are in order of priority. `counted` are those behind the `last` table.

        None if the table is still being worked out, in which case the leader asks again.
        """

    def from_sketch(self, round: Round, last: Table | None) -> Table | None:
        """None if the sketch is too coarse for this fleet, and a roster is allowed."""


class Leader:
    __slots__ = ("_answer", "_fleet", "_patience", "_proposer", "links")

    def __init__(
        self, fleet: Fleet, proposer: Proposer, answer: Answer, patience: Patience
    ) -> None:
        self.links = LinkWatch()
        self._answer, self._patience = answer, patience
        self.refit(fleet, proposer)

    def refit(self, fleet: Fleet, proposer: Proposer) -> None:
        self._fleet, self._proposer = fleet, proposer

    def plan(self, links_last: bool | None) -> Plan:
        if not links_last or (self._fleet.settings.steps and not self._fleet.allows_roster):
            return Plan.QUICK_SKETCH
        return Plan.ROSTER if self._fleet.allows_roster else Plan.SETTLED_SKETCH

    def lead(self, round: Round) -> Table | None:
        """One step. It may raise the round's plan, and returns a table once it is time for one."""
        links_last = self.links.verdict
        if links_last is None and round.quiet >= self._patience.for_verdict(round.in_company):
            links_last = self.links.best_guess
        round.raise_plan(self.plan(links_last))
        undecided = links_last is None and round.plan < self.plan(True)
        if undecided or not self._fleet.settings.agreement:
            return None
        return self._from_roster(round) if round.plan is Plan.ROSTER else self._from_sketch(round)

    def _from_roster(self, round: Round) -> Table | None:
        answer, roster, patience = self._answer, round.roster, self._patience
        # Last round's fleet again needs no wait.
        if roster.digest != answer.digest and (
            round.quiet < patience.for_strangers(round.degree, round.news_age)
            or (round.quiet < patience.for_missing() and roster.lacks(answer.counted))
            or patience.hears_exchange(round)
        ):
            return None
        entries = [entry for _, entry in sorted(roster.entries.items())]
        return self._proposer.from_roster(entries, round.orders, answer.table, answer.counted)

    def _from_sketch(self, round: Round) -> Table | None:
        if round.averaging.is_telling or (self._fleet.settings.steps and round.in_company):
            ready = round.quiet >= self._patience.for_estimates()
        else:
            # Among passing neighbours it has missed the averaging. Elsewhere there may be no more.
            complete = round.plan is Plan.SETTLED_SKETCH or not round.in_company
            ready = complete and round.quiet >= self._patience.for_missing()
        if not ready:
            return None
        table = self._proposer.from_sketch(round, self._answer.table)
        if table is None:
            round.raise_plan(Plan.ROSTER)
        return table
