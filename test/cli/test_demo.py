"""The demo of the whole product, and robots that drive in simulate."""

import json
import os
import signal
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import pdist
from team_support import WALLED, save_map, walled

from csclust_ros.files.bag_results import read_bag_results
from csclust_ros.files.results import read_results
from csclust_ros.simulation import warehouse


@pytest.mark.ros
@pytest.mark.slow
def test_gold_finds_objects_teams_drive_there_and_a_robot_is_replaced(csclust, tmp_path):
    words = ["--speed", 2, "--record", "bag", "--domain-id", os.environ["ROS_DOMAIN_ID"]]
    assert "All teams are at their tasks" in csclust("demo", *words).stdout
    results = read_bag_results(tmp_path / "bag")
    last, floor = results.rounds[-1], results.floor_map
    assert len(last.ids) == len(warehouse.NAMES) - 1 and len(last.tasks) == 3
    for task in last.tasks:
        members = np.flatnonzero(last.coalition == task.id)
        assert np.linalg.norm(warehouse.OBJECTS - task.at, axis=1).min() < 0.3
        assert sorted(last.ids[row][:-1] for row in members) == ["lifter", "scout", "scout"]
        assert np.abs(last.goals[members] - task.at).max() < 1.6
    tracks = np.concatenate([saved.points for saved in results.rounds])
    assert floor.at(floor.free, tracks[~np.isnan(tracks[:, 0])]).all()


@pytest.mark.ros
@pytest.mark.slow
def test_the_demo_names_the_signal_that_ended_a_node(start):
    demo = start("demo", "--domain-id", os.environ["ROS_DOMAIN_ID"])
    assert "scouts start" in demo.stdout.readline()
    children = Path(f"/proc/{demo.pid}/task/{demo.pid}/children").read_text().split()
    os.kill(int(children[0]), signal.SIGKILL)
    assert demo.communicate(timeout=120)[1].endswith("aggregator has stopped: Killed\n")
    assert demo.returncode == 2


def test_robots_drive_round_a_wall_and_the_picture_shows_it(csclust, tmp_path):
    (tmp_path / "p.csv").write_text("x,y\n13,5\n12,4\n")
    (tmp_path / "o.yaml").write_text("tasks: [{name: $a^, at: [18, 5], robots: 2}]")
    files = ["p.csv", "--orders", "o.yaml", "--map-file", save_map(tmp_path, walled())]
    csclust("simulate", *files, "--drive", "--speed", 3, "--seed", 500_000, "--out", "out")
    rounds = read_results(tmp_path / "out").rounds
    tracks = np.concatenate([saved.points for saved in rounds])
    assert WALLED.is_free(tracks).all() and tracks[:, 1].max() > 26
    assert (rounds[-1].points == rounds[-1].goals).all() and pdist(rounds[-1].goals) >= 1
    assert (
        json.loads((tmp_path / "out/report.json").read_text())["rounds"][0]["tasks"][0][1] == "$a^"
    )
    csclust("plot", "out", "--out", "pictures")
    pixels = np.asarray(Image.open(tmp_path / "pictures/coalitions.png").convert("RGB"), int)
    tinted, grey = pixels[..., 2] - pixels[..., 0] > 40, np.abs(pixels - 156).max(axis=2) < 10
    assert np.ptp(np.nonzero(tinted)[0]) > 300 and grey.sum(axis=0).max() > 400  # track and wall
