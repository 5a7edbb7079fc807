"""Recomputes a recorded fleet's rounds from its packets, and compares the recorded decisions.

A bag shows what was sent but not who heard it, so no robot's estimate can be repeated bit for bit.
What can be recomputed:
1. The round's true sketch, as the mean of every robot's first packet. Each table must explain it.
2. An agreed decision: the nearest centre, from the robot's pose, of a table sent in that round.
3. An own decision: its centre must be one that the last sketch which the robot sent supports, or
   the true sketch if it sent no estimate.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from csclust_ros.decoding.selection import make_decoder
from csclust_ros.files.bag_reader import Track
from csclust_ros.files.bag_rounds import RecordedFleet
from csclust_ros.protocol.answers import Status
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.packet import Packet, unpack_table
from csclust_ros.protocol.rounds import lead
from csclust_ros.protocol.tables import Tables, choose, distances, fits


@dataclass(slots=True)
class Audit:
    rounds: int = 0
    checked: int = 0
    unchecked: int = 0  # decided before the recording began
    differences: list[str] = field(default_factory=list)


def audit_bag(path: Path, decoder: str) -> Audit:
    fleet = RecordedFleet(path, decoder)
    auditor, audit = Auditor(fleet), Audit(rounds=len(fleet.rounds))
    for topic, _, time, decision in fleet.decisions:
        if decision.id < 0:
            continue
        if auditor.predates_recording(decision):
            audit.unchecked += 1
            continue
        audit.checked += 1
        if fault := auditor.fault(decision, _poses(fleet.track(topic), time, fleet.charter.arena)):
            audit.differences.append(
                f"round {decision.round}, robot {decision.robot_id!r}: {fault}"
            )
    return audit


class Auditor:
    def __init__(self, fleet: RecordedFleet) -> None:
        self._fleet, self._charter = fleet, fleet.charter
        self._decoder = make_decoder(fleet.charter)
        self._recomputed: dict[int, Tables] = {}
        self._incomplete = set(fleet.joined_late.values())  # rounds that lack a measurement

    def predates_recording(self, decision: Any) -> bool:
        # A fleet at rest keeps a table through many rounds that only check it.
        missed = self._fleet.joined_late.get(decision.robot_id)
        return missed is not None and bool(lead(np.array(missed), decision.round) >= 0)

    def fault(self, decision: Any, poses: np.ndarray) -> str:
        """How the decision differs from what the packets give, if it does."""
        heard = self._fleet.rounds.get(decision.round)
        if heard is None or not heard.estimates:
            return "the bag has no measurements of that round"
        centre = self._charter.arena.to_unit(np.array([[[decision.centre.x, decision.centre.y]]]))
        if decision.status != Status.AGREED:
            return self._own_fault(decision, centre)
        for packed in heard.tables:
            table = unpack_table(packed, self._charter.capacity)
            same = (table.ids == decision.id) & (distances(centre, table.centres)[:, 0] < 1e-5)
            if same.any():
                return self._agreed_fault(decision, table, poses)
        return f"no table in the packets has coalition {decision.id} at that centre"

    def _agreed_fault(self, decision: Any, table: Tables, poses: np.ndarray) -> str:
        if decision.round not in self._incomplete:
            # A late joiner's measurement is in the bag though the proposer never had it, so the
            # table must lie on the recomputed one but need not cover it.
            recomputed = replace(self._true_table(decision.round), reach=table.reach)
            if not fits(recomputed, table, self._charter.min_separation / 2)[0]:
                return "its table does not match the mean of the recorded measurements"
        copies = table[np.zeros(len(poses), int)]
        nearest = table.ids[0, choose(copies, poses, np.full(len(poses), decision.id))]
        if len(poses) and decision.id not in nearest:
            return f"it joined coalition {decision.id}, but its pose gives {nearest[0]}"
        return ""

    def _own_fault(self, decision: Any, centre: np.ndarray) -> str:
        sent = self._fleet.rounds[decision.round].estimates.get(decision.robot_id)
        if not sent:
            return "the bag has no sketch of its own"
        # A robot that let its neighbours speak for it has sent only its measurement.
        spoken_for = [self._true_table(decision.round)] if len(sent) == 1 else []
        for table in (self._decode(sent[-1:]), *spoken_for):
            limit = table.reach.max() + self._charter.min_separation
            if distances(centre, table.centres).min() <= limit:
                return ""
        return "its own sketch has no coalition near that centre"

    def _true_table(self, number: int) -> Tables:
        if number not in self._recomputed:
            estimates = self._fleet.rounds[number].estimates.values()
            self._recomputed[number] = self._decode([sent[0] for sent in estimates])
        return self._recomputed[number]

    def _decode(self, packets: list[Packet]) -> Tables:
        mean = self._fleet.sketches(packets).mean(axis=0, keepdims=True)
        return self._decoder.decode(mean, Tables.empty(1, self._charter.capacity))


def _poses(track: Track | None, nanoseconds: int, arena: Arena) -> np.ndarray:
    """Those that the robot may have had when it decided, in unit coordinates."""
    if track is None:
        return np.zeros((0, 2))
    # A recorder may stamp a pose a little before or after the robot used it.
    start, end = track.latest(nanoseconds + np.array([-3, 1]) * 10**8)
    exact = (
        track.nanoseconds[max(end, 0)] == nanoseconds
        and len(track.points[start + 1 : end + 1]) == 1
    )
    return arena.to_unit(track.points[end if exact else max(start, 0) : end + 1])
