import contextlib
import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from csclust_ros.benchmarks.metrics import ari
from csclust_ros.benchmarks.trial import Trial, unanimity
from csclust_ros.errors import BadPacket
from csclust_ros.protocol.arena import UNIT_SQUARE, Arena
from csclust_ros.protocol.charter import Charter
from csclust_ros.protocol.gate import Batch, Gate
from csclust_ros.protocol.packet import Packet, pack_table
from csclust_ros.protocol.tables import Tables
from csclust_ros.settings import Settings
from csclust_ros.simulation.graphs import RandomGraph
from csclust_ros.simulation.scenes import tight_groups

CHARTER = Charter(Settings(), UNIT_SQUARE)
SOUND = Packet(CHARTER.digest, 1, 1, 0, 2**31 - 1, 0, 0, "rogue", 0.005, 0.0, bytes([100]) * 96)


def table_at(x):
    table = Tables.empty(1, 1)
    table.ids[:], table.centres[:], table.shares[:], table.next_id[:] = 0, x, 1, 1
    return pack_table(table)


BAD = {
    "NaN or out of range": [
        SOUND._replace(scale=np.nan),
        SOUND._replace(table=table_at(np.nan)),
        SOUND._replace(weight=-4.0),
        SOUND._replace(scale=0, values=bytes(384)),
    ],
    "wrong length": [SOUND._replace(values=bytes(95))],
    "other settings": [SOUND._replace(settings=Charter(Settings(), Arena(0, 0, 2, 1)).digest)],
    "too fast": [SOUND] * 25,  # in each quarter of a step
}


def fleet(robots=30):
    scene = tight_groups(np.random.default_rng(5), robots, min(robots, 3))
    return scene, Trial(scene.points, 5, graph=RandomGraph(1.0), blur=0)


def intrude(trial, make_packets):
    numbers = itertools.count()
    trial.transport.intruder = lambda _: [
        packet._replace(sequence=next(numbers)).to_bytes() for packet in make_packets()
    ]


@pytest.mark.parametrize("cause", BAD)
def test_a_bad_peer_is_counted_logged_once_and_changes_nothing(cause, caplog):
    (_, clean), (_, troubled) = fleet(), fleet()
    intrude(troubled, lambda: BAD[cause])
    np.testing.assert_array_equal(troubled.round().centre, clean.round().centre)
    assert troubled.host.gate.dropped == {cause: len(BAD[cause]) * 4 * troubled.host.now}
    assert caplog.messages == [f"dropping packets from 'rogue': {cause}"]


def test_a_robot_with_a_hosted_id_is_dropped(caplog):
    scene, trial = fleet()
    intrude(trial, lambda: [SOUND._replace(sender="3")])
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
        "always next": lambda: int(trial.robots.round[0] + 1) % 2**32,
    }[wild]
    intrude(
        trial, lambda: [SOUND._replace(round=number(), values=b"", scale=0, ticket=2**30 + 2**26)]
    )
    trial.points += 0.03
    trial.show(trial.rows)
    trial.wait(150)
    decided = trial.run(1)
    assert unanimity(decided) == 1 and ari(scene.labels, decided.coalition) == 1
    assert np.abs((decided.centre - scene.points).mean(axis=0) - 0.03).max() < 0.01


@settings(max_examples=500)
@given(st.binary(max_size=40), st.integers(0, 200), st.integers(0, 200))
def test_no_bytes_can_raise(patch, start, end):
    whole = SOUND._replace(table=table_at(0.5)).to_bytes()
    gate = Gate(CHARTER, 10)
    admitted = gate.admit([whole[:start] + patch + whole[end:]], now=0)
    assert len(admitted) + sum(gate.dropped.values()) == 1
    assert np.abs(Batch(admitted, CHARTER.measurement).sketches).max(initial=0) <= 1.01


def test_every_truncation_is_refused():
    whole = SOUND._replace(table=table_at(0.5)).to_bytes()
    survivors = []
    for end in range(len(whole) + 1):
        with contextlib.suppress(BadPacket):
            Packet.from_bytes(whole[:end])
            survivors.append(end)
    assert survivors == [len(whole)]


@given(st.lists(st.integers(0, 50), max_size=100), st.sampled_from([0, 2**32 - 20]))
def test_each_packet_is_admitted_once_in_any_order(offsets, first):
    gate, numbers = Gate(CHARTER, 10), [(first + offset) % 2**32 for offset in offsets]
    admitted = [
        packet.sequence
        for now, number in enumerate(numbers)
        for packet in gate.admit([SOUND._replace(sequence=number).to_bytes()], now)
    ]
    assert admitted == list(dict.fromkeys(numbers))


def test_memory_stays_bounded_under_ever_new_names():
    gate = Gate(CHARTER, 100)

    def flood(first):
        for number in range(first, first + 5000):
            packet = SOUND._replace(sender=str(number))
            gate.admit([packet.to_bytes(), packet._replace(settings=0).to_bytes()], number)
        return tracemalloc.get_traced_memory()[0]

    tracemalloc.start()
    try:
        assert flood(0) + 20_000 > flood(5000)
    finally:
        tracemalloc.stop()
