"""One robot's side of the protocol. Read it from `step` downwards.

In a round each robot says its blurred point once, averages measurements with its neighbours, and
learns who leads: the lowest priority heard. Where links last, robots also relay the points until
the leader has the whole roster. The leader proposes a table, the table spreads, and all rest.

Invariants:
1. A robot uses only its own positions and the packets that it heard.
2. It has no clock: it counts the calls of `step`, and sends at most one packet in each.
3. Its state changes only in `_on`, as TRANSITIONS says.
4. It runs the decoder on its own estimate in every round.
5. Each time that one peer calls it into a newer round, it waits longer for the next such call.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from enum import Enum, auto
from random import Random

from csclust_ros.errors import BadPacket
from csclust_ros.protocol.answer import Answer, Decision, Decode, Status
from csclust_ros.protocol.arena import Point
from csclust_ros.protocol.blur import NOWHERE, Blur
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.leader import Leader, Proposer
from csclust_ros.protocol.outbox import Outbox
from csclust_ros.protocol.packet import WRAP, Entry, Packet, Plan, rounds_ahead
from csclust_ros.protocol.packet_filter import PacketFilter
from csclust_ros.protocol.round import Round
from csclust_ros.protocol.timing import (
    CALL_STEPS,
    FEW_NEIGHBOURS,
    LEAST_REST_STEPS,
    REST_STEPS,
    Patience,
)

MAX_DISTRUSTED = 8  # leaders: more deaf robots than this, all of low priority, are not expected
MAX_CALLERS = 64  # a bound on memory; a sound fleet needs one or two


class State(Enum):
    OFF = auto()  # has no position
    MEASURING = auto()  # has begun a round, and sends its point in this step
    SHARING = auto()  # averages and relays, and waits for a table that counts it
    RESTING = auto()  # still answers whoever asks


class Event(Enum):
    POSITION_FOUND = auto()
    POSITION_LOST = auto()
    POINT_SENT = auto()
    TABLE_ACCEPTED = auto()
    GAVE_UP = auto()  # no table came in time, or none is wanted
    TABLE_OUTDATED = auto()  # there is a lower leader, a newer table, or a robot that it lacks
    RESTED = auto()
    NEWER_ROUND_HEARD = auto()


TRANSITIONS = {
    (State.OFF, Event.POSITION_FOUND): State.MEASURING,
    (State.MEASURING, Event.POINT_SENT): State.SHARING,
    (State.MEASURING, Event.NEWER_ROUND_HEARD): State.MEASURING,
    (State.SHARING, Event.TABLE_ACCEPTED): State.RESTING,
    (State.SHARING, Event.GAVE_UP): State.RESTING,
    (State.SHARING, Event.NEWER_ROUND_HEARD): State.MEASURING,
    (State.SHARING, Event.POSITION_LOST): State.OFF,
    (State.RESTING, Event.TABLE_OUTDATED): State.SHARING,
    (State.RESTING, Event.RESTED): State.MEASURING,
    (State.RESTING, Event.NEWER_ROUND_HEARD): State.MEASURING,
    (State.RESTING, Event.POSITION_LOST): State.OFF,
}
OFF, MEASURING, SHARING, RESTING = State


class Robot:
    def __init__(
        self, fleet: Fleet, name: str, decode: Decode, proposer: Proposer, rng: Random, key: bytes
    ) -> None:
        """Draws from `rng` are broadcast. `key` is the secret behind the blur."""
        self.fleet, self.name, self.filter = fleet, name, PacketFilter(name)
        self.state, self.steps, self.rounds_finished = OFF, 0, 0
        self.position: Point | None = None
        self.priority = -1  # drawn at each boot
        self.first_round = 0  # the number that it boots with, and leaves for any newer one
        self.paced = False  # if so it starts no round by itself, but waits for `wake`
        self._woken = False
        self._decode, self._proposer, self._rng = decode, proposer, rng
        self._blur = Blur(fleet.blur, key)

    def step(self, position: Point | None, heard: Sequence[Packet | BadPacket]) -> Packet | None:
        """Take in what was heard since the last step, and return what to broadcast, if anything."""
        self.steps += 1
        if position != self.position:
            self._move(position)
        packets = self.filter.admit(heard, self.priority, self.steps) if heard else None
        if self.state is OFF:
            return None
        if packets:
            self._hear(packets)
        if self.state is RESTING and (self._woken or self._has_rested()):
            if self.paced and not self._woken:
                return None
            self._start(Event.RESTED, self.round.number + 1)
        if self.state is SHARING:
            self._share()
        packet = self._speak()
        self.round.age += 1
        return packet

    def wake(self) -> None:
        """Start a round as soon as the running one has finished."""
        self._woken = True

    def decision(self) -> Decision:
        if self.state is OFF:
            return Decision(Status.NO_POSE)
        before_any_table = Decision(Status.OWN if self.round.in_company else Status.ALONE)
        return self._answer.decision() or before_any_table

    @property
    def is_idle(self) -> bool:
        """Whether it has nothing more to say in this round, unless it is asked."""
        resting = self.state is RESTING and not self._woken
        return resting and (not self._outbox.debts or self._has_rested())

    @property
    def is_outside(self) -> bool:
        return bool(self.position and self.fleet.arena.nearest(self.position) != self.position)

    @property
    def blurred(self) -> Point:
        """The point that its packets show."""
        return NOWHERE if self.state is OFF else self.round.own[:2]

    def _on(self, event: Event) -> None:
        self.state = TRANSITIONS[self.state, event]

    def _move(self, position: Point | None) -> None:
        self.position = position
        if position is None:
            self._on(Event.POSITION_LOST)
        elif self.state is OFF:
            self._boot()

    def _boot(self) -> None:
        """As after a crash: it is a new robot to the others, and has no table."""
        self.priority = self._rng.randrange(WRAP)
        self._answer, self._patience = Answer(self.fleet, self._decode), Patience()
        self._leader = Leader(self.fleet, self._proposer, self._answer, self._patience)
        self._outbox = Outbox(self.name, self._rng)
        self._failed_leader: int | None = None  # of the last round, if that gave no table
        self._distrusted: tuple[int, ...] = ()  # leaders that it does not follow
        self._callers: tuple[int, ...] = ()  # peers that it has followed since it last rested
        self._accepted_point = NOWHERE
        self._start(Event.POSITION_FOUND, self.first_round)

    def _start(self, event: Event, number: int) -> None:
        """Measure, and begin a round in which the robot knows only itself."""
        assert self.position
        degree = 0 if self.state is OFF else self.round.first_packets
        self._on(event)
        point = self._blur(self.fleet.arena.nearest(self.position))
        own = Entry(*point, self.priority, self._answer.coalition)
        plan, moved = self._leader.plan(self._leader.links.verdict), point != self._accepted_point
        self.round: Round = Round(
            self.fleet, number % WRAP, self.position, own, plan, moved, degree
        )
        self._outbox.start(self.round)
        self._leader.links.start_round()
        self._woken = False
        self._ended_age: int | None = None  # the round's age when it last ended
        self._accepted: tuple[int, int] | None = None  # that table's leader and digest

    def _hear(self, packets: list[Packet]) -> None:
        """Learn from this round's packets. Then follow a newer round, or answer an older one."""
        number = self.round.number
        current = [packet for packet in packets if packet.round == number]
        if current:
            self._learn(current)
        if len(current) == len(packets):
            return
        leads = [(rounds_ahead(packet.round, number), packet.priority) for packet in packets]
        calls = [(lead, caller) for lead, caller in leads if lead > 0 and self._heeds(caller)]
        if calls:
            lead, caller = max(calls)
            self._callers = (*self._callers[1 - MAX_CALLERS :], caller)
            if self.state is SHARING:
                self._end_without_table(for_good=False)
            self._start(Event.NEWER_ROUND_HEARD, number + lead)
            self._learn([packet for packet in packets if packet.round == self.round.number])
        elif min(leads)[0] < 0:
            self._outbox.debts.owe_header()

    def _heeds(self, caller: int) -> bool:
        """A faulty peer that called again and again would let no round finish."""
        return self.round.age >= CALL_STEPS * (2 ** self._callers.count(caller) - 1)

    def _learn(self, packets: list[Packet]) -> None:
        round, debts, counted = self.round, self._outbox.debts, self._answer.counted
        if self._distrusted:
            self._forgive(packets)
        if debts.owed:
            debts.let_off(packets)
        heard_before = round.first_packets
        news = round.learn(packets, self._distrusted)
        if round.degree <= FEW_NEIGHBOURS:
            self._patience.note_loss(packets)
        if round.is_leader:
            self._leader.links.hear(packets, round.degree)
        if self.state is RESTING:
            news = [priority for priority in news if priority not in counted]
            round.unmixed.clear()
        elif news and (round.plan is Plan.ROSTER or round.first_packets > heard_before):
            if not (counted and counted.isdisjoint(news)):  # a newcomer says nothing of the links
                self._patience.note_gap(round.quiet)
            round.news_age = round.age
        debts.owe_news(news)
        debts.compare(packets, satisfied=self.state is RESTING)
        if self.state is RESTING and self._offer() != self._accepted:
            self._on(Event.TABLE_OUTDATED)
            round.news_age = round.age
        if self.state is SHARING and self._offer():
            self._accept()

    def _forgive(self, packets: list[Packet]) -> None:
        """Trust a leader again once it has made a table that counts this robot."""
        for packet in packets:
            if packet.table and self._answer.is_in(packet.table, packet.table_digest, self.round):
                self._distrusted = tuple(d for d in self._distrusted if d != packet.leader)

    def _offer(self) -> tuple[int, int] | None:
        """The leader and digest of the round's table, if it has one that counts this robot."""
        round = self.round
        counts = round.table and self._answer.is_in(round.table, round.table_digest, round)
        return (round.leader, round.table_digest) if counts else None

    def _share(self) -> None:
        round = self.round
        round.average()
        if round.is_leader:
            if table := self._leader.lead(round):
                round.table, round.table_digest = table, round.roster.digest
            self._outbox.debts.owe_news()
        if round.table and self._offer():
            self._accept()
        elif self._patience.is_spent(round, self.fleet.settings.agreement):
            self._give_up()

    def _accept(self) -> None:
        round = self.round
        assert round.table
        self._end()
        self._answer.accept(round.table, round)
        self._accepted, self._accepted_point = self._offer(), self.blurred
        self._failed_leader = None
        self._outbox.debts.settle(self._answer.counted)
        self._rest(Event.TABLE_ACCEPTED, failed=False)

    def _give_up(self) -> None:
        self._end_without_table(for_good=True)
        self._accepted = None
        self._rest(Event.GAVE_UP, failed=self.fleet.settings.agreement)

    def _end_without_table(self, for_good: bool) -> None:
        round = self.round
        self._end()
        self._answer.miss(for_good)
        # A leader that fails twice running may be heard but deaf, and would fail for ever.
        if round.leader == self._failed_leader and self.fleet.settings.agreement:
            self._distrusted = (*self._distrusted[1 - MAX_DISTRUSTED :], round.leader)
        self._failed_leader = None if round.is_leader else round.leader

    def _end(self) -> None:
        """However a round ends, the robot decodes its estimate."""
        self.round.average()
        self._answer.decode(self.round)
        self.rounds_finished += self._ended_age is None
        self._ended_age = self.round.age

    def _rest(self, event: Event, failed: bool) -> None:
        self._on(event)
        self._patience.note_round(failed)
        self._callers = ()
        if not failed:
            self._leader.links.lasted = self.round.plan is not Plan.QUICK_SKETCH

    def _has_rested(self) -> bool:
        round = self.round
        assert self._ended_age is not None
        rested = round.age - self._ended_age
        # The table needs about as long to reach everyone as the entries took to come.
        if rested < LEAST_REST_STEPS or rested < round.news_age:
            return False
        return rested >= REST_STEPS or not (self.paced or self._outbox.debts or self._is_content())

    def _is_content(self) -> bool:
        """Whether the fleet has a table, and knows where this robot is and in which coalition."""
        assert self.position
        return (
            math.dist(self.position, self.round.position) < self.fleet.least_move
            and self._answer.coalition == self.round.own.coalition
            and (self._accepted is not None or not self.fleet.settings.agreement)
        )

    def _speak(self) -> Packet | None:
        outbox = self._outbox
        if self.state is RESTING:
            return outbox.debt()
        if self.state is MEASURING:
            self._on(Event.POINT_SENT)
            return outbox.first_packet()
        plan_known = self._leader.links.lasted is not None
        return outbox.estimate() or outbox.debt() or outbox.question(plan_known)
