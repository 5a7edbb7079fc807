"""Each of the robot's transitions, worked by hand. It has the priority 50, so 10 leads it."""

import numpy as np
import pytest
from protocol_support import HOME, ME, Bench, first, offer, ordering, packet, relay, table_at

from csclust_ros.protocol.answer import Status
from csclust_ros.protocol.orders import Orders
from csclust_ros.protocol.packet import Entry, Plan, Sketch
from csclust_ros.protocol.robot import TRANSITIONS, Event, Robot, State
from csclust_ros.protocol.roster import digest_of
from csclust_ros.protocol.table import Basis, Row, make_table

OFF, MEASURING, SHARING, RESTING = State
ORDERS = Orders(clusters=2)


@pytest.fixture(autouse=True)
def taken(monkeypatch):
    """The transitions that a test has caused."""
    log, on = [], Robot._on
    monkeypatch.setattr(Robot, "_on", lambda r, event: (log.append((r.state, event)), on(r, event)))
    return log


def sharing(**settings):
    """At the age of 2, with the entries of 10 and itself."""
    bench = Bench(**settings)
    bench.step()
    bench.step(first(10))
    return bench


def resting():
    """Just after its second table, which it accepted at the age of 1 and is already in."""
    bench = sharing()
    bench.step(offer(10, [10, ME]))
    bench.step(first(10, round=1))
    bench.step(offer(10, [10, ME], round=1))
    return bench


def leading():
    """Just after it has made the first table of itself and 60."""
    bench = Bench()
    bench.step()
    bench.step(first(60, plan=Plan.QUICK_SKETCH))
    for _ in range(5):
        bench.step(packet(60, leader=ME, roster=[ME, 60], plan=Plan.QUICK_SKETCH))
    assert bench.steps_until(RESTING) and bench.rosters == [[ME, 60]]
    return bench


def boots(taken):
    bench = Bench()
    assert bench.step(first(10), at=None) is None
    assert bench.robot.decision().status is Status.NO_POSE and not taken
    sent = bench.step()
    assert (sent.entry, sent.round, sent.leader, sent.sequence) == (
        Entry(1, 1, ME, -1, "me"),
        0,
        ME,
        0,
    )
    assert bench.robot.state is SHARING and bench.robot.decision().table is None


def boots_into_the_fleets_round(taken):
    sent = Bench().step(first(10, round=41))
    assert (sent.round, sent.leader, sent.entry.priority) == (41, 10, ME)


def accepts_a_table_that_counts_it(taken):
    bench = sharing()
    bench.step(offer(10, [10, ME], table=table_at((9, 9), (1, 2))))
    decided = bench.robot.decision()
    assert (decided.status, decided.coalition, decided.centre) == (Status.AGREED, 8, (1, 2))
    assert bench.robot.state is RESTING and bench.robot.rounds_finished == len(bench.decoded) == 1


def gives_up_on_a_silent_leader(taken):
    bench = sharing()
    # 18 steps for a missing robot, 12 for the table, and twice the age of 1 at its last news
    assert bench.steps_until(RESTING) == 32
    assert bench.robot.decision().status is Status.OWN and len(bench.decoded) == 1
    assert bench.steps_until(SHARING) == 3 and bench.robot.round.number == 1


def leaves_a_running_round_for_a_newer_one(taken):
    bench = sharing()
    sent = bench.step(first(20, round=5), first(30, round=3))
    assert (sent.round, sent.leader, bench.robot.round.roster.entries.keys()) == (5, 20, {20, ME})
    assert len(bench.decoded) == 1


def loses_its_position_while_sharing(taken):
    bench = sharing()
    assert bench.step(at=None) is None and bench.robot.decision().status is Status.NO_POSE


def reopens_for_a_robot_that_the_table_lacks(taken):
    bench = resting()
    bench.step(first(70, round=1, leader=10))
    assert bench.robot.state is SHARING and bench.robot.decision().status is Status.AGREED
    bench.step(offer(10, [10, ME, 70], round=1))
    assert bench.robot.state is RESTING and bench.robot.rounds_finished == 2


def rests_and_starts_the_next_round(taken):
    bench = resting()
    assert [bench.step() for _ in range(27)] == [None] * 27
    sent = bench.step()
    assert (sent.round, sent.entry, sent.moved) == (2, Entry(1, 1, ME, 7, "me"), False)


def follows_a_newer_round_out_of_its_rest(taken):
    bench = resting()
    assert bench.step(first(10, round=2)).round == 2
    assert bench.robot.decision().status is Status.AGREED


def loses_its_position_at_rest_and_forgets_all(taken):
    bench = resting()
    bench.step(at=None)
    assert bench.step().entry.coalition == -1 and bench.robot.decision().table is None


def boots_into_the_fleets_orders(taken):
    bench = Bench()
    sent = bench.step(ordering(10, ORDERS, round=41))
    assert (sent.round, sent.stamp, bench.robot.orders) == (41, ORDERS.stamp, ORDERS)


def leaves_a_running_round_for_new_orders(taken):
    bench = sharing()
    sent = bench.step(ordering(10, ORDERS))
    assert (sent.round, sent.stamp, len(bench.decoded)) == (1, ORDERS.stamp, 1)
    assert list(bench.robot.round.roster.entries) == [ME]


def is_given_orders_at_rest_and_passes_them_on(taken):
    bench = resting()
    bench.robot.orders = ORDERS
    assert (bench.step().entry.coalition, bench.step().part.data) == (7, ORDERS.packed)


WORKED = {
    (OFF, Event.POSITION_FOUND): boots,
    (MEASURING, Event.POINT_SENT): boots,
    (MEASURING, Event.NEWER_ROUND_HEARD): boots_into_the_fleets_round,
    (MEASURING, Event.NEW_ORDERS): boots_into_the_fleets_orders,
    (SHARING, Event.NEW_ORDERS): leaves_a_running_round_for_new_orders,
    (RESTING, Event.NEW_ORDERS): is_given_orders_at_rest_and_passes_them_on,
    (SHARING, Event.TABLE_ACCEPTED): accepts_a_table_that_counts_it,
    (SHARING, Event.GAVE_UP): gives_up_on_a_silent_leader,
    (SHARING, Event.NEWER_ROUND_HEARD): leaves_a_running_round_for_a_newer_one,
    (SHARING, Event.POSITION_LOST): loses_its_position_while_sharing,
    (RESTING, Event.TABLE_OUTDATED): reopens_for_a_robot_that_the_table_lacks,
    (RESTING, Event.RESTED): rests_and_starts_the_next_round,
    (RESTING, Event.NEWER_ROUND_HEARD): follows_a_newer_round_out_of_its_rest,
    (RESTING, Event.POSITION_LOST): loses_its_position_at_rest_and_forgets_all,
}


@pytest.mark.parametrize("transition", TRANSITIONS, ids=lambda t: f"{t[0].name}-{t[1].name}")
def test_transition(transition, taken):
    WORKED[transition](taken)
    assert transition in taken


def test_a_table_without_this_robot_is_not_accepted():
    bench = sharing()
    bench.step(offer(10, [10, 20]))
    assert bench.robot.state is SHARING and bench.robot.decision().status is Status.OWN


def test_a_table_of_last_rounds_fleet_needs_no_whole_roster():
    bench = resting()
    bench.step(packet(10, round=2))
    bench.step(offer(10, [10, ME], round=2))
    assert bench.robot.state is RESTING and list(bench.robot.round.roster.entries) == [ME]


def test_a_lower_leader_outdates_the_table():
    bench = resting()
    bench.step(packet(5, round=1))
    assert (bench.robot.state, bench.robot.round.leader, bench.robot.round.table) == (
        SHARING,
        5,
        None,
    )


def test_a_table_of_its_own_measurement_alone_is_not_offered_to_others():
    bench = Bench(roster=False)
    bench.steps_until(RESTING)
    assert bench.robot.round.table
    bench.step(first(70, plan=Plan.QUICK_SKETCH))
    assert (bench.robot.state, bench.robot.round.table) == (SHARING, None)


@pytest.mark.parametrize(("x", "steps"), [(1.19, 28), (1.21, 3)])
def test_a_move_of_a_blur_cuts_the_rest_short(x, steps):
    """With the blur off, it is the blur that the arena would have."""
    bench = resting()
    assert bench.steps_until(SHARING, at=(x, 1.0)) == steps and bench.robot.round.moved


def test_a_new_coalition_cuts_the_rest_short():
    bench = sharing()
    bench.step(offer(10, [10, ME]))
    assert bench.steps_until(SHARING) == 3 and bench.robot.round.own.coalition == 7


def test_a_paced_robot_waits_to_be_woken():
    bench = resting()
    bench.robot.paced = True
    assert bench.steps_until(SHARING, at=(5.0, 5.0), most=100) is None and bench.robot.is_idle
    bench.robot.wake()
    assert bench.step().round == 2


def test_an_older_round_is_answered():
    bench = resting()
    sent = bench.step(first(70, round=0))
    assert (sent.round, sent.leader, sent.entry) == (1, 10, None)


def test_a_neighbour_with_older_orders_is_sent_its_own_and_is_not_counted():
    bench = Bench()
    bench.robot.orders = ORDERS
    bench.step()
    assert bench.step(first(10)).part.data == ORDERS.packed
    assert list(bench.robot.round.roster.entries) == [ME]


def test_a_neighbour_with_newer_orders_is_asked_for_them():
    bench = resting()
    sent = bench.step(first(10, round=2, stamp=ORDERS.stamp))
    assert (sent.round, sent.stamp, bench.robot.state) == (1, 0, RESTING)


def test_round_numbers_wrap():
    bench = Bench()
    bench.robot.first_round = 2**32 - 1
    assert bench.step().round == 2**32 - 1 and bench.step(first(10, round=0)).round == 0


def test_each_call_from_one_peer_must_wait_longer():
    bench, ages = sharing(), []
    while len(ages) < 3:
        before = bench.robot.round
        bench.step(packet(90, round=before.number + 1), packet(10, round=before.number))
        ages += [before.age] * (bench.robot.round is not before)
    assert ages == [2, 6, 18]


def test_one_round_cut_short_is_forgiven_and_two_are_not():
    bench, statuses = resting(), []
    for number, caller in ((2, 20), (3, 21), (4, 22)):
        bench.step(first(caller, round=number))
        statuses.append(bench.robot.decision().status)
    assert statuses == [Status.AGREED, Status.AGREED, Status.OWN]
    assert bench.robot.decision().coalition == 7  # its own table continues the ids


def test_a_leader_that_failed_twice_is_passed_over_until_its_table_counts_this_robot():
    bench = sharing()
    bench.steps_until(RESTING)
    bench.step(first(10, round=1))
    assert bench.robot.round.leader == 10 and bench.steps_until(RESTING)
    bench.step(first(10, round=2), first(20, round=2))
    assert bench.robot.round.leader == 20
    bench.step(offer(10, [10, 20, ME], round=2))
    assert (bench.robot.round.leader, bench.robot.state) == (10, RESTING)


def test_a_leader_that_is_still_heard_is_waited_for_but_not_for_ever():
    bench, steps = sharing(), 0
    while bench.robot.state is SHARING:
        bench.step(packet(10, roster=[10, ME]))
        steps += 1
    assert steps == 300 + 32


def test_a_robot_that_hears_no_one_is_alone_and_sends_no_table():
    bench = Bench()
    sent = [bench.step() for _ in range(14)]
    assert bench.robot.decision().status is Status.ALONE and bench.rosters == [[ME]]
    assert not any(p.table for p in sent if p)


def test_a_leader_proposes_at_once_for_last_rounds_fleet():
    bench = leading()
    bench.step(first(60, round=1, moved=True))
    sent = bench.step()
    assert sent.part and sent.table_digest == digest_of([ME, 60]) and len(bench.rosters) == 2


def test_a_leader_waits_longer_for_a_missing_robot_than_for_a_stranger():
    waits = []
    for heard in ([first(60, round=1), first(70, round=1)], [first(70, round=1)]):
        bench = leading()
        bench.step(*heard)
        waits.append(bench.steps_until(RESTING))
    assert waits == [6, 18]


def test_a_leader_proposes_again_if_more_comes():
    bench = leading()
    bench.step(relay(60, [70], leader=ME, roster=[ME, 60, 70]))
    assert bench.steps_until(RESTING) and bench.rosters[-1] == [ME, 60, 70]


def test_a_neighbour_that_asks_for_ever_cannot_hold_back_the_table():
    bench, steps = leading(), 0
    while len(bench.rosters) == 1:
        bench.step(packet(60, round=1, leader=ME, roster=[1, 2, 3], pages=(2**40,) * 32))
        steps += 1
    assert steps <= 3 * 18 + 2


def test_the_first_packets_are_averaged_and_the_result_is_decoded():
    bench = sharing()
    bench.step(offer(10, [10, ME]))
    mean = (bench.fleet.measure(HOME) + bench.fleet.measure((2, 1))) / 2
    np.testing.assert_allclose(bench.decoded[0], mean, atol=1e-6)


def test_without_agreement_a_round_ends_on_the_own_decode():
    bench = Bench(agreement=False)
    bench.step()
    bench.step(first(10, plan=Plan.QUICK_SKETCH))
    assert bench.steps_until(RESTING) == 7 and bench.robot.decision().status is Status.OWN
    assert bench.steps_until(SHARING) == 28


@pytest.mark.parametrize(("centre", "status"), [((1.5, 1), Status.AGREED), ((9, 9), Status.OWN)])
def test_a_table_from_a_sketch_must_fit_the_own_decode(centre, status):
    bench, quick = Bench(), {"leader": 10, "plan": Plan.QUICK_SKETCH}
    bench.step()
    for _ in range(3):
        bench.step(*(packet(p, sketch=Sketch(500, bytes(96)), **quick) for p in range(10, 20)))
    table = make_table(Basis.SKETCH, [Row(7, centre, 1)], reach=1)
    bench.step(packet(10, table=table, table_digest=1, **quick))
    assert bench.robot.state is RESTING and bench.robot.decision().status is status
