"""What the first release stored still opens. It wrote test/released/ for made-up robots."""

import shutil

import numpy as np
import pytest
from conftest import ROOT

from csclust_ros.errors import InputError
from csclust_ros.files.bag_audit import audit_bag
from csclust_ros.files.bag_positions import read_bag_positions
from csclust_ros.files.bag_results import read_bag_results
from csclust_ros.files.parameters import read_parameters
from csclust_ros.files.projection import read_projection
from csclust_ros.files.results import read_results
from csclust_ros.gold.results import read_gold_results
from csclust_ros.settings import RobotSettings

RELEASED = ROOT / "test" / "released"


@pytest.mark.parametrize(("name", "rounds"), [("bag", 3), ("bag_paper", 1)])
def test_bags(name, rounds):
    audit = audit_bag(RELEASED / name, "onnx")
    assert (audit.rounds, audit.checked, audit.differences) == (rounds, 12 * rounds, [])
    results = read_bag_results(RELEASED / name)
    assert [len(set(saved.coalition)) for saved in results.rounds] == [3] * rounds
    assert len(read_bag_positions(RELEASED / name, "map")[0].names) == 12


def test_a_bags_first_packets_still_give_the_fleets_sketch():
    recorded = read_bag_results(RELEASED / "bag").rounds[0]
    assert len(recorded.disagreement) > 1 and 0.1 < np.abs(recorded.sketch).max() <= 1


def test_results_are_read_and_drawn(csclust):
    results = read_results(RELEASED / "results")
    assert (results.settings.clusters, results.settings.blur) == (3, 0.5742)
    assert "overview.png" in csclust("plot", RELEASED / "results", "--out", "pictures").stdout


def test_gold_and_projections():
    assert read_gold_results(RELEASED / "gold") and read_projection(
        str(RELEASED / "projection.json")
    )


def test_parameter_files_may_hold_full_round_every_unless_they_claim_the_new_format(tmp_path):
    text = (RELEASED / "defaults.yaml").read_text()
    assert "full_round_every" in text
    assert RobotSettings(**read_parameters(RELEASED / "defaults.yaml")) == RobotSettings(
        pose_topic="amcl_pose"
    )
    assert read_parameters(RELEASED / "gather.yaml")["clusters"] == 3
    (tmp_path / "p.yaml").write_text(text.replace("format: 1", "format: 2"))
    with pytest.raises(InputError, match="full_round_every is not a setting"):
        read_parameters(tmp_path / "p.yaml")


@pytest.mark.ros
def test_the_robot_takes_a_released_parameter_file(observer, robot, tmp_path):
    shutil.copy(RELEASED / "defaults.yaml", tmp_path)
    (tmp_path / "arena.yaml").write_text("/r0/csclust:\n  ros__parameters: {arena: [0, 0, 9, 9]}")
    robot("r0", "--params-file", "defaults.yaml", "--params-file", "arena.yaml")
    observer.pose("r0", 1, 1)
    latest = observer.coalitions("r0")
    observer.until(lambda: latest["r0"].id >= 0)
