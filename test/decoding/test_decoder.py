import subprocess
import sys
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from csclust_ros.decoding.grid import Grid
from csclust_ros.decoding.refinement import fit_to_sketch
from csclust_ros.decoding.runtime import load_model
from csclust_ros.decoding.selection import SHIPPED, make_decoder, make_fleet
from csclust_ros.errors import InputError
from csclust_ros.protocol.arena import UNIT_SQUARE
from csclust_ros.protocol.measurement import FourierMeasurement
from csclust_ros.settings import Settings
from csclust_ros.share import share_path

SQUARE = FourierMeasurement(np.ones(2), 96)


def load(decoder, **settings):
    return make_decoder(make_fleet(Settings(decoder=str(decoder), **settings), UNIT_SQUARE))


def maps(decoder, measurement, points):
    grid = Grid(measurement)
    sketch = grid.taper(measurement(points).mean(axis=0))
    atoms = grid.atoms.reshape(-1, *grid.shape)
    return np.exp(load_model(decoder).run(sketch[None], atoms)[0])[0]


@pytest.mark.torch
@pytest.mark.parametrize("measurement", [SQUARE, FourierMeasurement(np.array([1, 0.2]), 300)])
def test_both_shipped_formats_agree(measurement):
    points = np.random.default_rng(0).random((7, 2)) * measurement.extent
    np.testing.assert_allclose(
        *(maps(share_path(name), measurement, points) for name in SHIPPED.values()), atol=1e-5
    )


def test_shipped_models_are_small_and_hold_no_source_paths():
    files = [share_path(name).read_bytes() for name in SHIPPED.values()]
    assert sum(map(len, files)) < 5e6 and not any(b"site-packages" in file for file in files)


def test_the_default_decoder_imports_no_torch():
    program = (
        "import sys; from csclust_ros.cli.main import main;"
        "assert main(['simulate', '--robots', '5']) == 0; assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0


def test_a_model_that_does_not_fit_is_refused_by_name():
    with pytest.raises(InputError, match=r"decoder\.onnx .* sketch_size = 20"):
        load("onnx", sketch_size=20)


@pytest.mark.parametrize(
    "name", ["junk.onnx", pytest.param("junk.pt", marks=pytest.mark.torch), "x.h5"]
)
def test_a_file_that_is_no_model_is_refused_by_name(tmp_path, name):
    (tmp_path / name).write_bytes(b"not a model")
    with pytest.raises(InputError, match=name):
        load(tmp_path / name)


def test_a_model_without_a_card_is_refused(tmp_path):
    bare = share_path(SHIPPED["onnx"]).read_bytes().replace(b"csclust_card", b"another_card")
    (tmp_path / "bare.onnx").write_bytes(bare)
    with pytest.raises(InputError, match=r"bare\.onnx has no model card"):
        load(tmp_path / "bare.onnx")


def test_refinement_survives_a_sketch_that_no_density_gives():
    grid, points = Grid(SQUARE), np.array([[0.2, 0.2], [0.8, 0.7], [0.3, 0.9]])
    sketch = grid.taper(np.float32([0.55, 0.55, -0.1]) @ SQUARE(points))
    prior = np.log(grid.smooth(grid.draw(points[:2], np.ones(2)), 0.03).ravel() + 1e-7)
    density = fit_to_sketch(prior, grid.atoms, sketch)
    for point in points[:2]:
        near = np.linalg.norm(grid.points - point, axis=1) < 0.12
        assert density[near].sum() == pytest.approx(0.5, abs=0.05)


@pytest.mark.torch
@pytest.mark.slow
def test_training_learns_and_exports_a_model_that_the_commands_load(csclust, tmp_path):
    csclust("train", "--steps", 40, "--seed", 3, "--out", "model")
    for name in ("decoder.onnx", "decoder.pt"):
        density = maps(tmp_path / "model" / name, SQUARE, np.array([[0.25, 0.75]]))[0]
        peak = Grid(SQUARE).points[density.argmax()]
        assert np.abs(peak - [0.25, 0.75]).max() < 0.06
    csclust("simulate", "--robots", 20, "--decoder", "model/decoder.pt")
    assert (
        '"seed": 3, "steps": 40'
        in csclust("train", "--steps", 41, "--out", "model", expect=2).stderr
    )


@pytest.mark.torch
@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_resumed_run_ends_with_the_same_weights(tmp_path, monkeypatch, preset):
    from csclust_ros.training import density, paper, trainer

    def recipe():
        paper_recipe = partial(paper.paper_recipe, clusters=3, learn_matrix=True)
        return (paper_recipe if preset == "paper" else density.density_recipe)(1, 4)

    whole, stopped, resumed, drawn = recipe(), recipe(), recipe(), []
    trainer.train(whole, tmp_path / "whole.npz")
    monkeypatch.setattr(trainer, "CHECKPOINT_STEPS", 2)

    def counted(made):
        def losses(rng):
            drawn.append(rng)
            if len(drawn) == 4:
                raise KeyboardInterrupt
            return made.losses(rng)

        return replace(made, losses=losses)

    with pytest.raises(KeyboardInterrupt):
        trainer.train(counted(stopped), tmp_path / "parts.npz")
    trainer.train(counted(resumed), tmp_path / "parts.npz")
    assert len(drawn) == 6
    for name, weights in whole.network.state_dict().items():
        assert weights.equal(resumed.network.state_dict()[name])
