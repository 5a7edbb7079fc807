"""What one robot knows of one round. All of it starts afresh, and only ever moves one way.

The leader falls, and under one leader the plan rises. The roster grows, and a table replaces one
that was made from less. So robots that go on hearing each other come to know the same.
"""

from __future__ import annotations

from collections.abc import Container, Sequence

from csclust_ros.protocol.arena import Point
from csclust_ros.protocol.averaging import Averaging
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.orders import Orders
from csclust_ros.protocol.packet import PLAIN, Entry, Packet, Plan
from csclust_ros.protocol.roster import Roster
from csclust_ros.protocol.table import Table
from csclust_ros.protocol.timing import MAX_AVERAGING_STEPS

PLENTY_SAMPLES = 20_000  # more estimates would change no table, so they are no news
SETTLED_SPREAD = 0.01  # on lasting links neighbours are alike long before they are like the fleet


class Round:
    __slots__ = (
        *("age", "averaging", "degree", "first_packets", "fleet", "followed_age", "in_company"),
        *("leader", "leader_age", "least_plan", "mixed_age", "moved", "news_age", "number"),
        *("orders", "own", "plan", "position", "request_age", "roster", "source", "table"),
        *("table_digest", "unmixed"),
    )

    def __init__(
        self,
        fleet: Fleet,
        number: int,
        position: Point,
        own: Entry,
        orders: Orders,
        plan: Plan,
        moved: bool,
        degree: int,
    ) -> None:
        """`plan` is the robot's own, should it lead, and `degree` that of its last round."""
        self.fleet, self.number, self.own, self.orders = fleet, number, own, orders
        self.position = position  # the true one behind its entry, which is never sent
        # A sketch knows no members and no walls, so any robot that needs those asks for a roster.
        exact = fleet.allows_roster and (orders.bind or fleet.floor or own.duty != PLAIN)
        self.least_plan = Plan.ROSTER if exact else Plan.QUICK_SKETCH
        self.leader, self.plan = own.priority, max(plan, self.least_plan)
        self.source = own.priority  # the neighbour to ask: it told of the leader, or knows more
        self.moved = moved  # whether any robot's point has, since the last table that it accepted
        self.roster = Roster(own)
        self.table: Table | None = None  # the leader's, whether or not it counts this robot
        self.table_digest = 0  # of the roster that the table was made from
        self.averaging = Averaging(fleet.measure(own[:2]), fleet.as_published, own.duty.available)
        self.unmixed: list[Packet] = []  # with estimates for the next step to average
        self.in_company = False
        self.first_packets = 0  # one from each neighbour, if none is lost
        self.degree = max(degree, 1)
        # Steps since the round began, and that count when each of these last happened.
        self.age = self.news_age = self.mixed_age = self.request_age = 0
        self.followed_age = self.leader_age = 0  # it first heard of the leader, and last from it

    @property
    def is_leader(self) -> bool:
        return self.leader == self.own.priority

    @property
    def quiet(self) -> int:
        return self.age - self.news_age

    @property
    def heard_everyone(self) -> bool:
        """Whether each robot behind the table was heard at first hand, as on one sound topic."""
        complete = self.plan is Plan.ROSTER and self.roster.digest == self.table_digest
        return complete and self.first_packets + 1 >= len(self.roster.entries)

    def learn(self, packets: Sequence[Packet], distrusted: Container[int]) -> list[int]:
        """Take in packets of this round. Returns the priorities that are new to the roster."""
        entries: dict[int, Entry] = {}
        if not self.in_company and self.table and not self.table.from_roster:
            self.table, self.table_digest = None, 0  # of its own measurement alone
        self.in_company = True
        for packet in packets:
            if packet.leader <= self.leader and packet.leader not in distrusted:
                self._follow(packet)
            if packet.moved:
                self.moved = True
            if packet.samples:
                if packet.estimate:
                    self.unmixed.append(packet)
                if packet.samples == 1:
                    self.first_packets += 1
            if packet.entry:
                entries[packet.priority] = packet.entry
                continue
            if packet.relayed:
                entries.update(packet.relayed)
            if packet.pages:
                self.request_age = self.age
        if self.first_packets > self.degree:
            self.degree = self.first_packets
        return self.roster.merge(entries) if entries else []

    def raise_plan(self, plan: Plan) -> None:
        if plan > self.plan:
            self.plan, self.news_age = plan, self.age
            if plan is Plan.ROSTER and self.table and not self.table.from_roster:
                self.table, self.table_digest = None, 0

    def average(self) -> None:
        """One Accelerated-LVP step with the estimates heard since the last, if there are any."""
        if not self.unmixed:
            return
        averaging = self.averaging
        wanted = averaging.samples < PLENTY_SAMPLES or bool(self.fleet.settings.steps)
        averaging.step(self.unmixed)
        self.unmixed, self.mixed_age = [], self.age
        if self.plan is Plan.SETTLED_SKETCH and self.age < MAX_AVERAGING_STEPS:
            wanted |= averaging.spread > SETTLED_SPREAD
        if wanted and self.plan is not Plan.ROSTER:
            self.news_age = self.age

    def _follow(self, packet: Packet) -> None:
        if packet.leader < self.leader:
            self.leader, self.plan = packet.leader, max(packet.plan, self.least_plan)
            self.table, self.table_digest, self.source = None, 0, packet.priority
            self.followed_age = self.news_age = self.age
        elif packet.plan > self.plan:
            self.raise_plan(packet.plan)
        coming = packet.part and packet.table_digest > self.table_digest
        if coming and packet.table and (packet.table.from_roster or self.plan < Plan.ROSTER):
            self.table, self.table_digest = packet.table, packet.table_digest
        if coming or packet.priority == self.leader:
            self.leader_age = self.age
