"""Classical compressed sensing: the grid vector of least L1 norm that explains the sketch."""

from __future__ import annotations

import warnings

import numpy as np

from csclust_ros.decoding.kmeans import Cloud
from csclust_ros.decoding.tables import Tables
from csclust_ros.errors import InputError
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.measurement import GRID_SIDE

RESIDUAL = 0.02  # of the sketch's length
PATH_STEPS = 4  # for each number of the sketch, at most


class L1Decoder:
    def __init__(self, fleet: Fleet) -> None:
        if fleet.clusters is None:
            raise InputError("decoder l1 cannot find the number of coalitions: set clusters")
        self._clusters, measurement = fleet.clusters, fleet.measurement
        self._axes = [
            (np.arange(GRID_SIDE) + 0.5) * side / GRID_SIDE for side in measurement.extent
        ]
        self._points = np.stack(np.meshgrid(*self._axes, indexing="ij"), axis=-1).reshape(-1, 2)
        self._atoms = measurement(self._points).T.astype(np.float64)

    def decode(self, sketches: np.ndarray, earlier: np.ndarray) -> Tables:
        tables, rng = Tables.empty(len(sketches), self._clusters), np.random.default_rng(0)
        for row, sketch in enumerate(sketches):
            tables[row : row + 1] = self.propose(sketch, earlier, rng)
        return tables

    def propose(self, sketch: np.ndarray, earlier: np.ndarray, rng: np.random.Generator) -> Tables:
        mass = self.density(sketch)[0].ravel()
        x, y = self._points[mass > 0].T.astype(np.float32)[:, None]
        cloud = Cloud(x, y, mass[None, mass > 0])
        found = cloud.lloyd(cloud.best_centres(self._clusters, rng), 1)
        return cloud.tables(found)

    def density(self, sketch: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """Follows the non-negative lasso path to the first point within the residual bound."""
        from sklearn.linear_model import lars_path  # too large for a robot that has no use for it

        wanted, steps = sketch.astype(np.float64), PATH_STEPS * len(sketch)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # neighbouring cells may be as good as each other
            # Its tolerances are absolute, hence the scale.
            path = lars_path(
                self._atoms, 1e3 * wanted, max_iter=steps, method="lasso", positive=True
            )[2].clip(0)
        used = path.any(axis=1)
        misses = np.linalg.norm(self._atoms[:, used] @ path[used] / 1e3 - wanted[:, None], axis=0)
        mass = path[:, np.maximum(misses, RESIDUAL * np.linalg.norm(wanted)).argmin()]
        mass = mass / mass.sum() if mass.any() else np.full(len(mass), 1 / len(mass))
        return mass.reshape(GRID_SIDE, GRID_SIDE).astype(np.float32), self._axes
