"""The table that a leader proposes, from the roster or from its sketch."""

from __future__ import annotations

from functools import cached_property
from random import Random

import numpy as np

from csclust_ros.decoding.queue import DecodeQueue
from csclust_ros.protocol.answer import Decoded
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.packet import Entry
from csclust_ros.protocol.round import Round
from csclust_ros.protocol.table import Row, Table, distances, make_table
from csclust_ros.teams import groups
from csclust_ros.teams.ids import Ids
from csclust_ros.teams.partition import allow_for_blur, share_out

FINER = 3  # a fleet whose separation is so many times finer than the sketch's needs a roster
SKETCH_NOISE = 0.06  # [RMS for each frequency] three times what two rounds at rest differ by
FADED = 0.25  # of its share: a coalition with less left has gone


class TableProposer:
    def __init__(self, fleet: Fleet, decoder: DecodeQueue, rng: Random) -> None:
        self._fleet, self._decoder, self._rng = fleet, decoder, rng
        self._was_scatter: bool | None = None
        self._made: tuple[Table, np.ndarray] | None = None  # its last table, and from what

    @cached_property
    def _ids(self) -> Ids:  # most robots never lead
        return Ids(self._rng)

    def from_roster(
        self, entries: list[Entry], last: Table | None, counted: frozenset[int]
    ) -> Table:
        """`entries` are in order of priority, which gives each its place."""
        basis = np.array([(entry.x, entry.y, entry.priority) for entry in entries])
        if last and np.array_equal(self._basis_of(last), basis):  # nothing has moved
            return last
        points, current = basis[:, :2], np.array([entry.coalition for entry in entries])
        labels, separation = self._partition(points, current)
        largest_first = np.argsort(-np.bincount(labels), kind="stable")
        labels = np.argsort(largest_first)[labels]
        centres, sizes = groups.means(points, labels), np.bincount(labels).tolist()
        if separation is None:
            centres = allow_for_blur(points, centres, self._fleet.blur)
        ids = self._ids.by_members(entries, labels, last, counted)
        anchors, members = _bindings(points, labels, centres, separation)
        rows = [Row(ids[n], tuple(centres[n]), sizes[n], anchors[n]) for n in range(len(ids))]
        self._made = make_table(rows, members=members), basis
        return self._made[0]

    def from_sketch(self, round: Round, last: Table | None) -> Table | None:
        fleet = self._fleet
        separation = fleet.sketch_separation * fleet.arena.side
        if fleet.allows_roster and self._is_too_fine(round, last):
            return None
        fresh = self._decoder.refine(round.averaging.estimate, last, self._generator())
        if fleet.allows_roster and len(fresh.centres) < (fleet.clusters or 0):
            return None
        estimate = round.averaging.estimate
        if last and not round.moved and (basis := self._basis_of(last)).shape == estimate.shape:
            change = np.sqrt(2 * np.mean((estimate - basis) ** 2))
            if change < SKETCH_NOISE and _still_holds(last, fresh, separation):
                return last
        order = np.argsort(-fresh.shares, kind="stable")
        fresh = Decoded(fresh.centres[order], fresh.shares[order], fresh.reach)
        sample = list(round.roster.entries.values())
        table = fresh.table(self._ids.by_place(fresh.centres, sample, last, separation))
        self._made = table, estimate
        return table

    def _basis_of(self, table: Table) -> np.ndarray:
        """The entries or the sketch that this robot made the table from. Empty if it did not."""
        return self._made[1] if self._made and self._made[0] == table else np.zeros(0)

    def _partition(
        self, points: np.ndarray, current: np.ndarray
    ) -> tuple[np.ndarray, float | None]:
        """Labels, and the separation between them. Shares of a crowd have none."""
        given, count = self._fleet.settings.min_separation, self._fleet.clusters
        if count is None:
            separation = self._separation(points)
            labels = groups.find_groups(points, current, separation)
            lean = {None: 1, True: groups.LOYALTY, False: 1 / groups.LOYALTY}[self._was_scatter]
            self._was_scatter = given is None and groups.is_scatter(
                points, labels, separation, lean
            )
            if not self._was_scatter:
                return labels, separation
        return share_out(
            points, current, count or groups.SCATTER_COALITIONS, self._generator()
        ), None

    def _separation(self, points: np.ndarray) -> float:
        given = self._fleet.settings.min_separation
        return groups.automatic_separation(points, self._fleet.blur) if given is None else given

    def _is_too_fine(self, round: Round, last: Table | None) -> bool:
        """Whether the entries heard show more detail than the sketch can resolve."""
        sample = np.array([entry[:2] for entry in round.roster.entries.values()])
        loyalty = 2 if last and last.from_roster else 1  # the sample differs in each round
        return FINER * self._separation(sample) < loyalty * self._fleet.sketch_resolution

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(self._rng.getrandbits(64))


def _bindings(
    points: np.ndarray, labels: np.ndarray, centres: np.ndarray, separation: float | None
) -> tuple[dict[int, int], list[tuple[int, int]]]:
    """Each row's anchor, and the (place, row) of other robots that must not go by the nearest."""
    gaps, own = distances(points, centres), (np.arange(len(points)), labels)
    to_own = gaps[own]
    gaps[own] = np.inf
    depths = gaps.min(axis=1) - to_own  # by how much its own centre is the nearest
    places = np.argsort(depths, kind="stable").tolist()
    anchors = {int(labels[place]): place for place in places}  # the last is the deepest
    if separation is None:
        return anchors, []
    # The end of a long group can be nearer to another's centre, across the gap between them.
    astray = groups.beyond_gaps(points, labels, gaps.argmin(axis=1), separation) & (
        depths < separation
    )
    return anchors, [(place, labels[place]) for place in places if astray[place]]


def _still_holds(last: Table, fresh: Decoded, separation: float) -> bool:
    """Whether no group has come or gone."""
    reach = max(last.reach, fresh.reach) + separation / 2
    left = (distances(last.centres, fresh.centres) < reach) @ fresh.shares
    none_gone = bool((left > FADED * np.array(last.shares)).all())
    return none_gone and last.covers(fresh.centres, fresh.shares, reach)
