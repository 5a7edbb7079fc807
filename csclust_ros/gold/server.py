"""The server's side: summaries become a model. Its time is linear in the number of clusterlets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from csclust_ros.gold.cells import BLOCK, cut, in_order_met, k_means, nearest, renumbered
from csclust_ros.gold.columns import factors
from csclust_ros.gold.merging import into_pieces, separate_groups, ward
from csclust_ros.gold.mixture import Mixture, fit_mixture
from csclust_ros.gold.model import Model
from csclust_ros.gold.remc import best_remc, remc
from csclust_ros.gold.summary import Clusterlets, Summary, pooled

MAX_DIMENSIONS = 40
MAX_UNMERGED = 2048  # more clusterlets than this are first merged into MERGED
MERGED = 768
STARTS = 6
MAX_GRAINS = 100  # a column's scale, in deviations of the median clusterlet
# A clusterlet is blurred if it has BLURRED times the variance of SHARP_SHARE of the rows it covers.
BLURRED, SHARP_SHARE = 9.0, 0.2


@dataclass(frozen=True, slots=True)
class _Found:
    leaves: np.ndarray  # (m,) of each clusterlet
    clusters: np.ndarray  # (leaves,)
    levels: np.ndarray  # (levels, leaves)
    mixture: Mixture


def fit_model(
    summaries: Sequence[Summary], method: str, clusters: int | None, rng: np.random.Generator
) -> Model:
    """There are fewer than `clusters` clusters if the summaries do not hold as many."""
    raw, metric = pooled(summaries), summaries[0].metric
    owners = np.repeat(np.arange(len(summaries)), [len(summary.counts) for summary in summaries])
    blurred = np.zeros(len(raw), bool) if method == "paper" else _blurred(raw, metric, rng)
    raw, aside, owners = raw[~blurred], raw[blurred], renumbered(owners[~blurred])
    origin = np.median(raw.means, axis=0)
    scale = factors(np.ptp(raw.means, axis=0) if method == "paper" else _spreads(raw), metric)
    lets = Clusterlets(raw.counts, (raw.means - origin) * scale, raw.variances * scale**2)
    axes = _principal_axes(lets)
    if len(axes):
        lets = Clusterlets(lets.counts, lets.means @ axes.T, lets.variances @ (axes**2).T)
    if len(lets) > MAX_UNMERGED:
        cells = renumbered(cut(lets.means, MERGED, rng))
        raw, lets = raw.merged(cells), lets.merged(cells)
        owners = np.zeros(len(lets), np.int64)

    found = _paper(lets, clusters, rng) if method == "paper" else _mix(lets, owners, clusters, rng)
    described = _described(raw, found.clusters[found.leaves], aside, scale)
    order = np.argsort(-described.counts, kind="stable")
    labels = order.argsort()[found.clusters]
    # So that a level that holds the clusters themselves numbers them as they are numbered.
    levels = [in_order_met(level, np.argsort(labels)) for level in found.levels]
    gaussians = order[: len(found.mixture.means)]
    return Model(
        summaries[0].columns,
        described.counts[order],
        described.means[order],
        np.sqrt(described.variances[order]),
        origin,
        scale,
        axes,
        found.mixture.means[gaussians],
        found.mixture.covariances[gaussians],
        lets.merged(found.leaves).means,
        labels,
        np.array(levels),
    )


def _described(
    lets: Clusterlets, labels: np.ndarray, aside: Clusterlets, scale: np.ndarray
) -> Clusterlets:
    """The clusters, with those clusterlets set `aside` that turn out to fit inside one."""
    theirs = labels[nearest(aside.means * scale, lets.means * scale)]
    fit = aside.variances @ scale**2 <= 2 * lets.merged(labels).variances[theirs] @ scale**2
    return (lets + aside[fit]).merged(np.r_[labels, theirs[fit]])


def _mix(
    lets: Clusterlets, owners: np.ndarray, clusters: int | None, rng: np.random.Generator
) -> _Found:
    pieces = into_pieces(lets, rng)
    if clusters is None:
        starts = [separate_groups(lets, pieces)]
    else:
        clusters = min(clusters, pieces.max() + 1)
        starts = [ward(lets.merged(pieces))[clusters][pieces]]
        starts += [k_means(lets.means, lets.counts, clusters, 1, rng) for _ in range(STARTS)]
    fits = (fit_mixture(lets, owners, start) for start in starts)
    fit = max(fits, key=lambda fit: (len(np.unique(fit.labels)), fit.likelihood))
    used, labels = np.unique(fit.labels, return_inverse=True)

    _, firsts, pieces = np.unique(
        labels * len(lets) + pieces, return_index=True, return_inverse=True
    )
    tree, k = ward(lets.merged(pieces), labels[firsts]), len(used)
    coarser = (max(2, -(-k // 2**halvings)) for halvings in range(1, k.bit_length()))
    sizes = sorted({min(size, len(firsts)) for size in (4 * k, 2 * k, k, *coarser)}, reverse=True)
    one_of_each = np.unique(tree[sizes[0]], return_index=True)[1]
    mixture = fit.mixture
    return _Found(
        tree[sizes[0]][pieces],
        labels[firsts][one_of_each],
        np.array([tree[size][one_of_each] for size in sizes]),
        Mixture(mixture.shares[used], mixture.means[used], mixture.covariances[used]),
    )


def _paper(lets: Clusterlets, clusters: int | None, rng: np.random.Generator) -> _Found:
    from csclust_ros.gold.learning import mcpl  # numba is slow to import

    codes, distinct = mcpl(lets.means, rng), len(np.unique(lets.means, axis=0))
    if clusters is not None:
        labels = remc(codes, lets, min(clusters, distinct), rng)
    elif separate_groups(lets, into_pieces(lets, rng)).any():
        labels = best_remc(codes, lets, distinct, rng)
    else:  # which no silhouette can tell
        labels = np.zeros(len(lets), np.int64)
    return _Found(np.arange(len(lets)), labels, codes, Mixture(*np.empty((3, 0))))


def _spreads(lets: Clusterlets) -> np.ndarray:
    """The columns' deviations (d,), capped so that a few distant rows do not flatten the rest."""
    deviations, grains = np.sqrt([lets.whole().variances[0], np.median(lets.variances, axis=0)])
    return np.where(
        grains > deviations / 1e12, np.minimum(deviations, MAX_GRAINS * grains), deviations
    )


def _principal_axes(lets: Clusterlets) -> np.ndarray:
    """The leading axes (p, d), or none if d is small enough."""
    if lets.means.shape[1] <= MAX_DIMENSIONS:
        return np.empty((0, lets.means.shape[1]))
    offsets = lets.means - lets.whole().means
    vectors = np.linalg.eigh((offsets.T * lets.counts) @ offsets)[1]
    return vectors.T[::-1][:MAX_DIMENSIONS]


def _blurred(lets: Clusterlets, metric: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Which clusterlets (m,) are far wider than those they cover.

    A small client has to lump rows of different clusters together, which would bridge them.
    """
    scale = factors(_spreads(lets), metric)
    points, widths = lets.means * scale, lets.variances @ scale**2
    sample, blurred = rng.permutation(len(lets))[:MERGED], np.zeros(len(lets), bool)
    suspects = np.flatnonzero(widths > BLURRED * np.quantile(widths, SHARP_SHARE / 4))
    for wide in np.array_split(suspects, len(suspects) // BLOCK + 1):
        covered = cdist(points[wide], points[sample], "sqeuclidean") <= 4 * widths[wide, None]
        sharper = (covered & (BLURRED * widths[sample] < widths[wide, None])) @ lets.counts[sample]
        blurred[wide] = sharper > np.maximum(
            SHARP_SHARE * (covered @ lets.counts[sample]), lets.counts[wide]
        )
    return blurred
