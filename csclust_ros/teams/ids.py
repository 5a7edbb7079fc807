"""Coalitions' ids, which follow their members.

An id goes to the group that is most like its last members, as long as most of those are on the
roster. So of two parts that cannot hear each other only one keeps it, and a coalition that merged
with another, or was cut off, gets its id back. New ids are drawn at random, since a part cannot
know which ones the others use.
"""

from __future__ import annotations

from collections.abc import Sequence
from random import Random

import numpy as np

from csclust_ros.protocol.orders import TASK_IDS
from csclust_ros.protocol.packet import Entry
from csclust_ros.protocol.table import NO_COALITION, Table, distances, pair_off
from csclust_ros.settings import MAX_CLUSTERS

FRESH_IDS = range(100_000, 1_000_000 - MAX_CLUSTERS)  # short enough to type, and rarely drawn twice
MAX_REMEMBERED = 4 * MAX_CLUSTERS
FOLLOWING = 2.5  # [separations] that a sketch's coalition can move in a round and keep its id


class Ids:
    """One leader's memory. It can start empty, since each entry names its robot's coalition."""

    def __init__(self, rng: Random) -> None:
        self._rng = rng
        self._members: dict[int, set[int]] = {}  # priorities by id, the oldest id first
        self._centres: dict[int, Sequence[float]] = {}

    def by_members(
        self,
        entries: list[Entry],
        labels: np.ndarray,
        kept: dict[int, int],
        last: Table | None,
        counted: frozenset[int],
    ) -> list[int]:
        """An id for each label but those `kept`. `counted` are the priorities behind `last`."""
        priorities = np.array([entry.priority for entry in entries])
        groups = [set(priorities[labels == n].tolist()) for n in range(labels.max() + 1)]
        named: dict[int, set[int]] = {}
        for entry in entries:
            named.setdefault(entry.coalition, set()).add(entry.priority)
        named.pop(NO_COALITION, None)
        lost = _lost_ids(named, frozenset(priorities.tolist()), last, counted)
        spoken_for = {*lost, *kept.values()}
        ids = [n for n in self._members | named if n not in spoken_for and n < TASK_IDS.start]
        held = [(named.get(number, set()), self._members.get(number, set())) for number in ids]
        likeness = np.array(
            [[max(len(g & h) / len(g | h) for h in both) for both in held] for g in groups]
        ).reshape(len(groups), len(ids))
        # An id that no one names any more returns only to the greater part of its old members.
        likeness[(likeness <= 0.5) & np.array([number not in named for number in ids], bool)] = 0
        likeness[list(kept)] = 0
        paired = {row: ids[column] for row, column in pair_off(-likeness, 0).items()}
        result = self._completed(paired | kept, len(groups))
        # Members that have only left are remembered, so that the id returns when they all do.
        grown = {
            number: earlier if group < (earlier := self._members.get(number, set())) else group
            for number, group in zip(result, groups, strict=True)
        }
        self._members = _latest(self._members, grown)
        return result

    def by_place(
        self, centres: np.ndarray, sample: list[Entry], last: Table | None, separation: float
    ) -> list[int]:
        """For centres (k, 2) from a sketch, which has no members to follow.

        A newcomer has no `last` table, and places the ids by the `sample` of entries that it heard.
        """
        named: dict[int, list[Sequence[float]]] = {}
        for entry in sample:
            named.setdefault(entry.coalition, []).append(entry[:2])
        named.pop(NO_COALITION, None)
        current: dict[int, Sequence[float]] = {
            number: np.median(points, axis=0).tolist() for number, points in named.items()
        }
        current |= {row.id: row.centre for row in last.rows} if last else {}
        known = self._centres | current
        gaps = distances(centres, np.array(list(known.values())).reshape(-1, 2)) / separation
        # A coalition that had gone returns only where it was, and only if no present one fits.
        gone = np.array([number not in current for number in known], bool)
        pairs, ids = pair_off(gaps + (FOLLOWING - 1) * gone, FOLLOWING), list(known)
        result = self._completed({row: ids[column] for row, column in pairs.items()}, len(centres))
        self._centres = _latest(known, dict(zip(result, centres.tolist(), strict=True)))
        return result

    def _completed(self, kept: dict[int, int], count: int) -> list[int]:
        """With consecutive new ids for the other rows, so that their colours differ."""
        number, ids = self._rng.choice(FRESH_IDS), []
        for row in range(count):
            while row not in kept and (number in kept.values() or number in ids):
                number += 1
            ids.append(kept.get(row, number))
        return ids


def _lost_ids(
    named: dict[int, set[int]], present: frozenset[int], last: Table | None, counted: frozenset[int]
) -> set[int]:
    """The ids of coalitions whose greater part is missing, and may be using them elsewhere.

    An even split goes to the greater part of the fleet, or else to the last leader's.
    """
    if not (last and counted):
        return set()
    missing = len(counted - present)
    wins_ties = (2 * missing, min(counted) not in present) < (len(counted), True)
    lost = set()
    for row in last.rows:
        here = len(named.get(row.id, ()))
        away = min(row.weight - here, missing)
        if missing and (away > here or (away == here and not wins_ties)):
            lost.add(row.id)
    return lost


def _latest(older: dict, newer: dict) -> dict:
    """Both, in the order that their ids first came, less the oldest past MAX_REMEMBERED."""
    spare = [number for number in older if number not in newer][-MAX_REMEMBERED:]
    return {n: value for n, value in (older | newer).items() if n in newer or n in spare}
