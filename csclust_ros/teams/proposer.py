"""The table that a leader proposes, from the roster or from its sketch."""

from __future__ import annotations

from functools import cached_property
from random import Random

import numpy as np

from csclust_ros.decoding.kmeans import Cloud
from csclust_ros.decoding.queue import DecodeQueue
from csclust_ros.protocol.answer import Decoded
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.packet import Entry
from csclust_ros.protocol.round import Round
from csclust_ros.protocol.table import Row, Table, distances, make_table
from csclust_ros.teams import groups
from csclust_ros.teams.ids import Ids

WORTH_CHANGING = 0.97  # a new partition replaces the last only below this share of its cost
LLOYD_STEPS = 30  # enough for a thousand points to settle
FINER = 3  # a fleet whose separation is so many times finer than the sketch's needs a roster
SKETCH_NOISE = 0.06  # [RMS for each frequency] three times what two rounds at rest differ by
FADED = 0.25  # of its share: a coalition with less left has gone


class TableProposer:
    def __init__(self, fleet: Fleet, decoder: DecodeQueue, rng: Random) -> None:
        self._fleet, self._decoder, self._rng = fleet, decoder, rng
        self._was_scatter: bool | None = None
        self._behind: tuple[Table, np.ndarray] | None = None  # its last table, and that sketch

    @cached_property
    def _ids(self) -> Ids:  # most robots never lead
        return Ids(self._rng)

    def from_roster(
        self, entries: list[Entry], last: Table | None, counted: frozenset[int]
    ) -> Table:
        """`entries` are in order of priority, which gives each its place."""
        points = np.array([entry[:2] for entry in entries])
        current = np.array([entry.coalition for entry in entries])
        labels, separation = self._partition(points, current)
        labels = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[
            labels
        ]  # largest first
        centres, sizes = groups.means(points, labels), np.bincount(labels).tolist()
        ids = self._ids.by_members(entries, labels, last, counted)

        gaps, own = distances(points, centres), (np.arange(len(points)), labels)
        to_own = gaps[own]
        gaps[own] = np.inf
        depths = gaps.min(axis=1) - to_own  # by how much its own centre is the nearest
        places = np.argsort(depths, kind="stable").tolist()
        anchors = {int(labels[place]): place for place in places}  # the deepest stays
        rows = [Row(ids[n], tuple(centres[n]), sizes[n], anchors[n]) for n in range(len(ids))]
        # The end of a long group can be nearer to another's centre, across the gap between them.
        apart = groups.beyond_gaps(points, labels, gaps.argmin(axis=1), separation)
        astray = [place for place in places if apart[place] and depths[place] < separation]
        return make_table(rows, members=[(place, labels[place]) for place in astray])

    def from_sketch(self, round: Round, last: Table | None) -> Table | None:
        fleet = self._fleet
        separation = fleet.sketch_separation * fleet.arena.side
        if fleet.allows_roster and self._is_finer_than(separation, round, last):
            return None
        fresh = self._decoder.refine(round.averaging.estimate, last, self._generator())
        if fleet.allows_roster and len(fresh.centres) < (fleet.clusters or 0):
            return None
        estimate, behind = round.averaging.estimate, self._behind
        if last and behind and last == behind[0] and not round.moved:
            change = np.sqrt(2 * np.mean((estimate - behind[1]) ** 2))
            if change < SKETCH_NOISE and _still_holds(last, fresh, separation):
                return last
        order = np.argsort(-fresh.shares, kind="stable")
        fresh = Decoded(fresh.centres[order], fresh.shares[order], fresh.reach)
        sample = list(round.roster.entries.values())
        table = fresh.table(self._ids.by_place(fresh.centres, sample, last, separation))
        self._behind = table, estimate
        return table

    def _partition(self, points: np.ndarray, current: np.ndarray) -> tuple[np.ndarray, float]:
        """Labels, and the separation between them. Shares of a crowd have none."""
        fleet, given = self._fleet, self._fleet.settings.min_separation
        if fleet.clusters:
            return self._kmeans(points, current, fleet.clusters), np.inf
        separation = groups.automatic_separation(points, fleet.blur) if given is None else given
        labels = groups.find_groups(points, current, separation)
        lean = {None: 1, True: groups.LOYALTY, False: 1 / groups.LOYALTY}[self._was_scatter]
        self._was_scatter = given is None and groups.is_scatter(points, labels, separation, lean)
        if self._was_scatter:
            return self._kmeans(points, current, groups.SCATTER_COALITIONS), np.inf
        return labels, separation

    def _kmeans(self, points: np.ndarray, current: np.ndarray, count: int) -> np.ndarray:
        """The robots' current coalitions, moved with them, unless others are clearly better."""
        places, labels = np.unique(points, axis=0, return_inverse=True)
        if len(places) <= count:
            return labels.ravel()
        unit = (points - points.min(axis=0)) / np.ptp(points, axis=0).max()
        cloud = Cloud(unit[None, :, 0], unit[None, :, 1], np.full((1, len(unit)), 1 / len(unit)))
        best = cloud.lloyd(cloud.best_centres(count, self._generator()), LLOYD_STEPS).centres
        known = current >= 0
        ids, members = np.unique(current[known], return_inverse=True)
        if len(ids) == count:
            followed = cloud.lloyd(groups.means(unit[known], members)[None], LLOYD_STEPS)
            if followed.shares.all() and cloud.cost(best) > WORTH_CHANGING * cloud.cost(
                followed.centres
            ):
                best = followed.centres
        return _filled(unit, groups.nearest_labels(unit, best[0]), count)

    def _is_finer_than(self, separation: float, round: Round, last: Table | None) -> bool:
        """Whether the fleet is in a small part of its arena, to judge by the entries heard."""
        if self._fleet.settings.min_separation is not None:
            return False
        sample = np.array([entry[:2] for entry in round.roster.entries.values()])
        loyalty = 2 if last and last.from_roster else 1  # the sample differs in each round
        return FINER * groups.automatic_separation(sample, self._fleet.blur) < loyalty * separation

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(self._rng.getrandbits(64))


def _filled(points: np.ndarray, labels: np.ndarray, count: int) -> np.ndarray:
    """With `count` labels: Lloyd's algorithm can leave a centre with no one."""
    while labels.max() + 1 < count:
        gaps = np.linalg.norm(points - groups.means(points, labels)[labels], axis=1)
        labels[gaps.argmax()] = labels.max() + 1
    return labels


def _still_holds(last: Table, fresh: Decoded, separation: float) -> bool:
    """Whether no group has come or gone."""
    reach = max(last.reach, fresh.reach) + separation / 2
    near = distances(last.centres, fresh.centres) < reach
    left = near @ fresh.shares
    return last.covers(fresh.centres, fresh.shares, reach) and bool(
        (left > FADED * np.array(last.shares)).all()
    )
