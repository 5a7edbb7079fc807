"""Who hears whom, as (receivers, indices): packet `indices[i]` reaches `receivers[i]`."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Protocol

import numpy as np

from csclust_ros.errors import InputError

if TYPE_CHECKING:  # SciPy is slow to import, and most runs have no use for it
    from scipy.sparse import csr_matrix

ELSEWHERE = -1  # the row of a sender in another process
DEFAULT_NEIGHBOURS = 20
MAX_LINKS = 40_000_000


class Graph(Protocol):
    def update(self, positions: np.ndarray, present: np.ndarray) -> None:
        """Robots have moved, come or gone."""

    def links(self, senders: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """The links that one packet from each of `senders` is sent on."""


class RandomGraph:
    """Each packet reaches each other robot with the same chance; by default, about 20 of them."""

    def __init__(self, chance: float | None = None) -> None:
        self._wanted_chance = chance
        self._chance = 1.0
        self._present = np.zeros(0, np.int64)

    def update(self, positions: np.ndarray, present: np.ndarray) -> None:
        self._present = np.flatnonzero(present)
        count = len(self._present)
        default = min(1.0, DEFAULT_NEIGHBOURS / max(count, 1))
        self._chance = default if self._wanted_chance is None else self._wanted_chance
        _check_size(count * count * self._chance)

    def links(self, senders: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        pairs = _successes(len(senders) * len(self._present), self._chance, rng)
        indices, places = np.divmod(pairs, max(len(self._present), 1))
        others = self._present[places] != senders[indices]
        return self._present[places[others]], indices[others]


class FixedGraph:
    """Links that last: `reach[s, r]` is set if r hears s. Everyone hears other processes."""

    def __init__(self, reach: csr_matrix) -> None:
        self._reach = reach
        self._present = np.zeros(0, bool)

    def update(self, positions: np.ndarray, present: np.ndarray) -> None:
        self._present = present

    def links(self, senders: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        hosted, foreign = np.flatnonzero(senders != ELSEWHERE), np.flatnonzero(senders == ELSEWHERE)
        reached, everyone = self._reach[senders[hosted]], np.arange(len(self._present))
        receivers = np.r_[reached.indices, np.tile(everyone, len(foreign))]
        indices = np.r_[hosted.repeat(np.diff(reached.indptr)), foreign.repeat(len(everyone))]
        listening = self._present[receivers]
        return receivers[listening], indices[listening]


class RangeGraph(FixedGraph):
    def __init__(self, radius: float) -> None:
        super().__init__(from_pairs(np.empty((0, 2), np.int64), 0))
        self._radius = radius

    def update(self, positions: np.ndarray, present: np.ndarray) -> None:
        super().update(positions, present)
        rows = np.flatnonzero(present)
        self._reach = from_pairs(rows[pairs_within(positions[rows], self._radius)], len(present))


def pairs_within(points: np.ndarray, radius: float) -> np.ndarray:
    """Every (sender, receiver) pair, both ways round, that is at most `radius` apart."""
    from scipy.spatial import KDTree

    tree = KDTree(points)
    _check_size(tree.count_neighbors(tree, radius))
    pairs = tree.query_pairs(radius, output_type="ndarray")
    return np.concatenate([pairs, pairs[:, ::-1]])


def from_pairs(pairs: np.ndarray, robots: int) -> csr_matrix:
    from scipy.sparse import coo_matrix

    return coo_matrix((np.ones(len(pairs), bool), tuple(pairs.T)), (robots, robots)).tocsr()


def parse_graph(text: str) -> Graph:
    if text in ("random", "full"):
        return RandomGraph(1.0 if text == "full" else None)
    kind, _, argument = text.partition(":")
    try:
        number = float(argument)
    except ValueError:
        number = math.nan
    if kind == "random" and 0 <= number <= 1:
        return RandomGraph(number)
    if kind == "range" and 0 < number < math.inf:
        return RangeGraph(number)
    raise InputError(
        f"graph = {text!r}, but it must be full, random, random:P with P from 0 to 1, "
        "or range:R with R above 0"
    )


def _check_size(links: float) -> None:
    if links > MAX_LINKS:
        raise InputError(f"graph has about {links:,.0f} links, but the limit is {MAX_LINKS:,}")


def _successes(trials: int, chance: float, rng: np.random.Generator) -> np.ndarray:
    """Which of `trials` independent draws succeed, in time that grows with the successes alone."""
    if chance >= 1:
        return np.arange(trials)
    found = np.array([-1])
    while chance > 0 and found[-1] < trials:
        gaps = rng.geometric(chance, int(1.05 * chance * trials) + 64).clip(max=trials + 1)
        found = np.r_[found, found[-1] + np.cumsum(gaps)]
    return found[1 : np.searchsorted(found, trials)]
