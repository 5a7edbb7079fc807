"""Tables of coalitions, one for each robot of a batch, in unit coordinates."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np
from scipy.sparse import csr_matrix

NO_COALITION = -1
FAR = 1e3  # where the centre of an unused slot lies, so that it is never the nearest
HYSTERESIS = 0.01  # another centre must be this much nearer before a robot changes coalition
MAX_MISSED_SHARE = 0.05


@dataclass(slots=True)
class Tables:
    ids: np.ndarray  # (robots, slots), NO_COALITION in unused slots
    centres: np.ndarray  # (robots, slots, 2)
    shares: np.ndarray  # (robots, slots), of the fleet
    reach: np.ndarray  # (robots, 2): the groups lie this close to a centre, and so do the strays
    next_id: np.ndarray  # (robots,), the id of the next coalition to appear

    @classmethod
    def empty(cls, robots: int, slots: int) -> Tables:
        return cls(
            np.full((robots, slots), NO_COALITION, np.int32),
            np.full((robots, slots, 2), FAR, np.float32),
            np.zeros((robots, slots), np.float32),
            np.zeros((robots, 2), np.float32),
            np.zeros(robots, np.int32),
        )

    @property
    def used(self) -> np.ndarray:
        return self.ids >= 0

    def __getitem__(self, rows: np.ndarray | slice) -> Tables:
        return Tables(*(getattr(self, column.name)[rows] for column in fields(self)))

    def __setitem__(self, rows: np.ndarray | slice, other: Tables) -> None:
        for column in fields(self):
            getattr(self, column.name)[rows] = getattr(other, column.name)


def distances(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """Points (robots, a, 2) and (robots, b, 2) -> (robots, a, b)."""
    across, up = (these[:, :, None, axis] - those[:, None, :, axis] for axis in range(2))
    return np.sqrt(across * across + up * up)


def inherit_ids(tables: Tables, earlier: Tables) -> None:
    """Give each coalition the id of the earlier one that it best continues, or else a new id."""
    rows = np.flatnonzero(earlier.used.any(axis=1))
    if not len(rows):
        return
    used, earlier = tables.used[rows], earlier[rows]
    # Unused slots are all equally far from used ones, so they do not sway the match.
    gaps = np.minimum(distances(tables.centres[rows], earlier.centres), 2)
    ancestors = gaps.argmin(axis=2)
    # Where each coalition has a nearest ancestor of its own, that is the best match already.
    claimed = np.sort(np.where(used, ancestors, -1 - np.arange(used.shape[1])), axis=1)
    for row in np.flatnonzero((np.diff(claimed, axis=1) == 0).any(axis=1)):
        ancestors[row] = _best_match(gaps[row])
    ids = np.take_along_axis(earlier.ids, ancestors, axis=1)
    new = used & (ids == NO_COALITION)
    ids = np.where(new, earlier.next_id[:, None] + np.cumsum(new, axis=1) - 1, ids)
    tables.ids[rows] = np.where(used, ids, NO_COALITION)
    tables.next_id[rows] = earlier.next_id + new.sum(axis=1)


def _best_match(gaps: np.ndarray) -> np.ndarray:
    # Not scipy.optimize's solver, whose import would add a fifth to a robot's memory.
    from scipy.sparse.csgraph import min_weight_full_bipartite_matching

    # It reads a zero as no edge. Whole numbers keep its arithmetic exact.
    return min_weight_full_bipartite_matching(csr_matrix(np.ceil(gaps * 1e5) + 1.0))[1]


def fits(
    offered: Tables, own: Tables, slack: float, stray: np.ndarray | bool = False
) -> np.ndarray:
    """Whether each offered table has a centre near all that the robot's own sketch shows.

    Only a robot that may be a `stray`, such as a relay between groups, gets the longer reach. For
    one amid a group, that reach could come from a mere trace of its group in the proposer's sketch.
    """
    reach = np.where(stray, offered.reach.max(axis=1), offered.reach[:, 0])
    gaps = distances(own.centres, offered.centres).min(axis=2)
    missed = gaps > np.maximum(reach, own.reach[:, 0])[:, None] + slack
    return (own.shares * missed).sum(axis=1) <= MAX_MISSED_SHARE


def choose(tables: Tables, points: np.ndarray, current_ids: np.ndarray) -> np.ndarray:
    """The slot (robots,) that each robot at points (robots, 2) joins."""
    gaps = distances(points[:, None], tables.centres)[:, 0]
    gaps -= HYSTERESIS * (tables.ids == current_ids[:, None])
    return np.where(tables.used, gaps, np.inf).argmin(axis=1)
