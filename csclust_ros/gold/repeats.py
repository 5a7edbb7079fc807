"""Rows that are the same: one observation made again, or values that were rounded alike."""

from __future__ import annotations

import numpy as np

from csclust_ros.gold.cells import SAMPLE

MIXER = np.uint64(0x9E3779B97F4A7C15)  # odd, with well-spread bits


def distinct_rows(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row (m,) of each kind, in order, and each row's kind (n,).

    By a 64-bit hash, since sorting whole rows would take longer than all else that a client does.
    """
    keys = np.zeros(len(rows), np.uint64)
    for column in rows.T:
        keys = (keys ^ (column + 0.0).view(np.uint64)) * MIXER  # adding 0.0 makes -0.0 the same
        keys ^= keys >> np.uint64(32)
    ordered = np.sort(keys)
    if (ordered[1:] != ordered[:-1]).all():
        return np.arange(len(rows)), np.arange(len(rows))
    _, firsts, kinds = np.unique(keys, return_index=True, return_inverse=True)
    return np.sort(firsts), firsts.argsort().argsort()[kinds]


def rounding_steps(rows: np.ndarray) -> np.ndarray:
    """For each column (d,), the step of its values if most neighbours are one step apart, or 0."""
    gaps = np.diff(np.sort(rows[:: len(rows) // SAMPLE + 1], axis=0), axis=0)
    steps = np.zeros(rows.shape[1])
    for column, own in enumerate(gaps.T):
        if len(own := own[own > 0]) > 1 and np.median(own) <= 1.01 * own.min():
            steps[column] = own.min()
    return steps
