"""Accelerated-LVP: each robot's estimate of the fleet's mean measurement. Invariants:

1. A robot's link weights sum to less than 1, whatever it hears.
2. Estimates stay within [-1, 1], as measurements do, so no graph can make them diverge.
"""

from __future__ import annotations

import numpy as np
from scipy.sparse import csr_matrix

from csclust_ros.protocol.gate import Deliveries

Factor = np.ndarray | float  # one for each robot, or the same for all

PLAIN_STEPS = 3  # a well-connected fleet is done by then, and momentum would only overshoot
ALPHA = 0.54  # momentum (1 - alpha) / (1 + alpha) = 0.3; more is unstable on one-way links
DEGREE_MEMORY = 0.8
# The constants published with the paper: alpha, h, gamma_0 and mu - eta.
PAPER_ALPHA, PAPER_STEP, PAPER_GAMMA, PAPER_CONVEXITY = 0.09, 0.2, 0.07, 0.1


def accelerated_step(
    z: np.ndarray,
    v: np.ndarray,
    gradient: np.ndarray,
    alpha: Factor,
    step: float = 1.0,
    gamma: Factor | None = None,
    convexity: Factor | None = None,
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
    z: np.ndarray, v: np.ndarray, gradient: np.ndarray, steps_taken: Factor
) -> tuple[np.ndarray, np.ndarray]:
    """`accelerated_step` with the paper's constants."""
    gamma = PAPER_CONVEXITY + (PAPER_GAMMA - PAPER_CONVEXITY) * (1 - PAPER_ALPHA) ** steps_taken
    return accelerated_step(z, v, gradient, PAPER_ALPHA, PAPER_STEP, gamma, PAPER_CONVEXITY)


def energy(sketches: np.ndarray) -> np.ndarray:
    """The mean squared amplitude of each sketch's frequencies: 1 for a measurement."""
    return 2 * (sketches * sketches).mean(axis=-1)


def weighted_sums(
    rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, values: np.ndarray, count: int
) -> np.ndarray:
    """Row r of the result (count, size) sums weights[i] * values[columns[i]] where rows[i] = r."""
    return csr_matrix((weights, (rows, columns)), (count, len(values))) @ values


class Averaging:
    def __init__(self, robots: int, size: int, as_published: bool = False) -> None:
        self.estimate = np.zeros((robots, size), np.float32)
        self.degree = np.zeros(robots, np.float32)  # estimates heard in one step
        self.spread = np.zeros(robots, np.float32)  # RMS gap per frequency to those last heard
        self.doubt = np.ones(robots, np.float32)  # the same over all that went into the estimate
        self._as_published = as_published
        self._v = np.zeros((robots, size), np.float32)
        self._steps = np.zeros(robots, np.int32)
        self._last_pull = np.zeros(robots, np.float32)
        self._heard = np.zeros(robots, np.float32)
        self._heard_sum = np.zeros((robots, size), np.float32)
        self._heard_energy = np.zeros(robots, np.float32)

    def start(self, rows: np.ndarray, measurements: np.ndarray) -> None:
        self.estimate[rows] = self._v[rows] = measurements
        self.degree[rows] *= DEGREE_MEMORY
        self.spread[rows] = self._steps[rows] = 0
        self.doubt[rows] = 1
        self._forget(rows)

    def hear(self, heard: Deliveries, sketches: np.ndarray) -> None:
        """`sketches` are those of the batch, or a part of each."""
        batch = heard.batch
        heard = heard.where((batch.has_sketch & (batch.weight == 0))[heard.indices])
        if not len(heard.receivers):
            return
        rows, indices, robots = heard.receivers, heard.indices, len(self._heard)
        voices = batch.voices[indices]
        self._heard_sum += weighted_sums(rows, indices, voices, sketches, robots)
        self._heard += np.bincount(rows, voices, robots)
        self._heard_energy += np.bincount(rows, voices * energy(sketches)[indices], robots)

    def step(self, rows: np.ndarray) -> np.ndarray:
        """Mix in what each robot has heard since its last step. Returns the rows that moved."""
        self.spread[rows] = 0
        rows = rows[self._heard[rows] > 0]
        z, heard, total = self.estimate[rows], self._heard[rows], self._heard_sum[rows]
        # The first step mixes all that came since the round began: up to two periods' worth.
        per_step = np.where(self._steps[rows] == 0, heard / 2, heard)
        self.degree[rows] = np.maximum(self.degree[rows], per_step)
        weight = 1 / (1 + np.maximum(heard, self.degree[rows]))
        gradient = weight[:, None] * (heard[:, None] * z - total)
        pull = energy(gradient)
        if self._as_published:
            z, v = paper_step(z, self._v[rows], gradient, self._steps[rows, None])
        else:
            settling = (self._steps[rows] >= PLAIN_STEPS) & (pull < self._last_pull[rows])
            alpha = np.where(settling, ALPHA, 1).astype(np.float32)[:, None]
            z, v = accelerated_step(z, self._v[rows], gradient, alpha)
        self.estimate[rows], self._v[rows] = z.clip(-1, 1), v.clip(-1, 1)
        gap = (self._heard_energy[rows] - 4 * (z * total).mean(axis=1)) / heard + energy(z)
        gap = np.maximum(gap, 0)
        self.spread[rows] = np.sqrt(gap)
        share = weight * heard
        self.doubt[rows] = np.sqrt((1 - share) * self.doubt[rows] ** 2 + share * gap)
        self._last_pull[rows] = pull
        self._steps[rows] += 1
        self._forget(rows)
        return rows

    def _forget(self, rows: np.ndarray) -> None:
        self._heard[rows] = self._heard_energy[rows] = self._heard_sum[rows] = 0
