"""Recomputes a recorded fleet's rounds from its packets, and compares the recorded decisions.

A bag shows what was sent but not who heard it, so no robot's estimate can be repeated bit for bit.
What can be recomputed:
1. The round's roster and true sketch, from every robot's first packet. Each table must explain the
   one that it was made from.
2. An agreed decision: the row, of a table sent in that round, that the robot's pose gives.
3. An own decision: its centre must be one that a sketch which the robot sent supports, or the
   true sketch.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from csclust_ros.decoding.queue import DecodeQueue
from csclust_ros.decoding.selection import make_decoder
from csclust_ros.files.bag_gaps import Gaps
from csclust_ros.files.bag_positions import Track
from csclust_ros.files.bag_rounds import RecordedFleet, RoundPackets, estimates_of, read_fleets
from csclust_ros.protocol.answer import Decoded, Status
from csclust_ros.protocol.packet import WRAP, Packet
from csclust_ros.protocol.roster import MAX_ENTRIES, digest_of
from csclust_ros.protocol.table import FREE, NO_COALITION, Basis, Table, distances

SAME_PLACE = 1e-5  # [arena sides] what rounding may move a centre by


@dataclass(slots=True)
class Audit:
    rounds: int = 0
    checked: int = 0
    unchecked: int = 0  # by packets that the bag lacks
    has_losses: bool = False  # whether it lacks any but those from before the recording
    differences: list[str] = field(default_factory=list)


def audit_bag(path: Path, decoder: str) -> Audit:
    fleets = read_fleets(path, decoder)
    packets = {place: packet for recorded in fleets for place, packet in recorded.packets.items()}
    gaps = Gaps([packets[place] for place in sorted(packets)])
    audit = Audit(sum(len(recorded.rounds) for recorded in fleets), has_losses=gaps.has_losses)
    tables = (t for fleet in fleets for heard in fleet.rounds.values() for t in heard.tables)
    listed = {(row.id, *row.centre) for t in tables if t.basis >= Basis.LIST for row in t.rows}
    for recorded in fleets:
        _audit(recorded, Auditor(recorded, gaps, listed), audit)
    return audit


def _audit(recorded: RecordedFleet, auditor: Auditor, audit: Audit) -> None:
    for topic, _, time, decision in recorded.decisions:
        if decision.id < 0:
            continue
        if auditor.lacks_packets(decision):
            audit.unchecked += 1
            continue
        audit.checked += 1
        heard = recorded.rounds.get(decision.round)
        poses = _poses(recorded.track(topic), min(heard.began, time) if heard else time, time)
        if fault := auditor.fault(decision, poses):
            audit.differences.append(
                f"round {decision.round}, robot {decision.robot_id!r}: {fault}"
            )


class Auditor:
    def __init__(
        self, recorded: RecordedFleet, gaps: Gaps, listed: set[tuple[int, float, float]]
    ) -> None:
        """`listed` are the ids and centres of teams under orders, in any of the bag's tables."""
        self._recorded, self._gaps, self._listed, fleet = recorded, gaps, listed, recorded.fleet
        self._decoder = DecodeQueue(fleet, make_decoder(fleet))
        self._separation = fleet.sketch_separation * fleet.arena.side
        self._tolerance = SAME_PLACE * fleet.arena.side
        self._true_decodes: dict[int, Decoded] = {}
        self._table_faults: dict[tuple[int, Table], str] = {}
        rosters = (sorted(heard.entries)[:MAX_ENTRIES] for heard in recorded.rounds.values())
        self._places = {  # by a roster's digest, and then by priority
            digest_of(roster): {priority: place for place, priority in enumerate(roster)}
            for roster in rosters
        }

    def lacks_packets(self, decision: Any) -> bool:
        heard = self._recorded.rounds.get(decision.round)
        return self._gaps.hide(decision.round, decision.robot_id, heard.leader if heard else WRAP)

    def fault(self, decision: Any, poses: np.ndarray) -> str:
        """How the decision differs from what the packets give, if it does."""
        heard = self._recorded.rounds.get(decision.round)
        if heard is None or not heard.estimates:
            return "the bag has no measurements of that round"
        centre = np.array([[decision.centre.x, decision.centre.y]])
        if decision.status != Status.AGREED:
            # A robot that is alone or has missed a table keeps the team that was listed for it.
            listed = self._listed & {(decision.id, decision.centre.x, decision.centre.y)}
            return "" if listed else self._own_fault(decision, heard, centre)
        faults = [
            self._table_fault(decision.round, table) or self._row_fault(decision, table, poses)
            for table in heard.tables
            for row, gap in zip(table.rows, distances(centre, table.centres)[0], strict=True)
            if row.id == decision.id and gap < self._tolerance
        ]
        absent = f"no table in the packets has coalition {decision.id} at that centre"
        return min(faults, key=len, default=absent)

    def _table_fault(self, number: int, table: Table) -> str:
        if (number, table) not in self._table_faults:
            sound = self._fits_roster if table.from_roster else self._fits_sketch
            fault = "its table does not match the recorded measurements"
            self._table_faults[number, table] = "" if sound(number, table) else fault
        return self._table_faults[number, table]

    def _fits_roster(self, number: int, table: Table) -> bool:
        """Its centres are within the blur of their members' means, and so is their own mean."""
        if table.basis is not Basis.ROSTER:
            return True  # its centres may be tasks, held, or on a map that the bag lacks
        heard = self._recorded.rounds[number]
        places = self._places.get(heard.tables[table])
        if not (places and places.keys() <= heard.entries.keys()):
            return True  # the bag does not show whom its leader had heard of
        mean = np.mean([heard.entries[priority][:2] for priority in places], axis=0)
        gap = np.abs(table.shares @ table.centres - mean).max()
        return bool(gap < self._tolerance + self._recorded.fleet.blur)

    def _fits_sketch(self, number: int, table: Table) -> bool:
        if not self._gaps.is_whole(number):
            return True
        # A late joiner's measurement is in the bag though the leader never had it, so the table
        # must lie on the recomputed one but need not cover it.
        recomputed = self._true_decode(number)
        shown = recomputed.table(list(range(len(recomputed.centres))))
        return shown.covers(
            table.centres, np.array(table.shares), table.reach + self._separation / 2
        )

    def _row_fault(self, decision: Any, table: Table, poses: np.ndarray) -> str:
        heard, place = self._recorded.rounds[decision.round], None
        if table.from_roster:
            sent = heard.estimates.get(decision.robot_id)
            places = self._places.get(heard.tables[table])
            if not (sent and places):
                return ""  # the table may bind this robot, and the bag does not show its place
            place = places.get(sent[-1].priority)
        margin = self._recorded.margin
        if place in table.bound:  # which needs no pose
            poses = np.zeros((1, 2))
        rows = [table.choose((x, y), place, decision.id, margin) for x, y in poses.tolist()]
        ids = [NO_COALITION if row == FREE else table.rows[row].id for row in rows]
        if ids and decision.id not in ids:
            return f"it joined coalition {decision.id}, but its pose gives {ids[0]}"
        return ""

    def _own_fault(self, decision: Any, heard: RoundPackets, centre: np.ndarray) -> str:
        sent = heard.estimates.get(decision.robot_id)
        if not sent:
            return "the bag has no sketch of its own"
        points = np.array([packet.entry[:2] for packet in sent if packet.entry]).reshape(-1, 2)
        if (distances(centre, points) < self._tolerance).any():  # a roster of itself alone
            return ""
        # A robot that let its neighbours speak for it has sent only its measurement.
        spoken_for = [self._true_decode(decision.round)] if len(sent) == 1 else []
        for decoded in (self._decode(sent[-1:]), *spoken_for):
            if distances(centre, decoded.centres).min() <= decoded.reach + self._separation:
                return ""
        return "its own sketch has no coalition near that centre"

    def _true_decode(self, number: int) -> Decoded:
        if number not in self._true_decodes:
            estimates = self._recorded.rounds[number].estimates.values()
            self._true_decodes[number] = self._decode([sent[0] for sent in estimates])
        return self._true_decodes[number]

    def _decode(self, packets: list[Packet]) -> Decoded:
        return self._decoder.submit(estimates_of(packets).mean(axis=0), None)()


def _poses(track: Track | None, began: int, decided: int) -> np.ndarray:
    """Those that the robot may have gone by, between these times [ns]."""
    if track is None:
        return np.zeros((0, 2))
    # A recorder may stamp a pose a little before or after the robot used it.
    start, end = track.latest(np.array([began - 3 * 10**8, decided + 10**8]))
    stamped_alike = np.flatnonzero(track.nanoseconds[max(start, 0) : end + 1] == decided)
    if len(stamped_alike) == 1 and end - start <= 1:  # as a swarm records them
        return track.points[max(start, 0) + stamped_alike]
    return track.points[max(start, 0) : end + 1]
