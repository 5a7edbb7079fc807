"""The server's side of spots: clusterlets that are objects, or that are repeats of single rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from csclust_ros.gold import spots
from csclust_ros.gold.cells import SAMPLE, members_of, nearest
from csclust_ros.gold.summary import Clusterlets

DRAWN_ROWS = 4  # at most, that stand for one clusterlet
COVER = 2.0  # [radii] within which a wide clusterlet may hold objects
STRAY_SHARE = 0.1  # of the rows, that may be in wide clusterlets with no object in them
SHARPER = 5.0  # times the usual radius, that a client's objects must be under to be in doubt
SPACING = 6.0  # [radii] between objects; the cells of one cluster are about two apart


@dataclass(frozen=True, slots=True, eq=False)
class Spots:
    tight: np.ndarray  # (m,) whether a clusterlet is in a spot; the others lump several together
    labels: np.ndarray  # (tight,)
    are_repeats: bool

    def __len__(self) -> int:
        return int(self.labels.max()) + 1


def spots_of(lets: Clusterlets, least: float, rng: np.random.Generator) -> Spots | None:
    """If they lie in more than `least` spots."""
    # Whole clusterlets are chosen, so that each drawn row has its companions.
    chosen = rng.permutation(len(lets))[
        : SAMPLE if lets.counts.mean() < 2 else SAMPLE // DRAWN_ROWS
    ]
    radii = np.sqrt(lets.variances.sum(axis=1))
    drawn = chosen.repeat(lets.counts[chosen].clip(1, DRAWN_ROWS).astype(int))
    noise = np.sqrt(lets.variances[drawn]) * rng.standard_normal(lets.means[drawn].shape)
    radius = spots.spot_radius(lets.means[drawn] + noise, least, rng)
    if radius is None or not (tight := radii <= radius / 2).any():
        return None
    if (labels := spots.find_spots(lets.means[tight], radius)) is None:
        return None
    centres = lets[tight].merged(labels).means
    gaps = KDTree(centres).query(lets.means[~tight])[0]
    strays = lets.counts[~tight][gaps > COVER * radii[~tight]].sum()
    if len(centres) <= least or strays > STRAY_SHARE * lets.counts.sum():
        return None
    return Spots(tight, labels, spots.are_repeats(centres, radius, rng))


def outvoted(lets: Clusterlets, owners: np.ndarray) -> np.ndarray:
    """Which clusterlets (m,) one client took for objects, where most found a sample of a cluster.

    A few dozen landmarks are now and then as evenly spaced as objects. Among many clients some are
    sure to see that, and each of their outlying landmarks would become a cluster.
    """
    radii, doubtful = np.sqrt(lets.variances.sum(axis=1)), np.zeros(len(lets), bool)
    clients = members_of(owners)
    typical = [np.median(radii[own]) for own in clients]
    usual = sorted(typical)[len(clients) // 4]  # so that three in four clients must disagree
    for own, radius in zip(clients, typical, strict=True):
        if len(own) >= spots.MANY_SPOTS and SHARPER * radius < usual:
            doubtful[own] = np.median(spots.gaps(lets.means[own], 1)) > SPACING * radius
    if doubtful.any():  # objects that stand clear of the others' clusters are still objects
        wide = np.flatnonzero(~doubtful & (radii >= usual))
        beside = wide[nearest(lets.means[doubtful], lets.means[wide])]
        offsets = np.linalg.norm(lets.means[doubtful] - lets.means[beside], axis=1)
        doubtful[doubtful] = offsets <= SPACING * radii[beside]
    return doubtful
