import csv
import json
import os
import signal

import numpy as np
import pytest

from csclust_ros.errors import InputError
from csclust_ros.files.results import read_results

MOVING = "t,id,x,y\n0,b,0,0\n0,a,9,9\n0,=1+1,9,8.9\n5,a,9,9\n5,c,0.1,0\n"


def assignments(folder):
    with (folder / "assignments.csv").open() as file:
        return list(csv.DictReader(file))


def test_one_row_for_each_robot_and_round_in_the_inputs_order(csclust, tmp_path):
    (tmp_path / "p.csv").write_text(MOVING)
    result = csclust("simulate", "p.csv", "--rounds", 3, "--seed", 1, "--out", "out")
    rows = assignments(tmp_path / "out")
    assert list(rows[0]) == ["round", "id", "x", "y", "coalition", "centre_x", "centre_y"]
    assert [row["round"] + row["id"] for row in rows] == [
        "0b",
        "0a",
        "0'=1+1",
        "1a",
        "1c",
        "2a",
        "2c",
    ]
    assert rows[0]["coalition"] != rows[1]["coalition"] == rows[2]["coalition"]
    assert rows[4]["coalition"] != rows[3]["coalition"] == rows[5]["coalition"]
    assert all(abs(float(row["centre_x"]) - float(row["x"])) < 0.7 for row in rows)
    assert len(json.loads((tmp_path / "out/report.json").read_text())["rounds"]) == 3
    assert "blur 0.18," in result.stderr
    csclust("simulate", "p.csv", "--rounds", 1, "--out", "out")
    assert len(assignments(tmp_path / "out")) == 3


def test_results_are_read_back_or_refused(csclust, tmp_path):
    ids = ["=1+1", "'=1+1", "@home", "-7", 'a,"b"', "+x"]
    with (tmp_path / "p.csv").open("w") as file:
        csv.writer(file).writerows([("id", "x", "y"), *zip(ids, range(6), range(6), strict=True)])
    csclust("simulate", "p.csv", "--rounds", 2, "--seed", 500_000, "--out", "out")
    rows, (first, last) = assignments(out := tmp_path / "out"), read_results(out).rounds
    assert [row["id"] for row in rows[:6]] == ["'=1+1", "''=1+1", "'@home", "-7", 'a,"b"', "'+x"]
    assert last.ids == ids and last.points.tolist() == [[n, n] for n in range(6)]
    assert last.centre[:, 0].tolist() == [float(row["centre_x"]) for row in rows[6:]]
    assert abs(len(first.disagreement) - first.report["steps"]) <= 1
    assert first.disagreement[-1] < 0.1 * first.disagreement.max()
    assert len(last.sketch) == 96 and 0.1 < np.abs(last.sketch).max() <= 1

    report = (out / "report.json").read_text()
    for damaged, cause in [
        (report[:-9], "report.json is not a report"),
        (report.replace('"format": 2', '"format": 3'), "format = 3"),
        (report.replace('"sketch":', '"s":'), "'sketch' is missing"),
        (report.replace('"robots": 6', '"robots": 5'), "does not have the rounds and robots"),
    ]:
        (out / "report.json").write_text(damaged)
        with pytest.raises(InputError, match=cause):
            read_results(out)


@pytest.mark.parametrize("arena", [[], ["--arena", 179.97, -17.02, -179.97, -16.98]])
def test_degrees_come_back_across_the_antimeridian(csclust, tmp_path, arena):
    groups = np.repeat([[179.98, -17.01], [180, -16.99], [180.02, -17.01]], 20, axis=0)
    degrees = groups + np.random.default_rng(500_000).normal(0, 5e-4, groups.shape)
    degrees[:, 0] -= 360 * (degrees[:, 0] > 180)
    np.savetxt(tmp_path / "p.csv", degrees, header="longitude latitude")
    options = ["--blur", 20, "--graph", "range:4000", "--seed", 500_000, "--out", "out"]
    result = csclust("simulate", "p.csv", *arena, *options)
    rows = assignments(tmp_path / "out")
    assert [[float(row["x"]), float(row["y"])] for row in rows] == degrees.tolist()
    centres = np.array([[row["centre_x"], row["centre_y"]] for row in rows], float)
    assert np.abs((centres - groups + 180) % 360 - 180).max() < 2e-3
    assert np.abs(centres).max() <= 180 and "centre (longitude, latitude)" in result.stdout
    saved = read_results(tmp_path / "out")
    assert np.ptp(saved.rounds[0].points[:, 0]) == pytest.approx(4450, rel=0.05)
    assert saved.geography.from_plane(saved.rounds[0].points) == pytest.approx(degrees)
    assert saved.axes[0] == "east [m]" and "outside" not in result.stderr


def test_a_seed_fixes_the_result_and_no_seed_does_not(csclust, tmp_path):
    (tmp_path / "p.csv").write_text(MOVING)
    for out, seed in {"a": 7, "b": 7, "c": None, "d": None}.items():
        csclust("simulate", "p.csv", "--loss", 0.2, "--out", out, seed=seed)
    a, b, c, d = (assignments(tmp_path / out) for out in "abcd")
    assert a == b and c != d


def test_a_seed_fixes_the_report_whatever_salt_python_hashes_with(start, tmp_path):
    (tmp_path / "p.csv").write_text("x,y\n0,0\n1,0\n50,50\n51,50\n")  # two parts of one size
    for salt in "123":
        words = (
            "simulate",
            "p.csv",
            "--graph",
            "range:5",
            "--loss",
            0.2,
            "--seed",
            7,
            "--out",
            salt,
        )
        assert start(*words, env=os.environ | {"PYTHONHASHSEED": salt}).wait() == 0
    assert len({(tmp_path / salt / "report.json").read_text() for salt in "123"}) == 1


def test_parts_that_cannot_hear_each_other_are_all_shown(csclust, tmp_path):
    (tmp_path / "p.csv").write_text("x,y\n0,0\n1,0\n0,1\n50,50\n51,50\n")
    result = csclust("simulate", "p.csv", "--graph", "range:5", "--clusters", 1, "--out", "out")
    ids = {row["coalition"] for row in assignments(tmp_path / "out")}
    assert "2 coalitions in 2 parts" in result.stdout and "Part 2: 2 robots" in result.stdout
    assert len(ids) == 2 and all(number in result.stdout for number in ids)


def test_options_win_over_the_parameter_file(csclust, tmp_path):
    (tmp_path / "p.yaml").write_text("/**:\n  ros__parameters: {clusters: 2, blur: 0}\n")
    result = csclust("simulate", "--robots", 30, "--params-file", "p.yaml", "--clusters", "auto")
    assert "blur 0, clusters auto" in result.stderr


def test_lost_packets_still_count_and_leave_robots_alone(csclust, tmp_path):
    csclust("simulate", "--robots", 5, "--graph", "full", "--loss", 1, "--out", "out")
    (report,) = json.loads((tmp_path / "out/report.json").read_text())["rounds"]
    assert report["status"]["alone"] == 5 and report["scalars"] >= report["packets"] * 4 * 8


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["missing.csv"], "missing.csv"),
        (["."], "directory"),
        (["p.csv", "--clusters", 5], "only 4 robots"),
        (["--clusters", "many"], "clusters = many"),
        (["--robots", 0], "--robots"),
        (["--loss", "nan"], "--loss"),
        (["--graph", "range:-1"], "graph = 'range:-1'"),
        (["--graph", "full", "--robots", 100_000], "links"),
        (["--arena", "-1e3", 0, "-2e3", 1], "arena"),
        (["--blur", 2], "blur = 2"),
        (["--sketch-size", 600], "decoder.onnx"),
        (["--out", "p.csv"], "p.csv"),
        (["--colour"], "--colour"),
    ],
    ids=str,
)
def test_bad_input_exits_2_with_one_line(csclust, tmp_path, arguments, cause):
    (tmp_path / "p.csv").write_text(MOVING)
    (line,) = csclust("simulate", *arguments, expect=2).stderr.splitlines()
    assert cause in line


@pytest.mark.parametrize("command", ["simulate", pytest.param("swarm", marks=pytest.mark.ros)])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow
def test_an_interrupt_is_quiet_and_leaves_earlier_results(
    csclust, start, tmp_path, command, number
):
    csclust("simulate", "--robots", 5, "--out", "out")
    before = {file: file.read_bytes() for file in (tmp_path / "out").iterdir()}
    process = start(command, "--robots", 50, "--rounds", 100_000, "--out", "out")
    assert "50 robots" in process.stderr.readline()
    process.send_signal(number)
    assert process.communicate(timeout=30)[1] == "csclust: interrupted\n"
    assert process.returncode == 130
    assert {file: file.read_bytes() for file in (tmp_path / "out").iterdir()} == before


@pytest.mark.slow
def test_bench_prints_a_table(csclust):
    lines = csclust("bench", "paper", "--quick").stdout.splitlines()
    assert sum(line.startswith("| k ") for line in lines) == 10
