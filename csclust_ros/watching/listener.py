"""What the fleet's own broadcasts tell a listener. It has no clock: each call brings the time."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np

from csclust_ros.decoding.density import Density, decode_density
from csclust_ros.errors import BadPacket, InputError
from csclust_ros.files import packets_v1
from csclust_ros.files.charters import fleet_of
from csclust_ros.files.grids import read_grid
from csclust_ros.files.task_list import Site, read_sites, sites_of
from csclust_ros.protocol.answer import NO_POINT
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.packet import Entry, Packet
from csclust_ros.protocol.parts import Assembler
from csclust_ros.protocol.roster import digest_of
from csclust_ros.protocol.table import NO_COALITION, Basis, Row, Table, distances
from csclust_ros.protocol.wire import OTHER_SETTINGS, completed, from_bytes
from csclust_ros.teams.floor_map import FloorMap
from csclust_ros.watching.fleet_state import FleetState, fleet_states, is_ours, values_of

MAX_ROBOTS = 20_000
SILENT_ROUNDS = 2  # after which a robot is no longer drawn
STALE_SECONDS = 5.0  # of a node's diagnostics
TRAFFIC_SECONDS = 5.0  # over which rates are averaged
DECODE_SECONDS = 1.0
LOST_SECONDS = 3600.0


@dataclass(frozen=True, slots=True)
class Snapshot:
    arena: Arena | None
    floor_map: FloorMap | None
    names: list[str]
    points: np.ndarray  # (robots, 2) blurred, as broadcast
    coalitions: np.ndarray  # (robots,)
    goals: np.ndarray  # (robots, 2), NaN without one
    teams: tuple[Row, ...]
    tasks: list[Site]
    clusters: np.ndarray  # (k, 4) GOLD's: x, y and their deviations
    density: Density | None
    round: int
    traffic: tuple[float, float]  # packets and bytes a second
    dropped: int
    state: FleetState | None


class Listener:
    def __init__(self, floor_map: FloorMap | None = None) -> None:
        self._floor_map, self._map_is_given = floor_map, floor_map is not None
        self._fleet: Fleet | None = None
        self._is_v1, self._grid = False, b""
        self._assembler = Assembler()
        self._entries: dict[int, tuple[Entry, int]] = {}  # by priority, with the rounds begun then
        self._rounds: deque[int] = deque(maxlen=SILENT_ROUNDS + 1)  # the numbers of the latest
        self._begun = self._dropped = 0
        self._table: tuple[Table, int] | None = None  # with its roster's digest
        self._tasks: list[Site] = []
        self._clusters = np.empty((0, 4))
        self._statuses: dict[str, tuple[Any, float]] = {}
        self._traffic: deque[tuple[float, int, int]] = deque()
        self._density: Density | None = None
        self._decoded_at, self._has_moved, self._is_running = -np.inf, False, True

    def hear_charter(self, charter: Any) -> None:
        """While a fleet runs its arena only grows, so a narrower one is out of date."""
        with suppress(InputError):
            fleet = fleet_of(charter, "onnx")
            held = self._fleet.arena if self._fleet and self._is_running else fleet.arena
            if fleet.arena == held or held.joined(fleet.arena) != held:
                self._fleet, self._is_v1 = fleet, charter.settings != fleet.digest

    def hear_packets(self, datagrams: list[bytes], now: float) -> None:
        self._traffic.append((now, len(datagrams), sum(map(len, datagrams))))
        for datagram in datagrams:
            try:
                self._learn(self._read(datagram))
            except BadPacket as fault:
                self._dropped += fault.cause != OTHER_SETTINGS

    def hear_diagnostics(self, statuses: Iterable[Any], now: float) -> None:
        for status in filter(is_ours, statuses):
            values = values_of(status)
            if self._fleet and values["fleet"] == self._fleet.settings.fleet:
                self._statuses[status.name] = status, now
                self._tasks = read_sites(values["tasks"]) if values["tasks"] else self._tasks

    def hear_gold(self, result: Any) -> None:
        columns, clusters = list(result.columns), np.empty((0, 4))
        if {"x", "y"} <= set(columns) and len(result.centres) == len(result.deviations):
            with suppress(ValueError):
                both = np.reshape([result.centres, result.deviations], (2, -1, len(columns)))
                clusters = np.hstack(list(both[:, :, [columns.index("x"), columns.index("y")]]))
        self._clusters = clusters[np.isfinite(clusters).all(axis=1)]

    def hear_map(self, data: bytes) -> None:
        self._grid = b"" if self._map_is_given else data  # read once the frame is known

    def snapshot(self, now: float) -> Snapshot:
        fleet = self._fleet
        if fleet and self._grid:
            with suppress(InputError):
                self._floor_map = FloorMap.of(read_grid(self._grid, fleet.settings.frame))
            self._grid = b""
        self._forget(now)
        entries = [self._entries[priority][0] for priority in sorted(self._entries)]
        points = np.array([entry[:2] for entry in entries]).reshape(-1, 2)
        self._decode(points, now)
        states = fleet_states([status for status, _ in self._statuses.values()], LOST_SECONDS)
        packets, size = np.sum([(0, 0), *(t[1:] for t in self._traffic)], axis=0) / TRAFFIC_SECONDS
        return Snapshot(
            fleet.arena if fleet else None,
            self._floor_map,
            [entry.name for entry in entries],
            points,
            self._coalitions(entries, points),
            np.array([entry.duty.goal or NO_POINT for entry in entries]).reshape(-1, 2),
            self._table[0].rows if self._table else (),
            self._tasks,
            self._clusters,
            self._density,
            self._rounds[-1] if self._rounds else 0,
            (packets, size),
            self._dropped,
            states[0] if states else None,
        )

    def _read(self, datagram: bytes) -> Packet:
        if self._fleet is None:
            raise BadPacket(OTHER_SETTINGS)
        if not self._is_v1:
            return completed(from_bytes(datagram, self._fleet.digest), self._assembler)
        if isinstance(packet := packets_v1.read_packet(datagram, self._fleet), BadPacket):
            raise packet
        return packet

    def _learn(self, packet: Packet) -> None:
        if packet.round not in self._rounds:
            self._rounds.append(packet.round)
            self._begun += 1
        for entry in packet.entries:
            known = self._entries.get(entry.priority)
            if packet.entry or not known or known[1] != self._begun:
                name = packet.sender if packet.entry else entry.name or (known and known[0].name)
                if known or len(self._entries) < MAX_ROBOTS:
                    self._entries[entry.priority] = entry._replace(name=name or ""), self._begun
                    self._has_moved = True
        if packet.table:
            self._table = packet.table, packet.table_digest
        if packet.orders:
            self._tasks = sites_of(packet.orders)

    def _forget(self, now: float) -> None:
        oldest = self._begun - SILENT_ROUNDS
        self._entries = {p: known for p, known in self._entries.items() if known[1] > oldest}
        self._statuses = {n: s for n, s in self._statuses.items() if now - s[1] < STALE_SECONDS}
        self._is_running = bool(self._statuses or not self._entries)
        while self._traffic and now - self._traffic[0][0] >= TRAFFIC_SECONDS:
            self._traffic.popleft()

    def _coalitions(self, entries: list[Entry], points: np.ndarray) -> np.ndarray:
        """As the table lists them, or as each robot last said, or else by the nearest centre."""
        said = np.array([entry.coalition for entry in entries], np.int64)
        if self._table is None or not self._table[0].rows:
            return said
        table, digest = self._table
        ids = np.array([*(row.id for row in table.rows), NO_COALITION])
        if table.basis < Basis.LIST:
            nearest = ids[distances(points, table.centres).argmin(axis=1)]
            said = np.where(np.isin(said, ids[:-1]), said, nearest)
        if table.bound and digest == digest_of([entry.priority for entry in entries]):
            for place in (place for place in table.bound if place < len(said)):
                said[place] = ids[table.bound[place]]  # FREE is the last
        return said

    def _decode(self, points: np.ndarray, now: float) -> None:
        fleet = self._fleet
        if fleet and len(points) and self._has_moved and now > self._decoded_at + DECODE_SECONDS:
            sketch = fleet.measurement.of(fleet.arena.to_unit(points)).mean(axis=0)
            density = decode_density(fleet.settings, fleet.arena, sketch)
            self._density = None if isinstance(density, str) else density
            self._decoded_at, self._has_moved = now, False
