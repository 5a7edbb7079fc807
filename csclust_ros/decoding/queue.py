"""Runs a decoder for the robots of one process, in batches, and in the frame's units."""

from __future__ import annotations

from typing import Protocol

import numpy as np

from csclust_ros.decoding.tables import FAR, Tables
from csclust_ros.protocol.answer import Decoded
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.table import Table

MAX_WAITING = 1024  # a larger batch is no faster for each robot


class Decoder(Protocol):
    """`earlier` (batch, slots, 2) are the centres of each robot's last table."""

    def decode(self, sketches: np.ndarray, earlier: np.ndarray) -> Tables: ...

    def propose(
        self, sketch: np.ndarray, earlier: np.ndarray, rng: np.random.Generator
    ) -> Tables: ...


class DecodeQueue:
    """When one robot asks for its result, all the sketches that are waiting are decoded."""

    def __init__(self, fleet: Fleet, decoder: Decoder) -> None:
        self._fleet, self._decoder = fleet, decoder
        self._waiting: list[Pending] = []

    def submit(self, sketch: np.ndarray, earlier: Table | None) -> Pending:
        if len(self._waiting) >= MAX_WAITING:
            self.flush()
        self._waiting.append(pending := Pending(self, sketch, earlier))
        return pending

    def flush(self) -> None:
        batch, self._waiting = self._waiting, []
        slots = {table: self._slots(table) for table in {pending.earlier for pending in batch}}
        sketches, earlier = [p.sketch for p in batch], [slots[p.earlier] for p in batch]
        results = self._in_frame(self._decoder.decode(np.array(sketches), np.array(earlier)))
        for pending, decoded in zip(batch, results, strict=True):
            pending.decoded = decoded

    def refine(
        self, sketch: np.ndarray, earlier: Table | None, rng: np.random.Generator
    ) -> Decoded:
        """The best that can be made of one sketch, for a whole fleet to use."""
        return self._in_frame(self._decoder.propose(sketch, self._slots(earlier)[None], rng))[0]

    def _slots(self, table: Table | None) -> np.ndarray:
        slots = np.full((self._fleet.sketch_clusters, 2), FAR, np.float32)
        if table and len(table.rows) <= len(slots):
            slots[: len(table.rows)] = self._fleet.arena.to_unit(table.centres).clip(-1, 2)
        return slots

    def _in_frame(self, tables: Tables) -> list[Decoded]:
        arena, used = self._fleet.arena, tables.used
        centres, shares = arena.from_unit(tables.centres[used]), tables.shares[used]
        ends, reaches = used.sum(axis=1).cumsum().tolist(), (tables.reach * arena.side).tolist()
        return [
            Decoded(centres[start:end], shares[start:end], reach)
            for start, end, reach in zip([0, *ends], ends, reaches, strict=False)
        ]


class Pending:
    __slots__ = ("_queue", "decoded", "earlier", "sketch")

    def __init__(self, queue: DecodeQueue, sketch: np.ndarray, earlier: Table | None) -> None:
        self._queue, self.sketch, self.earlier = queue, sketch, earlier
        self.decoded: Decoded | None = None

    def __call__(self) -> Decoded:
        if self.decoded is None:
            self._queue.flush()
        assert self.decoded
        return self.decoded
