"""Bags of a simulated fleet, which unlike those over DDS are the same in every run."""

import numpy as np
import pytest

from csclust_ros.files.bag_audit import audit_bag
from csclust_ros.files.bag_rounds import CHARTER, DECISION, PACKET, read_bag_results
from csclust_ros.files.bag_writer import open_bag, typestore
from csclust_ros.plotting.density import decode_density
from csclust_ros.protocol.arena import UNIT_SQUARE
from csclust_ros.protocol.election import CHECKING
from csclust_ros.protocol.packet import Packet
from csclust_ros.settings import Settings
from csclust_ros.simulation.graphs import RandomGraph
from csclust_ros.simulation.host import MemoryTransport
from csclust_ros.simulation.playback import Recording, make_host, make_robots, play
from csclust_ros.simulation.scenes import tight_groups

SEED = 500_000
TYPES = typestore()
WATCHED = 3  # robots whose decisions are recorded


def message(kind, *values, **named):
    return TYPES.types[kind](*values, **named)


class Recorder(MemoryTransport):
    def __init__(self, points, rounds=1, **settings):
        recording = Recording.of(points).for_rounds(rounds)
        robots = make_robots(Settings(**settings), UNIT_SQUARE, recording.names, SEED)
        self.charter, self.heard = robots.charter, []
        for result in play(make_host(robots, RandomGraph(), 0, SEED, self), recording.frames):
            self.heard += [self._decision(result.decisions, row) for row in range(WATCHED)]

    def exchange(self, senders, datagrams):
        self.heard += map(Packet.from_bytes, datagrams)
        return super().exchange(senders, datagrams)

    def write(self, path, heard):
        settings = self.charter.settings
        names = ("fleet", "frame", "preset", "min_separation", "sketch_size", "agreement", "blur")
        values = {name: getattr(settings, name) for name in names}
        values |= {"arena": np.array(settings.arena), "clusters": settings.clusters or 0}
        charter = message(CHARTER, sender="0", settings=self.charter.digest, **values)
        with open_bag(path) as bag:
            bag.write("/charters", CHARTER, "latched", 0, TYPES.serialize_cdr(charter, CHARTER))
            for time, entry in enumerate(heard):
                if isinstance(entry, Packet):
                    bag.write("/packets", PACKET, "best_effort", time, entry.to_bytes())
                else:
                    data = TYPES.serialize_cdr(entry, DECISION)
                    bag.write(f"/r{entry.robot_id}/coalition", DECISION, "latched", time, data)
        return path

    def _decision(self, decided, row):
        header = message("std_msgs/msg/Header", message("builtin_interfaces/msg/Time", 0, 0), "map")
        centre = message("geometry_msgs/msg/Point", *decided.centre[row], 0)
        status, coalition, number = decided.status[row], decided.coalition[row], decided.round[row]
        return message(DECISION, header, str(row), status, coalition, centre, 0, number, False)


def groups(robots, clusters):
    return tight_groups(np.random.default_rng(SEED), robots, clusters).points


def test_rounds_that_only_check_the_table(tmp_path):
    recorder = Recorder(groups(600, 3), rounds=5, clusters=3)
    packets = [entry for entry in recorder.heard if isinstance(entry, Packet)]
    full = {packet.round for packet in packets if packet.ticket < CHECKING}
    check = max(set(range(5)) - full)

    bag = recorder.write(tmp_path / "bag", recorder.heard)
    assert (audit := audit_bag(bag, "onnx")).checked == 5 * WATCHED and not audit.differences
    rounds = read_bag_results(bag).rounds
    assert {saved.report["round"] for saved in rounds if len(saved.disagreement) > 1} == full
    assert np.allclose(rounds[check].sketch, rounds[0].sketch, atol=1e-4)
    assert np.isnan(rounds[0].points).all() and len(set(rounds[0].coalition)) == 3

    # Its table may then be from long before the recording.
    start = recorder.heard.index(next(packet for packet in packets if packet.round == check))
    audit = audit_bag(recorder.write(tmp_path / "late", recorder.heard[start:]), "onnx")
    assert audit.unchecked >= WATCHED and not audit.differences


def test_a_robot_that_the_recorder_found_late_does_not_put_others_in_the_wrong(tmp_path):
    recorder = Recorder(np.array([(0.1, 0.1), (0.11, 0.1), (0.9, 0.9)]))
    heard = [
        e for e in recorder.heard if not (isinstance(e, Packet) and e.sender == "2" and e.values)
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
