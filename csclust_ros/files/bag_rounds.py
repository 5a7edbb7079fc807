"""A recorded fleet's rounds: what was sent in each, and what the robots had decided after it."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from csclust_ros.decoding.selection import make_fleet
from csclust_ros.errors import BadPacket, InputError
from csclust_ros.files import packets_v1
from csclust_ros.files.bag_positions import Track, read_tracks
from csclust_ros.files.bag_reader import Entry, read_bag
from csclust_ros.files.bag_topics import is_place_to_go, source_of
from csclust_ros.files.results import Results, SavedRound
from csclust_ros.protocol import packet as packets
from csclust_ros.protocol.answer import MARGIN, Status
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.packet import Packet
from csclust_ros.protocol.parts import Assembler
from csclust_ros.protocol.table import Table
from csclust_ros.protocol.wire import completed, read_packets
from csclust_ros.settings import Settings
from csclust_ros.topics import POSE_TYPES

OURS = PACKET, CHARTER, DECISION = tuple(
    f"csclust_ros/msg/{name}" for name in ("Packet", "Charter", "Coalition")
)
NEVER = np.iinfo(np.int64).max  # [ns]


@dataclass(slots=True)
class RoundPackets:
    began: int  # [ns] when its first packet was recorded
    # Each sender's unmixed measurement, then its later estimates
    estimates: dict[str, list[Packet]] = field(default_factory=dict)
    entries: dict[int, packets.Entry] = field(default_factory=dict)  # by priority
    tables: dict[Table, int] = field(default_factory=dict)  # each with its roster's digest

    def add(self, packet: Packet) -> None:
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
        self.joined_late: dict[str, int] = {}  # the round in which a sender's start was missed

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
        for entry, packet in zip(entries, results, strict=True):
            if isinstance(packet, BadPacket) or packet.key in seen:
                continue
            seen.add(packet.key)
            if packet.part and packet.part.total > 1:
                with suppress(BadPacket):
                    packet = completed(packet, assembler)
            if packet.sender not in self.last_heard and packet.sequence:
                self.joined_late[packet.sender] = packet.round
            self.last_heard[packet.sender] = entry.nanoseconds
            if packet.round not in self.rounds:
                self.rounds[packet.round] = RoundPackets(entry.nanoseconds)
            self.rounds[packet.round].add(packet)


def read_fleets(path: Path, decoder: str) -> list[RecordedFleet]:
    """One for each arena, the smallest first."""
    entries: defaultdict[str, list[Entry]] = defaultdict(list)
    # In one pass, since opening a bag of many topics takes longer than reading it.
    for entry in read_bag(path, lambda _, kind: kind in OURS or kind in POSE_TYPES):
        entries[entry.kind if entry.kind in OURS else "poses"].append(entry)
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
        RecordedFleet(_fleet(path, alike[0], decoder), alike, tracks, last_heard)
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


def read_bag_results(path: Path) -> Results:
    """Each round as the fleet stood when the next began. A robot with no pose is at NaN."""
    *_, recorded = fleets = read_fleets(path, "onnx")
    held = [(number, heard, each.fleet) for each in fleets for number, heard in each.rounds.items()]
    held.sort(key=lambda round: round[1].began)
    histories: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in sorted(
        (e for each in fleets for e in each.decisions), key=lambda e: e.nanoseconds
    ):
        histories[entry.topic].append(entry)
    starts = np.array([heard.began for _, heard, _ in held], np.int64)
    ends = np.r_[starts[1:] - 1, NEVER][: len(starts)]
    members: list[list[tuple[Any, np.ndarray]]] = [[] for _ in starts]
    for topic, history in histories.items():
        latest = np.searchsorted([entry.nanoseconds for entry in history], ends, "right") - 1
        points = _points(recorded.track(topic), ends)
        running = starts <= recorded.last_heard.get(history[-1].message.robot_id, -1)
        for index in np.flatnonzero(running & (latest >= 0)).tolist():
            decision = history[latest[index]].message
            if decision.id >= 0:
                members[index].append((decision, points[index]))
    rounds = [
        _saved(*round, recorded.fleet, decided)
        for round, decided in zip(held, members, strict=True)
        if decided
    ]
    if not rounds:
        raise InputError(f"{path} ends before any robot has joined a coalition")
    return Results(recorded.fleet.settings, _axes(recorded.fleet.settings.frame), rounds)


def _fleet(path: Path, charter: Any, decoder: str) -> Fleet:
    names = ("fleet", "frame", "preset", "sketch_size", "agreement", "blur")
    settings = Settings(
        clusters=charter.clusters or None,
        min_separation=None if charter.min_separation < 0 else charter.min_separation,
        **{name: getattr(charter, name) for name in names},
    )
    arena = Arena(*charter.arena.tolist())
    # Only the digest tells the packets' format, whether a roster was allowed, and which decoder
    # the paper's preset took its measurement from.
    for model in ("l1", decoder) if settings.preset == "paper" else (decoder,):
        for roster in (True, False):
            fleet = make_fleet(replace(settings, decoder=model, roster=roster), arena)
            if charter.settings in (fleet.digest, fleet.digest_of(1)):
                return fleet
    raise InputError(
        f"{path} has packets of another release, or of preset paper with another decoder"
    )


def _points(track: Track | None, nanoseconds: np.ndarray) -> np.ndarray:
    if track is None:
        return np.full((len(nanoseconds), 2), np.nan)
    latest = track.latest(nanoseconds)
    return np.where(latest[:, None] >= 0, track.points[latest], np.nan)


def _saved(
    number: int,
    heard: RoundPackets,
    fleet: Fleet,
    last: Fleet,
    members: list[tuple[Any, np.ndarray]],
) -> SavedRound:
    """Its sketch is of the `last` arena, in which all rounds are drawn."""
    decisions, points = zip(*members, strict=True)
    # A packet has no step number, so a step is every robot's first estimate, its second, and so on.
    steps = [
        estimates_of([packet for packet in sent if packet])
        for sent in zip_longest(*heard.estimates.values())
    ]
    sketch = steps[0].mean(axis=0) if steps else np.zeros(last.measurement.size)
    spreads = np.array([np.linalg.norm(step - sketch) / len(step) ** 0.5 for step in steps])
    if fleet is not last and heard.entries:
        sketch = np.mean([last.measure(entry[:2]) for entry in heard.entries.values()], axis=0)
    agreed = sum(decision.status == Status.AGREED for decision in decisions)
    return SavedRound(
        [decision.robot_id for decision in decisions],
        np.array(points),
        np.array([decision.id for decision in decisions]),
        np.array([(decision.centre.x, decision.centre.y) for decision in decisions]),
        sketch,
        spreads,
        {"round": number, "status": {"agreed": agreed}},
    )


def _axes(frame: str) -> tuple[str, str]:
    """A space names its plane in the frame, as in map_pca_1f2e3d4c."""
    names = {"pca": ("component 1", "component 2"), "earth": ("east [m]", "north [m]")}
    return names.get(frame.rpartition("_")[0].rpartition("_")[2], ("x", "y"))
