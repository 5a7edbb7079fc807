import numpy as np
import pytest

from csclust_ros.benchmarks.figures import Bench
from csclust_ros.benchmarks.metrics import ari
from csclust_ros.benchmarks.trial import Trial, unanimity
from csclust_ros.decoding.selection import make_decoder, make_fleet
from csclust_ros.errors import InputError
from csclust_ros.protocol.arena import UNIT_SQUARE, Arena
from csclust_ros.protocol.packet import Packet, Sketch
from csclust_ros.protocol.wire import from_bytes, read_packets, to_bytes
from csclust_ros.settings import Settings
from csclust_ros.share import share_path
from csclust_ros.simulation.graphs import RandomGraph
from csclust_ros.simulation.scenes import paper_scene, tight_groups


@pytest.mark.parametrize(("clusters", "scenes"), [(10, 20), (3, 4)])
@pytest.mark.slow
def test_the_preset_reaches_the_published_figures(clusters, scenes):
    def one_round(seed):
        scene = paper_scene(np.random.default_rng([seed, 2]), clusters=clusters)
        graph = RandomGraph(0.02)
        trial = Trial(scene.points, seed, graph=graph, preset="paper", clusters=clusters)
        decided = trial.round()
        return ari(scene.labels, decided.coalition), trial.megascalars, unanimity(decided)

    score, traffic, same = Bench(first_seed=500_000).mean(scenes, one_round)
    assert score >= 0.9 and traffic <= 83 and same >= 0.99


def test_each_robot_sends_its_cells_floats_and_then_as_many_estimates_as_asked():
    arena, sent = Arena(-5, 10, 15, 20), []
    points = np.array([[-5, 10], [14.99, 10.1], [5.01, 19.99]])
    trial = Trial(points, 0, arena=arena, preset="paper", clusters=3, steps=7, sketch_size=72)
    trial.transport.intruder = lambda datagrams: sent.extend(datagrams) or ()
    trial.round()
    model = make_decoder(trial.fleet)._model
    matrix = model.run(np.zeros((1, 144), np.float32))[1].reshape(128, 128, 144) / 127
    for name, cell in zip("012", [(0, 0), (127, 1), (64, 127)], strict=True):
        own = [p for p in map(from_bytes, sent) if p.sender == name and p.sketch]
        assert len(own) == 7 and not any(packet.entry for packet in own)
        np.testing.assert_allclose(
            np.frombuffer(own[0].sketch.floats, "<f4"), matrix[cell][:72], 1e-6
        )


@pytest.mark.parametrize("value", [np.nan, np.inf, 1.5])
def test_a_wild_float_is_dropped(value):
    fleet = make_fleet(Settings(preset="paper"), UNIT_SQUARE)
    sketch = Sketch(1, b"", np.full(144, value, "<f4").tobytes())
    packet = Packet(fleet.digest, *[1] * 4, 0, False, 1, 0, 0, 1, "r", sketch=sketch)
    assert read_packets([to_bytes(packet)], fleet)[0].cause == "NaN or out of range"


def test_fleets_with_different_matrices_stay_apart():
    kinds = [{}, {"preset": "paper"}, {"preset": "paper", "decoder": "l1"}]
    settings = [Settings(clusters=10, sketch_size=144, **kind) for kind in kinds]
    assert len({make_fleet(each, UNIT_SQUARE).digest for each in settings}) == 3


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"preset": "paper", "clusters": 5}, "3 and 10 clusters"),
        ({"preset": "paper", "sketch_size": 200}, "sketch_size 72 to 144"),
        ({"preset": "paper", "decoder": share_path("models/decoder.onnx")}, "other preset"),
        ({"preset": "paper", "decoder": share_path("models/paper_k3.onnx")}, "for 3 clusters"),
        ({"decoder": share_path("models/paper_k3.onnx")}, "other preset"),
        ({"decoder": "l1"}, "set clusters"),
    ],
)
def test_settings_that_no_model_fits_are_refused(settings, cause):
    texts = {name: str(value) for name, value in settings.items()}
    with pytest.raises(InputError, match=cause):
        make_decoder(make_fleet(Settings(**texts), UNIT_SQUARE))


def test_l1_recovers_the_cells_of_a_few_robots_exactly():
    fleet = make_fleet(Settings(preset="paper", decoder="l1", clusters=3), UNIT_SQUARE)
    points = np.random.default_rng(0).random((8, 2))
    density, _ = make_decoder(fleet).density(fleet.measurement(points).mean(axis=0))
    np.testing.assert_allclose(density[tuple((points * 128).astype(int).T)], 1 / 8, atol=0.01)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_small_fleet_agrees_with_the_l1_decoder(preset):
    scene = tight_groups(np.random.default_rng(0), 6, 3)
    decided = Trial(scene.points, 0, preset=preset, decoder="l1", clusters=3).round()
    assert unanimity(decided) == 1 and ari(scene.labels, decided.coalition) == 1


@pytest.mark.torch
def test_training_exports_two_formats_with_the_same_matrix_and_centres(csclust, tmp_path):
    csclust("train", "--preset", "paper", "--clusters", 2, "--steps", 20, "--out", ".")
    scenes = [paper_scene(np.random.default_rng(seed), clusters=2) for seed in range(20)]
    found = {}
    for name in ("decoder.onnx", "decoder.pt"):
        settings = Settings(preset="paper", clusters=2, decoder=str(tmp_path / name))
        fleet = make_fleet(settings, UNIT_SQUARE)
        sketches = np.stack([fleet.measurement(scene.points).mean(axis=0) for scene in scenes])
        found[name] = fleet.digest, make_decoder(fleet).decode(sketches, None).centres
    (digest, centres), (other_digest, other_centres) = found.values()
    assert digest == other_digest
    np.testing.assert_allclose(centres, other_centres, atol=1e-4)
    truth = np.stack([scene.centres for scene in scenes])
    assert np.linalg.norm(truth[:, :, None] - centres[:, None], axis=3).min(axis=2).mean() < 0.15
