"""What a listener who records every packet, and knows the settings, learns of robots' positions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from csclust_ros.protocol.blur import draw_offsets
from csclust_ros.protocol.charter import Charter
from csclust_ros.protocol.gate import Batch
from csclust_ros.protocol.measurement import GRID_SIDE, OPENING_SIZE
from csclust_ros.protocol.packet import Packet

MAX_MISFIT = 0.01  # of a sketch's energy; with more it is a mixture, not one robot's measurement
OFFSET_VARIANCE = 0.75  # along each axis, of planar Laplace with a mean radius of 1
LEAST_VARIANCE = 0.05  # of a group, relative to an offset's
CANDIDATES = 300
NEIGHBOURHOOD = np.array([(x, y) for x in (0, -1, 1) for y in (0, -1, 1)])


class Listener:
    """Reads the blurred point from each robot's first sketch of a round. Later ones mix those."""

    def __init__(self, charter: Charter, names: Sequence[str]) -> None:
        self._measurement, self._names = charter.measurement, names
        unit_cells = (np.indices((GRID_SIDE, GRID_SIDE)).reshape(2, -1).T + 0.5) / GRID_SIDE
        self._cells = unit_cells * charter.arena.extent
        self._atoms = self._measurement(self._cells)
        self._first: dict[str, Packet] = {}
        self._read: dict[bytes, np.ndarray] = {}

    def overhear(self, datagrams: Sequence[bytes]) -> Iterable[bytes]:
        """For `FaultyTransport.intruder`. It adds no packet of its own."""
        for packet in map(Packet.from_bytes, datagrams):
            # A robot opens again when a check turns into a full round.
            if packet.length == OPENING_SIZE or (
                packet.values and packet.sender not in self._first
            ):
                self._first[packet.sender] = packet
        return ()

    def end_round(self) -> np.ndarray:
        """The points (robots, 2) that this round gave away, NaN for robots that gave none."""
        first, self._first = self._first, {}
        new = [packet for packet in first.values() if packet.values not in self._read]
        if new:
            points = self._invert(Batch(new, self._measurement).sketches)
            self._read.update(zip((packet.values for packet in new), points, strict=True))
        unknown = np.full(2, np.nan)
        return np.array(
            [self._read[first[n].values] if n in first else unknown for n in self._names]
        )

    def _invert(self, sketches: np.ndarray) -> np.ndarray:
        """The best cell for each sketch, then ever finer moves from it."""
        fit = sketches @ self._atoms.T - (self._atoms**2).sum(axis=1) / 2
        points, rows = self._cells[fit.argmax(axis=1)], np.arange(len(sketches))
        for stride in np.repeat(0.5 ** np.arange(-1, 6), 2) / GRID_SIDE:
            tries = self._measurement.confine(points[:, None] + stride * NEIGHBOURHOOD)
            measured = self._measurement(tries.reshape(-1, 2)).reshape(*tries.shape[:2], -1)
            misfit = ((measured - sketches[:, None]) ** 2).sum(axis=2)
            points = tries[rows, misfit.argmin(axis=1)]
        unmixed = misfit.min(axis=1) <= MAX_MISFIT * (sketches**2).sum(axis=1)
        return np.where(unmixed[:, None], points, np.nan)


def combine(history: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Points (rounds, robots, 2) -> each robot's likeliest place, and its count of distinct points.

    Under planar Laplace offsets that place is the geometric median. A repeated point counts once.
    """
    history = np.sort(history @ [1, 1j], axis=0).T  # as complex numbers, which sort in pairs
    novel = np.isfinite(history) & (np.diff(history, prepend=np.nan) != 0)
    points = np.stack([history.real, history.imag], axis=2)
    points[~novel] = points[novel].mean(axis=0)  # the best guess for a robot that was never read
    return _geometric_median(points, novel + 1e-12), np.maximum(novel.sum(axis=1), 1)


def sharpen(
    places: np.ndarray, radii: np.ndarray, groups: int, rng: np.random.Generator
) -> np.ndarray:
    """Better places (robots, 2), given that robots stand in groups and are off by about `radii`.

    The groups are a Gaussian mixture fitted to the places, less the offsets' variance. The answer
    is the median of each robot's posterior under that mixture.
    """
    mixture = GaussianMixture(groups, n_init=3, random_state=0).fit(places)
    noise = OFFSET_VARIANCE * np.mean(radii**2)
    variances, axes = np.linalg.eigh(mixture.covariances_)
    variances = np.maximum(variances - noise, LEAST_VARIANCE * noise)
    shapes = axes * variances[:, None] @ axes.transpose(0, 2, 1)
    candidates = places[:, None] + radii[:, None, None] * draw_offsets(rng, CANDIDATES, 1)
    densities = [
        np.log(share) + multivariate_normal.logpdf(candidates, mean, shape)
        for share, mean, shape in zip(mixture.weights_, mixture.means_, shapes, strict=True)
    ]
    return _geometric_median(candidates, softmax(logsumexp(densities, axis=0), axis=1))


def _geometric_median(points: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Weiszfeld's iteration for each row of points (rows, n, 2)."""
    pull = weights
    for _ in range(20):
        median = np.einsum("rn,rnd->rd", pull / pull.sum(axis=1, keepdims=True), points)
        pull = weights / np.maximum(np.linalg.norm(points - median[:, None], axis=2), 1e-4)
    return median
