"""What robots still have to say, and the packets that say it."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from csclust_ros.protocol.charter import Charter
from csclust_ros.protocol.election import Election
from csclust_ros.protocol.packet import Packet, quantise
from csclust_ros.protocol.rounds import WRAP


class Outbox:
    def __init__(self, charter: Charter, names: Sequence[str]) -> None:
        self.boot = np.zeros(len(names), np.int64)
        self.owed = np.zeros(len(names), np.int64)  # packets still to send for what last changed
        self._charter, self._names = charter, names
        self._sequence = np.zeros(len(names), np.int64)
        self._shown: dict[int, tuple[float, float, bytes]] = {}

    def reboot(self, rows: np.ndarray, rng: np.random.Generator) -> None:
        self.boot[rows], self._sequence[rows] = rng.integers(WRAP, size=len(rows)), 0

    def owe(self, rows: np.ndarray, packets: np.ndarray | int) -> None:
        self.owed[rows] = np.maximum(self.owed[rows], packets)

    def show(self, rows: np.ndarray, sketches: np.ndarray, weights: np.ndarray) -> None:
        """These robots' next packets carry a sketch."""
        if not len(rows):
            return
        if self._charter.as_published:
            scales, values = np.zeros(len(rows)), sketches.astype("<f4")
        else:
            scales, values = quantise(sketches)
        parts = zip(scales.tolist(), weights.tolist(), map(bytes, values), strict=True)
        self._shown.update(zip(rows.tolist(), parts, strict=True))
        self.owe(rows, 1)

    def send(
        self, rows: np.ndarray, rounds: np.ndarray, election: Election, tables: np.ndarray
    ) -> list[Packet]:
        self.owed[rows] = np.maximum(self.owed[rows] - 1, 0)
        self._sequence[rows] = (self._sequence[rows] + 1) % WRAP
        columns = self.boot, self._sequence, rounds, election.ticket, election.hops, election.depth
        headers = np.stack([column[rows] for column in columns], axis=1).tolist()
        shown, self._shown, digest = self._shown, {}, self._charter.digest
        return [
            Packet._make((digest, *header, self._names[row], *shown.get(row, (0, 0, b"")), table))
            for row, header, table in zip(rows.tolist(), headers, tables[rows], strict=True)
        ]
