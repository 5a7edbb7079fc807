"""csclust bench: its output, its refusals, and the parts that are new beside the situations."""

import csv

import numpy as np
import pytest
from PIL import Image

from csclust_ros.benchmarks import report
from csclust_ros.benchmarks.comparison import Comparison
from csclust_ros.benchmarks.figures import Bench, Figure, Spread, Table
from csclust_ros.benchmarks.layouts import in_range
from csclust_ros.benchmarks.methods import ARI, DEFAULT, ONE_DECODER, Case, Recorded, score
from csclust_ros.benchmarks.parts import lvp
from csclust_ros.benchmarks.usage import measure
from csclust_ros.cli import bench as command
from csclust_ros.cli.main import main

SEED = 500_000


@pytest.fixture(autouse=True)
def keep_signal_handlers(monkeypatch):
    monkeypatch.setattr("signal.signal", lambda *_: None)


def read(path):
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


def test_out_holds_what_was_printed_with_its_tables_and_plots(tmp_path, capsys):
    assert main(["bench", "flooding", "--quick", "--seed", str(SEED), "--out", str(tmp_path)]) == 0
    written = (tmp_path / "flooding.md").read_text(encoding="utf-8").splitlines()
    assert set(capsys.readouterr().out.splitlines()) < set(written)
    smallest, *_, largest = read(tmp_path / "flooding-traffic.csv")
    assert float(smallest["Flooding, scalars"]) < float(smallest["Default, scalars"])
    assert float(largest["Flooding, scalars"]) > float(largest["Default, scalars"])
    assert 10 < float(read(tmp_path / "flooding.csv")[0]["Measured"]) < 300
    for name in ("flooding.png", "flooding-traffic.png"):
        assert np.array(Image.open(tmp_path / name).convert("L")).std() > 5


def test_spreads_and_missing_values_in_markdown_and_csv(tmp_path):
    table = Table("t", "Caption", ("Name", "ARI"), [["a, b", Spread(0.5, 0.25)], ["c", ""]])
    report.write(tmp_path, "part", [table, Figure("Cost in $ and $", 2, "<= 1")])
    text = (tmp_path / "part.md").read_text(encoding="utf-8")
    assert "| a, b | 0.500 ± 0.250 |" in text and "| 2 | <= 1 | **no** |" in text
    assert read(tmp_path / "t.csv") == [
        {"Name": "a, b", "ARI": "0.5", "ARI (deviation)": "0.25"},
        {"Name": "c", "ARI": "", "ARI (deviation)": ""},
    ]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["lvp", "nothing"], "there is no part 'nothing'"),
        (["lvp", "real"], "the part real needs --data"),
        (["lvp", "--data", "absent"], "absent is not a folder"),
        (["lvp", "--out", __file__], "it is not a folder"),
    ],
)
def test_bad_input_is_refused_before_anything_runs(words, cause, capsys):
    assert main(["bench", *words]) == 2
    output, errors = capsys.readouterr()
    assert not output and cause in errors and errors.count("\n") == 1


def test_a_part_that_fails_leaves_the_earlier_files(tmp_path):
    (tmp_path / "real.md").write_text("earlier")
    assert main(["bench", "real", "--data", str(tmp_path), "--out", str(tmp_path)]) == 2
    assert {file.name: file.read_text() for file in tmp_path.iterdir()} == {"real.md": "earlier"}


def test_a_part_without_its_data_is_skipped_with_the_reason(monkeypatch, capsys):
    monkeypatch.setattr(command, "QUICK", ("real",))
    assert main(["bench", "--quick"]) == 0
    assert "## real\n\nSkipped: it needs --data." in capsys.readouterr().out


def test_a_commands_memory_is_its_own_however_large_the_benchmark_has_grown():
    ballast = np.ones(40_000_000)
    usage = measure("-c", "print(len(b'1' * 2**26))")
    assert 64 < usage.megabytes < ballast.nbytes / 2**21 and int(usage.output) == 2**26


def test_tables_share_their_runs():
    comparison, made = Comparison(Bench(SEED), 2, Case(50, 3, "random")), score.cache_info().misses
    summary, tests, scenes = comparison.tables("t", "", [DEFAULT, ONE_DECODER], {})
    assert comparison.spreads(DEFAULT.but("Another name")) == summary.rows[0][2:]
    assert score.cache_info().misses == made + 4 == made + len(scenes.rows)
    assert tests.rows[0][:2] == [ONE_DECODER.name, DEFAULT.name]


def test_real_frames_are_scored_against_central_k_means(data):
    case = Recorded(file=data / "ucy_students.csv", clusters=3)
    assert Comparison(Bench(SEED), 4, case).spreads(DEFAULT)[ARI].mean > 0.7


def test_plain_lvp_shrinks_disagreement_by_its_step():
    everyone = np.full((2, 2), 0.5)
    trace = lvp.disagreement(np.eye(2), iter([everyone] * 99), lvp.RULES["Plain, h = 0.2"])
    assert trace == pytest.approx(0.8 ** np.arange(22))


def test_momentum_pays_on_a_range_graph_and_not_on_the_papers():
    runs, momentum = lvp.traces(SEED, in_range)
    slow, published, plain, default, best = map(len, runs)
    assert published < slow and best < default < plain and momentum >= 0.5
    assert lvp.traces(SEED, None)[1] <= 0.1
