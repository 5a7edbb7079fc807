"""Bags of a simulated fleet, which unlike those over DDS are the same in every run."""

import numpy as np
import pytest
from conftest import ROOT

from csclust_ros.decoding.density import decode_density
from csclust_ros.decoding.selection import make_fleet
from csclust_ros.files.bag_audit import audit_bag
from csclust_ros.files.bag_gaps import Gaps
from csclust_ros.files.bag_reader import read_bag
from csclust_ros.files.bag_results import read_bag_results
from csclust_ros.files.bag_rounds import CHARTER, DECISION, PACKET, read_fleets
from csclust_ros.files.bag_writer import open_bag, typestore
from csclust_ros.files.packets_v1 import read_packet
from csclust_ros.protocol.arena import UNIT_SQUARE
from csclust_ros.protocol.packet import Packet
from csclust_ros.protocol.wire import from_bytes, to_bytes
from csclust_ros.settings import Settings
from csclust_ros.simulation.graphs import RandomGraph
from csclust_ros.simulation.host import MemoryTransport
from csclust_ros.simulation.playback import Recording, make_host, play
from csclust_ros.simulation.scenes import tight_groups
from csclust_ros.teams.assembly import make_robots

SEED = 500_000
TYPES = typestore()
WATCHED = 3  # robots whose decisions are recorded


def message(kind, *values, **named):
    return TYPES.types[kind](*values, **named)


class Recorder(MemoryTransport):
    def __init__(self, points, rounds=1, **settings):
        recording = Recording.of(points).for_rounds(rounds)
        self.fleet, self.heard = make_fleet(Settings(**settings), UNIT_SQUARE), []
        robots = make_robots(self.fleet, recording.names, SEED)
        for result in play(make_host(robots, RandomGraph(), 0, SEED, self), recording.frames):
            self.heard += [self._decision(result.decisions, row) for row in range(WATCHED)]

    def exchange(self, senders, datagrams):
        self.heard += map(from_bytes, datagrams)
        return super().exchange(senders, datagrams)

    def write(self, path, heard):
        settings = self.fleet.settings
        names = ("fleet", "frame", "preset", "sketch_size", "agreement", "blur")
        values = {name: getattr(settings, name) for name in names}
        values |= {
            "arena": np.array(settings.arena),
            "clusters": settings.clusters or 0,
            "min_separation": -1,
        }
        charter = message(CHARTER, sender="0", settings=self.fleet.digest, **values)
        with open_bag(path) as bag:
            bag.write("/charters", CHARTER, "latched", 0, TYPES.serialize_cdr(charter, CHARTER))
            for time, entry in enumerate(heard):
                if isinstance(entry, Packet):
                    bag.write("/packets", PACKET, "best_effort", time, to_bytes(entry))
                else:
                    data = TYPES.serialize_cdr(entry, DECISION)
                    bag.write(f"/r{entry.robot_id}/coalition", DECISION, "latched", time, data)
        return path

    def _decision(self, decided, row):
        header = message("std_msgs/msg/Header", message("builtin_interfaces/msg/Time", 0, 0), "map")
        centre = message("geometry_msgs/msg/Point", *decided.centre[row], 0)
        status, coalition, number = decided.status[row], decided.coalition[row], decided.round[row]
        return message(DECISION, header, str(row), status, coalition, centre, 0, number, False, "")


def groups(robots, clusters):
    return tight_groups(np.random.default_rng(SEED), robots, clusters).points


@pytest.mark.parametrize(
    ("robots", "settings"), [(9, {}), (9, {"roster": False}), (900, {})], ids=str
)
def test_a_fleet_at_rest_replays_also_from_a_late_recording(tmp_path, robots, settings):
    recorder = Recorder(groups(robots, 3), rounds=3, clusters=3, **settings)
    bag = recorder.write(tmp_path / "bag", recorder.heard)
    assert (audit := audit_bag(bag, "onnx")).checked == 3 * WATCHED and not audit.differences
    results = read_bag_results(bag)
    assert results.settings.roster == settings.get("roster", True)
    assert np.allclose(results.rounds[2].sketch, results.rounds[0].sketch, atol=1e-4)
    assert np.isnan(results.rounds[0].points).all() and len(set(results.rounds[0].coalition)) == 3

    start = next(n for n, e in enumerate(recorder.heard) if isinstance(e, Packet) and e.round == 1)
    audit = audit_bag(recorder.write(tmp_path / "late", recorder.heard[start:]), "onnx")
    assert (audit.checked, audit.unchecked, audit.differences) == (WATCHED, WATCHED, [])


@pytest.mark.parametrize("settings", [{}, {"roster": False}], ids=str)
def test_a_table_that_the_points_do_not_give_is_a_difference(tmp_path, settings):
    recorder = Recorder(np.array([(0.1, 0.1), (0.11, 0.1), (0.2, 0.9)]), **settings)
    for packet in recorder.heard:
        if isinstance(packet, Packet):
            packet.entry, packet.relayed = packet.entry and packet.entry._replace(x=0.9), None
    audit = audit_bag(recorder.write(tmp_path / "bag", recorder.heard), "onnx")
    assert [line.split(": ")[1] for line in audit.differences] == [
        "its table does not match the recorded measurements"
    ] * WATCHED


def test_a_released_packet_that_is_damaged_is_skipped():
    (entry, *_) = read_bag(ROOT / "test/released/bag", lambda _, kind: kind == PACKET)
    fleet = read_fleets(ROOT / "test/released/bag", "onnx")[0].fleet
    results = [read_packet(entry.message[:end], fleet) for end in range(len(entry.message) + 1)]
    assert [isinstance(result, Packet) for result in results] == [False] * len(entry.message) + [
        True
    ]


def test_a_robot_that_the_recorder_found_late_does_not_put_others_in_the_wrong(tmp_path):
    recorder = Recorder(np.array([(0.1, 0.1), (0.11, 0.1), (0.9, 0.9)]))
    heard = [
        e for e in recorder.heard if not (isinstance(e, Packet) and e.sender == "2" and e.entry)
    ]
    audit = audit_bag(recorder.write(tmp_path / "bag", heard), "onnx")
    assert (audit.checked, audit.unchecked, audit.differences) == (2, 1, [])


@pytest.mark.parametrize(("decoder", "size"), [("onnx", 72), ("l1", 24)])
def test_the_papers_measurement_is_told_from_the_digest(tmp_path, decoder, size):
    recorder = Recorder(groups(4, 4), preset="paper", decoder=decoder, sketch_size=size)
    bag = recorder.write(tmp_path / "bag", recorder.heard)
    assert (audit := audit_bag(bag, "onnx")).checked == WATCHED and not audit.differences
    results = read_bag_results(bag)
    assert (results.settings.preset, results.settings.decoder) == ("paper", decoder)
    density = decode_density(results.settings, UNIT_SQUARE, results.rounds[0].sketch)
    assert isinstance(density, str) == (decoder == "onnx")


def test_a_round_whose_leader_the_recorder_had_not_yet_found_is_not_checked(tmp_path):
    recorder = Recorder(groups(9, 3), rounds=3, clusters=3)
    leader = min(entry.priority for entry in recorder.heard if isinstance(entry, Packet))
    heard = [
        entry
        for entry in recorder.heard
        if not (isinstance(entry, Packet) and entry.round == 0)
        or not (entry.priority == leader or entry.part)
    ]
    audit = audit_bag(recorder.write(tmp_path / "bag", heard), "onnx")
    assert (audit.unchecked, audit.checked, audit.differences) == (2 * WATCHED, WATCHED, [])


@pytest.mark.parametrize("lost", [(0, 1), (1,)], ids=["found late", "lost on the way"])
def test_a_leader_that_no_recorded_packet_names_puts_no_one_in_the_wrong(tmp_path, lost):
    recorder = Recorder(groups(9, 3), rounds=4, clusters=3)
    leader = min(entry.priority for entry in recorder.heard if isinstance(entry, Packet))
    heard = [
        entry
        for entry in recorder.heard
        if not (isinstance(entry, Packet) and entry.round in lost and entry.priority == leader)
    ]
    for packet in (entry for entry in heard if isinstance(entry, Packet) and entry.round == 1):
        packet.leader = packet.priority  # as when each spoke before it had heard the others
    heard[-1].centre.x += 0.5
    audit = audit_bag(recorder.write(tmp_path / "bag", heard), "onnx")
    assert (audit.unchecked, audit.checked) == (3 * WATCHED, WATCHED)
    assert [line.partition(":")[0] for line in audit.differences] == ["round 3, robot '2'"]
    assert audit.has_losses == (lost == (1,))


def test_a_robot_that_boots_late_hides_no_rounds_from_before_it_spoke():
    def packet(sender, priority, sequence, number):
        return Packet(0, priority, sequence, number, priority, 0, False, 0, 0, 0, 0, sender)

    steady = [packet("a", 5, number, number) for number in range(11)]
    gaps = Gaps([*steady, packet("b", 1, 2, 10), steady[3]])
    assert [number for number in range(11) if gaps.hide(number, "a", 5)] == [8, 9, 10]
    assert gaps.hide(0, "b", 5) and gaps.is_whole(7) and not gaps.has_losses
