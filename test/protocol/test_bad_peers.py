import contextlib
import itertools
import struct
import tracemalloc
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from protocol_support import entry, part_of, table_at

from csclust_ros.benchmarks.metrics import ari
from csclust_ros.benchmarks.trial import Trial, unanimity
from csclust_ros.decoding.selection import make_decoder
from csclust_ros.errors import BadPacket
from csclust_ros.protocol.arena import UNIT_SQUARE, Arena
from csclust_ros.protocol.endpoint import MAX_PEERS, Endpoint
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.order_format import parse_orders
from csclust_ros.protocol.packet import Duty, Packet, Plan, Sketch
from csclust_ros.protocol.packet_filter import PacketFilter
from csclust_ros.protocol.parts import Kind, Part, split
from csclust_ros.protocol.wire import from_bytes, read_packets, to_bytes
from csclust_ros.settings import Settings
from csclust_ros.simulation.graphs import RandomGraph
from csclust_ros.simulation.scenes import tight_groups
from csclust_ros.teams.assembly import make_robots

FLEET, LAST = Fleet(Settings(), UNIT_SQUARE), 2**32 - 1  # a priority that never leads
DECODER = make_decoder(FLEET)
BARE = Packet(FLEET.digest, LAST, 0, 0, LAST, Plan.QUICK_SKETCH, False, 1, 0, 0, LAST, "rogue")
SOUND = replace(BARE, sketch=Sketch(9, bytes([100]) * 96))
TABLE = table_at((0.5, 0.5))
ORDERS = parse_orders({"clusters": 2})
RELAYED = {3: entry(3)._replace(name="r3", duty=Duty(1, goal=(0.5, 0.5)))}
WHOLE = replace(SOUND, stamp=ORDERS.stamp, relayed=RELAYED, pages=(1,) * 32, part=part_of(TABLE))


def with_table(at, number, kind="<d"):
    packed = bytearray(TABLE.packed)
    struct.pack_into(kind, packed, at, number)
    return replace(BARE, part=part_of(replace(TABLE, packed=bytes(packed))))


def with_orders(packed, stamp=ORDERS.stamp):
    return replace(BARE, stamp=stamp, part=split(Kind.ORDERS, packed)[0])


BAD = {
    "NaN or out of range": [
        replace(SOUND, sketch=Sketch(np.nan, bytes(96))),
        replace(BARE, entry=entry(LAST, (np.nan, 0))),
        replace(BARE, relayed={3: entry(3, (0, np.inf))}),
        replace(BARE, entry=entry(LAST)._replace(duty=Duty(goal=(np.nan, 0)))),
        with_table(21, np.nan),  # the centre
        with_table(17, -5, "<i"),  # the id
    ],
    "wrong length": [
        replace(SOUND, sketch=Sketch(1, bytes(95))),
        replace(SOUND, sketch=Sketch(1, b"", bytes(384))),
        replace(BARE, relayed={n: entry(n) for n in range(44)}),
        with_table(7, 0, "<H"),  # the number of rows
        replace(BARE, part=Part(Kind.TABLE, 2, 2, 0, b"")),
    ],
    "malformed": [
        replace(BARE, entry=entry(3)),
        replace(BARE, plan=3),
        with_orders(b"[" * 1000),
        with_orders(ORDERS.packed.replace(b"2", b"65")),
        with_orders(ORDERS.packed, stamp=2**60),
    ],
    "other settings": [replace(SOUND, settings=Fleet(Settings(), Arena(0, 0, 2, 1)).digest)],
    "too fast": [SOUND] * 25,  # in each quarter of a step
}


def fleet(robots=30):
    scene = tight_groups(np.random.default_rng(5), robots, min(robots, 3))
    return scene, Trial(scene.points, 5, graph=RandomGraph(1.0), blur=0)


def intrude(trial, make_packets):
    numbers = itertools.count()
    trial.transport.intruder = lambda _: [
        to_bytes(replace(packet, sequence=next(numbers))) for packet in make_packets()
    ]


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_peer_is_counted_logged_once_and_changes_nothing(cause, caplog):
    (_, clean), (_, troubled) = fleet(), fleet()
    intrude(troubled, lambda: BAD[cause])
    np.testing.assert_array_equal(troubled.round().centre, clean.round().centre)
    for robot in troubled.robots:  # each has dropped all that had reached it by its last step
        assert robot.filter.dropped.keys() == {cause}
        assert 0 < 4 * troubled.host.now - robot.filter.dropped[cause] / len(BAD[cause]) <= 4
    assert caplog.messages == [f"dropping packets from 'rogue': {cause}"]


def test_a_robot_with_a_hosted_id_is_reported(caplog):
    scene, trial = fleet()
    intrude(trial, lambda: [replace(BARE, sender="3")])
    assert ari(scene.labels, trial.round().coalition) == 1
    assert caplog.messages == ["dropping packets from '3': another robot has the same id"]


@pytest.mark.parametrize("wild", ["constant", "highest", "half way", "random", "always next"])
@pytest.mark.parametrize("robots", [2, 30])
def test_a_wild_round_number_never_stalls_the_fleet(wild, robots):
    scene, trial = fleet(robots)
    trial.run(1)
    number = {
        "constant": lambda: 10**6,
        "highest": lambda: 2**32 - 1,
        "half way": lambda: 2**31,
        "random": lambda: int(trial.rng.integers(2**32)),
        "always next": lambda: int(trial.robots[0].round.number + 1) % 2**32,
    }[wild]
    intrude(trial, lambda: [replace(BARE, round=number())])
    trial.points += 0.03
    trial.show(trial.rows)
    trial.wait(150)
    decided = trial.run(1)
    assert unanimity(decided) == 1 and ari(scene.labels, decided.coalition) == 1
    assert np.abs((decided.centre - scene.points).mean(axis=0) - 0.03).max() < 0.01


@settings(max_examples=500)
@given(st.binary(max_size=40), st.integers(0, 600), st.integers(0, 600))
def test_no_bytes_can_raise(patch, start, end):
    whole, (robot,) = to_bytes(WHOLE), make_robots(FLEET, ["r"], 0, DECODER)
    (result,) = heard = read_packets([whole[:start] + patch + whole[end:]], FLEET)
    for _ in range(2):
        robot.step((0.5, 0.5), heard)
    assert sum(robot.filter.dropped.values()) == (2 if isinstance(result, BadPacket) else 1)
    assert np.abs(robot.round.averaging.estimate).max() <= 1.01 and robot.decision()


def test_every_truncation_is_refused():
    whole, survivors = to_bytes(WHOLE), []
    for end in range(len(whole) + 1):
        with contextlib.suppress(BadPacket):
            from_bytes(whole[:end])
            survivors.append(end)
    assert survivors == [len(whole)] and from_bytes(whole) == WHOLE


@given(st.lists(st.integers(0, 50), max_size=100), st.sampled_from([0, 2**32 - 20]))
def test_each_packet_is_admitted_once_in_any_order(offsets, first):
    sieve, numbers = PacketFilter("r"), [(first + offset) % 2**32 for offset in offsets]
    heard = read_packets([to_bytes(replace(SOUND, sequence=n)) for n in numbers], FLEET)
    admitted = [p.sequence for n, one in enumerate(heard) for p in sieve.admit([one], 0, n // 5)]
    assert admitted == list(dict.fromkeys(numbers))


def test_a_peer_five_times_as_fast_is_not_too_fast():
    heard = read_packets([to_bytes(replace(SOUND, sequence=n)) for n in range(10)], FLEET)
    assert len(PacketFilter("r").admit(heard, 0, 0)) == 10


@pytest.mark.slow
def test_memory_stays_bounded_under_ever_new_peers():
    endpoint = Endpoint(*make_robots(FLEET, ["r"], 0, DECODER))

    def flood(first):
        for start in range(first, first + 2 * MAX_PEERS, 64):
            packets = [
                replace(BARE, sender=str(n), priority=n, leader=n, entry=entry(n), settings=digest)
                for n in range(start, start + 64)
                for digest in (FLEET.digest, 0)
            ]
            endpoint.step((0.5, 0.5), map(to_bytes, packets))
        return tracemalloc.get_traced_memory()[1]

    tracemalloc.start()
    try:
        *_, full, later = (flood(n * 10**6) for n in range(1, 4))
        assert full + 200_000 > later
    finally:
        tracemalloc.stop()
