"""The groups that robots stand in, when the number of coalitions is not given.

1. Robots that no chain of steps under the separation joins are separate groups, however few.
2. A chained part still splits into groups that are a separation apart and clearly distinct.
3. A scatter has no groups, and its caller shares it out evenly instead.

Each threshold leans towards the coalitions that the robots are in, so that none of them flickers.
"""

from __future__ import annotations

import numpy as np

from csclust_ros.protocol.table import distances
from csclust_ros.settings import MAX_CLUSTERS

FLEET_SHARE = 0.1  # of the longer side of the fleet's bounding box: the automatic separation
LEAST_BLURS = 6  # the blur pulls about one pair of neighbours in 1000 further apart than this
LOYALTY = 1.15  # the factor by which thresholds lean
BANDWIDTH = 0.22  # [separations] of the density whose peaks seed the groups within a part
MAX_PEAKS = 2 * MAX_CLUSTERS  # merging takes time with the cube of their number
PEAK_RADIUS = 0.5  # [separations] within which a peak is the densest robot
# The contrast of two groups is their distance in units of their own deviation.
LEAST_CONTRAST = 2.8  # the halves of one bell-shaped group have 2.65
# Among few robots chance makes more: the first, plus the second over the root of the smaller size.
CHANCE_CONTRAST = 2.0, 6.0
LEAST_DEVIATION = 0.15  # [separations] or the columns of a parking grid would look very tight
LEAST_SCATTER = 10  # [robots] fewer are taken as they stand
SCATTER_COALITIONS = 4
EVEN_DEVIATION = 2.5  # [separations] an even spread over the bounding box has 2.9, and a bell 2
RANDOM_SPACING = 0.42  # geometric mean of the way to the nearest of random points, at density 1
SNUG, SNUG_SHARE = 1 / 3, 0.75  # so many robots, within so many separations of a shared centre
BUNCHED = 0.82  # robots that stand at under this share of the random spacing are in groups
CHANCE_BUNCHING = 0.5  # what chance takes off that share, over the root of their number


def automatic_separation(points: np.ndarray, blur: float, detour: float) -> float:
    """Walls make the fleet wider by the mean `detour` between its robots."""
    return max(FLEET_SHARE * (float(np.ptp(points, axis=0).max()) + detour), LEAST_BLURS * blur)


def find_groups(
    points: np.ndarray, current: np.ndarray, lengths: np.ndarray, separation: float
) -> np.ndarray:
    """A label for each of points (n, 2), with paths of `lengths` (n, n) between them.

    `current` (n,) are their coalitions, or negative.
    """
    labels = chained_parts(lengths, current, separation)
    for part in range(labels.max() + 1):
        rows = np.flatnonzero(labels == part)
        if np.ptp(points[rows], axis=0).max() > separation:
            within = lengths[np.ix_(rows, rows)] / separation
            split = _split(points[rows] / separation, current[rows], within)
            if labels.max() + split.max() < MAX_CLUSTERS:
                labels[rows[split > 0]] = labels.max() + split[split > 0]
    return labels


def chained_parts(lengths: np.ndarray, current: np.ndarray, separation: float) -> np.ndarray:
    """Prim's spanning tree, cut at its steps over the separation: at most the 63 longest."""
    lengths = lengths / _leaning(current)
    reach, parent = lengths[0].copy(), np.zeros(len(lengths), int)
    outside, steps = np.arange(len(lengths)) > 0, []
    while outside.any():
        row = int(np.where(outside, reach, np.inf).argmin())
        steps.append((row, parent[row], reach[row]))
        outside[row] = False
        parent[lengths[row] < reach] = row
        reach = np.minimum(reach, lengths[row])
    cut = max([separation, *sorted(length for *_, length in steps)[: -(MAX_CLUSTERS - 1)]])
    labels = np.zeros(len(lengths), int)
    for row, joined_to, length in steps:
        labels[row] = labels.max() + 1 if length > cut else labels[joined_to]
    return labels


def beyond_gaps(
    points: np.ndarray, labels: np.ndarray, rivals: np.ndarray, separation: float
) -> np.ndarray:
    """Which points have no member of their rival group, one label for each, within a separation."""
    near = distances(points, points) <= separation
    return ~(near & (labels == rivals[:, None])).any(axis=1)


def is_scatter(points: np.ndarray, labels: np.ndarray, separation: float, lean: float) -> bool:
    """Whether these are many groups, or a wide one, of robots that stand no closer than by chance.

    `lean` is above 1 if the fleet was a scatter last time, and below 1 if it was not.
    """
    sizes = np.bincount(labels)
    wide = points[labels == sizes.argmax()].std(axis=0).max() * lean > EVEN_DEVIATION * separation
    if len(points) < LEAST_SCATTER or not (wide or len(sizes) > SCATTER_COALITIONS):
        return False
    radii = np.linalg.norm(points - means(points, labels)[labels], axis=1)
    if np.mean((sizes[labels] > 1) & (radii * lean < SNUG * separation)) > SNUG_SHARE:
        return False
    # The rectangle with the points' variances. A line of robots counts as a narrow strip.
    sides = np.sqrt(12 * np.abs(np.linalg.eigvalsh(np.cov(points.T)))).clip(2 * separation)
    by_chance = RANDOM_SPACING * np.sqrt(sides.prod() / len(points))
    nearest = np.partition(distances(points, points), 1, axis=1)[:, 1]
    spacing = np.exp(np.log(nearest.clip(by_chance / 100)).mean())
    return bool(spacing * lean > (BUNCHED - CHANCE_BUNCHING / np.sqrt(len(points))) * by_chance)


def means(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Of labels 0, 1, ..., none of which is unused."""
    sums = np.stack([np.bincount(labels, axis) for axis in points.T], axis=1)
    return sums / np.bincount(labels)[:, None]


def nearest_labels(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """Labels 0, 1, ... by the nearest centre, skipping the centres that no point is nearest to."""
    return np.unique(distances(points, centres).argmin(axis=1), return_inverse=True)[1]


def _split(points: np.ndarray, current: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Of points in separations: a cell round each peak, merged until all are distinct."""
    density = np.exp(-0.5 * np.minimum(lengths / BANDWIDTH, 9) ** 2).sum(axis=1)
    peaks = np.where(lengths < PEAK_RADIUS, density, 0).argmax(axis=1) == np.arange(len(points))
    seeds = np.flatnonzero(peaks)[np.argsort(-density[peaks])[:MAX_PEAKS]]
    labels = np.unique(lengths[:, seeds].argmin(axis=1), return_inverse=True)[1]
    detours = lengths - distances(points, points)
    while (pair := _cheapest_merger(points, labels, current, detours)) is not None:
        labels[labels == pair[1]] = pair[0]
        labels = np.unique(labels, return_inverse=True)[1]
    return labels


def _cheapest_merger(
    points: np.ndarray, labels: np.ndarray, current: np.ndarray, detours: np.ndarray
) -> tuple[int, int] | None:
    """Of the pairs of cells that are not distinct, the one that Ward's method would merge."""
    centres, sizes = means(points, labels), np.bincount(labels)
    offsets = points - centres[labels]
    shapes = means(offsets[:, [0, 0, 1, 1]] * offsets[:, [0, 1, 0, 1]], labels).reshape(-1, 2, 2)
    first, second = np.triu_indices(len(centres), 1)
    ways = centres[second] - centres[first]
    lengths = np.linalg.norm(ways, axis=1).clip(1e-9)
    variances = np.einsum("pi,pij,pj->p", ways, shapes[first] + shapes[second], ways) / 2
    deviations = np.maximum(np.sqrt(np.abs(variances)) / lengths, LEAST_DEVIATION)
    middles = distances(centres, points).argmin(axis=1)
    lengths = lengths + detours[middles[first], middles[second]]
    contrasts, lean = lengths / deviations, _leaning(current[middles])[first, second]
    smaller = np.minimum(sizes[first], sizes[second])
    needed = np.maximum(LEAST_CONTRAST, CHANCE_CONTRAST[0] + CHANCE_CONTRAST[1] / np.sqrt(smaller))
    indistinct = np.flatnonzero(np.minimum(lengths, contrasts / needed) < lean)
    if not len(indistinct):
        return None
    pair = indistinct[(lengths**2 / (1 / sizes[first] + 1 / sizes[second]))[indistinct].argmin()]
    return first[pair], second[pair]


def _leaning(current: np.ndarray) -> np.ndarray:
    """For each pair (n, n): above 1 within a coalition, below 1 between two, and 1 if unknown."""
    known = (current[:, None] >= 0) & (current >= 0)
    return np.where(known, np.where(current[:, None] == current, LOYALTY, 1 / LOYALTY), 1.0)
