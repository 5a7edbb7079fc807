"""The listener, and what the blur holds against it."""

import numpy as np
import pytest

from csclust_ros.benchmarks.listener import combine
from csclust_ros.benchmarks.parts.privacy import (
    FLEETS,
    MOTIONS,
    PRESET,
    ROUNDS,
    Motion,
    estimates,
    listen,
)
from csclust_ros.protocol.blur import Blur
from csclust_ros.protocol.fleet import BLUR_SHARE
from csclust_ros.simulation.scenes import draw_offsets, paper_scene

SEED = 500_000


def test_without_the_blur_one_packet_gives_the_position_away():
    assert listen(SEED, 100, (1,), Motion(), blur=0)[-1] < 1e-3


def test_the_paper_presets_first_packet_names_the_cell():
    mean_distance_to_a_cells_middle = 0.3826 / 128
    error = listen(SEED, 100, (1,), Motion(), **FLEETS[PRESET])[-1]
    assert error == pytest.approx(mean_distance_to_a_cells_middle, rel=0.1)


def test_the_listener_would_average_fresh_offsets_away():
    offsets = draw_offsets(np.random.default_rng(SEED), 100 * 50, 1).reshape(100, 50, 2)
    places, counts = combine(offsets)
    assert np.linalg.norm(places, axis=1).mean() < 0.12 and (counts == 100).all()


def test_repeated_and_missing_points_add_nothing():
    history = np.array([[0, 0], [np.nan, np.nan], [1, 0], [0, 0], [0, 0], [2, 0]])[:, None]
    places, counts = combine(history)
    assert np.allclose(places, [[1, 0]], atol=0.01) and counts == [3]


def test_knowing_the_groups_shapes_helps_the_listener():
    _, alone, best = listen(SEED, 400, (1,), Motion(), blur=0.05)
    assert alone == pytest.approx(0.05, rel=0.1) and best < 0.9 * alone


def test_a_hundred_rounds_of_packets_leave_four_fifths_of_the_blur():
    _, _, *errors = listen(SEED, 400, ROUNDS, MOTIONS["At rest"])
    assert min(errors) >= 0.8 * BLUR_SHARE


@pytest.mark.parametrize("name", ["Jitter 1 %", "Back and forth"])
def test_jitter_and_return_trips_do_not_wear_the_blur_away(name):
    """The listener is handed the blurred points, which saves running the rounds."""
    rng, motion = np.random.default_rng(SEED), MOTIONS[name]
    home, history = paper_scene(rng).points, []
    blurs = [Blur(BLUR_SHARE, rng.bytes(32)) for _ in home]
    for number in range(max(ROUNDS)):
        points = rng.normal(home + motion.away(number), motion.jitter).tolist()
        shown = [blur(point) for blur, point in zip(blurs, points, strict=True)]
        if not motion.away(number):
            history.append(shown)
    guesses = estimates(np.array(history), BLUR_SHARE, rng)
    assert np.linalg.norm(guesses - home, axis=2).mean(axis=1).min() >= 0.8 * BLUR_SHARE
