"""On links that last, sums the estimates towards the proposer.

Averaging needs about the square of a graph's diameter in steps, and more across a bottleneck.
Here each robot instead sends the mean of all that lies behind it, and splits its weight evenly
among the neighbours it hears that are nearer the proposer. On two-way links the proposer gets the
exact mean. On one-way links some robots count more and some less.
"""

from __future__ import annotations

import numpy as np

from csclust_ros.protocol.averaging import energy, weighted_sums
from csclust_ros.protocol.election import Election
from csclust_ros.protocol.gate import Deliveries

SAMPLED_SENDERS = 32
SAMPLE_STEPS = 6
MIN_REPEAT_RATIO = 0.2
MAX_TURNOVER = 5  # senders heard in a whole round, for each one heard in a step
MAX_LINKS_PER_ROBOT = 2048
NOTABLE_CHANGE = 0.04  # of a weight
NOTABLE_SHIFT = 0.005  # of a mean
NOTED_VALUES = 16
_LINK = np.dtype([("ticket", "i8"), ("hops", "i4"), ("weight", "f4"), ("sketch", "i4")])


class LinkWatch:
    """Tells whether a robot keeps hearing the same senders, from a small sample of them."""

    def __init__(self, robots: int) -> None:
        self.lasting = np.zeros(robots, bool)
        self._sample = np.zeros((robots, SAMPLED_SENDERS), np.uint32)
        self._repeats = np.zeros(robots, np.int64)
        self._census = np.zeros((robots, SAMPLED_SENDERS), np.uint32)  # the whole round's sample

    def start(self, rows: np.ndarray) -> None:
        self.lasting[rows] = self._sample[rows] = self._repeats[rows] = self._census[rows] = 0

    def resample(self, rows: np.ndarray) -> None:
        """Call every SAMPLE_STEPS: given long enough, senders repeat on any graph."""
        self._census[rows] = np.maximum(self._census[rows], self._sample[rows])
        self._sample[rows] = self._repeats[rows] = 0

    def churning(self, rows: np.ndarray, degree: np.ndarray) -> np.ndarray:
        """Which robots have heard far more senders than could be their neighbours."""
        # The highest of n hashes lies about 1 / (n + 1) below the top.
        gaps = 1 - np.maximum(self._census[rows], self._sample[rows]).mean(axis=1) / 2**32
        return SAMPLED_SENDERS * (1 / gaps - 1) > MAX_TURNOVER * np.maximum(degree, 8)

    def hear(self, heard: Deliveries) -> None:
        senders, sample = heard.batch.sender[heard.indices], self._sample.reshape(-1)
        places = heard.receivers * SAMPLED_SENDERS + senders % SAMPLED_SENDERS
        held = sample[places]
        higher = senders > held
        sample[places[higher]] = senders[higher]
        again = (senders == held) & ~self.lasting[heard.receivers]
        rows, repeats = np.unique(heard.receivers[again], return_counts=True)
        self._repeats[rows] += repeats
        distinct = np.count_nonzero(self._sample[rows], axis=1)
        self.lasting[rows] = self._repeats[rows] >= 2 + MIN_REPEAT_RATIO * distinct


class Gathering:
    """The latest packet on each link that leads towards or away from the proposer."""

    def __init__(self, robots: int, size: int) -> None:
        self.active = np.zeros(robots, bool)
        self.noted_weight = np.zeros(robots)
        self._noted_mean = np.zeros((robots, min(size, NOTED_VALUES)), np.float32)
        self._robots = robots
        self._keys = np.zeros(0, np.int64)  # receiver << 32 | sender, sorted
        self._links = np.zeros(0, _LINK)
        self._sketches = np.zeros((1, size), np.float32)  # links without one point at row 0

    def start(self, rows: np.ndarray) -> None:
        self.active[rows], self.noted_weight[rows] = False, 0
        keep = np.ones(len(self._keys), bool)
        keep[self._links_of(rows)[1]] = False
        self._keys, self._links = self._keys[keep], self._links[keep]

    def hear(self, heard: Deliveries, election: Election) -> None:
        batch = heard.batch
        heard = heard.where(batch.ticket[heard.indices] == election.ticket[heard.receivers])
        if not len(heard.receivers):
            return
        keys = heard.receivers.astype(np.int64) << 32 | batch.sender[heard.indices]
        self._add_links(keys[batch.hops[heard.indices] != election.hops[heard.receivers]])
        if not len(self._keys):
            return
        places = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        known = self._keys[places] == keys
        places, indices = places[known], heard.indices[known]
        self._links["weight"][places[self._links["ticket"][places] != batch.ticket[indices]]] = 0
        self._links["ticket"][places] = batch.ticket[indices]
        self._links["hops"][places] = batch.hops[indices]

        partial = batch.weight > 0
        stored_at = len(self._sketches) + np.cumsum(partial) - 1
        places, indices = places[partial[indices]], indices[partial[indices]]
        self._links["weight"][places] = batch.weight[indices]
        self._links["sketch"][places] = stored_at[indices]
        self._sketches = np.concatenate([self._sketches, batch.sketches[partial]])
        if len(self._sketches) > 4 * self._robots + 256:
            used, renumbered = np.unique(np.r_[0, self._links["sketch"]], return_inverse=True)
            self._sketches, self._links["sketch"] = self._sketches[used], renumbered[1:]

    def totals(
        self, rows: np.ndarray, parts: np.ndarray, election: Election
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """For each robot: the mean behind it, how many robots that is, its ways onward, and
        whether no neighbour behind it has sent a sum yet."""
        owners, places = self._links_of(rows)
        links = self._links[places]
        current = links["ticket"] == election.ticket[rows][owners]
        further = links["hops"] - election.hops[rows][owners]
        ways = np.bincount(owners[current & (further < 0)], minlength=len(rows))
        awaited = np.bincount(owners[current & (further > 0)], minlength=len(rows)) > 0
        behind = current & (further > 0) & (links["weight"] > 0)
        owners, weights, stored_at = (
            owners[behind],
            links["weight"][behind],
            links["sketch"][behind],
        )
        robots = 1 + np.bincount(owners, weights, len(rows))
        sums = parts + weighted_sums(owners, stored_at, weights, self._sketches, len(rows))
        means = (sums / robots[:, None]).astype(np.float32)
        return means, robots, np.maximum(ways, 1), awaited & (robots == 1)

    def note(
        self, rows: np.ndarray, means: np.ndarray, weights: np.ndarray, proposing: np.ndarray
    ) -> np.ndarray:
        """Which of these totals are news. To a proposer, weight alone is none."""
        sample = means[:, np.linspace(0, means.shape[1] - 1, self._noted_mean.shape[1], dtype=int)]
        shifted = energy(sample - self._noted_mean[rows]) > NOTABLE_SHIFT**2
        changed = np.abs(weights - self.noted_weight[rows]) > NOTABLE_CHANGE * weights
        changed &= shifted | ~proposing
        self.noted_weight[rows[changed]] = weights[changed]
        self._noted_mean[rows[changed]] = sample[changed]
        return changed

    def _links_of(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each link of these robots: its receiver's index in `rows`, and its place."""
        first, last = (np.searchsorted(self._keys, edge << 32) for edge in (rows, rows + 1))
        counts = last - first
        owners = np.repeat(np.arange(len(rows)), counts)
        return owners, np.arange(len(owners)) + (last - np.cumsum(counts))[owners]

    def _add_links(self, keys: np.ndarray) -> None:
        keys = np.sort(keys)
        places = np.searchsorted(self._keys, keys)
        new = (np.append(self._keys, -1)[places] != keys) & (np.diff(keys, prepend=-1) > 0)
        if new.any():
            held = np.bincount(self._keys >> 32, minlength=self._robots)
            new &= held[keys >> 32] < MAX_LINKS_PER_ROBOT
            self._keys = np.insert(self._keys, places[new], keys[new])
            self._links = np.insert(self._links, places[new], np.zeros(1, _LINK))
