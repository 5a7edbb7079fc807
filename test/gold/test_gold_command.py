"""csclust gold and its pictures, and the plan of its launch file."""

import json
import signal
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from csclust_ros.benchmarks.gold_cases import blob_federation
from csclust_ros.benchmarks.metrics import ari
from csclust_ros.cli import launch_plans
from csclust_ros.cli.main import main
from csclust_ros.cli.options import make_parser
from csclust_ros.cli.parser import given_settings
from csclust_ros.cli.signals import STOP_SIGNALS
from csclust_ros.errors import InputError
from csclust_ros.gold.plots import plot_gold
from csclust_ros.gold.settings import GoldSettings
from csclust_ros.palette import PALETTE

CASE = blob_federation(500_000, 3, 3, rows=100)


@pytest.fixture
def gold(tmp_path, monkeypatch, capsys):
    """Runs the command in this process, which spares each case the imports."""
    monkeypatch.chdir(tmp_path)
    handlers = [signal.getsignal(number) for number in STOP_SIGNALS]
    for number, table in enumerate(CASE.tables):
        order = np.roll(range(4), number)
        header = ",".join("abcd"[column] for column in order)
        np.savetxt(f"{number}.csv", table[:, order], delimiter=",", header=header, comments="")
    yield lambda *words: (main(["gold", *words, "--out", "out"]), capsys.readouterr().err)
    for number, handler in zip(STOP_SIGNALS, handlers, strict=True):
        signal.signal(number, handler)


def read(path):
    return np.loadtxt(path, int, delimiter=",", skiprows=1)


@pytest.mark.parametrize("method, clusters", [("default", "auto"), ("paper", "3")])
def test_every_row_is_labelled_whatever_the_order_of_columns(gold, tmp_path, method, clusters):
    (tmp_path / "3.csv").write_text("a,b,c,d\n" + ",".join(map(str, CASE.tables[0][0])))
    words = "0.csv", "1.csv", "2.csv", "3.csv", "--method", method, "--clusters", clusters
    assert gold(*words)[0] == 0
    text = (tmp_path / "out/labels.csv").read_text()
    assert text.startswith("client,row,cluster\n0,0,")
    labels, sizes = read("out/labels.csv"), [*map(len, CASE.tables), 1]
    assert labels[:, :2].tolist() == [[c, row] for c, n in enumerate(sizes) for row in range(n)]
    assert ari(np.r_[CASE.truth, CASE.truth[0]], labels[:, 2]) == 1
    report = json.loads((tmp_path / "out/report.json").read_text())
    assert report["format"] == 1 and report["clusters_given"] == (clusters != "auto")
    assert [cluster["rows"] for cluster in report["clusters"]] == np.bincount(labels[:, 2]).tolist()
    mean = np.concatenate(CASE.tables)[labels[:-1, 2] == 0].mean(axis=0)
    assert report["clusters"][0]["centre"] == pytest.approx(mean, abs=0.1)
    assert [min(c["counts"], default=3) >= 3 for c in report["clients"]] == [True] * 4
    assert report["clients"][3]["counts"] == []
    assert (read("out/hierarchy.csv")[:, 2:].max(axis=0) + 1).tolist() == report["levels"]
    assert gold(*words)[0] == 0 and (tmp_path / "out/labels.csv").read_text() == text


@pytest.mark.parametrize(
    "text, words, cause",
    [
        ("a,b,c,e\n1,2,3,4\n", ["0.csv"], "bad.csv, unlike 0.csv, has other columns: it lacks 'd'"),
        ("a,b\n1,2\n3,nan\n4,5\n", [], "line 3"),
        ("a,b\n1,2\n3,1e60\n4,5\n", [], "1e+60"),
        ("a,b\n1,2\n3,4\n", [], "no client has min_count distinct rows"),
        ("a,b\n1,2\n3,4\n5,6\n", ["--clusters", "4"], "only 3 rows"),
        ("a,b\n1,2\n3,4\n5,6\n", ["--method", "best"], "default or paper"),
        ("a,b\n1,2\n3,4\n5,6\n", ["--metric", "a,x"], "metric names 'x'"),
        ("a,b\n1,2\n3,4\n5,6\n", ["absent.csv"], "absent.csv"),
        ("a,b\n1,2\n3,4\n5,6\n", ["--ignore", "a,time"], "--ignore names 'time'"),
        ("Time [s],b\n1,2\n3,4\n5,6\n", [], "'time [s]' is a time: leave it out"),
    ],
)
def test_bad_input_is_one_line_and_keeps_earlier_results(gold, tmp_path, text, words, cause):
    (tmp_path / "bad.csv").write_text(text)
    (tmp_path / "out").mkdir()
    (tmp_path / "out/labels.csv").write_text("earlier")
    status, errors = gold(*words, "bad.csv")
    assert status == 2 and cause in errors and errors.count("\n") == 1
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["earlier"]


def test_ids_are_no_features(gold, tmp_path):
    for number in range(2):
        rows = "".join(f"{number},{number},{x}\n" for x in (0.1, 0.7, 0.2, 0.4))
        (tmp_path / f"r{number}.csv").write_text(f"robot_id,unit,x\n{rows}")
    status, errors = gold("r0.csv", "r1.csv")
    assert status == 2 and "'unit' has one value for each file" in errors
    for words, columns in ((["--ignore", "unit"], ["x"]), (["--columns", "x,unit"], ["unit", "x"])):
        assert gold("r0.csv", "r1.csv", *words)[0] == 0
        assert json.loads((tmp_path / "out/report.json").read_text())["columns"] == columns


def test_no_command_destroys_an_input_or_another_kind_of_result(gold, tmp_path, capsys):
    def refused(cause, *words):
        before = {path: path.read_bytes() for path in tmp_path.glob("*/*")}
        assert main(list(words)) == 2 and cause in capsys.readouterr().err
        assert {path: path.read_bytes() for path in tmp_path.glob("*/*")} == before

    assert gold("0.csv")[0] == main(["simulate", "--robots", "5", "--out", "sim"]) == 0
    refused("overwrite the input", "gold", "out/labels.csv", "--out", "sim/../out")
    refused("overwrite the input", "simulate", "sim/assignments.csv", "--out", "sim")
    refused("another kind of run", "gold", "0.csv", "--out", "sim")
    refused("another kind of run", "simulate", "--robots", "5", "--out", "out")
    refused("is not a projection", "project", "0.csv", "--out", "sim/report.json")


def test_columns_can_be_ignored(gold, tmp_path):
    (tmp_path / "4.csv").write_text("id,a,b,c,d,Label\n1,2,3,4,5,6\n")
    assert gold("0.csv", "4.csv", "--ignore", "Label,d")[0] == 0
    assert json.loads((tmp_path / "out/report.json").read_text())["columns"] == ["a", "b", "c"]


@pytest.mark.parametrize("columns", ["$\\a$", "x,y", "a,b,c"])
def test_the_pictures_show_each_cluster_in_its_colour(gold, tmp_path, columns):
    rows = np.concatenate(CASE.tables)[:, : columns.count(",") + 1] + 50 * CASE.truth[:, None]
    np.savetxt("all.csv", rows, delimiter=",", header=columns, comments="")
    assert gold("all.csv")[0] == 0
    plot_gold(tmp_path / "out", tmp_path)
    for name, count in (("clusters", 3), ("hierarchy", 12)):
        pixels = np.asarray(Image.open(f"{name}.png"))[..., :3]
        shown = [(pixels == shade).all(axis=2).any() for shade in np.rint(255 * PALETTE[:13])]
        assert shown == [True] * count + [False] * (13 - count)
    (tmp_path / "out/sample.json").write_text('{"format": 1}')
    with pytest.raises(InputError, match=r"sample\.json is not a sample"):
        plot_gold(tmp_path / "out", tmp_path)


def test_the_launch_plan_gives_each_node_its_own_settings():
    plan = launch_plans.gold()
    values = {name: default for name, (default, _) in plan.arguments.items()}
    values |= {"namespace": "site", "clients": "r0, r1", "observations": "seen", "rviz": "true"}
    values |= {"clusters": "4", "window": "9", "fleet": "blue"}
    *nodes, viewer = plan.processes(values)
    assert [node.namespace for node in nodes] == ["site/r0", "site/r1", "site"]
    client, _, aggregator = (
        given_settings(make_parser().parse_args(n.words), GoldSettings) for n in nodes
    )
    assert client == {"window": "9", "fleet": "blue"}
    assert aggregator == {"clusters": "4", "fleet": "blue"}
    assert "observations:=seen" in nodes[0].ros_args
    assert viewer.ros_args[-1] == "/csclust/markers:=/csclust/blue/gold/markers"
    for wrong in ({"client_id": "a"}, {"clients": "", "aggregator": "false"}):
        with pytest.raises(InputError):
            plan.processes(values | wrong)


def test_the_manual_has_every_setting():
    manual = (Path(__file__).parents[2] / "docs/gold.md").read_text()
    for name, spec in GoldSettings.specs().items():
        assert f"| `{name}` |" in manual and spec.description in manual
