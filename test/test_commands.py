import csv
import json
import signal

import pytest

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
    assert (
        rows[0]["coalition"] != rows[1]["coalition"] == rows[2]["coalition"] == rows[3]["coalition"]
    )
    assert all(abs(float(row["centre_x"]) - float(row["x"])) < 0.7 for row in rows)
    assert len(json.loads((tmp_path / "out/report.json").read_text())["rounds"]) == 3
    assert "blur 0.18," in result.stderr
    csclust("simulate", "p.csv", "--rounds", 1, "--out", "out")
    assert len(assignments(tmp_path / "out")) == 3


def test_a_seed_fixes_the_result_and_no_seed_does_not(csclust, tmp_path):
    (tmp_path / "p.csv").write_text(MOVING)
    for out, seed in {"a": ["--seed", 7], "b": ["--seed", 7], "c": [], "d": []}.items():
        csclust("simulate", "p.csv", "--loss", 0.2, "--out", out, *seed)
    a, b, c, d = (assignments(tmp_path / out) for out in "abcd")
    assert a == b and c != d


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


def test_bench_prints_a_table(csclust):
    lines = csclust("bench", "paper", "--quick").stdout.splitlines()
    assert sum(line.startswith("| k ") for line in lines) == 10
