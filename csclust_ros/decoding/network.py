"""From sketches to tables: the network's density, then its centres."""

from __future__ import annotations

import numpy as np

from csclust_ros.decoding.grid import Grid, fading
from csclust_ros.decoding.groups import find_groups, keep_groups
from csclust_ros.decoding.kmeans import Cloud
from csclust_ros.decoding.refinement import deblur, fit_to_sketch, mixture_means
from csclust_ros.decoding.runtime import Model
from csclust_ros.decoding.tables import FAR, Tables
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.measurement import FourierMeasurement

CELLS_PER_BATCH = 64 * 1024  # keeps the network's layers in the processor's cache
WORTH_MOVING = 0.98  # a new layout replaces the last one only below this share of its cost
MIXTURE_COST = 1.01  # at most, relative to k-means
SAME_SPOT = 1.2  # [cells] closer centres are halves of one robot's bell
USUAL_BLUR = 0.2  # [separations] in most of the network's training
EMPTY_SHARE = 0.002


class NetworkDecoder:
    def __init__(self, fleet: Fleet, model: Model) -> None:
        assert isinstance(fleet.measurement, FourierMeasurement)
        self._fleet, self._model = fleet, model
        self._grid, self._blur = Grid(fleet.measurement), fleet.blur / fleet.arena.side
        self._softening: np.ndarray | float = 1.0
        if fleet.clusters is None and self._blur < (usual := USUAL_BLUR * fleet.sketch_separation):
            # Sharper than the network learnt them, wide groups would pass for a crowd.
            self._softening = fading(fleet.measurement, (0.75 * (usual**2 - self._blur**2)) ** 0.5)
            self._blur = usual

    def decode(self, sketches: np.ndarray, earlier: np.ndarray) -> Tables:
        """A quick table for each of sketches (robots, size), given each robot's last table."""
        tables = Tables.empty(len(sketches), self._fleet.sketch_clusters)
        batch = max(1, CELLS_PER_BATCH // len(self._grid.points))
        for start in range(0, len(sketches), batch):
            rows = slice(start, start + batch)
            maps = np.exp(np.maximum(self._log_maps(sketches[rows]), -30))
            cloud = self._pooled(maps[:, 0])
            if self._fleet.clusters is None:
                centres = self._groups(maps, cloud, earlier[rows])
            else:
                centres = cloud.seeds(self._fleet.clusters, cloud.mass)
                centres = _steadiest(cloud, cloud.lloyd(centres, 3).centres, earlier[rows])
            tables[rows] = self._tables(cloud, centres, iterations=1)
        return tables

    def propose(self, sketch: np.ndarray, earlier: np.ndarray, rng: np.random.Generator) -> Tables:
        """The best table that we can make of one sketch (size,), for a whole fleet to use."""
        grid = self._grid
        log_maps = self._log_maps(sketch[None])
        density = fit_to_sketch(
            log_maps[0, 0].ravel(), grid.atoms, grid.taper(sketch * self._softening)
        )
        sharp = deblur(grid, density.reshape(grid.shape), self._blur).reshape(1, -1)
        x, y = grid.points.T.astype(np.float32)[:, None]
        cloud = Cloud(x, y, sharp)
        if self._fleet.clusters is None:
            maps, separation = np.exp(log_maps), self._fleet.sketch_separation
            centres = self._groups(maps, cloud, earlier)
            if (earlier < FAR).any():
                centres = keep_groups(grid, maps[0], cloud, earlier, centres, separation)
        else:
            pooled = self._pooled(sharp.reshape(1, *grid.shape))
            best = pooled.best_centres(self._fleet.clusters, rng)
            centres = _steadiest(cloud, cloud.lloyd(best, 10).centres, earlier)
        table = self._tables(cloud, centres, iterations=5)
        means = table.centres.copy()
        means[table.used] = mixture_means(grid.points, density, means[table.used])
        # A crowd is no mixture of Gaussians, and there the means make worse centres.
        if cloud.cost(means) <= MIXTURE_COST * cloud.cost(table.centres):
            table.centres = means
        return table

    def density(self, sketch: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        """For pictures: the robots' density (nx, ny), and its axes in unit coordinates."""
        return np.exp(self._log_maps(sketch[None])[0, 0]), self._grid.axes

    def _log_maps(self, sketches: np.ndarray) -> np.ndarray:
        atoms = self._grid.atoms.reshape(-1, *self._grid.shape)
        return self._model.run(self._grid.taper(sketches * self._softening), atoms)[0]

    def _groups(self, maps: np.ndarray, cloud: Cloud, earlier: np.ndarray) -> np.ndarray:
        separation = self._fleet.sketch_separation
        return find_groups(self._grid, maps, cloud, earlier, separation, self._blur)

    def _pooled(self, densities: np.ndarray) -> Cloud:
        """Each 2 x 2 block of cells as one point at its centre of mass."""
        low_x, high_x = densities[:, 0::2], densities[:, 1::2]
        both = low_x + high_x
        mass = both[..., 0::2] + both[..., 1::2] + 1e-12
        across = (high_x[..., 0::2] + high_x[..., 1::2]) / mass * self._grid.cell[0]
        up = both[..., 1::2] / mass * self._grid.cell[1]
        x, y = self._grid.axes[0][0::2, None] + across, self._grid.axes[1][0::2] + up
        return Cloud(*(part.reshape(len(mass), -1).astype(np.float32) for part in (x, y, mass)))

    def _tables(self, cloud: Cloud, centres: np.ndarray, iterations: int) -> Tables:
        found = cloud.lloyd(centres, 1)
        spare = found.crowded(SAME_SPOT * self._grid.cell.mean()) | (found.shares < EMPTY_SHARE)
        return cloud.tables(cloud.lloyd(found.without(spare), iterations))


def _steadiest(cloud: Cloud, fresh: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """The last table's centres, moved with the crowd, unless `fresh` ones are clearly better."""
    has_table = earlier[..., 0].min(axis=1) < FAR
    if not has_table.any():
        return fresh
    followed = cloud.lloyd(np.where(has_table[:, None, None], earlier, fresh), 3).centres
    better = cloud.cost(fresh) < WORTH_MOVING * cloud.cost(followed)
    return np.where(better[:, None, None], fresh, followed)
