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
6. A round is held under one set of orders. From a packet under others it takes only newer orders.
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
from csclust_ros.protocol.member import Member
from csclust_ros.protocol.orders import NO_ORDERS
from csclust_ros.protocol.outbox import Outbox
from csclust_ros.protocol.packet import WRAP, Duty, Entry, Packet, Plan, rounds_ahead
from csclust_ros.protocol.packet_filter import PacketFilter
from csclust_ros.protocol.round import Round
from csclust_ros.protocol.teammates import MAX_NAMED_ROBOTS, Teammates
from csclust_ros.protocol.timing import FEW_NEIGHBOURS, LEAST_REST_STEPS, REST_STEPS, Patience
from csclust_ros.protocol.trust import Trust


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
    NEW_ORDERS = auto()  # or a new arena


TRANSITIONS = {
    (State.OFF, Event.POSITION_FOUND): State.MEASURING,
    (State.MEASURING, Event.POINT_SENT): State.SHARING,
    (State.MEASURING, Event.NEWER_ROUND_HEARD): State.MEASURING,
    (State.MEASURING, Event.NEW_ORDERS): State.MEASURING,
    (State.SHARING, Event.TABLE_ACCEPTED): State.RESTING,
    (State.SHARING, Event.GAVE_UP): State.RESTING,
    (State.SHARING, Event.NEWER_ROUND_HEARD): State.MEASURING,
    (State.SHARING, Event.NEW_ORDERS): State.MEASURING,
    (State.SHARING, Event.POSITION_LOST): State.OFF,
    (State.RESTING, Event.TABLE_OUTDATED): State.SHARING,
    (State.RESTING, Event.RESTED): State.MEASURING,
    (State.RESTING, Event.NEWER_ROUND_HEARD): State.MEASURING,
    (State.RESTING, Event.NEW_ORDERS): State.MEASURING,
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
        self.orders = NO_ORDERS  # the newest that it knows, whether it was given them or heard them
        self.member = Member()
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
        if self.orders is not self.round.orders or self.fleet is not self.round.fleet:
            self._obey(self.round.number + 1)
        if packets:
            self._hear(packets)
        if self.state is RESTING and (self._woken or self._has_rested()):
            if self.paced and not self._woken:
                return None
            self.orders = self.member.with_hold(self.orders)
            self._start(Event.RESTED, self.round.number + 1)
        if self.state is SHARING:
            self._share()
        packet = self._speak()
        self.round.age += 1
        return packet

    def wake(self) -> None:
        """Start a round as soon as the running one has finished."""
        self._woken = True

    def refit(self, fleet: Fleet, decode: Decode, proposer: Proposer) -> None:
        """Go on in another arena from the next step, with the team and the table that it has."""
        self.fleet, self._decode, self._proposer = fleet, decode, proposer
        self._blur = self._blur.resized(fleet.blur)

    def decision(self) -> Decision:
        if self.state is OFF:
            return Decision(Status.NO_POSE)
        before_any_table = Decision(Status.OWN if self.round.in_company else Status.ALONE)
        return self.member.shown(self._answer.decision(self.orders) or before_any_table)

    def teammates(self) -> list[str]:
        """The names in its team, the team's leader first. Empty if names are not being shared."""
        if self.state is OFF or not self._shares_names():
            return []
        heard, counted = self.round.roster.entries, self._answer.counted
        return self._teammates.names(self.decision(), heard, counted, self.round.own)

    @property
    def is_idle(self) -> bool:
        """Whether it has nothing more to say in this round, unless it is asked."""
        resting = self.state is RESTING and not self._woken
        return resting and (not self._outbox.debts or self._has_rested())

    @property
    def is_outside(self) -> bool:
        return bool(self.position and self.fleet.arena.nearest(self.position) != self.position)

    @property
    def counted(self) -> frozenset[int]:
        """The priorities behind its last table, if that came from a roster."""
        return frozenset() if self.state is OFF else self._answer.counted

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
        self._outbox, self._teammates = Outbox(self.name, self._rng), Teammates()
        self.member.forget()
        self._trust, self._accepted_point = Trust(), NOWHERE
        self._start(Event.POSITION_FOUND, self.first_round)

    def _start(self, event: Event, number: int) -> None:
        """Measure, and begin a round in which the robot knows only itself."""
        assert self.position
        last = None if self.state is OFF else self.round
        self._on(event)
        point = self._blur(self.fleet.arena.nearest(self.position), self.fleet.floor)
        coalition, duty = self._standing()
        own = Entry(*point, self.priority, coalition, self.name, duty)
        plan, moved = self._leader.plan(self._leader.links.verdict), point != self._accepted_point
        degree = last.first_packets if last else 0
        self.round: Round = Round(
            self.fleet, number % WRAP, self.position, own, self.orders, plan, moved, degree
        )
        self._outbox.start(self.round, named := self._shares_names())
        if last and named:
            self._teammates.remember(last.roster.entries, self._answer.counted)
        if last and last.orders is not self.orders:
            self._outbox.debts.orders.owe(0)
        self._leader.links.start_round()
        self._woken = False
        self._ended_age: int | None = None  # the round's age when it last ended
        self._accepted: tuple[int, int] | None = None  # that table's leader and digest

    def _standing(self) -> tuple[int, Duty]:
        step = None if self.paced else self.steps
        return self.member.standing(self._answer.coalition, self.orders, step)

    def _shares_names(self) -> bool:
        return self.orders.bind or 0 < len(self._answer.counted) <= MAX_NAMED_ROBOTS

    def _obey(self, number: int) -> None:
        if self.state is SHARING:
            self._end()
        self._answer.refit(self.fleet, self._decode)
        self._leader.refit(self.fleet, self._proposer)
        self._start(Event.NEW_ORDERS, number)

    def _hear(self, packets: list[Packet]) -> None:
        """Learn from this round's packets. Then see to those of other orders and other rounds."""
        if self._learn(packets) < len(packets) and (packets := self._compare_orders(packets)):
            self._compare_rounds(packets)

    def _compare_orders(self, packets: list[Packet]) -> list[Packet]:
        """Take newer orders, ask for them, or pass on its own. Returns those under its own."""
        carriers = [packet for packet in packets if packet.orders]
        newest = max(carriers, key=lambda packet: packet.stamp, default=None)
        if newest and newest.orders and newest.stamp > self.orders.stamp:
            self.orders, number = newest.orders, self.round.number
            self._obey(number + max(rounds_ahead(newest.round, number), 1))
            self._learn(packets)
        self._outbox.debts.compare_orders(packets)
        return [packet for packet in packets if packet.stamp == self.orders.stamp]

    def _compare_rounds(self, packets: list[Packet]) -> None:
        """Follow a newer round, or answer an older one."""
        number = self.round.number
        leads = [(rounds_ahead(packet.round, number), packet.priority) for packet in packets]
        calls = [
            (lead, p) for lead, p in leads if lead > 0 and self._trust.heeds(p, self.round.age)
        ]
        if calls:
            lead, caller = max(calls)
            self._trust.note_call(caller)
            if self.state is SHARING:
                self._end_without_table(for_good=False)
            self._start(Event.NEWER_ROUND_HEARD, number + lead)
            self._learn(packets)
        elif min(leads)[0] < 0:
            self._outbox.debts.owe_header()

    def _learn(self, heard: list[Packet]) -> int:
        """From those that are of this round. Returns how many are."""
        round, debts, counted = self.round, self._outbox.debts, self._answer.counted
        number, stamp = round.number, round.orders.stamp
        if not (packets := [p for p in heard if p.round == number and p.stamp == stamp]):
            return 0
        if self._trust.distrusted:
            self._forgive(packets)
        if debts.owed:
            debts.let_off(packets)
        heard_before = round.first_packets
        news = round.learn(packets, self._trust.distrusted)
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
        return len(packets)

    def _forgive(self, packets: list[Packet]) -> None:
        """Trust a leader again once it has made a table that counts this robot."""
        for packet in packets:
            if packet.table and self._answer.is_in(packet.table, packet.table_digest, self.round):
                self._trust.forgive(packet.leader)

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
        counted = self._answer.counted
        self._answer.accept(round.table, round)
        newcomers = self._answer.counted is not counted and not self._answer.counted <= counted
        self.member.note_table(self._answer.agreed, round.own.duty, newcomers, self.steps)
        self._accepted, self._accepted_point = self._offer(), self.blurred
        self._trust.note_round(failed=None)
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
        let_down = self.fleet.settings.agreement and not round.is_leader
        self._trust.note_round(failed=round.leader if let_down else None)

    def _end(self) -> None:
        """However a round ends, the robot decodes its estimate."""
        self.round.average()
        self._answer.decode(self.round)
        self.rounds_finished += self._ended_age is None
        self._ended_age = self.round.age

    def _rest(self, event: Event, failed: bool) -> None:
        self._on(event)
        self._patience.note_round(failed)
        self._trust.note_rest()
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
        """Whether the fleet has a table, and knows where this robot is and how it stands."""
        assert self.position
        own = self.round.own
        return (
            math.dist(self.position, self.round.position) < self.fleet.least_move
            and self._standing() == (own.coalition, own.duty)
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
