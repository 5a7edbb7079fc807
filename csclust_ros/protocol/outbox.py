"""Whether a robot speaks in a step, and what it says.

Many robots come to owe the same thing at once. So each speaks with a chance of one in its number of
neighbours, which grows in every step, until it has spoken or been let off. A crowd then sends a few
copies, and a lone relay still speaks within a few steps. This is the idea of Trickle (RFC 6206).
"""

from __future__ import annotations

from random import Random

from csclust_ros.protocol.debts import COPIES, Copy, Debts
from csclust_ros.protocol.packet import MAX_RELAYED, PAGES, WRAP, Entry, Packet, Plan
from csclust_ros.protocol.parts import Kind, Part, split
from csclust_ros.protocol.round import Round
from csclust_ros.protocol.timing import ASK_AFTER, GROWTH, SKETCH_ASK_AFTER
from csclust_ros.protocol.wire import entries_that_fit

ENOUGH_SAMPLES = 5000  # an estimate of more is not sent, since those before it gave plenty
PASSING_ESTIMATES = 8  # to hear in a step where neighbours are ever new
ROSTER_ESTIMATES = 0.5  # the same beside a roster, where the estimate only gives the own answer
ROSTER_AVERAGING_STEPS = 2  # after which relayed entries take the estimates' place
CERTAIN_AFTER = 12  # [steps] of waiting, when the chance has passed 1 in any fleet


class Outbox:
    __slots__ = ("_asked_age", "_name", "_named", "_rng", "_round", "_sequence", "debts")

    def __init__(self, name: str, rng: Random) -> None:
        self._name, self._rng, self._sequence = name, rng, 0

    def start(self, round: Round, named: bool) -> None:
        """`named` is whether entries are relayed with their robots' names."""
        self._round, self.debts, self._asked_age, self._named = round, Debts(round), 0, named

    def first_packet(self) -> Packet:
        """The robot's own point, unmixed, so that it counts like every other."""
        packet, round = self._header(), self._round
        if round.fleet.as_published:
            packet.sketch = round.averaging.sketch()
        else:
            packet.entry = round.own
        return packet

    def estimate(self) -> Packet | None:
        round, settings = self._round, self._round.fleet.settings
        if settings.steps:
            due = round.age < settings.steps
        elif round.mixed_age != round.age:
            due = False  # or an estimate that has not moved would count many times over
        elif round.plan is Plan.ROSTER:
            due = round.age <= ROSTER_AVERAGING_STEPS and self._is_among(ROSTER_ESTIMATES)
        elif round.plan is Plan.SETTLED_SKETCH:
            due = round.quiet == 0
        else:
            # Without agreement each robot needs as good an estimate as a leader would.
            wanted = round.averaging.samples < ENOUGH_SAMPLES
            due = wanted and (not settings.agreement or self._is_among(PASSING_ESTIMATES))
        if not due:
            return None
        packet = self._header()
        packet.sketch = round.averaging.sketch()
        return packet

    def debt(self) -> Packet | None:
        """The most pressing one whose turn has come."""
        round, debts = self._round, self.debts
        if not debts:
            return None
        if part := self._next_part():
            packet = self._header()
            packet.part = part
        elif debts.owed and self._has_turn(debts.entries, COPIES) and (due := self._take_entries()):
            packet = self._header()
            packet.relayed = due
        # While entries are on their way, a request would ask for what is coming anyway.
        elif not debts.owed and round.quiet >= ASK_AFTER and self._has_turn(debts.request):
            packet = self._header()
            self._request(packet)
        else:
            return self._header() if self._has_turn(debts.header) else None
        return packet

    def question(self, plan_known: bool) -> Packet | None:
        """For a robot that has had no news for a while: it shows what it has, to be answered.

        No one lets it off, since it may be the only one that a neighbour can hear.
        """
        round, debts = self._round, self.debts
        unmixed = not (round.averaging.is_telling or round.fleet.settings.steps)
        pressing = round.plan is Plan.ROSTER or unmixed or not plan_known
        overdue = round.news_age + (ASK_AFTER if pressing else SKETCH_ASK_AFTER)
        if not self._has_turn(max(overdue, self._asked_age + ASK_AFTER)):
            return None
        packet = self._header()
        if round.plan is Plan.ROSTER:
            behind = max(debts.fullest, round.table_digest) > round.roster.digest
            if behind or debts.request is not None:
                self._request(packet)
        elif unmixed:
            packet.sketch = round.averaging.sketch()
        # Without a roster, an entry still shows a leader that has just booted where an id belongs.
        has_id = round.own.coalition >= 0 and not (packet.sketch or round.fleet.as_published)
        if round.plan is Plan.ROSTER or has_id:
            packet.relayed = {round.own.priority: self._shown(round.own)}
            packet.asked = round.source
        return packet

    def _next_part(self) -> Part | None:
        """Orders come first, since a neighbour without them can use nothing else."""
        round, debts = self._round, self.debts
        part = self._pay(debts.orders, Kind.ORDERS, round.orders.packed, COPIES)
        if round.table and not part:
            return self._pay(debts.table, Kind.TABLE, round.table.packed, debts.table_copies)
        return part

    def _pay(self, copy: Copy, kind: Kind, whole: bytes, copies: int) -> Part | None:
        if self._has_turn(copy.since, copies):
            # Two robots that speak at once most likely start from different parts.
            parts = split(kind, whole)
            first = self._rng.randrange(len(parts)) if len(parts) > 1 else 0
            copy.since, copy.unsent = None, parts[first:] + parts[:first]
        if not copy.unsent:
            return None
        part, *copy.unsent = copy.unsent
        return part

    def _shown(self, entry: Entry) -> Entry:
        return entry if self._named or not entry.name else entry._replace(name="")

    def _request(self, packet: Packet) -> None:
        """For the entries that the robot lacks, which its pages show."""
        round, self.debts.request = self._round, None
        packet.pages, packet.asked, round.request_age = round.roster.pages, round.source, round.age

    def _header(self) -> Packet:
        round, sequence = self._round, self._sequence
        self._sequence, self._asked_age, self.debts.header = (sequence + 1) % WRAP, round.age, None
        return Packet(
            round.fleet.digest,
            round.own.priority,
            sequence,
            round.number,
            round.leader,
            round.plan,
            round.moved,
            round.roster.digest,
            round.table_digest,
            round.orders.stamp,
            round.own.priority,
            self._name,
        )

    def _is_among(self, speakers: float) -> bool:
        """A draw that about so many robots of a neighbourhood win."""
        return self._rng.random() * self._round.degree < speakers

    def _has_turn(self, since: int | None, copies: int = 1) -> bool:
        if since is None or since > self._round.age:
            return False
        return self._is_among(copies * GROWTH ** min(self._round.age - since, CERTAIN_AFTER))

    def _take_entries(self) -> dict[int, Entry]:
        """Neighbouring pages, so that a lost packet is cheap to repair.

        Two robots that speak at once most likely start from different ones.
        """
        first, held = self._rng.randrange(PAGES), self._round.roster.entries
        owed = sorted((p for p in self.debts.owed if p in held), key=lambda p: (p - first) % PAGES)
        due = [self._shown(held[priority]) for priority in owed[:MAX_RELAYED]]
        due = due[: entries_that_fit(due)]
        self.debts.owed = dict.fromkeys(owed[len(due) :])
        return {entry.priority: entry for entry in due}
