"""Training examples: generated crowds of many kinds, as a robot's noisy sketch shows them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from csclust_ros.decoding.grid import Grid
from csclust_ros.protocol.measurement import FourierMeasurement
from csclust_ros.simulation.scenes import draw_offsets, paper_shapes

SKETCH_SIZES = (48, 512)
CELLS_PER_BATCH = 32 * 1024
SMALLEST_CROWD = 20
SMALLEST_WIDE_GROUP = 5


@dataclass(frozen=True, slots=True)
class Batch:
    sketches: np.ndarray  # (examples, size)
    atoms: np.ndarray  # (1, size, nx, ny)
    maps: np.ndarray  # (examples, 3, nx, ny), as DensityNetwork describes them


def draw_batch(rng: np.random.Generator) -> Batch:
    """Examples that share one arena shape and sketch size."""
    size = rng.uniform(72, 128) if rng.random() < 0.8 else _log_uniform(rng, *SKETCH_SIZES)
    shorter = 1.0 if rng.random() < 0.55 else rng.uniform(0.01, 1)
    measurement = FourierMeasurement(rng.permutation([1.0, shorter]), 2 * round(size / 2))
    grid = Grid(measurement)
    count = max(4, CELLS_PER_BATCH // len(grid.points))
    sketches, maps = zip(*(_example(rng, measurement, grid) for _ in range(count)), strict=True)
    return Batch(np.stack(sketches), grid.atoms.reshape(1, -1, *grid.shape), np.stack(maps))


def _example(
    rng: np.random.Generator, measurement: FourierMeasurement, grid: Grid
) -> tuple[np.ndarray, np.ndarray]:
    low, high = [(1, 30), (30, 300), (300, 1500), (1500, 5000)][
        rng.choice(4, p=[0.15, 0.35, 0.46, 0.04])
    ]
    robots, kind = int(_log_uniform(rng, low, high)), rng.random()
    groups: np.ndarray | None
    if kind < 0.82:
        points, groups = _groups(rng, measurement, robots)
    else:
        points = (_curves if kind < 0.87 else _field)(rng, robots) * measurement.extent
        groups = np.arange(robots) if robots < SMALLEST_CROWD else None
    blur = float(rng.choice([0, 0.02, 0.02, 0.02, rng.uniform(0, 0.05)]))
    points = measurement.confine(
        points.clip(0, measurement.extent) + draw_offsets(rng, robots, blur)
    )
    # Unfinished averaging weighs the robots unevenly, and packets are rounded.
    weights = rng.gamma(_log_uniform(rng, 3, 100), size=robots).astype(np.float32)
    sketch = weights @ measurement(points) / weights.sum()
    sketch += rng.normal(0, np.abs(sketch).max() * rng.uniform(0, 0.003), measurement.size)

    maps = np.zeros((3, *grid.shape), np.float32)
    maps[0] = grid.draw(points, np.ones(robots))
    if groups is None:
        maps[2] = maps[0]
    else:
        _, groups, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        sums = np.stack([np.bincount(groups, axis) for axis in points.T], axis=1)
        maps[1] = grid.draw(sums / sizes[:, None], sizes)
    return grid.taper(sketch), maps


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _groups(
    rng: np.random.Generator, measurement: FourierMeasurement, robots: int
) -> tuple[np.ndarray, np.ndarray]:
    """Points and their groups: equal or very unequal, as close as the sketch can resolve."""
    scale = np.sqrt(100 / measurement.size * measurement.period.prod() / 1.3)
    # Most fleets have far fewer groups than robots, so a lump of two or three is seldom one.
    most = min(measurement.size / 5.5, 2 + robots / 12 if rng.random() < 0.9 else 1 + robots)
    wanted = int(_log_uniform(rng, 1, most) if rng.random() < 0.45 else rng.uniform(most / 3, most))
    wanted = max(wanted, 1)
    width = 1.0 if rng.random() < 0.6 else _log_uniform(rng, 0.1, 2)
    centres = rng.uniform(0.03, 0.97, (3 * wanted, 2)) * measurement.extent
    apart = np.linalg.norm(centres[:, None] - centres, axis=2) >= scale * max(0.09, 0.15 * width)
    kept: list[np.intp] = []
    free = np.ones(len(centres), bool)
    while free.any() and len(kept) < wanted:
        kept.append(free.argmax())
        free &= apart[kept[-1]]
    shares = rng.dirichlet(np.full(len(kept), rng.choice([1, 4, 100, 100, 100])))
    groups = rng.choice(len(kept), robots, p=shares)
    shapes = width * scale * paper_shapes(rng, len(kept))
    if rng.random() < 0.25:
        shapes = np.linalg.norm(shapes, axis=(1, 2), keepdims=True) * np.eye(2) / 1.4
    flat = wanted > 1 and rng.random() < 0.2  # parked or spawned robots fill a rectangle
    draws = rng.uniform(-1.7, 1.7, (robots, 2)) if flat else rng.normal(size=(robots, 2))
    offsets = np.einsum("nij,nj->ni", shapes[groups], draws)
    points = centres[kept][groups] + offsets
    if robots > 1 and rng.random() < (
        0.65 if wanted < 7 else 0.2
    ):  # an arena that was fitted to the robots
        zoom = (measurement.extent / np.ptp(points, axis=0)).min()
        points, offsets = (points - points.min(axis=0)) * zoom, offsets * zoom
        points += rng.random(2) * (measurement.extent - points.max(axis=0))
    # A few robots far apart are no group, whatever drew them.
    sizes = np.bincount(groups)[groups]
    radius = np.sqrt(np.bincount(groups, (offsets**2).sum(axis=1))[groups] / sizes)
    loose = (sizes < SMALLEST_WIDE_GROUP) & (radius > 0.08 * scale)
    return points, np.where(loose, wanted + np.arange(robots), groups)


def _curves(rng: np.random.Generator, robots: int) -> np.ndarray:
    """A few lines and rings."""
    count = int(rng.integers(1, 5))
    members, along = rng.integers(count, size=robots), rng.random((robots, 1))
    start, end = rng.random((2, count, 2))[:, members]
    circle = np.hstack([np.cos(2 * np.pi * along), np.sin(2 * np.pi * along)])
    rings = 0.25 + start / 2 + rng.uniform(0.15, 0.4, (count, 1))[members] * circle
    lines = start + along * (np.round(1 - start) * 0.5 + end / 2 - start)
    points = np.where(rng.random((count, 1))[members] < 0.5, rings, lines)
    return points + rng.normal(0, rng.uniform(0, 0.04), (robots, 2))


def _field(rng: np.random.Generator, robots: int) -> np.ndarray:
    """A crowd that fills a square or a disc: evenly, or thinned by smooth random waves."""
    points = rng.random((3 * robots + 8, 2))
    waves = np.cos(points @ rng.normal(0, 7, (2, 6)) + rng.uniform(0, 2 * np.pi, 6)).sum(axis=1)
    outside = np.linalg.norm(points - 0.5, axis=1) > rng.uniform(0.45, 0.9)
    appeal = rng.uniform(0, 0.5) * waves - 10 * outside + rng.gumbel(size=len(points))
    return points[np.argsort(-appeal)[:robots]]
