"""A recorded fleet's rounds: what was sent in each, and what the robots had decided after it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field, replace
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from csclust_ros.decoding.selection import make_charter
from csclust_ros.errors import InputError
from csclust_ros.files.bag_reader import Entry, Track, read_bag, read_tracks
from csclust_ros.files.results import Results, SavedRound
from csclust_ros.protocol.answers import Status
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.charter import Charter
from csclust_ros.protocol.election import CHECKING
from csclust_ros.protocol.gate import Batch, Gate
from csclust_ros.protocol.measurement import OPENING_SIZE
from csclust_ros.protocol.packet import Packet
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
    tables: set[bytes] = field(default_factory=set)

    def add_estimate(self, packet: Packet) -> None:
        """A check gives only a measurement, and that only unless the round becomes a full one."""
        sent, checking = self.estimates.get(packet.sender), packet.ticket >= CHECKING
        if sent and sent[0].ticket < CHECKING and not checking:
            sent.append(packet)
        elif not checking or (not sent and packet.length == OPENING_SIZE):
            self.estimates[packet.sender] = [packet]


class RecordedFleet:
    def __init__(self, path: Path, decoder: str) -> None:
        entries: defaultdict[str, list[Entry]] = defaultdict(list)
        # In one pass, since opening a bag of many topics takes longer than reading it.
        for entry in read_bag(path, lambda topic, kind: kind in OURS or is_position(topic, kind)):
            entries[entry.kind if entry.kind in OURS else "poses"].append(entry)
        for kind in OURS:
            if not entries[kind]:
                raise InputError(f"{path} has no {kind} messages, so it holds no fleet's rounds")
        self.charter = _charter(path, [entry.message for entry in entries[CHARTER]], decoder)
        self.decisions = entries[DECISION]
        self.rounds: dict[int, RoundPackets] = {}  # in the order that they began
        self.joined_late: dict[str, int] = {}  # the round in which a sender's start was missed
        self.last_heard: dict[str, int] = {}  # [ns]
        self._sort_packets(entries[PACKET])
        self._tracks = read_tracks(path, self.charter.settings.frame, entries["poses"])

    def track(self, topic: str) -> Track | None:
        """The poses of the robot that decides on `topic`, if it has any in the fleet's frame."""
        track = self._tracks.get(topic.rpartition("/")[0])
        return track if track and track.frame == self.charter.settings.frame else None

    def sketches(self, packets: list[Packet]) -> np.ndarray:
        """(packets, sketch_size)"""
        return Batch(packets, self.charter.measurement).sketches

    def _sort_packets(self, entries: list[Entry]) -> None:
        gate = Gate(self.charter, len(entries))
        for index, entry in enumerate(entries):
            for packet in gate.admit([entry.message], now=index):
                if packet.sender not in self.last_heard and packet.sequence > 1:
                    self.joined_late[packet.sender] = packet.round
                self.last_heard[packet.sender] = entry.nanoseconds
                if packet.round not in self.rounds:
                    self.rounds[packet.round] = RoundPackets(entry.nanoseconds)
                heard = self.rounds[packet.round]
                if packet.values and packet.weight <= 0:
                    heard.add_estimate(packet)
                if packet.table:
                    heard.tables.add(packet.table)


def read_bag_results(path: Path) -> Results:
    """Each round as the fleet stood when the next began. A robot with no pose is at NaN."""
    fleet = RecordedFleet(path, "onnx")
    histories: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in fleet.decisions:
        histories[entry.topic].append(entry)
    starts = np.array([heard.began for heard in fleet.rounds.values()], np.int64)
    ends = np.r_[starts[1:] - 1, NEVER][: len(starts)]
    members: list[list[tuple[Any, np.ndarray]]] = [[] for _ in starts]
    for topic, history in histories.items():
        latest = np.searchsorted([entry.nanoseconds for entry in history], ends, "right") - 1
        points = _points(fleet.track(topic), ends)
        running = starts <= fleet.last_heard.get(history[-1].message.robot_id, -1)
        for index in np.flatnonzero(running & (latest >= 0)).tolist():
            decision = history[latest[index]].message
            if decision.id >= 0:
                members[index].append((decision, points[index]))
    rounds = [
        _saved(fleet, number, decided)
        for number, decided in zip(fleet.rounds, members, strict=True)
        if decided
    ]
    if not rounds:
        raise InputError(f"{path} ends before any robot has joined a coalition")
    return Results(fleet.charter.settings, _axes(fleet.charter.settings.frame), rounds)


def _charter(path: Path, messages: list[Any], decoder: str) -> Charter:
    if len({message.settings for message in messages}) > 1:
        raise InputError(f"{path} holds robots with different settings: record one fleet at a time")
    names = ("fleet", "frame", "preset", "min_separation", "sketch_size", "agreement", "blur")
    values = {name: getattr(messages[0], name) for name in names}
    settings = Settings(clusters=messages[0].clusters or None, **values)
    arena = Arena(*messages[0].arena.tolist())
    # The paper's preset takes its measurement from the decoder, and only the digest tells which.
    for model in ("l1", decoder) if settings.preset == "paper" else (decoder,):
        charter = make_charter(replace(settings, decoder=model), arena)
        if charter.digest == messages[0].settings:
            return charter
    raise InputError(
        f"{path} has packets of another release, or of preset paper with another decoder"
    )


def _points(track: Track | None, nanoseconds: np.ndarray) -> np.ndarray:
    if track is None:
        return np.full((len(nanoseconds), 2), np.nan)
    latest = track.latest(nanoseconds)
    return np.where(latest[:, None] >= 0, track.points[latest], np.nan)


def _saved(fleet: RecordedFleet, number: int, members: list[tuple[Any, np.ndarray]]) -> SavedRound:
    decisions, points = zip(*members, strict=True)
    # A packet has no step number, so a step is every robot's first estimate, its second, and so on.
    steps = [
        fleet.sketches([packet for packet in packets if packet])
        for packets in zip_longest(*fleet.rounds[number].estimates.values())
    ]
    sketch = steps[0].mean(axis=0) if steps else np.zeros(fleet.charter.measurement.size)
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
