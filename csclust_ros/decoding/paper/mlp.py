"""The paper's decoder: an MLP that gives a fixed number of centres, and nothing else."""

from __future__ import annotations

import numpy as np

from csclust_ros.decoding.runtime import Model
from csclust_ros.decoding.tables import Tables
from csclust_ros.protocol.fleet import Fleet

REACH = 0.15  # the spacing of the clusters that it learnt from


class MlpDecoder:
    def __init__(self, fleet: Fleet, model: Model) -> None:
        self._fleet, self._model = fleet, model

    def decode(self, sketches: np.ndarray, earlier: np.ndarray) -> Tables:
        unsent = self._model.card.max_size - sketches.shape[1]
        centres = self._model.run(np.pad(sketches, ((0, 0), (0, unsent))))[0]
        tables = Tables.empty(*centres.shape[:2])
        tables.shares[:], tables.reach[:] = 1 / centres.shape[1], REACH
        tables.centres[:] = centres.clip(0, 1) * self._fleet.measurement.extent
        return tables

    def propose(self, sketch: np.ndarray, earlier: np.ndarray, rng: np.random.Generator) -> Tables:
        return self.decode(sketch[None], earlier)

    def density(self, sketch: np.ndarray) -> None:
        return None


def matrix_of(model: Model) -> np.ndarray:
    """The measurement matrix (cells, size) that the model was trained with."""
    return model.run(np.zeros((1, model.card.max_size), np.float32))[1]
