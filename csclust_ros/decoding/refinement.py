"""The costly steps that only a proposer takes: fit the density to the sketch, undo the blur."""

from __future__ import annotations

import numpy as np

from csclust_ros.decoding.grid import Grid

SKETCH_NOISE = 0.004  # rounding and the grid's own error, in each number of a sketch
NEWTON_STEPS = 15
DEBLUR_STEPS = 5


def fit_to_sketch(log_prior: np.ndarray, atoms: np.ndarray, sketch: np.ndarray) -> np.ndarray:
    """The density (cells,) nearest the prior, in relative entropy, that gives this sketch.

    It has the form prior * exp(tilt @ atoms). The tilt minimises a convex dual by Newton's method.
    """
    atoms = atoms.astype(np.float64)
    ridge = SKETCH_NOISE**2

    def dual(tilt: np.ndarray) -> tuple[float, np.ndarray]:
        logits = log_prior + tilt @ atoms
        weights = np.exp(np.maximum(logits - logits.max(), -40))
        value = np.log(weights.sum()) + logits.max() - tilt @ (sketch - ridge * tilt / 2)
        return value, weights / weights.sum()

    tilt = np.zeros(len(sketch))
    value, density = dual(tilt)
    for _ in range(NEWTON_STEPS):
        seen = atoms @ density
        gradient = seen - sketch + ridge * tilt
        spread = (atoms - seen[:, None]) * np.sqrt(density)
        step = np.linalg.solve(spread @ spread.T + ridge * np.eye(len(tilt)), gradient)
        if gradient @ step < 1e-4:
            break
        while dual(tilt - step)[0] > value:
            step /= 2
        tilt -= step
        value, density = dual(tilt)
    return density.astype(np.float32)


def deblur(grid: Grid, density: np.ndarray, mean_radius: float) -> np.ndarray:
    """Richardson-Lucy steps on a density (nx, ny), against a Gaussian of the blur's variance."""
    width = mean_radius * np.sqrt(3) / 2
    sharp = density
    for _ in range(DEBLUR_STEPS if width else 0):
        sharp = sharp * grid.smooth(density / (grid.smooth(sharp, width) + 1e-12), width)
    return sharp / sharp.sum()
