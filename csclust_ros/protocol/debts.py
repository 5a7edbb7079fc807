"""What a robot owes its neighbours in one round.

Whoever has news owes it, and so does whoever hears a neighbour that knows less. A robot is let off
by hearing others say the same. Each debt is the round's age at which it arose, or None.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from csclust_ros.protocol.packet import Packet, Plan
from csclust_ros.protocol.parts import Kind, Part
from csclust_ros.protocol.round import Round
from csclust_ros.protocol.timing import ASK_AFTER

COPIES = 2  # that a neighbourhood should hear, so that a robot in a chain relays at once
PASSING_COPIES = 6  # of a table where neighbours are ever new, since answers seldom reach an asker
SPREADING_STEPS = 3  # in which a whole neighbourhood hears of a new leader
AT_ONCE = -100  # as if owed for so long that the robot is sure to speak


class Copy:
    """The debt of a table or of orders, which may take several packets to pay."""

    __slots__ = ("_heard", "since", "unsent")

    def __init__(self) -> None:
        self.since: int | None = None
        self.unsent: Sequence[Part] = ()  # once the robot has begun
        self._heard = 0.0  # copies, since it was owed

    def renew(self, since: int | None) -> None:
        self.since, self.unsent, self._heard = since, (), 0

    def owe(self, since: int) -> None:
        if not self.unsent and (self.since is None or since == AT_ONCE):
            self.renew(since)

    def hear(self, part: Part, age: int, enough: int) -> None:
        self._heard += 1 / part.total
        if self._heard > enough:
            self.since = None
        elif part.total > 1 and self.since not in (None, AT_ONCE):  # a neighbour is at it
            self.since = age


class Debts:
    __slots__ = (
        *("_known", "_round", "_table_known"),
        *("entries", "fullest", "header", "orders", "owed", "request", "table"),
    )

    def __init__(self, round: Round) -> None:
        self.header: int | None = None  # the round, leader and plan
        self.request: int | None = None  # which shows how the roster differs from a neighbour's
        self.table, self.orders = Copy(), Copy()
        self.entries: int | None = None
        self.owed: dict[int, None] = {}  # the priorities of those entries
        self.fullest = 0  # the highest digest of any neighbour's roster
        self._round = round
        self._known, self._table_known = (round.leader, round.plan), (round.leader, 0)

    @property
    def table_copies(self) -> int:
        return PASSING_COPIES if self._round.plan is Plan.QUICK_SKETCH else COPIES

    def __bool__(self) -> bool:
        table, orders = self.table, self.orders
        clear = self.header is self.request is table.since is orders.since is None
        return not clear or bool(self.owed or table.unsent or orders.unsent)

    def owe_header(self) -> None:
        if self.header is None:
            self.header = self._round.age

    def owe_news(self, entries: Iterable[int] = ()) -> None:
        """Owe these entries, and whatever else has changed in the round since the last call."""
        round = self._round
        if round.plan is Plan.ROSTER:
            self._owe_entries(entries if self._known[1] is Plan.ROSTER else round.roster.entries)
        if self._known != (round.leader, round.plan):
            self._known = round.leader, round.plan
            if round.is_leader:
                self.header = AT_ONCE
            elif round.age > 1:  # before that, the first packets and estimates carry it
                self.owe_header()
        if round.table and self._table_known != (round.leader, round.table_digest):
            self._table_known = round.leader, round.table_digest
            if round.is_leader:
                self.table.renew(AT_ONCE if round.in_company else None)
            else:
                self.table.renew(None if round.heard_everyone else round.age)

    def settle(self, counted: frozenset[int]) -> None:
        """The robot has accepted a table, so the leader needs none of the entries behind it."""
        self.owed = {priority: None for priority in self.owed if priority not in counted}
        self.header = self.request = None

    def let_off(self, packets: Sequence[Packet]) -> None:
        """Of the entries that neighbours have relayed. Others may well relay the rest too."""
        if self.entries == AT_ONCE:  # it was asked by name, perhaps by one who hears no other
            return
        paid = [p for packet in packets if packet.relayed for p in packet.relayed if p in self.owed]
        for priority in paid:
            self.owed.pop(priority, None)
        if len(paid) > 1:  # a single one is only its sender's own
            self.entries = self._round.age

    def compare_orders(self, packets: Sequence[Packet]) -> None:
        stamp = self._round.orders.stamp
        if any(packet.stamp < stamp for packet in packets):
            self.orders.owe(self._round.age)
        if any(packet.stamp > stamp for packet in packets):
            self.owe_header()  # which asks for the newer ones

    def compare(self, packets: Sequence[Packet], satisfied: bool) -> None:
        """Set what neighbours know against the round, which has already learnt from them.

        A robot that is `satisfied` with its table no longer tries to complete its roster.
        """
        round = self._round
        on_roster = round.plan is Plan.ROSTER
        for packet in packets:
            if packet.entry:  # a first packet knows nothing yet
                continue
            if (part := packet.part) and part.kind is Kind.ORDERS:
                self.orders.hear(part, round.age, COPIES)
                part = None
            if packet.leader < round.leader:
                pass  # which is distrusted
            elif packet.leader > round.leader or packet.plan < round.plan:
                self._owe_table(packet) if round.table else self.owe_header()
                if self._is_cut_off(packet):
                    self.header = AT_ONCE
            elif packet.table_digest < round.table_digest:
                if not (packet.sketch and on_roster):  # that is only a little early
                    self._owe_table(packet)
            elif packet.table_digest > round.table_digest:
                self.owe_header()  # which asks for that table
            else:
                if self.header != AT_ONCE:
                    self.header = None
                if part and self.table.since is not None:
                    self.table.hear(part, round.age, self.table_copies)
            if on_roster:
                self._compare_rosters(packet, satisfied)

    def _is_cut_off(self, packet: Packet) -> bool:
        """Whether its sender still has not heard of the leader, and so may hear this robot only."""
        round = self._round
        late = round.age - round.followed_age > SPREADING_STEPS
        return late and packet.leader > round.leader and round.plan is Plan.ROSTER

    def _compare_rosters(self, packet: Packet, satisfied: bool) -> None:
        round, roster = self._round, self._round.roster
        request, self.fullest = packet.pages, max(self.fullest, packet.roster_digest)
        if packet.roster_digest == roster.digest:
            if request:  # it asks for the same
                self.request = None
            return
        if request:
            self._owe_entries(roster.ahead_of(request))
            if packet.asked == round.own.priority and self.owed:
                self.entries = AT_ONCE
            wanting = roster.is_behind(request)
        else:
            wanting = not (satisfied and packet.table_digest == round.table_digest)
        if wanting and (self.request is None or request or packet.roster_digest > roster.digest):
            round.source = packet.priority
        if wanting and self.request is None:
            self.request = round.age

    def _owe_table(self, asking: Packet) -> None:
        self.table.owe(AT_ONCE if asking.asked == self._round.own.priority else self._round.age)

    def _owe_entries(self, priorities: Iterable[int]) -> None:
        if not self.owed:
            # Until then the first packets are coming in, and on one topic they are all it takes.
            self.entries = max(self._round.age, ASK_AFTER + 1)
        self.owed.update(dict.fromkeys(priorities))
