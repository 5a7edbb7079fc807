"""A recorded fleet's rounds: what was sent in each, and what the robots had decided after it."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from csclust_ros.errors import BadPacket, InputError
from csclust_ros.files import packets_v1
from csclust_ros.files.bag_positions import Track, read_tracks
from csclust_ros.files.bag_reader import Entry, Wanted, read_bag
from csclust_ros.files.bag_topics import is_place_to_go, source_of
from csclust_ros.files.charters import fleet_of
from csclust_ros.protocol import packet as packets
from csclust_ros.protocol.answer import MARGIN
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.packet import Packet
from csclust_ros.protocol.parts import Assembler
from csclust_ros.protocol.table import Table
from csclust_ros.protocol.wire import completed, read_packets
from csclust_ros.topics import POSE_TYPES

OURS = PACKET, CHARTER, DECISION = tuple(
    f"csclust_ros/msg/{name}" for name in ("Packet", "Charter", "Coalition")
)


@dataclass(slots=True)
class RoundPackets:
    began: int  # [ns] when its first packet was recorded
    # Each sender's unmixed measurement, then its later estimates
    estimates: dict[str, list[Packet]] = field(default_factory=dict)
    entries: dict[int, packets.Entry] = field(default_factory=dict)  # by priority
    tables: dict[Table, int] = field(default_factory=dict)  # each with its roster's digest
    leader: int = packets.WRAP  # the lowest priority that its packets name

    def add(self, packet: Packet) -> None:
        self.leader = min(self.leader, packet.leader)
        if packet.estimate:
            self.estimates.setdefault(packet.sender, []).append(packet)
        if packet.entry:
            self.entries[packet.priority] = packet.entry
        self.entries.update(packet.relayed or {})
        if packet.table:
            self.tables[packet.table] = packet.table_digest


class RecordedFleet:
    """The rounds in one arena. A fleet whose maps grow or differ goes through several."""

    def __init__(
        self,
        fleet: Fleet,
        charters: list[Any],
        tracks: dict[str, Track],
        last_heard: dict[str, int],
    ) -> None:
        """`last_heard` [ns] is by sender, and shared with the other arenas."""
        self.fleet, self._tracks, self.last_heard = fleet, tracks, last_heard
        self._is_v1 = charters[0].settings != fleet.digest
        # By this much a robot may stay with a centre that is not the nearest.
        self.margin = MARGIN * max(fleet.least_move, *(charter.blur for charter in charters))
        if self._is_v1:
            self.margin = packets_v1.MARGIN * fleet.arena.side
        self.decisions: list[Entry] = []
        self.rounds: dict[int, RoundPackets] = {}  # in the order that they began
        self.packets: dict[int, Packet] = {}  # by their place in the bag

    def track(self, topic: str) -> Track | None:
        """The poses of the robot that decides on `topic`, if it has any in the fleet's frame."""
        return self._tracks.get(topic.rpartition("/")[0])

    def has_round_of(self, decision: Any) -> bool:
        heard = self.rounds.get(decision.round)
        return heard is not None and decision.robot_id in heard.estimates

    def sort_packets(self, entries: list[Entry]) -> None:
        datagrams, seen = [entry.message for entry in entries], set()
        if self._is_v1:
            results = [packets_v1.read_packet(datagram, self.fleet) for datagram in datagrams]
        else:
            results = read_packets(datagrams, self.fleet)
        assembler = Assembler()
        for place, (entry, packet) in enumerate(zip(entries, results, strict=True)):
            if isinstance(packet, BadPacket) or packet.key in seen:
                continue
            seen.add(packet.key)
            if packet.part and packet.part.total > 1:
                with suppress(BadPacket):
                    packet = completed(packet, assembler)
            self.last_heard[packet.sender] = entry.nanoseconds
            self.packets[place] = packet
            if packet.round not in self.rounds:
                self.rounds[packet.round] = RoundPackets(entry.nanoseconds)
            self.rounds[packet.round].add(packet)


def read_fleets(path: Path, decoder: str) -> list[RecordedFleet]:
    return fleets_of(path, read_entries(path), decoder)


def read_entries(path: Path, also: Wanted = lambda *_: False) -> defaultdict[str, list[Entry]]:
    """By type, but poses together. In one pass: opening a bag of many topics takes long."""
    entries: defaultdict[str, list[Entry]] = defaultdict(list)
    kinds = (*OURS, *POSE_TYPES)
    for entry in read_bag(path, lambda topic, kind: kind in kinds or also(topic, kind)):
        entries["poses" if entry.kind in POSE_TYPES else entry.kind].append(entry)
    return entries


def fleets_of(
    path: Path, entries: defaultdict[str, list[Entry]], decoder: str
) -> list[RecordedFleet]:
    """One for each arena, the smallest first."""
    for kind in OURS:
        if not entries[kind]:
            raise InputError(f"{path} has no {kind} messages, so it holds no fleet's rounds")
    charters: defaultdict[int, list[Any]] = defaultdict(list)
    for entry in sorted(entries[CHARTER], key=lambda e: e.message.arena @ (-1, -1, 1, 1)):
        charters[entry.message.settings].append(entry.message)
    if len({_all_but_arena(alike[0]) for alike in charters.values()}) > 1:
        raise InputError(f"{path} holds robots with different settings: record one fleet at a time")
    tracks = _tracks(entries["poses"], entries[CHARTER][0].message.frame.lstrip("/"))
    last_heard: dict[str, int] = {}
    fleets = [
        RecordedFleet(fleet_of(alike[0], decoder), alike, tracks, last_heard)
        for alike in charters.values()
    ]
    for recorded in fleets:
        recorded.sort_packets(entries[PACKET])
    for entry in entries[DECISION]:
        held_in = (recorded for recorded in fleets[::-1] if recorded.has_round_of(entry.message))
        next(held_in, fleets[-1]).decisions.append(entry)
    return fleets


def _all_but_arena(charter: Any) -> tuple[Any, ...]:
    names = ("fleet", "frame", "preset", "clusters", "min_separation", "agreement")
    return tuple(getattr(charter, name) for name in names)


def _tracks(poses: list[Entry], frame: str) -> dict[str, Track]:
    """By namespace, each robot's best one in `frame`."""
    tracks = read_tracks(frame, poses)[0]
    usable = [t for t, track in tracks.items() if track.frame == frame and not is_place_to_go(t)]
    return {source.robot: tracks[source.topic] for source in sorted(map(source_of, usable))[::-1]}


def estimates_of(sent: list[Packet]) -> np.ndarray:
    """(packets, sketch_size)"""
    return np.array([np.frombuffer(packet.estimate, np.float32) for packet in sent])
