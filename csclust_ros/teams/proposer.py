"""The table that a leader proposes, from the roster or from its sketch."""

from __future__ import annotations

from functools import cached_property
from random import Random

import numpy as np

from csclust_ros.decoding.queue import DecodeQueue
from csclust_ros.protocol.answer import Decoded
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.orders import MAX_ORDERED_ROBOTS, Orders
from csclust_ros.protocol.packet import PLAIN, Entry
from csclust_ros.protocol.round import Round
from csclust_ros.protocol.table import Basis, Row, Table, distances, make_table
from csclust_ros.teams import groups
from csclust_ros.teams.floor import Floor, OpenFloor, finite
from csclust_ros.teams.ids import Ids
from csclust_ros.teams.listing import GiveIds, Listing, outgrown
from csclust_ros.teams.partition import allow_for_blur, share_out

FINER = 3  # a fleet whose separation is so many times finer than the sketch's needs a roster
SKETCH_NOISE = 0.06  # [RMS for each frequency] three times what two rounds at rest differ by
FADED = 0.25  # of its share: a coalition with less left has gone


class TableProposer:
    def __init__(self, fleet: Fleet, decoder: DecodeQueue, rng: Random) -> None:
        self._fleet, self._decoder, self._rng = fleet, decoder, rng
        self._was_scatter: bool | None = None
        # Its last table of each kind, and what that was made from.
        self._from_roster: tuple[Table, object] | None = None
        self._from_sketch: tuple[Table, np.ndarray] | None = None

    @cached_property
    def _ids(self) -> Ids:  # most robots never lead
        return Ids(self._rng)

    def from_roster(
        self, entries: list[Entry], orders: Orders, last: Table | None, counted: frozenset[int]
    ) -> Table:
        """`entries` are in order of priority, which gives each its place."""
        floor = self._fleet.floor
        basis = [(*entry[:3], entry.duty) for entry in entries], orders, floor
        if last and self._from_roster == (last, basis):  # nothing has changed
            return last
        # Robots that are in no coalition have not gone missing from one.
        absent = counted.difference(entry.priority for entry in entries)

        def give_ids(members: list[Entry], labels: np.ndarray, kept: dict[int, int]) -> list[int]:
            were = absent | counted.intersection(entry.priority for entry in members)
            return self._ids.by_members(members, labels, kept, last, were)

        if orders.bind and len(entries) > MAX_ORDERED_ROBOTS:
            table = outgrown(entries, orders, last)
        elif orders.bind or floor or any(entry.duty != PLAIN for entry in entries):
            walls = floor if isinstance(floor, Floor) else OpenFloor()
            listing = Listing(self._fleet, walls, entries, orders, last)
            table = listing.table(self._find_groups, give_ids, self._generator())
        else:
            table = self._by_nearest_centre(entries, give_ids)
        self._from_roster = table, basis
        return table

    def from_sketch(self, round: Round, last: Table | None) -> Table | None:
        fleet = self._fleet
        separation = fleet.sketch_separation * fleet.arena.side
        if fleet.allows_roster and self._is_too_fine(round, last):
            return None
        fresh = self._decoder.refine(round.averaging.estimate, last, self._generator())
        if fleet.allows_roster and len(fresh.centres) < (fleet.clusters or 0):
            return None
        estimate = round.averaging.estimate
        if last and not round.moved and self._from_sketch and self._from_sketch[0] == last:
            change = np.sqrt(2 * np.mean((estimate - self._from_sketch[1]) ** 2))
            if change < SKETCH_NOISE and _still_holds(last, fresh, separation):
                return last
        order = np.argsort(-fresh.shares, kind="stable")
        fresh = Decoded(fresh.centres[order], fresh.shares[order], fresh.reach)
        sample = list(round.roster.entries.values())
        table = fresh.table(self._ids.by_place(fresh.centres, sample, last, separation))
        self._from_sketch = table, estimate
        return table

    def _by_nearest_centre(self, entries: list[Entry], give_ids: GiveIds) -> Table:
        """A table from which robots choose by their true positions, which the leader lacks."""
        points = np.array([entry[:2] for entry in entries])
        current = np.array([entry.coalition for entry in entries])
        found = self._fleet.clusters or self._find_groups(
            points, current, distances(points, points)
        )
        is_crowd = isinstance(found, int)
        labels = (
            share_out(points, current, found, self._generator())
            if isinstance(found, int)
            else found
        )
        largest_first = np.argsort(-np.bincount(labels), kind="stable")
        labels = np.argsort(largest_first)[labels]
        centres, sizes = groups.means(points, labels), np.bincount(labels).tolist()
        if is_crowd:
            centres = allow_for_blur(points, centres, self._fleet.blur)
        rows = list(map(Row, give_ids(entries, labels, {}), centres.tolist(), sizes))
        bound = _bindings(points, labels, centres, None if is_crowd else self._separation(points))
        return make_table(Basis.ROSTER, rows, bound=bound)

    def _find_groups(
        self, points: np.ndarray, current: np.ndarray, lengths: np.ndarray
    ) -> np.ndarray | int:
        """Their labels, or for a scatter the number of coalitions to share it out among."""
        detours = (lengths - distances(points, points))[np.isfinite(lengths)]
        separation = self._separation(points, float(detours.mean()))
        labels = groups.find_groups(points, current, finite(lengths), separation)
        lean = {None: 1, True: groups.LOYALTY, False: 1 / groups.LOYALTY}[self._was_scatter]
        automatic = self._fleet.settings.min_separation is None
        self._was_scatter = automatic and groups.is_scatter(points, labels, separation, lean)
        return groups.SCATTER_COALITIONS if self._was_scatter else labels

    def _separation(self, points: np.ndarray, detour: float = 0.0) -> float:
        given = self._fleet.settings.min_separation
        return (
            groups.automatic_separation(points, self._fleet.blur, detour)
            if given is None
            else given
        )

    def _is_too_fine(self, round: Round, last: Table | None) -> bool:
        """Whether the entries heard show more detail than the sketch can resolve."""
        sample = np.array([entry[:2] for entry in round.roster.entries.values()])
        loyalty = 2 if last and last.from_roster else 1  # the sample differs in each round
        return FINER * self._separation(sample) < loyalty * self._fleet.sketch_resolution

    def _generator(self) -> np.random.Generator:
        return np.random.default_rng(self._rng.getrandbits(64))


def _bindings(
    points: np.ndarray, labels: np.ndarray, centres: np.ndarray, separation: float | None
) -> dict[int, int]:
    """Place -> row: of one robot that keeps each row from being empty, and of any gone astray."""
    gaps, own = distances(points, centres), (np.arange(len(points)), labels)
    to_own = gaps[own]
    gaps[own] = np.inf
    depths = gaps.min(axis=1) - to_own  # by how much its own centre is the nearest
    places = np.argsort(depths, kind="stable").tolist()
    bound = [*{labels[place]: place for place in places}.values()]  # the last is the deepest
    if separation is not None:
        # The end of a long group can be nearer to another's centre, across the gap between them.
        beyond = groups.beyond_gaps(points, labels, gaps.argmin(axis=1), separation)
        bound += np.flatnonzero(beyond & (depths < separation)).tolist()
    return {place: int(labels[place]) for place in bound}


def _still_holds(last: Table, fresh: Decoded, separation: float) -> bool:
    """Whether no group has come or gone."""
    reach = max(last.reach, fresh.reach) + separation / 2
    left = (distances(last.centres, fresh.centres) < reach) @ fresh.shares
    none_gone = bool((left > FADED * np.array(last.shares)).all())
    return none_gone and last.covers(fresh.centres, fresh.shares, reach)
