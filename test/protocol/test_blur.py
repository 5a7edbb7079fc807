import numpy as np
import pytest

from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.blur import Blur
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.settings import Settings


def shown(blurs, x):
    return np.array([blur((x, x)) for blur in blurs])


def many(count):
    return [Blur(0.02, str(key).encode()) for key in range(count)]


def test_blur_has_the_stated_mean_and_is_kept_until_the_robot_leaves():
    blurs = many(20_000)
    first = shown(blurs, 0.5)
    assert np.linalg.norm(first - 0.5, axis=1).mean() == pytest.approx(0.02, rel=0.02)
    np.testing.assert_array_equal(shown(blurs, 0.51), first)
    assert np.abs(shown(blurs, 0.6).mean(axis=0) - 0.6).max() < 1e-3


def test_a_robot_that_comes_back_shows_the_same_point():
    blurs = many(100)
    first, elsewhere = shown(blurs, 0.2), shown(blurs, 0.7)
    assert np.linalg.norm((first - 0.2) - (elsewhere - 0.7), axis=1).min() > 1e-6
    np.testing.assert_array_equal(shown(blurs, 0.2), first)


def test_zero_blur_is_no_blur():
    blur = Blur(0, b"")
    for point in ((0.25, 0.5), (0.25 + 1e-9, 0.5)):
        assert blur(point) == point


@pytest.mark.parametrize(
    ("side", "projection", "blur"), [(10, "", 0.2), (30, "", 0.5), (1000, "", 0.5), (1000, "p", 20)]
)
def test_the_default_blur(side, projection, blur):
    assert Fleet(Settings(projection=projection), Arena(0, 0, side, 1)).blur == blur
