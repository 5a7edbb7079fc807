"""Spots: many small, tight groups of points, with empty space between them.

A spot is either an object, or one observation that was repeated with a little noise. Objects keep
their distance from each other or are spread evenly, and each is a cluster. Repeated observations
lie as any sample does, thick in some places and thin in others, and each counts as one row.
"""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from csclust_ros.gold.cells import MAX_CELLS, SAMPLE, cut, nearest, renumbered
from csclust_ros.gold.merging import are_apart, into_pieces, separate_groups
from csclust_ros.gold.summary import Clusterlets

MANY_SPOTS = 16  # fewer are ordinary clusters: their layout tells nothing
MAX_SPOTS = 10_000
PROBES = 256  # points whose neighbours are counted
RADII_PER_SHELL, SHELL = 3, 1.5  # a shell reaches from a radius to 1.5 times that
RADII = 240  # which span 14 powers of ten
# Of a point's neighbours up to a shell's outside, the share in the shell. An even spread has 0.55
# there on a plane and 0.33 on a line.
EMPTY_SHELL = 0.17
IN_COMPANY = 0.8  # the share of points that must have a neighbour within a spot's radius
CLOSE = 0.25  # of the median volume that a spot has to itself: 16 % of random points have less
FEW_CLOSE = 0.01
NEIGHBOURS = 4
# Times the median gap, which nine in ten gaps stay under: in a lattice, and among spaced objects.
REGULAR, SPACED = 1.5, 2.0
# The deviation of the logarithm of density is 0.6 for an even spread, and 1.15 for a bell.
UNEVEN, CHANCE = 0.8, 1.3  # the second, over the root of their number, is added for few points
EMPTY_VOLUMES = 25  # of a spot's own, between two groups of spots
SPOTS_IN_A_GROUP = 8
SPOT_RADII = 3.0  # a spot's reach, in root mean square distances from its centre
UNLIKE = 1.5  # large groups' radius over small ones': 1.2 among objects, 1.7 up for merged repeats


def spot_radius(points: np.ndarray, least: float, rng: np.random.Generator) -> float | None:
    """The least radius beyond which the points' neighbours stop growing in number, if there is one.

    It must leave at least `least` spots.
    """
    sample = points[rng.choice(len(points), min(len(points), SAMPLE), replace=False)]
    squares = cdist(sample[:PROBES], sample, "sqeuclidean")
    if not (widest := squares.max()) > 0:
        return None
    ratio = SHELL ** (1 / RADII_PER_SHELL)
    with np.errstate(divide="ignore"):
        rings = np.log((squares / widest).astype(np.float32)) / np.float32(2 * np.log(ratio))
    rings = (rings + RADII).clip(0, RADII).astype(np.int32)
    within = np.cumsum([np.bincount(own, minlength=RADII + 1) for own in rings], axis=1)
    inner, outer = within[:, :-RADII_PER_SHELL], within[:, RADII_PER_SHELL:]
    shells = (1 - inner / outer).mean(axis=0)
    fits = ((inner > 1).mean(axis=0) >= IN_COMPANY) & (
        len(sample) * (1 / inner).mean(axis=0) > least
    )
    empty = fits & (shells < EMPTY_SHELL / (1 if points.shape[1] > 1 else 2))
    if not empty.any():
        return None
    first = int(empty.argmax())
    run = shells[first : first + np.argmin(np.r_[empty[first:], False])]
    return float(widest**0.5 * ratio ** (first + np.argmax(run <= run.min() + 0.01) + 2 - RADII))


def find_spots(points: np.ndarray, radius: float) -> np.ndarray | None:
    """Labels (n,), unless there are over MAX_SPOTS. Each spot is a ball round its points' mean."""
    tree, centres = KDTree(points, balanced_tree=False), list[np.ndarray]()
    taken = np.zeros(len(points), bool)
    for seed in range(len(points)):
        if taken[seed]:
            continue
        centre = points[seed]
        for _ in range(3):
            ball = tree.query_ball_point(centre, radius) or [seed]
            centre = points[ball].mean(axis=0)
        if 2 * taken[ball].sum() < len(ball):  # or else the seed is a stray of an earlier spot
            centres.append(centre)
        taken[ball] = True
        if len(centres) > MAX_SPOTS:
            return None
    if points.shape[1] > 8:  # where a tree is no faster
        return renumbered(nearest(points, np.array(centres)))
    return renumbered(KDTree(centres).query(points)[1])


def are_repeats(centres: np.ndarray, radius: float, rng: np.random.Generator) -> bool:
    """Whether spots at these centres (m, d) are a sample of larger clusters, and not objects."""
    return _are_a_sample(_wider_than(centres, radius), radius, rng)


def are_blurred_repeats(lets: Clusterlets, groups: np.ndarray, rng: np.random.Generator) -> bool:
    """Whether the groups (m,) are repeats whose spots noise has blurred, and the closest merged.

    Merging spaces them as evenly as objects are. But objects have one size, or else stand apart.
    """
    if len(found := lets.merged(groups)) < MANY_SPOTS:
        return False
    small, middle, large = np.quantile(found.variances.sum(axis=1), (0.1, 0.5, 0.9)) ** 0.5
    if _are_a_sample(_wider_than(found.means, SPOT_RADII * middle), np.inf, rng):
        return True
    are_objects = large < UNLIKE * small or are_apart(lets, groups)
    return not are_objects and _lie_in_groups(found.means, rng)


def _wider_than(centres: np.ndarray, radius: float) -> np.ndarray:
    """The columns in which spots of this radius differ."""
    return centres[:, np.ptp(centres, axis=0) > 2 * radius]


def _are_a_sample(centres: np.ndarray, merged_within: float, rng: np.random.Generator) -> bool:
    if len(centres) < MANY_SPOTS or not centres.size or keep_their_distance(centres, merged_within):
        return False
    return is_uneven(centres) or _lie_in_groups(centres, rng)


def _lie_in_groups(centres: np.ndarray, rng: np.random.Generator) -> bool:
    groups = groups_of(centres, rng)
    if not 1 < groups.max() + 1 <= len(centres) / SPOTS_IN_A_GROUP:
        return False
    first = groups == 0
    gap = KDTree(centres[first]).query(centres[~first])[0].min()
    return bool((gap / np.median(gaps(centres, 1))) ** centres.shape[1] > EMPTY_VOLUMES)


def groups_of(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Labels (n,) of the separate groups among points that each count as one row."""
    cells = renumbered(cut(points, min(len(points) // 3, MAX_CELLS), rng))
    lets = Clusterlets.of(points).merged(cells)
    return separate_groups(lets, into_pieces(lets, rng))[0][cells]


def keep_their_distance(points: np.ndarray, radius: float = 0.0) -> bool:
    """Whether hardly any of points (n, d) is as close to another as some random points would be.

    Those within `radius` would have been one spot, so there only a regular spacing is evidence.
    """
    nearest_gaps = gaps(points, 1)
    usual = np.median(nearest_gaps)
    close = CLOSE ** (1 / points.shape[1]) * usual
    is_evident = np.quantile(nearest_gaps, 0.9) < (SPACED if close > radius else REGULAR) * usual
    return bool(is_evident and (nearest_gaps < close).mean() < FEW_CLOSE)


def is_uneven(points: np.ndarray) -> bool:
    """In more than three dimensions, the edges of an even spread make it seem uneven too."""
    volumes = points.shape[1] * np.log(gaps(points, NEIGHBOURS).clip(1e-300))
    return bool(points.shape[1] <= 3 and volumes.std() > UNEVEN + CHANCE / len(points) ** 0.5)


def gaps(points: np.ndarray, neighbour: int) -> np.ndarray:
    """From some of the points, the distance to that neighbour: 1 is the nearest."""
    probes = points[:: len(points) // (4 * PROBES) + 1]
    return KDTree(points).query(probes, [min(neighbour + 1, len(points))])[0][:, 0]
