"""The server's side: summaries become a model. Its time is linear in the number of clusterlets."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from csclust_ros.errors import InputError
from csclust_ros.gold.cells import (
    BLOCK,
    cut,
    in_order_met,
    into_cells,
    k_means,
    members_of,
    nearest,
    renumbered,
)
from csclust_ros.gold.columns import factors
from csclust_ros.gold.merging import MAX_GAUSSIANS, are_apart, into_pieces, separate_groups, ward
from csclust_ros.gold.mixture import Fit, Mixture, fit_mixture
from csclust_ros.gold.model import Model
from csclust_ros.gold.objects import outvoted, spots_of
from csclust_ros.gold.remc import MAX_FOUND, best_remc, remc
from csclust_ros.gold.repeats import distinct_rows
from csclust_ros.gold.settings import MAX_GOLD_CLUSTERS, GoldSettings
from csclust_ros.gold.spots import MANY_SPOTS, are_blurred_repeats, groups_of
from csclust_ros.gold.summary import Clusterlets, Summary, pooled

MAX_DIMENSIONS = 40
MAX_UNMERGED = 2048  # more clusterlets than this are first merged into MERGED
MERGED = 768
STARTS = 6
MAX_GRAINS = 100  # a column's scale, in deviations of the median clusterlet
# A clusterlet is blurred if it has BLURRED times the variance of SHARP_SHARE of the rows it covers.
BLURRED, SHARP_SHARE = 9.0, 0.2
AS_FAR_APART = 0.97  # of the variance between clusters of one size
NO_MIXTURE = Mixture(*np.empty((3, 0)))


@dataclass(frozen=True, slots=True)
class _Found:
    leaves: np.ndarray  # (m,) of each clusterlet
    clusters: np.ndarray  # (leaves,)
    levels: np.ndarray  # (levels, leaves)
    mixture: Mixture = NO_MIXTURE
    is_capped: bool = False  # whether the summaries hold more clusters than can be found


@dataclass(frozen=True, slots=True)
class _Scale:
    origin: np.ndarray  # (d,)
    factors: np.ndarray  # (d,)
    axes: np.ndarray  # (p, d), or (0, d)

    @classmethod
    def of(cls, raw: Clusterlets, metric: np.ndarray, method: str) -> _Scale:
        spreads = np.ptp(raw.means, axis=0) if method == "paper" else _spreads(raw)
        plain = cls(np.median(raw.means, axis=0), factors(spreads, metric), np.empty((0, 0)))
        return cls(plain.origin, plain.factors, _principal_axes(plain(raw)))

    def __call__(self, raw: Clusterlets) -> Clusterlets:
        means, variances = (raw.means - self.origin) * self.factors, raw.variances * self.factors**2
        if len(self.axes):
            means, variances = means @ self.axes.T, variances @ (self.axes**2).T
        return Clusterlets(raw.counts, means, variances)


def fit_model(summaries: Sequence[Summary], settings: GoldSettings) -> tuple[Model, str]:
    """The model, and a warning if it has fewer clusters than were asked for or are there."""
    if not summaries:
        raise InputError("no client has min_count distinct rows, so there is nothing to cluster")
    raw, first, clusters = pooled(summaries), summaries[0], settings.clusters
    owners = np.repeat(np.arange(len(summaries)), [len(summary.counts) for summary in summaries])
    rng, scale = np.random.default_rng(settings.seed), _Scale.of(raw, first.metric, settings.method)
    aside, found = raw[np.zeros(len(raw), bool)], None
    if settings.method != "paper":
        raw, owners, objects = _by_spots(raw, owners, scale, clusters, rng)
        if objects is not None or (clusters or 0) > MAX_GAUSSIANS:
            found = _objects(scale(raw), objects, clusters, rng)
        else:
            used = ~outvoted(scale(raw), owners)
            used[used] = ~_blurred(raw[used], first.metric, rng)
            # Clients that hold the same rows send the same clusterlets, which is no more evidence.
            used &= np.isin(np.arange(len(raw)), distinct_rows(raw.means)[0])
            raw, aside, owners = raw[used], raw[~used], renumbered(owners[used])
            scale = _Scale.of(raw, first.metric, settings.method)
    if found is None:
        if len(raw) > MAX_UNMERGED:
            raw = raw.merged(renumbered(cut(scale(raw).means, MERGED, rng)))
            owners = np.zeros(len(raw), np.int64)
        is_paper, lets = settings.method == "paper", scale(raw)
        found = _paper(lets, clusters, rng) if is_paper else _mix(lets, owners, clusters, rng)
    model = _model(first.columns, raw, aside, scale, found)
    if found.is_capped:
        return model, f"the summaries may hold more clusters than the {len(model.counts)} found"
    fewer = f"the summaries hold only {len(model.counts)} of the {clusters} clusters"
    return model, fewer * (len(model.counts) < (clusters or 0))


def _by_spots(
    raw: Clusterlets,
    owners: np.ndarray,
    scale: _Scale,
    clusters: int | None,
    rng: np.random.Generator,
) -> tuple[Clusterlets, np.ndarray, np.ndarray | None]:
    """The clusterlets to go on with, their owners, and their objects (m,) if they are such."""
    are_rows = np.median(raw.counts) == 1  # as with min_count 1
    spots = spots_of(scale(raw), 1.5 if are_rows else MANY_SPOTS, rng)
    if spots and (len(spots) <= 2 * clusters if clusters else not spots.are_repeats):
        if len(spots) >= (clusters or 0):
            return raw[spots.tight], owners[spots.tight], spots.labels
    elif spots and spots.are_repeats:
        rows = Clusterlets.of(raw[spots.tight].merged(spots.labels).means)
        owners = np.r_[np.zeros(len(rows), np.int64), owners[~spots.tight]]
        raw = rows + raw[~spots.tight]
    if (clusters or 0) > MAX_GAUSSIANS or np.median(raw.counts) > 1:
        return raw, owners, None
    # Single rows have no spread to go by, so they are first cut into cells as a client would.
    lets, labels = scale(raw), np.zeros(len(raw), np.int64)
    for rows_of_one in members_of(owners):
        labels[rows_of_one] = labels.max() + 1 + into_cells(lets.means[rows_of_one], rng)
    _, firsts, labels = np.unique(labels, return_index=True, return_inverse=True)
    return raw.merged(labels), owners[firsts], None


def _objects(
    lets: Clusterlets, objects: np.ndarray | None, clusters: int | None, rng: np.random.Generator
) -> _Found:
    """Too many clusters for a mixture. A row goes to the nearest."""
    from scipy.cluster.hierarchy import fcluster, linkage

    labels = np.arange(len(lets)) if objects is None else objects
    groups, most = lets.merged(labels), clusters or MAX_GOLD_CLUSTERS
    if len(groups) > most:
        labels = k_means(groups.means, groups.counts, most, 1, rng)[labels]
    centres = lets.merged(labels).means
    levels = [np.arange(len(centres))]
    tree = linkage(centres, "ward") if len(centres) > 2 else None
    while (count := levels[-1].max() + 1) > 2:
        levels.append(fcluster(tree, (count + 1) // 2, "maxclust") - 1)
    is_capped = clusters is None and len(groups) > most
    return _Found(labels, levels[0], np.array(levels), is_capped=is_capped)


def _model(
    columns: tuple[str, ...], raw: Clusterlets, aside: Clusterlets, scale: _Scale, found: _Found
) -> Model:
    described = _described(raw, found.clusters[found.leaves], aside, scale.factors)
    order = np.lexsort((described.means[:, 0], -described.counts))
    labels = order.argsort()[found.clusters]
    # So that a level that holds the clusters themselves numbers them as they are numbered.
    levels = [in_order_met(level, np.argsort(labels)) for level in found.levels]
    gaussians = order[: len(found.mixture.means)]
    return Model(
        columns,
        described.counts[order],
        described.means[order],
        np.sqrt(described.variances[order]),
        scale.origin,
        scale.factors,
        scale.axes,
        found.mixture.means[gaussians],
        found.mixture.covariances[gaussians],
        scale(raw).merged(found.leaves).means,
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
    pieces, is_capped = into_pieces(lets, rng), False
    if clusters is None:
        groups, is_capped = separate_groups(lets, pieces)
        if are_blurred_repeats(lets, groups, rng):
            groups, is_capped = groups_of(lets.merged(groups).means, rng)[groups], False
        fit = fit_mixture(lets, owners, groups, one_size=False)
    else:
        fit = _best_fit(lets, owners, pieces, min(clusters, pieces.max() + 1), rng)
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
        is_capped,
    )


def _best_fit(
    lets: Clusterlets,
    owners: np.ndarray,
    pieces: np.ndarray,
    clusters: int,
    rng: np.random.Generator,
) -> Fit:
    """The likeliest fit, among those whose clusters lie side by side.

    On skewed columns, clusters with sizes of their own become a core and a halo round it, which is
    likely but parts nothing. So they must be apart, or as far apart as clusters of one size.
    """
    starts = [ward(lets.merged(pieces))[clusters][pieces]]
    starts += [k_means(lets.means, lets.counts, clusters, 2, rng) for _ in range(STARTS)]

    def merit(fit: Fit) -> tuple[int, float]:
        return len(np.unique(fit.labels)), fit.likelihood

    def between(fit: Fit) -> float:
        groups = lets.merged(renumbered(fit.labels))
        return float(groups.counts @ ((groups.means - lets.whole().means) ** 2).sum(axis=1))

    alike = max((fit_mixture(lets, owners, start, one_size=True) for start in starts), key=merit)
    free = (fit_mixture(lets, owners, start, one_size=False) for start in starts)
    enough = AS_FAR_APART * between(alike)
    fitting = [f for f in free if between(f) >= enough or are_apart(lets, renumbered(f.labels))]
    return max([alike, *fitting], key=merit)


def _paper(lets: Clusterlets, clusters: int | None, rng: np.random.Generator) -> _Found:
    from csclust_ros.gold.learning import mcpl  # numba is slow to import

    codes, distinct = mcpl(lets.means, rng), len(np.unique(lets.means, axis=0))
    if clusters is not None:
        labels = remc(codes, lets, min(clusters, distinct), rng)
    elif separate_groups(lets, into_pieces(lets, rng))[0].any():
        labels = best_remc(codes, lets, distinct, rng)
    else:  # which no silhouette can tell
        labels = np.zeros(len(lets), np.int64)
    is_capped = clusters is None and labels.max() + 1 >= MAX_FOUND
    return _Found(np.arange(len(lets)), labels, codes, is_capped=is_capped)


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
