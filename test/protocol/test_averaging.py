from types import SimpleNamespace

import numpy as np
import pytest

from csclust_ros.protocol.averaging import Averaging, accelerated_step, paper_step
from csclust_ros.protocol.measurement import FourierMeasurement


def test_the_step_is_the_published_recursion_at_its_fixed_point():
    x, v, g = np.random.default_rng(0).normal(size=(3, 5))
    alpha, h = 0.6, 1.0
    gamma = strong = alpha**2  # strong is mu - eta
    next_gamma = (1 - alpha) * gamma + alpha * strong

    def broadcast(x, v):
        return (alpha * gamma * v + next_gamma * x) / (gamma + alpha * strong)

    z = broadcast(x, v)
    next_v = ((1 - alpha) * gamma * v + alpha * strong * z - alpha * g) / next_gamma
    np.testing.assert_allclose(
        accelerated_step(z, v, g, alpha), [broadcast(z - h * g, next_v), next_v]
    )


def test_the_papers_constants_follow_the_published_recursion():
    alpha, h, gamma, strong = 0.09, 0.2, 0.07, 0.9 - 0.8
    x = v = ours = our_v = np.random.default_rng(0).normal(size=5)
    for step in range(6):
        next_gamma = (1 - alpha) * gamma + alpha * strong
        z = (alpha * gamma * v + next_gamma * x) / (gamma + alpha * strong)
        np.testing.assert_allclose(ours, z)
        g = z - z.mean()
        x, v = z - h * g, ((1 - alpha) * gamma * v + alpha * strong * z - alpha * g) / next_gamma
        gamma, (ours, our_v) = next_gamma, paper_step(ours, our_v, g, step)


def test_a_measurement_by_hand():
    measurement = FourierMeasurement(np.ones(2), 4)
    quarter_period = np.array([[measurement.period[0] / 4, 0]])
    np.testing.assert_allclose(measurement(quarter_period), [[1, 0, 0, 1]], atol=1e-6)


def estimate(values, samples):
    return SimpleNamespace(estimate=np.float32(values).tobytes(), samples=samples)


def test_a_step_by_hand():
    averaging = Averaging(np.float32([1, 0]), as_published=False)
    averaging.step([estimate([0, 1], 1), estimate([-1, -1], 1), estimate([0, 1], 1)])
    assert (averaging.estimate.tolist(), averaging.samples) == ([0, 0.25], 4)
    # A late first packet counts as one robot beside the four that are in the estimate.
    averaging.step([estimate([1, 0.25], 1)])
    assert (*averaging.estimate, averaging.samples) == pytest.approx((0.2, 0.25, 5))


@pytest.mark.parametrize("as_published", [False, True])
def test_no_neighbour_can_push_an_estimate_out_of_range(as_published):
    averaging = Averaging(np.float32([-1]), as_published)
    for _ in range(100):
        averaging.step([estimate([1], 1e6)] * 20)
        assert abs(averaging.estimate[0]) <= 1
    assert averaging.estimate[0] == pytest.approx(1, abs=0.01)
