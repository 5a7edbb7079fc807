"""What the server returns: the clusters, their hierarchy, and the rule that labels a row."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.gold.cells import SAMPLE, nearest
from csclust_ros.gold.columns import MAX_VALUE, checked_array, checked_names
from csclust_ros.gold.mixture import Mixture
from csclust_ros.gold.summary import Sendable

BLOCK = 16384  # rows that are labelled at once


@dataclass(frozen=True, eq=False)
class Model(Sendable):
    """k clusters, largest first, of rows with d columns. `project` takes a row to p dimensions.

    A leaf is a small part of one cluster. A row's leaf is the nearest in the cluster that the
    mixture finds likeliest; the paper method has no mixture, and takes the nearest of all.
    """

    columns: tuple[str, ...]
    counts: np.ndarray  # (k,) summarised rows in each cluster
    centres: np.ndarray  # (k, d) in the columns' units
    deviations: np.ndarray  # (k, d) standard deviations, likewise
    origin: np.ndarray  # (d,)
    factors: np.ndarray  # (d,) that bring the columns to one scale
    axes: np.ndarray  # (p, d) principal axes of a wide table; otherwise (0, d), and p = d
    means: np.ndarray  # (k, p) of the mixture, or (0, p)
    covariances: np.ndarray  # (k, p, p), or (0, p, p)
    leaves: np.ndarray  # (leaves, p)
    clusters: np.ndarray  # (leaves,) the cluster of each
    levels: np.ndarray  # (levels, leaves) its label in each level, from fine to coarse

    def __post_init__(self) -> None:
        """Arrays may come flat, as messages carry them."""
        self._set(columns=checked_names(self.columns))
        d, k, leaves = len(self.columns), np.size(self.counts), np.size(self.clusters)
        p = self._shape("axes", -1, d) or d
        self._shape("counts", k, least=1)
        self._shape("centres", k, d)
        self._shape("deviations", k, d, least=0)
        self._shape("origin", d)
        self._shape("factors", d, least=0)
        gaussians = k if np.size(self.means) else 0
        self._shape("means", gaussians, p)
        self._shape("covariances", gaussians, p, p)
        self._shape("leaves", leaves, p)
        self._shape("clusters", leaves, least=0, most=k - 1)
        self._shape("levels", -1, leaves, least=0, most=leaves - 1)
        whole = ("counts", "clusters", "levels")
        self._set(**{name: getattr(self, name).astype(np.int64) for name in whole})
        if len(np.unique(self.clusters)) < k:
            raise InputError("a cluster has no leaf")
        try:
            np.linalg.cholesky(self.covariances)
        except np.linalg.LinAlgError:
            raise InputError("a covariance is not positive definite") from None

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Model:
        return cls._from_dict(values)

    @property
    def level_sizes(self) -> list[int]:
        return (self.levels.max(axis=1) + 1).tolist()

    @property
    def has_mixture(self) -> bool:
        return len(self.means) > 0

    def project(self, rows: np.ndarray) -> np.ndarray:
        """Rows (n, d) -> points (n, p)."""
        points = (rows - self.origin) * self.factors
        return points @ self.axes.T if len(self.axes) else points

    def leaves_of(self, rows: np.ndarray, one_client: bool = False) -> np.ndarray:
        """The leaf (n,) of each row (n, d). One client's rows get weights of their own."""
        if not self.has_mixture:
            return nearest(self.project(rows), self.leaves)
        mixture = Mixture(self.counts / self.counts.sum(), self.means, self.covariances)
        weights, found = mixture.shares, np.empty(len(rows), np.int64)
        if one_client:
            sample = np.random.default_rng(0).choice(len(rows), min(len(rows), SAMPLE), False)
            weights = mixture.own_weights(self.project(rows[sample]))
        for start in range(0, len(rows), BLOCK):
            points = self.project(rows[start : start + BLOCK])
            clusters = (mixture.log_densities(points) + np.log(weights)).argmax(axis=1)
            for cluster in np.unique(clusters):
                members, own = (np.flatnonzero(c == cluster) for c in (clusters, self.clusters))
                found[start + members] = own[nearest(points[members], self.leaves[own])]
        return found

    def _shape(
        self, name: str, *shape: int, least: float = -2 * MAX_VALUE, most: float = 2 * MAX_VALUE
    ) -> int:
        """Check one array and give it this shape. Returns its length."""
        try:
            shaped = np.reshape(getattr(self, name), shape)
        except ValueError:
            raise InputError(f"{name} does not have the shape {shape}") from None
        self._set(**{name: checked_array(name, shaped, shaped.shape, least, most)})
        return len(shaped)
