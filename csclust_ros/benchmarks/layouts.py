"""Scenes with lasting links: radio range, and graphs that are hard to average over."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.sparse.csgraph import connected_components

from csclust_ros.simulation.graphs import from_pairs, pairs_within
from csclust_ros.simulation.scenes import Scene, paper_scene, tight_groups

RANGE = 0.35
# A scene, and the (sender, receiver) pairs of its links
Layout = Callable[[np.random.Generator], tuple[Scene, np.ndarray]]


def in_range(
    rng: np.random.Generator, one_way: float = 0.0, uneven: float = 0.0
) -> tuple[Scene, np.ndarray]:
    """400 robots with range 0.35, redrawn until each can reach every other through the rest.

    `one_way` is the share of links with one direction cut; ranges differ by up to `uneven`.
    """
    while True:
        scene = paper_scene(rng, 400)
        ranges = RANGE * rng.uniform(1 - uneven, 1 + uneven, 400)
        pairs = pairs_within(scene.points, ranges.max())
        draws = rng.random(len(pairs) // 2)
        lengths = np.linalg.norm(np.subtract(*scene.points[pairs.T]), axis=1)
        pairs = pairs[(np.r_[draws, 1 - draws] >= one_way / 2) & (lengths <= ranges[pairs[:, 0]])]
        if connected_components(from_pairs(pairs, 400), connection="strong")[0] == 1:
            return scene, pairs


def ring(rng: np.random.Generator, two_way: bool = True) -> tuple[Scene, np.ndarray]:
    """100 robots in 5 clusters, linked in cluster order: the slowest order for averaging."""
    scene = paper_scene(rng, 100, 5)
    order = np.argsort(scene.labels, kind="stable")
    pairs = np.c_[order, np.roll(order, 1)]
    return scene, np.r_[pairs, pairs[:, ::-1]] if two_way else pairs


def chain(rng: np.random.Generator) -> tuple[Scene, np.ndarray]:
    """Three groups of 60, each joined to the next by a single line of five relays."""
    centres = np.array([[0.1, 0.2], [0.5, 0.75], [0.9, 0.2]]) + rng.uniform(-0.02, 0.02, (3, 2))
    groups = centres.repeat(60, axis=0) + rng.normal(0, 0.025, (180, 2))
    relays = [np.linspace(centres[i], centres[i + 1], 7)[1:-1] for i in range(2)]
    points = np.concatenate([groups, *relays])
    return Scene(points, centres), pairs_within(points, 0.13)


def bridge(rng: np.random.Generator) -> tuple[Scene, np.ndarray]:
    """Two groups of 40 that hear each other through one link."""
    scene = tight_groups(rng, 80, 2)
    together = (scene.labels[:, None] == scene.labels) & ~np.eye(80, dtype=bool)
    return scene, np.r_[np.argwhere(together), [[0, 1], [1, 0]]]
