import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from matplotlib.figure import Figure
from PIL import Image, ImageSequence

from csclust_ros.cli.main import main
from csclust_ros.decoding.density import decode_density
from csclust_ros.files.bag_results import read_bag_results
from csclust_ros.files.geography import Geography
from csclust_ros.files.results import SavedRound, read_results
from csclust_ros.palette import colours
from csclust_ros.plotting.coalitions import MAX_DOTS, draw_coalitions
from csclust_ros.plotting.convergence import curve, draw_convergence, spaced
from csclust_ros.plotting.view import View
from csclust_ros.protocol.arena import Arena

SEED = 500_000
FILES = ["coalitions.png", "convergence.png", "density.png", "overview.png", "rounds.gif"]
ARENA = Arena(100, -5, 120, 5)
GROUPS = np.array([(103, -2), (116, 3)])


@pytest.fixture
def run(monkeypatch, capsys):
    """In this process, which saves importing matplotlib each time."""
    for lasting_change in ("signal.signal", "gc.set_threshold", "gc.freeze"):
        monkeypatch.setattr(lasting_change, lambda *_: None)

    def command(*words, expect=0):
        assert main(list(map(str, words))) == expect
        return capsys.readouterr()

    return command


@pytest.fixture
def results(run, tmp_path):
    rows = [
        f"{t},{name},{x + 0.2 * row + t},{y}"
        for t in range(3)
        for row, (name, (x, y)) in enumerate(
            zip(["$\\bad{$", "搬运", "c", "d", "e"], GROUPS[[0, 0, 0, 1, 1]], strict=True)
        )
    ]
    (tmp_path / "p.csv").write_text("\n".join(["t,id,x,y", *rows]), encoding="utf-8")
    options = ["--arena", 100, -5, 120, 5, "--blur", 0, "--seed", SEED]
    run("simulate", tmp_path / "p.csv", *options, "--out", tmp_path / "results")
    return tmp_path / "results"


def saved_round(points, ids, centres, disagreement=(1, 0.1)):
    report = {"round": 0, "status": {"agreed": len(ids)}}
    arrays = map(np.array, (points, ids, centres, np.zeros(96), disagreement))
    return SavedRound(list(map(str, range(len(ids)))), *arrays, report)


def drawn(saved, view=None):
    axes = Figure().add_subplot()
    view = view or View(ARENA, ("x", "y"), None)
    view.frame(axes)
    draw_coalitions(axes, view, saved)
    return axes


def pixels_of(image, coalition):
    """The columns of the pixels in a coalition's colour."""
    gaps = np.abs(np.asarray(image.convert("RGB")) - 255 * colours(np.array(coalition)))
    return np.nonzero(gaps.max(axis=2) < 6)[1]


@pytest.mark.filterwarnings("error")
def test_results_become_pictures_whose_colours_follow_the_ids(run, results, tmp_path):
    output = run("plot", results, "--out", tmp_path / "out", "--round", 0)
    assert output.err == "" and sorted(f.name for f in (tmp_path / "out").iterdir()) == FILES
    west, east = read_results(results).rounds[0].coalition[[0, -1]]
    with Image.open(tmp_path / "out/rounds.gif") as animation:
        frames = ImageSequence.Iterator(animation)
        places = np.array([[pixels_of(f, c).mean() for c in (west, east)] for f in frames])
    assert places.shape == (3, 2) and (np.diff(places, axis=0) > 10).all()
    assert (places[:, 0] < places[:, 1] - 200).all()
    with Image.open(tmp_path / "out/coalitions.png") as still:
        assert abs(pixels_of(still, west).mean() - places[0, 0]) < 3


def test_the_density_peaks_at_the_larger_group_and_averages_one(results):
    read = read_results(results)
    cells, corners = decode_density(read.settings, ARENA, read.rounds[0].sketch)
    cell = np.diff(corners, axis=0)[0] / cells.shape
    peak = corners[0] + (np.array(np.unravel_index(cells.argmax(), cells.shape)) + 0.5) * cell
    assert np.abs(peak - (103.2, -2)).max() < 0.5
    assert cells.sum() * cell.prod() == pytest.approx(20 * 10, rel=0.01)
    gone = replace(read.settings, decoder="gone.pt")
    assert (decode_density(gone, ARENA, read.rounds[0].sketch)[0] == cells).all()
    assert "No sketch" in decode_density(read.settings, ARENA, np.zeros(96))


def test_a_large_fleet_is_one_image_with_each_group_in_its_place():
    ids = np.arange(MAX_DOTS + 2) % 2
    axes = drawn(saved_round(GROUPS[ids], 7 * ids, GROUPS[ids]))
    (image,) = axes.images
    left, right, bottom, top = image.get_extent()
    rgba = np.asarray(image.get_array())
    rows, columns = np.nonzero(rgba[..., 3])
    shares = (np.c_[columns, rows] + 0.5) / rgba.shape[1::-1]
    assert np.allclose((left, bottom) + shares * (right - left, top - bottom), GROUPS, atol=0.1)
    assert np.allclose(rgba[rows, columns, :3], colours(np.array([0, 7])))


def test_the_heading_counts_robots_that_are_not_where_they_are_drawn():
    saved = saved_round([(101, 0), (1e15, 0), (np.nan, np.nan)], [0, 0, 0], GROUPS[[0, 0, 0]])
    axes = drawn(saved)
    remark = "3 robots in 1 coalition; 1 outside the arena; 1 with no pose"
    assert remark in [text.get_text() for text in axes.texts] and axes.get_xlim()[1] < 122


def test_degrees_are_marked_where_they_lie_even_across_the_antimeridian():
    geography = Geography(180, -17)
    view = View(geography.arena((179.97, -17.02, -179.97, -16.98)), ("east", "north"), geography)
    axes = drawn(saved_round([(0, 0)], [0], [(0, 0)]), view)
    across = {label.get_text(): label.get_position()[0] for label in axes.get_xticklabels()}
    up = {label.get_text(): label.get_position()[1] for label in axes.get_yticklabels()}
    expected = geography.to_plane(np.array([(-179.98, -17.02)]))[0]
    assert np.allclose((across["179.98°W"], up["17.02°S"]), expected, atol=2)
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("longitude", "latitude")
    pole = View(Arena(-900, -900, 900, 900), ("east", "north"), Geography(0, 90))
    assert drawn(saved_round([(0, 0)], [0], [(0, 0)]), pole).get_xlabel() == "east"


@pytest.mark.parametrize(
    ("disagreement", "expected"),
    [
        ([0, 0, 8, 4, 1, 1, 1, 1, 1, 1], [1, 0.5, 0.125, 0.125, 0.125]),
        ([2, 0], [1, 0]),
        ([0.1, 0.1, 0.1], []),
        ([0, 0], []),
        ([], []),
    ],
)
@pytest.mark.filterwarnings("error")
def test_a_curve_starts_when_all_have_measured(disagreement, expected):
    saved, axes = saved_round([(0, 0)], [0], [(0, 0)], disagreement), Figure().add_subplot()
    assert curve(saved).tolist() == expected
    draw_convergence(axes, [saved], saved)
    assert len(axes.lines) == bool(expected)


def test_a_round_at_rest_shows_the_curve_of_the_round_that_made_its_table():
    rounds = [saved_round([(0, 0)], [0], [(0, 0)], d) for d in ([4, 1], [4, 2], [2, 2], [4, 3])]
    axes = Figure().add_subplot()
    draw_convergence(axes, rounds, rounds[2])
    assert axes.lines[-1].get_ydata().tolist() == [1, 0.5] and len(axes.lines) == 3


def test_a_gold_folder_gets_its_own_pictures(run, tmp_path):
    np.savetxt(tmp_path / "c.csv", np.random.default_rng(SEED).normal(GROUPS.repeat(50, axis=0)))
    run("gold", tmp_path / "c.csv", "--out", results := tmp_path / "found")
    assert "clusters.png, hierarchy.png" in run("plot", results, "--out", tmp_path / "out").out
    assert "no rounds" in run("plot", results, "--out", tmp_path, "--round", 0, expect=2).err


def test_a_long_run_is_thinned_evenly():
    assert spaced(range(1001), 5) == [0, 250, 500, 750, 1000] and spaced([7], 5) == [7]


def test_bad_input_exits_2_and_writes_nothing(run, results, tmp_path):
    def refusal(source, *words):
        (line,) = run("plot", source, "--out", tmp_path / "out", *words, expect=2).err.splitlines()
        assert not list((tmp_path / "out").glob("*"))
        return line

    assert "does not exist" in refusal(tmp_path / "missing")
    assert "neither a bag nor" in refusal(tmp_path / "p.csv")
    assert "neither a bag nor" in refusal(tmp_path)
    assert "they are 0 to 2" in refusal(results, "--round", 3)
    report = json.loads((results / "report.json").read_text())
    del report["rounds"][2]["status"]
    (results / "report.json").write_text(json.dumps(report))
    assert "no status" in refusal(results)
    shutil.copy(tmp_path / "p.csv", tmp_path / "cut.mcap")
    assert "not a whole bag" in refusal(tmp_path / "cut.mcap")


@pytest.mark.ros
def test_a_bag_shows_what_the_results_do(csclust, run, results, tmp_path):
    lines = (tmp_path / "p.csv").read_text(encoding="utf-8").splitlines()
    (tmp_path / "p.csv").write_text("\n".join(lines[:-1]), encoding="utf-8")  # e leaves
    csclust("swarm", "p.csv", "--period", 0.02, "--record", "bag", "--out", "swarm")
    recorded, written = read_bag_results(tmp_path / "bag"), read_results(tmp_path / "swarm")
    assert recorded.settings.arena == written.settings.arena
    for ours, theirs in zip(recorded.rounds, written.rounds, strict=True):
        assert (ours.ids, ours.report["round"]) == (theirs.ids, theirs.report["round"])
        assert (ours.coalition == theirs.coalition).all()
        assert np.allclose(np.c_[ours.points, ours.centre], np.c_[theirs.points, theirs.centre])
        assert np.abs(ours.sketch - theirs.sketch).max() < 0.2
        assert ours.disagreement[0] == pytest.approx(theirs.disagreement.max(), rel=0.1)
    assert ", ".join(FILES) in run("plot", tmp_path / "bag", "--out", tmp_path / "out").out
