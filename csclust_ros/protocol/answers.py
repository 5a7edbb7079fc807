"""What each robot believes: its own table, the agreed one, and which of them it acts on.

A robot is AGREED only while the last table it was offered is of its latest finished round, or
has passed that round's check, and fits its own latest decode.
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import IntEnum
from typing import Protocol

import numpy as np

from csclust_ros.protocol.charter import Charter
from csclust_ros.protocol.election import LAPSED, STRANGER
from csclust_ros.protocol.packet import pack_table, unpack_table
from csclust_ros.protocol.tables import NO_COALITION, Tables, choose, fits, inherit_ids

MEMORY_ROUNDS = 3  # for which an agreed table still lends its ids to new ones


class Status(IntEnum):
    NO_POSE = 0
    ALONE = 1
    OWN = 2
    AGREED = 3


class Decoder(Protocol):
    def decode(self, sketches: np.ndarray, earlier: Tables) -> Tables: ...

    def propose(self, sketch: np.ndarray, earlier: Tables, rng: np.random.Generator) -> Tables: ...


@dataclass(frozen=True, slots=True)
class Decisions:
    status: np.ndarray  # (robots,) of Status
    coalition: np.ndarray  # (robots,), NO_COALITION before the first decode
    centre: np.ndarray  # (robots, 2) in the arena's units
    share: np.ndarray  # (robots,) the coalition's estimated part of the fleet
    round: np.ndarray  # (robots,) that the table is from
    outside: np.ndarray  # (robots,) whether the robot is outside the arena
    tables: Tables  # in unit coordinates

    def holders_of_commonest_table(self) -> np.ndarray:
        held = np.c_[self.tables.ids, self.tables.centres.reshape(len(self.status), -1)]
        keys = np.array([hash(row.tobytes()) for row in held])
        distinct, counts = np.unique(keys, return_counts=True)
        return keys == distinct[counts.argmax()]


class Answers:
    def __init__(self, charter: Charter, decoder: Decoder, robots: int) -> None:
        self.status = np.full(robots, Status.NO_POSE, np.int8)
        self.stray = np.zeros(robots, bool)  # has few neighbours, as a relay between groups has
        self._charter, self._decoder = charter, decoder
        self._own = Tables.empty(robots, charter.capacity)
        self._agreed = Tables.empty(robots, charter.capacity)
        self._rounds_unagreed = np.full(robots, MEMORY_ROUNDS, np.int64)
        self._round, self._own_round, self._agreed_round = np.zeros((3, robots), np.int64)
        self._coalition = np.full(robots, NO_COALITION, np.int32)

    def forget(self, rows: np.ndarray, status: Status) -> None:
        self._own[rows] = self._agreed[rows] = Tables.empty(1, self._charter.capacity)
        self.status[rows], self._coalition[rows] = status, NO_COALITION
        self._rounds_unagreed[rows] = MEMORY_ROUNDS

    def start(self, rows: np.ndarray, numbers: np.ndarray) -> np.ndarray:
        """Count a new round, and give each robot's handicap in its election."""
        unagreed = self._rounds_unagreed[rows]
        self._rounds_unagreed[rows] += 1
        self._round[rows] = numbers
        return np.select([unagreed >= MEMORY_ROUNDS, unagreed > 0], [STRANGER, LAPSED], 0)

    def decode(self, rows: np.ndarray, sketches: np.ndarray, lonely: np.ndarray) -> None:
        if not len(rows):
            return
        earlier = self._earlier(rows)
        own = self._decoder.decode(sketches, earlier)
        inherit_ids(own, earlier)
        self._own[rows], self._own_round[rows] = own, self._round[rows]
        keeps = (self.status[rows] == Status.AGREED) & self._fit(rows, self._agreed[rows])
        self.fall_back(rows[~keeps], lonely[~keeps])

    def propose(self, row: int, sketch: np.ndarray, rng: np.random.Generator) -> bytes:
        # Not the robot's own table, which may show little more than its neighbourhood.
        blank = Tables.empty(1, self._charter.capacity)
        earlier = self._agreed[row : row + 1] if self._remembers(row) else blank
        table = self._decoder.propose(sketch, earlier, rng)
        inherit_ids(table, earlier)
        return pack_table(table)

    def accept(self, rows: np.ndarray, packed: np.ndarray) -> np.ndarray:
        """Agree to each offered table that fits. Returns the rows whose offer does not."""
        offered = Tables.empty(len(rows), self._charter.capacity)
        kinds: dict[bytes, int] = {}
        kind = np.array([kinds.setdefault(table, len(kinds)) for table in packed])
        for table, index in kinds.items():
            offered[kind == index] = unpack_table(table, self._charter.capacity)
        fitting = self._fit(rows, offered)
        agreeing = rows[fitting]
        self._agreed[agreeing], self._rounds_unagreed[agreeing] = offered[fitting], 0
        self._agreed_round[agreeing] = self._round[agreeing]
        self._set_status(agreeing, Status.AGREED)
        return rows[~fitting]

    def fall_back(self, rows: np.ndarray, lonely: np.ndarray) -> None:
        self._set_status(rows, np.where(lonely, Status.ALONE, Status.OWN))

    def decide(self, rows: np.ndarray, positions: np.ndarray) -> Decisions:
        """Each of these robots joins the nearest centre of its table."""
        arena, status, tables = self._charter.arena, self.status[rows], self._own[rows]
        tables[status == Status.AGREED] = self._agreed[rows[status == Status.AGREED]]
        slots = choose(tables, arena.to_unit(positions), self._coalition[rows])
        chosen = (np.arange(len(rows)), slots)
        coalition = self._coalition[rows] = tables.ids[chosen]
        centre = np.where(coalition[:, None] < 0, np.nan, arena.from_unit(tables.centres[chosen]))
        outside = (status != Status.NO_POSE) & ~arena.contains(positions)
        number = np.where(status == Status.AGREED, self._agreed_round[rows], self._own_round[rows])
        return Decisions(status, coalition, centre, tables.shares[chosen], number, outside, tables)

    def _fit(self, rows: np.ndarray, offered: Tables) -> np.ndarray:
        return fits(offered, self._own[rows], self._charter.min_separation / 2, self.stray[rows])

    def _remembers(self, rows: np.ndarray | int) -> np.ndarray:
        return self._rounds_unagreed[rows] <= MEMORY_ROUNDS

    def _earlier(self, rows: np.ndarray) -> Tables:
        earlier, recent = self._own[rows], self._remembers(rows)
        earlier[recent] = self._agreed[rows[recent]]
        # A robot that has only just started has an agreed table of nothing.
        blank = earlier.next_id == 0
        earlier[blank] = self._own[rows[blank]]
        return earlier

    def _set_status(self, rows: np.ndarray, status: Status | np.ndarray) -> None:
        # Ids of one's own table and of an agreed one need not mean the same coalitions.
        self._coalition[rows[self.status[rows] != status]] = NO_COALITION
        self.status[rows] = status
