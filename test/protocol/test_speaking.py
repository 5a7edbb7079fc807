"""When a robot among twenty speaks. Its draws are the least lucky, so it takes its full wait."""

import pytest
from protocol_support import ME, Bench, entry, first, offer, packet, relay

from csclust_ros.protocol.roster import Roster

PEERS = range(10, 30)
EVERYONE = [*PEERS, ME]


def crowd(heard=PEERS):
    bench = Bench()
    bench.step()
    bench.step(*(first(priority, leader=10) for priority in heard))
    return bench


def until_it_sends(bench, part, *heard):
    """The steps that it takes, with the one in which it hears these, and the packet."""
    for steps in range(1, 20):
        sent, heard = bench.step(*heard), ()
        if sent and getattr(sent, part):
            return steps, sent
    return None, None


def pages_of(priorities):
    roster = Roster(entry(priorities[0]))
    roster.merge({priority: entry(priority) for priority in priorities})
    return roster.pages


def satisfied():
    bench = crowd()
    bench.robot.paced = True
    bench.step(offer(10, EVERYONE))
    return bench


def test_on_one_sound_topic_it_says_nothing_but_its_point():
    bench = satisfied()
    assert [bench.step() for _ in range(20)] == [None] * 20


def test_entries_are_relayed_if_no_table_comes():
    steps, sent = until_it_sends(crowd(), "relayed")
    # From the age of 3 its chance is 2, 8 and 32 in 20.
    assert steps == 4 and sorted(sent.relayed) == EVERYONE


def test_it_is_let_off_the_entries_that_another_relays():
    _, sent = until_it_sends(crowd(), "relayed", relay(11, PEERS[:15], leader=10, roster=EVERYONE))
    assert sorted(sent.relayed) == [*PEERS[15:], ME]


def test_many_entries_are_spread_over_steps():
    bench = crowd(range(100, 200))
    _, sent = until_it_sends(bench, "relayed")
    assert [len(p.relayed) for p in (sent, bench.step(), bench.step())] == [43, 43, 15]


@pytest.mark.parametrize(("asked", "wait"), [(ME, 1), (12, 3)])
def test_a_request_gets_the_missing_entries_and_at_once_from_the_robot_that_it_names(asked, wait):
    bench, held = satisfied(), EVERYONE[2:]
    bench.step()
    request = packet(13, leader=10, roster=held, pages=pages_of(held), asked=asked)
    request.table_digest = bench.robot.round.table_digest
    steps, sent = until_it_sends(bench, "relayed", request)
    assert (steps, sorted(sent.relayed)) == (wait, [10, 11])


def test_it_asks_the_neighbour_that_has_more():
    fuller = relay(11, EVERYONE, leader=10, roster=[*EVERYONE, 99])
    _, sent = until_it_sends(crowd(), "pages", fuller)
    assert (sent.asked, sent.pages) == (11, pages_of(EVERYONE))


@pytest.mark.parametrize(("steps", "answered"), [(0, False), (10, True)])
def test_a_neighbour_that_long_misses_the_leader_is_told_whatever_others_say(steps, answered):
    bench = satisfied()
    for _ in range(steps):
        bench.step()
    sent = bench.step(packet(99), *(offer(priority, EVERYONE) for priority in (14, 15, 16)))
    assert (sent and sent.leader) == (10 if answered else None)


def test_whoever_lacks_the_table_is_sent_it_unless_others_do():
    lacking = {"leader": 10, "roster": EVERYONE}
    assert until_it_sends(satisfied(), "part", packet(13, **lacking))[0] == 3
    copies = [offer(priority, EVERYONE) for priority in (14, 15, 16)]
    assert until_it_sends(satisfied(), "part", packet(13, **lacking), *copies)[0] is None


def test_a_table_is_relayed_if_some_of_the_fleet_was_not_heard_at_first_hand():
    heard = relay(10, [99], roster=[*EVERYONE, 99]), offer(10, [*EVERYONE, 99])
    assert until_it_sends(crowd(), "part", *heard)[0] == 3
