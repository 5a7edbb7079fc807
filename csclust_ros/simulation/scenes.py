"""Generated positions in the unit square."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from csclust_ros.protocol.blur import planar_laplace


@dataclass(frozen=True, slots=True)
class Scene:
    points: np.ndarray  # (robots, 2)
    centres: np.ndarray  # (clusters, 2)

    @property
    def labels(self) -> np.ndarray:
        """Each robot's nearest true centre."""
        return ((self.points[:, None] - self.centres) ** 2).sum(axis=2).argmin(axis=1)


def draw_offsets(rng: np.random.Generator, count: int, mean_radius: float) -> np.ndarray:
    """Offsets (count, 2) such as the blur adds."""
    offsets = planar_laplace(rng.random((count, 3)), mean_radius)
    return np.c_[offsets.real, offsets.imag]


def spaced_centres(rng: np.random.Generator, count: int, spacing: float) -> np.ndarray:
    """Uniform centres (count, 2), redrawn together until all are `spacing` apart."""
    while True:
        layouts = rng.uniform(0.05, 0.95, (64, count, 2))
        gaps = np.linalg.norm(layouts[:, :, None] - layouts[:, None], axis=3) + np.eye(count)
        fitting = np.flatnonzero(gaps.min(axis=(1, 2)) >= spacing)
        if len(fitting):
            return layouts[fitting[0]]


def paper_shapes(rng: np.random.Generator, count: int) -> np.ndarray:
    """Matrices (count, 2, 2) that turn unit normal draws into the paper's elliptical clusters."""
    (across, up), skew = rng.uniform(0, 2, (2, count)), rng.uniform(-1, 1, count)
    matrices = np.stack([across, skew, skew, up], axis=1).reshape(count, 2, 2)
    variances, axes = np.linalg.eigh(rng.uniform(2e-4, 2e-3, (count, 1, 1)) * matrices)
    return axes * np.sqrt(np.abs(variances))[:, None, :]


def paper_scene(rng: np.random.Generator, robots: int = 1000, clusters: int = 10) -> Scene:
    """The published benchmark: elliptical clusters of about equal size, 0.15 or more apart."""
    # Beyond 15 clusters a layout with the paper's spacing is too rare to be drawn.
    shrink = min(1.0, 15 / clusters)
    centres = spaced_centres(rng, clusters, 0.15 * shrink)
    members = rng.integers(clusters, size=robots)
    shapes = shrink * paper_shapes(rng, clusters)[members]
    points = centres[members] + np.einsum("nij,nj->ni", shapes, rng.normal(size=(robots, 2)))
    return Scene(points.clip(0, 1), centres)


def tight_groups(rng: np.random.Generator, robots: int, clusters: int) -> Scene:
    """Groups of equal size whose robots stand much closer than the groups' spacing of 0.15."""
    centres = spaced_centres(rng, clusters, 0.15)
    points = centres[np.arange(robots) % clusters] + rng.normal(0, 0.012, (robots, 2))
    return Scene(points.clip(0, 1), centres)
