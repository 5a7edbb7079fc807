"""Accelerated-LVP: one robot's estimate of the fleet's mean measurement. Invariants:

1. A robot's link weights sum to less than 1, whatever it hears.
2. Estimates stay within [-1, 1], as measurements do, so no graph can make them diverge.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from csclust_ros.protocol.packet import Packet, Sketch

PLAIN_STEPS = 3  # a well-connected fleet is done by then, and momentum would only overshoot
ALPHA = 0.54  # momentum (1 - alpha) / (1 + alpha) = 0.3; more is unstable on one-way links
TELLING_SAMPLES = 200  # an estimate of fewer shows little more than a few neighbours
MAX_SAMPLES = 1e6  # far more than makes a difference
# The constants published with the paper: alpha, h, gamma_0 and mu - eta.
PAPER_ALPHA, PAPER_STEP, PAPER_GAMMA, PAPER_CONVEXITY = 0.09, 0.2, 0.07, 0.1


def accelerated_step(
    z: np.ndarray,
    v: np.ndarray,
    gradient: np.ndarray,
    alpha: float,
    step: float = 1.0,
    gamma: float | None = None,
    convexity: float | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The published recursion: the next z, which is broadcast, and v. `convexity` is mu - eta.

    By default it is at the fixed point gamma = mu - eta = alpha^2, where alpha = 1 is plain LVP.
    """
    convexity = alpha**2 if convexity is None else convexity
    gamma = convexity if gamma is None else gamma
    next_gamma = (1 - alpha) * gamma + alpha * convexity
    v = ((1 - alpha) * gamma * v + alpha * convexity * z - alpha * gradient) / next_gamma
    towards_v = alpha * next_gamma / (next_gamma + alpha * convexity)
    return towards_v * v + (1 - towards_v) * (z - step * gradient), v


def paper_step(
    z: np.ndarray, v: np.ndarray, gradient: np.ndarray, steps_taken: float
) -> tuple[np.ndarray, np.ndarray]:
    """`accelerated_step` with the paper's constants."""
    gamma = PAPER_CONVEXITY + (PAPER_GAMMA - PAPER_CONVEXITY) * (1 - PAPER_ALPHA) ** steps_taken
    return accelerated_step(z, v, gradient, PAPER_ALPHA, PAPER_STEP, gamma, PAPER_CONVEXITY)


class Averaging:
    """One round's estimate, which starts as the robot's own measurement.

    A robot that `counts` for nothing takes over the first estimate that it hears instead.
    """

    __slots__ = ("_as_published", "_pull", "_steps", "_v", "estimate", "samples", "spread")

    def __init__(self, measurement: np.ndarray, as_published: bool, counts: bool = True) -> None:
        self.estimate = self._v = measurement
        self.samples = float(counts)  # independent measurements that would be as precise
        self.spread = 0.0  # the RMS gap for each frequency to the neighbours, at the last step
        self._as_published, self._steps, self._pull = as_published, 0, 0.0

    @property
    def is_telling(self) -> bool:
        return self.samples >= TELLING_SAMPLES

    def step(self, packets: Sequence[Packet]) -> None:
        """Mix in the estimates of these packets.

        The robot weighs itself and each neighbour alike, but a neighbour whose estimate averages
        less than its own counts for that much less.
        """
        if not self.samples:
            self.samples = packets[0].samples
            self.estimate = self._v = np.frombuffer(packets[0].estimate, np.float32)
        own, z = self.samples, self.estimate
        weights = [packet.samples / own if packet.samples < own else 1.0 for packet in packets]
        total = 1 + sum(weights)
        heard = np.frombuffer(b"".join([packet.estimate for packet in packets]), np.float32)
        gaps = z - heard.reshape(len(packets), -1)
        gradient = np.array(weights, np.float32) @ gaps / total
        pull = float(gradient @ gradient)
        if self._as_published:
            z, v = paper_step(z, self._v, gradient, self._steps)
        elif self._steps >= PLAIN_STEPS and pull < self._pull:
            z, v = accelerated_step(z, self._v, gradient, ALPHA)
        else:  # the same step at alpha = 1, which also restarts the momentum
            z = v = z - gradient
        if z is not v:
            z, v = np.maximum(np.minimum(z, 1), -1), np.maximum(np.minimum(v, 1), -1)
        self.estimate, self._v, self._pull, self._steps = z, v, pull, self._steps + 1
        self.spread = (2 * float(np.vdot(gaps, gaps)) / gaps.size) ** 0.5
        variance = sum([w * w / packet.samples for w, packet in zip(weights, packets, strict=True)])
        self.samples = min(total * total / (1 / own + variance), MAX_SAMPLES)

    def sketch(self) -> Sketch | None:
        if not self.samples:
            return None
        if self._as_published:
            return Sketch(self.samples, b"", self.estimate.astype("<f4").tobytes())
        return Sketch(self.samples, np.rint(127 * self.estimate).astype(np.int8).tobytes())
