"""Networks that misbehave in more ways than independent loss."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from csclust_ros.simulation.graphs import Graph
from csclust_ros.simulation.host import SLICES
from csclust_ros.simulation.radio import Deliveries, Radio


@dataclass(frozen=True, slots=True, kw_only=True)
class Faults:
    loss: float = 0.0
    outage_share: float = 0.0  # of the time that each robot's radio neither sends nor hears
    outage_steps: float = 5.0  # the mean length of such a burst
    delay_steps: int = 0  # each link delays each packet by up to this, which also reorders them
    echoes: float = 0.0  # the chance that a packet comes again later, also to its sender
    clock_spread: float = 0.0  # between the slowest and the fastest robot's period


class FaultyRadio(Radio):
    def __init__(self, graph: Graph, robots: int, faults: Faults, rng: np.random.Generator) -> None:
        super().__init__(graph, faults.loss, rng)
        self.part = np.zeros(robots, np.int64)  # robots hear only those in their own part
        self._faults, self.longest_delay = faults, faults.delay_steps
        self._out = rng.random(robots) < faults.outage_share
        self._slice = 0
        self._delayed: defaultdict[int, list[Deliveries]] = defaultdict(list)

    def arrivals(self) -> list[Deliveries]:
        faults = self._faults
        for sent in super().arrivals():
            delays = SLICES * self._rng.integers(faults.delay_steps + 1, size=len(sent.indices))
            for delay in np.unique(delays):
                self._delayed[self._slice + delay].append(sent.where(delays == delay))
        recovery = 1 / (faults.outage_steps * SLICES)
        onset = recovery * faults.outage_share / (1 - faults.outage_share)
        self._out ^= self._rng.random(len(self._out)) < np.where(self._out, recovery, onset)
        self._slice += 1
        return self._delayed.pop(self._slice - 1, [])

    def _survivors(self, sent: Deliveries, senders: np.ndarray) -> Deliveries:
        source, target = senders[sent.indices], sent.receivers
        up = (self.part[source] == self.part[target]) & ~self._out[source] & ~self._out[target]
        return super()._survivors(sent.where(up), senders)


class FaultyTransport:
    """Repeats datagrams as a bridge may, and lets an intruder add its own."""

    def __init__(self, echoes: float, rng: np.random.Generator) -> None:
        self.intruder: Callable[[Sequence[bytes]], Iterable[bytes]] = lambda _overheard: ()
        self._echoes, self._rng = echoes, rng
        self._held: list[bytes] = []

    def exchange(self, senders: Sequence[int], datagrams: Sequence[bytes]) -> list[bytes]:
        self._held += [datagram for datagram in datagrams if self._rng.random() < self._echoes]
        self._rng.shuffle(self._held)
        released = (len(self._held) + 7) // 8
        echoes, self._held = self._held[:released], self._held[released:]
        return [*datagrams, *echoes, *self.intruder(datagrams)]
