"""The protocol, for any number of robots at once. Invariants:

1. Row i of every array is robot i, and depends only on its positions and the packets it heard.
2. There is no clock: a robot counts its own steps, whenever its owner calls `step`.
3. A robot sends at most one packet in a step.

A round: measure, average, (on lasting links) gather, decode, agree on one table, rest.
A large fleet at rest only checks that its table still holds.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from csclust_ros.protocol import pacing
from csclust_ros.protocol.answers import Answers, Decisions, Decoder, Status
from csclust_ros.protocol.averaging import Averaging
from csclust_ros.protocol.blur import Blur
from csclust_ros.protocol.charter import Charter
from csclust_ros.protocol.checking import Checks
from csclust_ros.protocol.election import CHECKING, FIRST_BALLOT, LATE, UNSUITED, Election
from csclust_ros.protocol.gate import MAX_WEIGHT, Deliveries
from csclust_ros.protocol.gathering import SAMPLE_STEPS, Gathering, LinkWatch
from csclust_ros.protocol.outbox import Outbox
from csclust_ros.protocol.packet import Packet
from csclust_ros.protocol.rounds import Rounds, lead

OFF, LISTENING, WORKING, VERIFYING, RESTING = range(5)
NEVER = -1


class Robots:
    def __init__(
        self, charter: Charter, decoder: Decoder, names: Sequence[str], seed: int | None
    ) -> None:
        """With no seed, randomness comes from the operating system, as real robots need."""
        count, size = len(names), charter.measurement.size
        self.charter, self.names = charter, names
        self.positions = np.zeros((count, 2))
        self.rounds_finished = np.zeros(count, np.int64)
        self.round_limit = np.full(count, np.inf)  # having finished this many, a robot waits
        # The blur has its own generator, since the other one's draws are broadcast.
        self._rng, secret = (np.random.default_rng(_stream(seed, index)) for index in range(2))
        self._blur = Blur(count, charter.blur, secret)
        self._rounds = Rounds(count)
        self._averaging = Averaging(count, size, charter.as_published)
        self._election = Election(count, self._rng)
        self._watch = LinkWatch(count)
        self._gathering = Gathering(count, size)
        self._answers = Answers(charter, decoder, count)
        self._checks = Checks(charter, count)
        self._outbox = Outbox(charter, names)

        self._measured = np.zeros((count, 2))  # this round's blurred point
        self._phase = np.full(count, OFF, np.int8)
        # Steps since the round began, and the values of that count at which things last happened.
        self._age, self._news_age, self._sent_age, self._rest_age = np.zeros((4, count), np.int64)
        self._mixed_age, self._decoded_age = np.zeros((2, count), np.int64)
        self._lonely = np.zeros(count, bool)  # has heard no one in this round
        self._table = np.full(count, b"", object)  # of the lowest ticket, packed

    @property
    def present(self) -> np.ndarray:
        return self._phase != OFF

    @property
    def waiting(self) -> np.ndarray:
        return (self._phase == RESTING) & (self.rounds_finished >= self.round_limit)

    @property
    def proposing(self) -> np.ndarray:
        """Which robots have heard no lower ticket than their own."""
        return (self._phase == WORKING) & (self._election.hops == 0)

    @property
    def round(self) -> np.ndarray:
        return self._rounds.number

    @property
    def boot(self) -> np.ndarray:
        return self._outbox.boot

    @property
    def estimates(self) -> np.ndarray:
        return self._averaging.estimate

    def blurred(self, rows: np.ndarray) -> np.ndarray:
        """The points (rows, 2) that these robots' packets show."""
        return self.charter.arena.from_unit(self._measured[rows])

    def place(self, rows: np.ndarray, positions: np.ndarray, first_round: int = 0) -> None:
        """Move robots to `positions` (rows, 2). Those that were off boot."""
        self.positions[rows] = positions
        rows = rows[self._phase[rows] == OFF]
        if not len(rows):
            return
        self._phase[rows], self._age[rows] = LISTENING, 0
        self._outbox.reboot(rows, self._rng)
        self._rounds.start(rows, np.full(len(rows), first_round - 1))
        self._averaging.degree[rows], self._lonely[rows] = 0, False
        self._answers.forget(rows, Status.ALONE)

    def switch_off(self, rows: np.ndarray) -> None:
        """As in a crash: there is no farewell, and the robot forgets its round and tables."""
        self._phase[rows] = OFF
        self._answers.forget(rows, Status.NO_POSE)

    def decide(self, rows: np.ndarray) -> Decisions:
        return self._answers.decide(rows, self.positions[rows])

    def rested(self, rows: np.ndarray) -> np.ndarray:
        """Which of these robots are through with their round."""
        over = self._age[rows] >= self._rest_age[rows] + self._patience(rows) + 2
        return (self._phase[rows] == RESTING) & over

    def receive(self, heard: Deliveries) -> None:
        heard = heard.where(self._phase[heard.receivers] != OFF)
        self._follow(heard.where(~self._in_round(heard)))
        heard = self._hear_checks(heard)
        in_round = self._in_round(heard)
        self._answer(heard.receivers[~in_round | ~heard.batch.has_table[heard.indices]])
        heard = heard.where(in_round)
        rows = heard.receivers
        self._meet(rows[self._lonely[rows]])
        self._watch.hear(heard)
        if self.charter.agreement:
            self._hear_election(heard)
        self._averaging.hear(heard.where(self._phase[rows] == WORKING), heard.batch.sketches)

    def step(self, rows: np.ndarray) -> list[Packet]:
        """One step of each of these robots. Returns what they broadcast."""
        rows = rows[self._phase[rows] != OFF]
        listened = (self._phase[rows] == LISTENING) & (self._age[rows] >= pacing.LISTENING_STEPS)
        starting = rows[listened | (self.rested(rows) & ~self.waiting[rows])]
        # A robot that was cut off repeats its round, so that it cannot drag the fleet ahead.
        repeating = self._lonely[starting] & np.isinf(self.round_limit[starting])
        self._start(starting, self.round[starting] + ~repeating, late=repeating)
        self._check(rows[self._phase[rows] == VERIFYING])

        working = rows[self._phase[rows] == WORKING]
        self._doubt_links(working[self._watch.lasting[working]])
        self._watch.resample(working[self._age[working] % SAMPLE_STEPS == SAMPLE_STEPS - 1])
        # A robot's first packet is its own measurement, unmixed, so that it counts like the rest.
        moved = self._averaging.step(working[self._age[working] > 0])
        self._mixed_age[moved] = self._age[moved]
        averaging = self._keep_averaging(working)
        self._news_age[working[averaging]] = self._age[working[averaging]]
        sketches, weights = self.estimates[working], np.zeros(len(working))
        summing = self._gathering.active[working] & ~averaging
        if summing.any():
            sketches[summing], weights[summing] = self._gather(working[summing])
        if self.charter.agreement:
            self._lead(working, sketches)
        self._conclude(working, averaging)

        still = self._phase[working] == WORKING
        pressing = (self._outbox.owed[working] > 0) | self._is_thin(working)
        shown = still & summing & pressing & (self._election.hops[working] > 0)
        self._outbox.show(working[shown], sketches[shown], weights[shown])
        self._show_estimates(working[still & averaging], self._averaging)
        packets = self._send(rows)
        self._age[rows] += 1
        return packets

    def _start(self, rows: np.ndarray, numbers: np.ndarray, late: np.ndarray) -> None:
        if not len(rows):
            return
        abandoned = rows[(self._phase[rows] != LISTENING) & (self._rest_age[rows] == NEVER)]
        self.rounds_finished[abandoned] += 1
        self._answers.fall_back(abandoned, self._lonely[abandoned])
        self._rounds.start(rows, numbers)
        self._table[rows], self._rest_age[rows] = b"", NEVER
        # On lasting links a few steps show only the neighbourhood, and a small fleet is cheap.
        settled = (self._answers.status[rows] == Status.AGREED) & ~self._watch.lasting[rows]
        calm = settled & ~late & self._checks.would_do(rows, self._points(rows))
        self._start_check(rows[calm])
        self._start_full(rows[~calm], late[~calm])

    def _start_full(self, rows: np.ndarray, late: np.ndarray | bool = False) -> None:
        if not len(rows):
            return
        measurement, points = self.charter.measurement, self._points(rows)
        self._checks.forget(rows, points)
        self._measured[rows] = measurement.confine(self._blur(rows, points))
        self._averaging.start(rows, measurement(self._measured[rows]))
        # The first to start hear few: expecting a crowd, they would hardly mix, and count double.
        self._averaging.degree[rows] = np.minimum(
            self._averaging.degree[rows], pacing.ENOUGH_SKETCHES
        )
        self._election.start(rows, self._answers.start(rows, self.round[rows]) + LATE * late)
        self._watch.start(rows)
        self._gathering.start(rows)
        self._lonely[rows] = True
        self._begin(rows)

    def _start_check(self, rows: np.ndarray) -> None:
        if not len(rows):
            return
        self._checks.start(rows, self.charter.measurement(self._measured[rows]))
        self._election.abstain(rows, self._checks.ticket[rows])
        self._begin(rows)
        self._phase[rows], self._lonely[rows] = VERIFYING, True

    def _hear_checks(self, heard: Deliveries) -> Deliveries:
        """Returns what is left for full rounds, which whoever hears of another table joins."""
        batch, checks = heard.batch, self._checks
        if not (checks.active.any() or (batch.ticket >= CHECKING).any()):
            return heard
        in_round, tickets = self._in_round(heard), batch.ticket[heard.indices]
        other = checks.active[heard.receivers] & (tickets != checks.ticket[heard.receivers])
        self._start_full(np.unique(heard.receivers[in_round & other]))
        alike = heard.where(in_round & (self._phase[heard.receivers] == VERIFYING))
        self._lonely[alike.receivers] = False
        checks.averaging.hear(alike, self.charter.measurement.outline(batch.sketches))
        return heard.where(~in_round | (tickets < CHECKING))

    def _check(self, rows: np.ndarray) -> None:
        if not len(rows):
            return
        age, checks = self._age[rows], self._checks
        checks.averaging.step(rows[age > 0])
        self._show_estimates(rows[age < pacing.MIN_SKETCHES], checks.averaging)
        rows = rows[age >= pacing.CHECK_STEPS]
        doubting = self._lonely[rows] | checks.changed(rows)
        self._start_full(rows[doubting])
        self._finish(rows[~doubting])

    def _show_estimates(self, rows: np.ndarray, averaging: Averaging) -> None:
        first, rows = rows[self._age[rows] == 0], rows[self._age[rows] > 0]
        if len(first):
            openings = self.charter.measurement.opening(self._measured[first])
            self._outbox.show(first, openings, np.zeros(len(first)))
        voices = np.where(self._may_skip(rows), pacing.voices(averaging.degree[rows]), 1)
        speaking = self._rng.random(len(rows)) * voices <= 1
        self._outbox.show(rows[speaking], averaging.estimate[rows[speaking]], 1 - voices[speaking])

    def _begin(self, rows: np.ndarray) -> None:
        self._phase[rows], self._decoded_age[rows] = WORKING, NEVER
        self._age[rows] = self._news_age[rows] = self._sent_age[rows] = self._mixed_age[rows] = 0
        self._outbox.owed[rows] = 0

    def _meet(self, rows: np.ndarray) -> None:
        """The first company in a round. Whoever spoke only to an empty room begins again."""
        self._lonely[rows] = False
        rows = rows[self._age[rows] >= pacing.MIN_SKETCHES]
        self._begin(rows)
        self._rest_age[rows] = np.minimum(self._rest_age[rows], 0)

    def _in_round(self, heard: Deliveries) -> np.ndarray:
        same = heard.batch.round[heard.indices] == self.round[heard.receivers]
        return same & (self._phase[heard.receivers] != LISTENING)

    def _follow(self, heard: Deliveries) -> None:
        if not len(heard.receivers):
            return
        # Leaving at once would pull along neighbours that the table has yet to reach.
        resting = (self._phase == RESTING) & (self._age >= self._rest_age + pacing.RELAY_STEPS)
        booting = self._phase[heard.receivers] == LISTENING
        # A robot whose host paces it has been told its first round, and joins no earlier one.
        ahead = lead(heard.batch.round[heard.indices], self.round[heard.receivers]) > 0
        adopting = booting & (ahead | np.isinf(self.round_limit[heard.receivers]))
        free = ~booting & ~self.waiting[heard.receivers]
        following = self._rounds.to_follow(
            heard.where(free), self._election.ticket, resting, self._lonely
        )
        for calls in (heard.where(adopting), following):
            rows, first = np.unique(calls.receivers, return_index=True)
            numbers = calls.batch.round[calls.indices[first]]
            in_time = (lead(numbers, self.round[rows]) == 1) & (self._phase[rows] != LISTENING)
            self._start(rows, numbers, late=~in_time)

    def _answer(self, rows: np.ndarray) -> None:
        """These robots heard someone without their table. Resend it, after time to spread."""
        rows = rows[self._phase[rows] == RESTING]
        overdue = (
            self._age[rows] - np.maximum(self._sent_age[rows], self._rest_age[rows])
            >= pacing.RELAY_STEPS
        )
        self._outbox.owe(rows[overdue], 1)

    def _hear_election(self, heard: Deliveries) -> None:
        batch, rows, indices = heard.batch, heard.receivers, heard.indices
        content = self._phase == RESTING  # a second ballot is for those whom the first one failed
        outbid, moved = self._election.hear(heard, self._poorly_mixed() | content)
        self._phase[outbid], self._table[outbid] = WORKING, b""
        self._gathering.noted_weight[outbid] = 0
        # Distances mean nothing on links that change in every step.
        moved &= self._watch.lasting & (self._phase == WORKING)
        self._announce(np.flatnonzero(outbid | moved))

        current = batch.ticket[indices] == self._election.ticket[rows]
        offers = heard.where(current & batch.has_table[indices])
        offers = offers.where(self._table[offers.receivers] == b"")
        if len(offers.receivers):
            tables = np.array([packet.table for packet in batch.packets], object)
            self._table[offers.receivers] = tables[offers.indices]
            self._phase[offers.receivers] = WORKING  # also those that had given up on a table

        # A sum from further out must be passed on, even by a robot unsure that its links last.
        from_behind = (batch.weight[indices] > 0) & (
            batch.hops[indices] > self._election.hops[rows]
        )
        asked = np.unique(rows[current & from_behind & ~self._watch.lasting[rows]])
        self._watch.lasting[asked] = True
        self._doubt_links(asked)
        self._gathering.active[rows[(batch.weight[indices] > 0) & self._watch.lasting[rows]]] = True
        recording = self._watch.lasting & (self._phase == WORKING)
        self._gathering.hear(heard.where(recording[rows]), self._election)

    def _doubt_links(self, rows: np.ndarray) -> None:
        """Gathering never ends on links that only seemed to last, as in a fleet that has grown."""
        rows = rows[self._age[rows] >= pacing.MIN_SKETCHES]  # by when the degree is known
        rows = rows[self._watch.churning(rows, self._averaging.degree[rows])]
        self._watch.lasting[rows] = self._gathering.active[rows] = False

    def _keep_averaging(self, rows: np.ndarray) -> np.ndarray:
        """Which robots broadcast their estimate. Where that is too slow, they turn to gathering."""
        age, lasting = self._age[rows], self._watch.lasting[rows]
        if self.charter.steps:
            return age < self.charter.steps
        degree, spread = self._averaging.degree[rows], self._averaging.spread[rows]
        multi_hop = lasting & (self._election.depth[rows] > 1)
        self._gathering.active[rows[multi_hop & pacing.is_stalled(age, degree, spread)]] = True
        # Both sides of a bridge settle quickly, and it shows only if they go on talking across it.
        probing = multi_hop & (age < pacing.STEPS_BEFORE_GATHERING)
        will_gather = self._gathering.active[rows]
        return probing | pacing.is_averaging(age, degree, spread, lasting, will_gather)

    def _gather(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # Measurements alone sum exactly on two-way links; estimates make up for one-way links.
        parts = (self.charter.measurement(self._measured[rows]) + self.estimates[rows]) / 2
        means, robots, ways, unanswered = self._gathering.totals(rows, parts, self._election)
        # A neighbour behind may not know that gathering has begun.
        self._outbox.owe(rows[unanswered], 1)
        weights = np.minimum(robots / ways, MAX_WEIGHT)
        changed = self._gathering.note(rows, means, weights, self._election.hops[rows] == 0)
        self._news_age[rows[changed]] = self._age[rows[changed]]
        self._outbox.owe(rows[changed], pacing.sum_repeats(robots, ways)[changed])
        return means, weights

    def _lead(self, rows: np.ndarray, sketches: np.ndarray) -> None:
        """Propose a table, or call a second ballot if the winner of the first is gone or unfit."""
        election, tableless = self._election, self._table[rows] == b""
        # A depth above 0 shows that someone has taken up the robot's ticket.
        elected = (election.hops[rows] == 0) & (election.depth[rows] > 0) & self._quiet(rows)
        stuck = (elected & self._poorly_mixed()[rows]) | (self._overdue(rows) & ~self._lonely[rows])
        self._call_second_ballot(rows[tableless & stuck])
        for index in np.flatnonzero(tableless & elected & (election.depth[rows] > 0)):
            row = rows[index]
            self._table[row] = self._answers.propose(row, sketches[index], self._rng)

    def _call_second_ballot(self, rows: np.ndarray) -> np.ndarray:
        """Returns the robots that could: those still in the first."""
        rows = rows[self._election.ticket[rows] >= FIRST_BALLOT]
        if len(rows):
            self._election.stand(rows, UNSUITED * self._poorly_mixed()[rows])
            self._table[rows], self._gathering.noted_weight[rows] = b"", 0
            self._announce(rows)
        return rows

    def _conclude(self, rows: np.ndarray, averaging: np.ndarray) -> None:
        """Decode, take a table or give up on one, as each robot's round allows."""
        age, quiet = self._age[rows], self._quiet(rows)
        in_company = ~self._lonely[rows] & self.charter.agreement
        offered = self._table[rows] != b""
        ending = offered | np.where(in_company, self._overdue(rows), quiet)

        earliest, latest = pacing.FIRST_DECODE_STEPS
        ripe = ending | (age >= np.where(averaging, latest, earliest))
        self._decode(rows[ripe & (self._decoded_age[rows] == NEVER)])
        if not ending.any():
            return
        unconvinced = self._answers.accept(rows[offered], self._table[rows[offered]])
        on_own = np.r_[unconvinced, rows[ending & ~offered]]
        self._decode(on_own[self._decoded_age[on_own] < self._mixed_age[on_own]])
        self._answers.fall_back(on_own, self._lonely[on_own])
        unconvinced = self._answers.accept(unconvinced, self._table[unconvinced])
        # One-way links can keep a whole group's sums from one proposer and not from another.
        missed = self._gathering.active[unconvinced] & ~self._answers.stray[unconvinced]
        ending &= ~np.isin(rows, self._call_second_ballot(unconvinced[missed]))

        self._finish(rows[ending])
        self._relay(rows[ending & offered])

    def _finish(self, rows: np.ndarray) -> None:
        self.rounds_finished[rows] += self._rest_age[rows] == NEVER
        self._phase[rows], self._rest_age[rows] = RESTING, self._age[rows]
        self._outbox.owed[rows] = 0

    def _relay(self, rows: np.ndarray) -> None:
        degree, may_skip = self._averaging.degree[rows], self._may_skip(rows)
        skipping = may_skip & (self._rng.random(len(rows)) > pacing.relay_chance(degree))
        # A second ballot may have been called by a robot that missed the first table.
        skipping &= (self._election.hops[rows] > 0) & (self._election.ticket[rows] >= FIRST_BALLOT)
        repeats = pacing.table_repeats(degree, self._gathering.active[rows])
        self._outbox.owe(rows, repeats * ~skipping)
        # With few neighbours some robot would fail the check, and the full round begin raggedly.
        well_linked = may_skip & (degree >= pacing.STRAY_DEGREE)
        content = rows[well_linked & (self._answers.status[rows] == Status.AGREED)]
        self._checks.remember(content, self._table[content], self._averaging)

    def _decode(self, rows: np.ndarray) -> None:
        self._answers.stray[rows] = self._averaging.degree[rows] < pacing.STRAY_DEGREE
        self._answers.decode(rows, self.estimates[rows], self._lonely[rows])
        self._decoded_age[rows] = self._age[rows]

    def _send(self, rows: np.ndarray) -> list[Packet]:
        """Packets from those of `rows` that have reason to speak."""
        phase, silence = self._phase[rows], self._age[rows] - self._sent_age[rows]
        waiting = (phase == WORKING) & (silence >= pacing.HEARTBEAT_STEPS) & self.charter.agreement
        speaking = waiting | (self._outbox.owed[rows] > 0) | self._is_thin(rows)
        rows = rows[speaking & (phase != LISTENING)]
        self._sent_age[rows] = self._age[rows]
        return self._outbox.send(rows, self.round, self._election, self._table)

    def _announce(self, rows: np.ndarray) -> None:
        self._news_age[rows] = self._age[rows]
        self._outbox.owe(rows, 1)

    def _poorly_mixed(self) -> np.ndarray:
        # On lasting links, gathering makes up for it.
        return (self._averaging.doubt > pacing.MAX_DOUBT) & ~self._watch.lasting

    def _quiet(self, rows: np.ndarray) -> np.ndarray:
        # A fleet that seems much shallower than last time may have a part still to join.
        shrunk = self._election.depth[rows] < self._election.last_depth[rows] - 1
        patience = self._patience(rows) * (1 + 2 * (shrunk & self._watch.lasting[rows]))
        return self._age[rows] >= np.minimum(
            self._news_age[rows] + patience, pacing.MAX_ROUND_STEPS
        )

    def _overdue(self, rows: np.ndarray) -> np.ndarray:
        depth = self._election.depth[rows] * self._watch.lasting[rows]
        deadline = pacing.table_deadline(self._news_age[rows], self._patience(rows), depth)
        return self._age[rows] >= deadline

    def _may_skip(self, rows: np.ndarray) -> np.ndarray:
        # A lasting link may be the only one between two groups.
        return ~self._watch.lasting[rows] & self.charter.thrifty

    def _points(self, rows: np.ndarray) -> np.ndarray:
        return self.charter.measurement.confine(self.charter.arena.to_unit(self.positions[rows]))

    def _is_thin(self, rows: np.ndarray) -> np.ndarray:
        return self._averaging.degree[rows] < pacing.THIN_DEGREE

    def _patience(self, rows: np.ndarray) -> np.ndarray:
        lasting = self._watch.lasting[rows]
        return pacing.patience(self._averaging.degree[rows], lasting, self._news_age[rows])


def _stream(seed: int | None, index: int) -> list[int] | None:
    return None if seed is None else [seed, index]
