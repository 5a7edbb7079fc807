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
from csclust_ros.files.bag_reader import Entry, Track, read_bag, read_tracks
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
from csclust_ros.topics import is_position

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
    def __init__(self, path: Path, decoder: str) -> None:
        entries: defaultdict[str, list[Entry]] = defaultdict(list)
        # In one pass, since opening a bag of many topics takes longer than reading it.
        for entry in read_bag(path, lambda topic, kind: kind in OURS or is_position(topic, kind)):
            entries[entry.kind if entry.kind in OURS else "poses"].append(entry)
        for kind in OURS:
            if not entries[kind]:
                raise InputError(f"{path} has no {kind} messages, so it holds no fleet's rounds")
        charters = [entry.message for entry in entries[CHARTER]]
        self.fleet = fleet = _fleet(path, charters, decoder)
        self._is_v1 = charters[0].settings != fleet.digest
        # By this much a robot may stay with a centre that is not the nearest.
        self.margin = MARGIN * max(fleet.least_move, *(charter.blur for charter in charters))
        if self._is_v1:
            self.margin = packets_v1.MARGIN * fleet.arena.side
        self.decisions = entries[DECISION]
        self.rounds: dict[int, RoundPackets] = {}  # in the order that they began
        self.joined_late: dict[str, int] = {}  # the round in which a sender's start was missed
        self.last_heard: dict[str, int] = {}  # [ns]
        self._sort_packets(entries[PACKET])
        self._tracks = read_tracks(path, self.fleet.settings.frame, entries["poses"])

    def track(self, topic: str) -> Track | None:
        """The poses of the robot that decides on `topic`, if it has any in the fleet's frame."""
        track = self._tracks.get(topic.rpartition("/")[0])
        return track if track and track.frame == self.fleet.settings.frame else None

    def _sort_packets(self, entries: list[Entry]) -> None:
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


def estimates_of(sent: list[Packet]) -> np.ndarray:
    """(packets, sketch_size)"""
    return np.array([np.frombuffer(packet.estimate, np.float32) for packet in sent])


def read_bag_results(path: Path) -> Results:
    """Each round as the fleet stood when the next began. A robot with no pose is at NaN."""
    recorded = RecordedFleet(path, "onnx")
    histories: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in recorded.decisions:
        histories[entry.topic].append(entry)
    starts = np.array([heard.began for heard in recorded.rounds.values()], np.int64)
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
        _saved(recorded, number, decided)
        for number, decided in zip(recorded.rounds, members, strict=True)
        if decided
    ]
    if not rounds:
        raise InputError(f"{path} ends before any robot has joined a coalition")
    return Results(recorded.fleet.settings, _axes(recorded.fleet.settings.frame), rounds)


def _fleet(path: Path, charters: list[Any], decoder: str) -> Fleet:
    if len({charter.settings for charter in charters}) > 1:
        raise InputError(f"{path} holds robots with different settings: record one fleet at a time")
    charter, names = charters[0], ("fleet", "frame", "preset", "sketch_size", "agreement", "blur")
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
    recorded: RecordedFleet, number: int, members: list[tuple[Any, np.ndarray]]
) -> SavedRound:
    decisions, points = zip(*members, strict=True)
    # A packet has no step number, so a step is every robot's first estimate, its second, and so on.
    steps = [
        estimates_of([packet for packet in sent if packet])
        for sent in zip_longest(*recorded.rounds[number].estimates.values())
    ]
    sketch = steps[0].mean(axis=0) if steps else np.zeros(recorded.fleet.measurement.size)
    agreed = sum(decision.status == Status.AGREED for decision in decisions)
    return SavedRound(
        [decision.robot_id for decision in decisions],
        np.array(points),
        np.array([decision.id for decision in decisions]),
        np.array([(decision.centre.x, decision.centre.y) for decision in decisions]),
        sketch,
        np.array([np.linalg.norm(step - sketch) / len(step) ** 0.5 for step in steps]),
        {"round": number, "status": {"agreed": agreed}},
    )


def _axes(frame: str) -> tuple[str, str]:
    """A space names its plane in the frame, as in map_pca_1f2e3d4c."""
    names = {"pca": ("component 1", "component 2"), "earth": ("east [m]", "north [m]")}
    return names.get(frame.rpartition("_")[0].rpartition("_")[2], ("x", "y"))
