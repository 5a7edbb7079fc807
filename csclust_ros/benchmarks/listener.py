"""What a listener who records every packet, and knows the settings, learns of robots' positions."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.special import logsumexp, softmax
from scipy.stats import multivariate_normal
from sklearn.mixture import GaussianMixture

from csclust_ros.protocol.answer import NO_POINT
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.measurement import GRID_SIDE
from csclust_ros.protocol.packet import Packet
from csclust_ros.protocol.wire import read_packets
from csclust_ros.simulation.scenes import draw_offsets

OFFSET_VARIANCE = 0.75  # along each axis, of planar Laplace with a mean radius of 1
LEAST_VARIANCE = 0.05  # of a group, relative to an offset's
CANDIDATES = 300


class Listener:
    """Reads each robot's point from its first packet of a round. Later ones relay or mix those."""

    def __init__(self, fleet: Fleet, names: Sequence[str]) -> None:
        self._fleet, self._names = fleet, names
        unit_cells = (np.indices((GRID_SIDE, GRID_SIDE)).reshape(2, -1).T + 0.5) / GRID_SIDE
        cells = unit_cells * fleet.arena.extent
        # The paper's preset sends a measurement in place of the point, and each cell has its own.
        measured = map(bytes, fleet.measurement(cells)) if fleet.as_published else ()
        self._cells = dict(zip(measured, fleet.arena.from_unit(cells).tolist(), strict=False))
        self._heard: dict[str, Sequence[float]] = {}

    def overhear(self, datagrams: Sequence[bytes]) -> Iterable[bytes]:
        """For `FaultyTransport.intruder`. It adds no packet of its own."""
        for packet in read_packets(datagrams, self._fleet):
            if isinstance(packet, Packet) and (
                point := packet.entry or self._cells.get(packet.estimate)
            ):
                self._heard[packet.sender] = point[:2]
        return ()

    def end_round(self) -> np.ndarray:
        """The points (robots, 2) that this round gave away, NaN for robots that gave none."""
        heard, self._heard = self._heard, {}
        return np.array([heard.get(name, NO_POINT) for name in self._names])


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
