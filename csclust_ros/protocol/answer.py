"""Which table a robot acts on, the agreed one or its own decode, and which row of it.

A robot is AGREED only while it holds a table of this round or the last two that counts it. A table
from a sketch counts no one by name, so it must fit the robot's own decode instead.

A robot picks its row by where it truly stood when it measured. A table shows the fleet of that
moment, and by a later position a moving group would fall into the row of the group ahead.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from csclust_ros.protocol.arena import Point
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.orders import NO_ORDERS, Orders
from csclust_ros.protocol.round import Round
from csclust_ros.protocol.table import (
    FREE,
    NO_COALITION,
    SKETCH_WEIGHT,
    Basis,
    Row,
    Table,
    distances,
    make_table,
    pair_off,
)

MARGIN = 0.5  # [least moves] by which another centre must be nearer before a robot changes over
LAPSED = 2  # [rounds] without a table; on lossy links any robot may miss one
NO_ONE: frozenset[int] = frozenset()
NO_POINT = (math.nan, math.nan)


class Status(IntEnum):
    NO_POSE = 0
    ALONE = 1
    OWN = 2
    AGREED = 3


class Decoded(NamedTuple):
    """What a decoder reads from a sketch, in the frame's units."""

    centres: np.ndarray  # (k, 2)
    shares: np.ndarray  # (k,)
    reach: float

    def table(self, ids: list[int]) -> Table:
        weights = np.ceil(self.shares * SKETCH_WEIGHT).astype(int).tolist()
        rows = list(map(Row, ids, self.centres.tolist(), weights))
        return make_table(Basis.SKETCH, rows, reach=self.reach)


# Takes an estimate and the last table. The result is fetched later, so it may be made in a batch.
Decode = Callable[[np.ndarray, Table | None], Callable[[], Decoded]]


class Decision(NamedTuple):
    status: Status
    table: Table | None = None  # None before the first round has ended
    row: int = FREE
    round: int = 0  # that gave the table
    orders: Orders = NO_ORDERS  # that it was made under
    goal: Point | None = None

    @property
    def coalition(self) -> int:
        return self.table.rows[self.row].id if self.table and self.row != FREE else NO_COALITION

    @property
    def centre(self) -> Point:
        return self.table.rows[self.row].centre if self.table and self.row != FREE else NO_POINT

    @property
    def share(self) -> float:
        return self.table.shares[self.row] if self.table and self.row != FREE else 0.0

    @property
    def task(self) -> str:
        return self.orders.task_name(self.coalition)


class Answer:
    __slots__ = (
        *("agreed", "_decode", "_decoded", "_fits", "_fleet", "_missed", "_own", "_pending"),
        *("_margin", "_place", "_position", "_telling", "coalition", "counted", "digest"),
    )

    def __init__(self, fleet: Fleet, decode: Decode) -> None:
        self.coalition = NO_COALITION  # in the last table that the robot agreed to
        self.counted, self.digest = NO_ONE, 0  # the roster of that table, if it had one
        self.refit(fleet, decode)
        self._position: Point = (0.0, 0.0)  # from which the pending decode's round measured
        self.agreed = self._own = Decision(Status.ALONE)
        self._place: int | None = None  # among `counted`, in order
        self._missed = 0  # rounds, since that table
        self._pending: Callable[[], Decoded] | None = None
        self._decoded: Decoded | None = None  # until it has been made the own table
        self._telling, self._fits = False, True

    def refit(self, fleet: Fleet, decode: Decode) -> None:
        self._fleet, self._decode, self._margin = fleet, decode, MARGIN * fleet.least_move

    @property
    def table(self) -> Table | None:
        return self.agreed.table

    def is_in(self, table: Table, digest: int, round: Round) -> bool:
        """Whether a table was made from this robot's roster, or from last round's again."""
        held = round.roster.digest
        return not table.from_roster or digest == held or held < digest == self.digest

    def decode(self, round: Round) -> None:
        """Start the decoder on the round's estimate."""
        earlier = self.table or self._own_decision().table
        self._collect()
        self._pending = self._decode(round.averaging.estimate, earlier)
        self._telling, self._position = round.averaging.is_telling, round.position
        status = Status.OWN if round.in_company else Status.ALONE
        self._own = self._own._replace(status=status, round=round.number)

    def accept(self, table: Table, round: Round) -> None:
        if not table.from_roster:
            self.counted, self.digest, self._place = NO_ONE, 0, None
        elif round.table_digest != self.digest:
            self.counted, self.digest = frozenset(round.roster.entries), round.table_digest
            self._place = sum(priority < round.own.priority for priority in self.counted)
        alone = len(self.counted) == 1 if table.from_roster else not round.in_company
        row = self._row(table, round) if round.own.duty.available else FREE
        goal = None if self._place is None else table.goals.get(self._place)
        goal = round.own.duty.goal if table.basis is Basis.OUTGROWN else goal
        status = Status.ALONE if alone else Status.AGREED
        self.agreed = Decision(status, table, row, round.number, round.orders, goal)
        self.coalition, self._missed, self._fits = self.agreed.coalition, 0, True

    def miss(self, for_good: bool) -> None:
        """A round has ended without a table. One that was only cut short is forgiven once."""
        self._missed += LAPSED if for_good else 1

    def decision(self, orders: Orders) -> Decision | None:
        """None until the first round has ended."""
        self._collect()
        if self.table and self._missed < LAPSED and self._fits:
            return self.agreed
        if orders.bind or self.agreed.goal:  # its own decode knows nothing of teams at work
            return self.agreed._replace(status=self._own.status) if self.table else None
        return own if (own := self._own_decision()).table else None

    def _row(self, table: Table, round: Round) -> int:
        walls, ways = self._fleet.floor, []
        if walls and self._place not in table.bound:
            ways = walls.lengths(round.position, table.centres).tolist()
        return table.choose(round.position, self._place, self.coalition, self._margin, ways)

    def _collect(self) -> None:
        if self._pending:
            own = self._decoded = self._pending()
            table, self._pending = self.table, None
            if table and not table.from_roster and self._telling:
                slack = self._fleet.sketch_separation * self._fleet.arena.side / 2
                self._fits = table.covers(*own[:2], max(table.reach, own.reach) + slack)

    def _own_decision(self) -> Decision:
        """Its ids continue the nearest of the last table, so that they seldom change."""
        self._collect()
        if own := self._decoded:
            earlier, kept = self.agreed if self.table else self._own, {}
            if earlier.table and earlier.table.rows:
                pairs = pair_off(distances(own.centres, earlier.table.centres), math.inf)
                kept = {row: earlier.table.rows[column].id for row, column in pairs.items()}
            spare = (number for number in range(len(own.centres)) if number not in kept.values())
            table = own.table(
                [kept[n] if n in kept else next(spare) for n in range(len(own.centres))]
            )
            row = table.choose(self._position, None, earlier.coalition, self._margin)
            self._own, self._decoded = self._own._replace(table=table, row=row), None
        return self._own
