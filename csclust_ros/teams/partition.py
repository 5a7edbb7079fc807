"""A given number of coalitions: k-means of the roster's points."""

from __future__ import annotations

import numpy as np

from csclust_ros.decoding.kmeans import Cloud
from csclust_ros.protocol.table import distances
from csclust_ros.teams.groups import means, nearest_labels

WORTH_CHANGING = 0.97  # a new partition replaces the last only below this share of its cost
LLOYD_STEPS = 30  # enough for a thousand points to settle
REFITTING_STEPS = 5  # the centres move by only a part of the blur
BLUR_RING = 1.5**0.5 * np.array([(1, 0), (0, 1), (-1, 0), (0, -1)])  # with an offset's variance


def share_out(
    points: np.ndarray, current: np.ndarray, count: int, rng: np.random.Generator
) -> np.ndarray:
    """`count` labels for points (n, 2), or one for each place if there are no more places.

    They are the `current` (n,) coalitions, moved with the robots, unless others are clearly better.
    """
    places, labels = np.unique(points, axis=0, return_inverse=True)
    if len(places) <= count:
        return labels.ravel()
    unit = (points - points.min(axis=0)) / np.ptp(points, axis=0).max()
    cloud = Cloud(unit[None, :, 0], unit[None, :, 1], np.full((1, len(unit)), 1 / len(unit)))
    best = cloud.lloyd(cloud.best_centres(count, rng), LLOYD_STEPS).centres
    ids, members = np.unique(current[current >= 0], return_inverse=True)
    if len(ids) == count:
        followed = cloud.lloyd(means(unit[current >= 0], members)[None], LLOYD_STEPS)
        worth_it = cloud.cost(best) <= WORTH_CHANGING * cloud.cost(followed.centres)
        best = best if worth_it or not followed.shares.all() else followed.centres
    labels = nearest_labels(unit, best[0])
    while labels.max() + 1 < count:  # Lloyd's algorithm can leave a centre with no one
        gaps = np.linalg.norm(points - means(points, labels)[labels], axis=1)
        labels[gaps.argmax()] = labels.max() + 1
    return labels


def allow_for_blur(points: np.ndarray, centres: np.ndarray, blur: float) -> np.ndarray:
    """The centres, refitted to where the robots may truly be, since they will choose by that."""
    places, refitted = (points[:, None] + blur * BLUR_RING).reshape(-1, 2), centres
    for _ in range(REFITTING_STEPS):
        labels = distances(places, refitted).argmin(axis=1)
        if len(np.unique(labels)) < len(centres):
            return centres
        refitted = means(places, labels)
    return refitted
