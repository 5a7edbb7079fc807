"""Weighted k-means on many densities at once. Unused centres lie at FAR."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from csclust_ros.decoding.tables import FAR, Tables, distances

RESTARTS, LLOYD_STEPS = 24, 12
SPARE_CENTRES = 6  # the most crowded, of which each is tried in several places
WORTH_A_MOVE = 0.99  # of the cost
REACH_SHARE, REACH_MARGIN = 0.98, 1.25  # a table reaches this much further than so much of the mass


@dataclass(frozen=True, slots=True)
class Partition:
    centres: np.ndarray  # (batch, k, 2)
    shares: np.ndarray  # (batch, k)

    def crowded(self, separation: float | np.ndarray) -> np.ndarray:
        """Which centres (batch, k) lie within `separation` of one with a larger share."""
        rank = np.argsort(np.argsort(self.shares, axis=1), axis=1)
        outranked = rank[:, :, None] < rank[:, None, :]
        close = distances(self.centres, self.centres) < separation
        return np.asarray((outranked & close).any(axis=2))

    def without(self, dropped: np.ndarray) -> np.ndarray:
        """The centres, with those marked in `dropped` (batch, k) unused. The largest stays."""
        dropped = dropped.copy()
        dropped[np.arange(len(dropped)), self.shares.argmax(axis=1)] = False
        return np.where(dropped[..., None], np.float32(FAR), self.centres)


class Cloud:
    """Weighted points: x, y and mass are (batch, points), and each row's mass sums to 1."""

    def __init__(self, x: np.ndarray, y: np.ndarray, mass: np.ndarray) -> None:
        self.x, self.y, self.mass = x, y, mass
        self._powers = np.stack([x, y, np.ones_like(x), x * x + y * y], axis=1)
        self._moments = np.stack([mass * x, mass * y, mass], axis=2)

    def __getitem__(self, rows: np.ndarray) -> Cloud:
        return Cloud(self.x[rows], self.y[rows], self.mass[rows])

    def squared_distances(self, centres: np.ndarray) -> np.ndarray:
        """Centres (batch, k, 2) -> (batch, k, points), as one matrix product."""
        lengths = (centres * centres).sum(axis=2, keepdims=True)
        factors = np.concatenate([-2 * centres, lengths, np.ones_like(lengths)], axis=2)
        return factors @ self._powers

    def cost(self, centres: np.ndarray) -> np.ndarray:
        """Mean squared distance (batch,) to the nearest centre."""
        return (self.squared_distances(centres).min(axis=1) * self.mass).sum(axis=1)

    def reach(self, centres: np.ndarray) -> np.ndarray:
        """The distance (batch,) from the centres within which REACH_SHARE of the mass lies."""
        nearest = self.squared_distances(centres).min(axis=1)
        order, rows = np.argsort(nearest, axis=1), np.arange(len(nearest))
        within = np.cumsum(np.take_along_axis(self.mass, order, axis=1), axis=1)
        return np.sqrt(np.abs(nearest[rows, order[rows, (within >= REACH_SHARE).argmax(axis=1)]]))

    def lloyd(self, centres: np.ndarray, iterations: int) -> Partition:
        for _ in range(iterations):
            squared = self.squared_distances(centres)
            members = squared == squared.min(axis=1, keepdims=True)
            sums = members.astype(np.float32) @ self._moments
            mass = sums[..., 2:]
            centres = np.where(mass > 1e-6, sums[..., :2] / np.maximum(mass, 1e-6), np.float32(FAR))
        return Partition(centres, mass[..., 0] / mass[..., 0].sum(axis=1, keepdims=True))

    def seeds(self, count: int, appeal: np.ndarray) -> np.ndarray:
        """Greedy seeds (batch, count, 2): each has the most `appeal` times squared distance."""
        rows = np.arange(len(self.x))
        centres = np.empty((len(rows), count, 2), self.x.dtype)
        nearest = np.full_like(self.x, 1.0)
        for slot in range(count):
            best = (appeal * nearest).argmax(axis=1)
            centres[:, slot] = self._powers[rows, :2, best]
            nearest = np.minimum(nearest, self.squared_distances(centres[:, slot, None])[:, 0])
        return centres

    def best_centres(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """For a batch of one: the centres (1, count, 2) of the best of many random starts.

        With many groups even that may have two centres in one group and none in another. So one
        of the closest pairs then moves to where it is needed, for as long as that helps.
        """
        copies, tries = self[np.zeros(RESTARTS, int)], np.arange(RESTARTS)
        appeal = copies.mass * rng.lognormal(0, 1, copies.mass.shape).astype(np.float32)
        best = copies.lloyd(copies.seeds(count, appeal), LLOYD_STEPS).centres
        best = best[copies.cost(best).argmin(), None]
        for _ in range(count // 2):
            crowding = np.sort(distances(best, best)[0], axis=1)[:, 1]
            spare = np.argsort(crowding)[tries % min(count, SPARE_CENTRES)]
            needy = (appeal * self.squared_distances(best).min(axis=1)).argmax(axis=1)
            moved = best.repeat(RESTARTS, axis=0)
            moved[tries, spare] = self._powers[0, :2, needy]
            moved = copies.lloyd(moved, LLOYD_STEPS // 2).centres
            costs = copies.cost(moved)
            if costs.min() >= WORTH_A_MOVE * self.cost(best)[0]:
                break
            best = moved[costs.argmin(), None]
        return best

    def tables(self, found: Partition) -> Tables:
        return Tables(found.centres, found.shares, REACH_MARGIN * self.reach(found.centres))
