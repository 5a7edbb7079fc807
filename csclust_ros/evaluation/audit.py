"""Recomputes a recorded fleet's rounds from its packets, and compares the recorded decisions.

A bag shows what was sent but not who heard it, so no robot's estimate can be repeated bit for bit.
What can be recomputed:
1. The round's true sketch, as the mean of every robot's first packet. Each table must explain it.
2. An agreed decision: the nearest centre, from the robot's pose, of a table sent in that round.
3. An own decision: its centre must be one that the last sketch which the robot sent supports.
"""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from csclust_ros.decoding.decoder import NetworkDecoder
from csclust_ros.errors import InputError
from csclust_ros.files.bag_reader import Entry, Track, read_bag, read_tracks
from csclust_ros.protocol.answers import Status
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.charter import Charter
from csclust_ros.protocol.gate import Batch, Gate
from csclust_ros.protocol.packet import Packet, unpack_table
from csclust_ros.protocol.tables import Tables, choose, distances, fits
from csclust_ros.settings import Settings

PACKET, CHARTER, DECISION = (
    f"csclust_ros/msg/{name}" for name in ("Packet", "Charter", "Coalition")
)


@dataclass(slots=True)
class RoundPackets:
    first: dict[str, Packet] = field(default_factory=dict)  # each sender's unmixed measurement
    last: dict[str, Packet] = field(default_factory=dict)  # and its latest estimate
    tables: set[bytes] = field(default_factory=set)


@dataclass(slots=True)
class Audit:
    rounds: int = 0
    checked: int = 0
    unchecked: int = 0  # decided before the recording began
    differences: list[str] = field(default_factory=list)


def audit_bag(path: Path, decoder: str) -> Audit:
    entries: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in read_bag(path, lambda _, kind: kind in (PACKET, CHARTER, DECISION)):
        entries[entry.kind].append(entry)
    for kind in (PACKET, CHARTER, DECISION):
        if not entries[kind]:
            raise InputError(f"{path} has no {kind} messages, and replay needs them")
    charter = _charter(path, [entry.message for entry in entries[CHARTER]])
    auditor = Auditor(charter, decoder, entries[PACKET])
    tracks = read_tracks(path, charter.settings.frame)
    audit = Audit(rounds=len(auditor.rounds))
    for topic, _, time, decision in entries[DECISION]:
        if decision.id < 0:
            continue
        if auditor.predates_recording(decision):
            audit.unchecked += 1
            continue
        audit.checked += 1
        if fault := auditor.fault(
            decision, _poses(tracks.get(topic.rpartition("/")[0]), time, charter)
        ):
            audit.differences.append(
                f"round {decision.round}, robot {decision.robot_id!r}: {fault}"
            )
    return audit


class Auditor:
    def __init__(self, charter: Charter, decoder: str, packets: list[Entry]) -> None:
        self.rounds: dict[int, RoundPackets] = {}
        self._charter, self._decoder = charter, NetworkDecoder(charter, decoder)
        self._recomputed: dict[int, Tables] = {}
        self._joined_late: dict[str, int] = {}  # the round in which a sender's start was missed
        gate, seen = Gate(charter, len(packets)), set()
        for index, entry in enumerate(packets):
            for packet in gate.admit([entry.message], now=index):
                if packet.sender not in seen and packet.sequence > 1:
                    self._joined_late[packet.sender] = packet.round
                seen.add(packet.sender)
                heard = self.rounds.setdefault(packet.round, RoundPackets())
                if packet.values and not packet.weight:
                    heard.first.setdefault(packet.sender, packet)
                    heard.last[packet.sender] = packet
                if packet.table:
                    heard.tables.add(packet.table)

    def predates_recording(self, decision: Any) -> bool:
        missed = self._joined_late.get(decision.robot_id)
        return missed is not None and (missed - decision.round) % 2**32 <= 1

    def fault(self, decision: Any, poses: np.ndarray) -> str:
        """How the decision differs from what the packets give, if it does."""
        heard = self.rounds.get(decision.round)
        if heard is None or not heard.first:
            return "the bag has no measurements of that round"
        centre = self._charter.arena.to_unit(np.array([[[decision.centre.x, decision.centre.y]]]))
        if decision.status != Status.AGREED:
            return self._own_fault(heard.last.get(decision.robot_id), centre)
        for packed in heard.tables:
            table = unpack_table(packed, self._charter.capacity)
            same = (table.ids == decision.id) & (distances(centre, table.centres)[:, 0] < 1e-5)
            if same.any():
                return self._agreed_fault(decision, table, poses)
        return f"no table in the packets has coalition {decision.id} at that centre"

    def _agreed_fault(self, decision: Any, table: Tables, poses: np.ndarray) -> str:
        if decision.round not in self._recomputed:
            first = list(self.rounds[decision.round].first.values())
            self._recomputed[decision.round] = self._decode(first)
        # A late joiner's measurement is in the bag though the proposer never had it, so the
        # table must lie on the recomputed one but need not cover it.
        recomputed = replace(self._recomputed[decision.round], reach=table.reach)
        if not fits(recomputed, table, self._charter.min_separation / 2)[0]:
            return "its table does not match the mean of the recorded measurements"
        copies = table[np.zeros(len(poses), int)]
        nearest = table.ids[0, choose(copies, poses, np.full(len(poses), decision.id))]
        if len(poses) and decision.id not in nearest:
            return f"it joined coalition {decision.id}, but its pose gives {nearest[0]}"
        return ""

    def _own_fault(self, last: Packet | None, centre: np.ndarray) -> str:
        if last is None:
            return "the bag has no sketch of its own"
        table = self._decode([last])
        if (
            distances(centre, table.centres).min()
            > table.reach.max() + self._charter.min_separation
        ):
            return "its own sketch has no coalition near that centre"
        return ""

    def _decode(self, packets: list[Packet]) -> Tables:
        mean = Batch(packets, self._charter.measurement.size).sketches.mean(axis=0, keepdims=True)
        return self._decoder.decode(mean, Tables.empty(1, self._charter.capacity))


def _charter(path: Path, messages: list[Any]) -> Charter:
    if len({message.settings for message in messages}) > 1:
        raise InputError(f"{path} holds robots with different settings: replay one fleet at a time")
    names = ("fleet", "frame", "min_separation", "sketch_size", "agreement", "blur")
    values = {name: getattr(messages[0], name) for name in names}
    settings = Settings(clusters=messages[0].clusters or None, **values)
    charter = Charter(settings, Arena(*messages[0].arena.tolist()))
    if charter.digest != messages[0].settings:
        raise InputError(f"{path} has packets of a format that this release does not read")
    return charter


def _poses(track: Track | None, nanoseconds: int, charter: Charter) -> np.ndarray:
    """Those that the robot may have had when it decided, in unit coordinates."""
    if track is None or track.frame != charter.settings.frame:
        return np.zeros((0, 2))
    # A recorder may stamp a pose a little before or after the robot used it.
    start, end = track.latest(nanoseconds + np.array([-3, 1]) * 10**8)
    exact = (
        track.nanoseconds[max(end, 0)] == nanoseconds
        and len(track.points[start + 1 : end + 1]) == 1
    )
    return charter.arena.to_unit(track.points[end if exact else max(start, 0) : end + 1])
