"""Solving beside the timer that sends packets, so that a slow table delays none of them."""

from __future__ import annotations

from concurrent.futures import Executor, Future, wait

from csclust_ros.protocol.leader import Proposer
from csclust_ros.protocol.orders import Orders
from csclust_ros.protocol.packet import Entry
from csclust_ros.protocol.round import Round
from csclust_ros.protocol.table import Table


class BackgroundProposer:
    def __init__(self, proposer: Proposer, worker: Executor, patience: float) -> None:
        """A table that takes under `patience` [s] is still sent in the step that asked for it."""
        self._proposer, self._worker, self._patience = proposer, worker, patience
        self._job: Future[Table | None] | None = None
        self._question: object = None

    def from_roster(
        self, entries: list[Entry], orders: Orders, last: Table | None, counted: frozenset[int]
    ) -> Table | None:
        question = entries, orders
        if self._job is None or (self._job.done() and question != self._question):
            self._job = self._worker.submit(self._proposer.from_roster, *question, last, counted)
            self._question = question
        if not wait([self._job], self._patience).done or question != self._question:
            return None
        job, self._job = self._job, None
        return job.result()

    def from_sketch(self, round: Round, last: Table | None) -> Table | None:
        return self._proposer.from_sketch(round, last)
