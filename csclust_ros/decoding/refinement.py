"""The costly steps that only a proposer takes: fit the density to the sketch, undo the blur."""

from __future__ import annotations

import numpy as np

from csclust_ros.decoding.grid import Grid

NOISE_LEVELS = (0.03, 0.012, 0.005)  # assumed in each number of a sketch, from loose to tight
NEWTON_STEPS = 12
DEBLUR_STEPS = 5
MIXTURE_STEPS = 4


def fit_to_sketch(log_prior: np.ndarray, atoms: np.ndarray, sketch: np.ndarray) -> np.ndarray:
    """The density (cells,) nearest the prior, in relative entropy, that explains this sketch.

    No density may give the sketch exactly, since momentum can weigh a robot below zero. So the fit
    tightens by levels, and stops at the last one that the sketch allows.
    """
    atoms, tilt = atoms.astype(np.float64), np.zeros(len(sketch))
    density = np.exp(log_prior)
    for noise in NOISE_LEVELS:
        tilt, tighter = _tilt(log_prior, atoms, sketch, noise**2, tilt)
        if np.mean((atoms @ tighter - sketch) ** 2) > noise**2:
            break
        density = tighter
    return density.astype(np.float32)


def _tilt(
    log_prior: np.ndarray, atoms: np.ndarray, sketch: np.ndarray, ridge: float, tilt: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Newton's method on the convex dual, whose densities are prior * exp(tilt @ atoms)."""

    def dual(tilt: np.ndarray) -> tuple[float, np.ndarray]:
        logits = log_prior + tilt @ atoms
        weights = np.exp(np.maximum(logits - logits.max(), -40))
        value = np.log(weights.sum()) + logits.max() - tilt @ (sketch - ridge * tilt / 2)
        return value, weights / weights.sum()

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
        tilt = tilt - step
        value, density = dual(tilt)
    return tilt, density


def deblur(grid: Grid, density: np.ndarray, mean_radius: float) -> np.ndarray:
    """Richardson-Lucy steps on a density (nx, ny), against a Gaussian of the blur's variance."""
    width = mean_radius * np.sqrt(3) / 2
    sharp = density
    for _ in range(DEBLUR_STEPS if width else 0):
        sharp = sharp * grid.smooth(density / (grid.smooth(sharp, width) + 1e-12), width)
    return sharp / sharp.sum()


def mixture_means(points: np.ndarray, mass: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """A few EM steps of a Gaussian mixture on weighted points (cells, 2), from centres (k, 2).

    Where groups overlap, k-means cuts off their tails and so pushes their centres apart.
    """
    offsets = points - centres[:, None]
    belonging = np.eye(len(centres))[:, (offsets**2).sum(axis=2).argmin(axis=0)]
    for _ in range(MIXTURE_STEPS):
        weights = belonging * mass + 1e-15
        shares = weights.sum(axis=1)
        weights /= shares[:, None]
        centres = weights @ points
        offsets = points - centres[:, None]
        shapes = (weights[..., None] * offsets).transpose(0, 2, 1) @ offsets + 1e-5 * np.eye(2)
        fit = -0.5 * (offsets @ np.linalg.inv(shapes) * offsets).sum(axis=2)
        fit += (np.log(shares) - 0.5 * np.log(np.linalg.det(shapes)))[:, None]
        belonging = np.exp(np.maximum(fit - fit.max(axis=0), -40))
        belonging /= belonging.sum(axis=0)
    return centres
