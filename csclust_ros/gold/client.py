"""A client's side: its rows become clusterlets, each of at least `min_count` distinct rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist

from csclust_ros.gold import spots
from csclust_ros.gold.cells import SAMPLE, group_means, into_cells, renumbered
from csclust_ros.gold.columns import factors, metric_columns, order_of
from csclust_ros.gold.model import Model
from csclust_ros.gold.repeats import distinct_rows, rounding_steps
from csclust_ros.gold.settings import MAX_GOLD_CLUSTERS, GoldSettings
from csclust_ros.gold.summary import MAX_CLUSTERLETS, Clusterlets, Summary

LEFT_OUT = -1
STRAY_RADII = 6.0
LUMPED = (
    "min_count = {} lumps rows together that look like separate objects: "
    "if each row is one, as from a tracker, set min_count to 1"
)


@dataclass(frozen=True, slots=True, eq=False)
class Client:
    settings: GoldSettings
    columns: tuple[str, ...]
    rows: np.ndarray  # (n, d)
    clusterlets: np.ndarray  # (n,) each row's, or LEFT_OUT
    summary: Summary | None  # None if there are too few distinct rows

    @classmethod
    def of(cls, rows: np.ndarray, columns: tuple[str, ...], settings: GoldSettings) -> Client:
        metric, rng = metric_columns(columns, settings.metric), np.random.default_rng(settings.seed)
        firsts, kinds = distinct_rows(rows)
        if len(firsts) < settings.min_count:
            return cls(settings, columns, rows, np.full(len(rows), LEFT_OUT), None)
        distinct = rows if len(firsts) == len(rows) else rows[firsts]
        labels, weights = _find_clusterlets(_scaled(distinct, metric, rng), settings, rng)
        steps = rounding_steps(distinct)
        if (steps > 0)[np.ptp(distinct, axis=0) > 0].all():  # so equal rows come by chance, too
            weights = np.bincount(kinds) / np.gcd.reduce(np.bincount(kinds))
        kept = labels != LEFT_OUT
        # A rounded value stands for an even spread over its step.
        spreads = np.broadcast_to(steps**2 / 12, (kept.sum(), len(columns)))
        lets = Clusterlets(weights[kept], distinct[kept], spreads).merged(labels[kept])
        summary = Summary(columns, metric, np.rint(lets.counts), lets.means, lets.variances)
        return cls(settings, columns, rows, labels[kinds], summary)

    def leaves(self, model: Model) -> np.ndarray:
        """The model's leaf (n,) for each row."""
        rows, order = self.rows, order_of(model.columns, self.columns, "the client")
        if self.summary is not None and self.settings.method == "paper" and not model.has_mixture:
            # In the paper, a row takes its clusterlet's label.
            summarised = (self.clusterlets != LEFT_OUT)[:, None]
            rows = np.where(summarised, self.summary.means[self.clusterlets], rows)
        return model.leaves_of(rows[:, order], one_client=True)

    def advice(self, model: Model) -> str:
        """For a client whose rows are each an object, as far as it can tell from its own."""
        if self.summary is None or self.settings.min_count == 1 or len(self.rows) > SAMPLE:
            return ""
        rows = self.rows[distinct_rows(self.rows)[0]]
        varies = np.ptp(rows, axis=0) > 0.1 * np.ptp(rows, axis=0).max()
        places = rows[:, self.summary.metric & varies]
        if len(rows) < spots.MANY_SPOTS or not places.size or rounding_steps(places).any():
            return ""
        is_plain = len(model.counts) == 1 and not spots.is_uneven(places)
        is_lumped = 2 * len(model.counts) < len(rows) and spots.keep_their_distance(places)
        return LUMPED.format(self.settings.min_count) * (is_plain or is_lumped)


def lumped_objects(clients: list[Client], model: Model) -> str:
    """Where all rows are at hand: advice if together they show objects that no summary does."""
    first, rng = clients[0], np.random.default_rng(0)
    if first.settings.min_count == 1 or sum(len(client.rows) for client in clients) > 100 * SAMPLE:
        return ""
    pooled = np.concatenate([c.rows[:, order_of(model.columns, c.columns, "")] for c in clients])
    points = model.project(pooled[distinct_rows(pooled)[0]])
    radius = spots.spot_radius(points, 2 * len(model.counts), rng)
    if radius is None or (labels := spots.find_spots(points, radius)) is None:
        return ""
    sparse = len(points) < first.settings.min_count * len(clients) * (labels.max() + 1)
    is_lumped = sparse and not spots.are_repeats(group_means(points, labels), radius, rng)
    return LUMPED.format(first.settings.min_count) * bool(is_lumped)


def _find_clusterlets(
    points: np.ndarray, settings: GoldSettings, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Each point's clusterlet (n,) or LEFT_OUT, and its weight (n,): a repeat has a part of one."""
    ones, least = np.ones(len(points)), settings.min_count
    if least == 1 and settings.method != "paper" and len(points) <= MAX_GOLD_CLUSTERS:
        return np.arange(len(points)), ones
    radius = spots.spot_radius(points, spots.MANY_SPOTS, rng)
    if radius is None or (found := spots.find_spots(points, radius)) is None:
        return _cells(points, settings, rng), ones
    centres, sizes = group_means(points, found), np.bincount(found)
    if len(centres) >= least and spots.are_repeats(centres, radius, rng):
        labels, weights = _find_clusterlets(centres, settings, rng)
        return labels[found], (weights / sizes)[found]
    full = sizes[found] >= least
    if settings.method == "paper" or not 0 < (sizes >= least).sum() <= MAX_CLUSTERLETS // 2:
        return _cells(points, settings, rng), ones
    labels = np.full(len(points), LEFT_OUT)
    labels[full] = renumbered(found[full])
    if (~full).sum() >= least:  # they may be a wide cluster among the objects
        rest = _cells(points[~full], settings, rng)
        labels[~full] = np.where(rest == LEFT_OUT, LEFT_OUT, rest + labels.max() + 1)
    return labels, ones


def _cells(points: np.ndarray, settings: GoldSettings, rng: np.random.Generator) -> np.ndarray:
    if settings.method == "paper":
        from csclust_ros.gold.learning import fcpl  # numba is slow to import

        labels = fcpl(points, rng)
    else:
        labels = into_cells(points, rng)
    if np.bincount(labels).min() >= settings.min_count:
        return labels
    return _merge_small(Clusterlets.of(points).merged(labels), settings.min_count)[labels]


def _scaled(rows: np.ndarray, metric: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """By the client's own ranges, less the outermost percents, which one wild value would set."""
    sample = rows if len(rows) <= SAMPLE else rows[rng.choice(len(rows), SAMPLE, replace=False)]
    ordered, trimmed = np.sort(sample, axis=0), len(sample) // 100 + (len(sample) >= 20)
    ranges = ordered[-1 - trimmed] - ordered[trimmed]
    rare = ranges == 0
    ranges[rare] = np.ptp(rows[:, rare], axis=0)
    return (rows - ordered[len(sample) // 2]) * factors(ranges, metric)


def _merge_small(cells: Clusterlets, min_count: int) -> np.ndarray:
    """The clusterlet (m,) of each cell, after each small one has joined its nearest.

    One that is far from the full cell nearest to it is left out: no row is near their mean.
    """
    counts, means, into = cells.counts.copy(), cells.means.copy(), np.arange(len(cells))
    radii = np.sqrt(cells.variances.sum(axis=1))
    typical = np.median(radii[counts >= min(min_count, counts.max())])
    reach = np.where(counts >= min_count, STRAY_RADII * np.maximum(radii, typical), np.inf)
    while len(small := np.flatnonzero((counts > 0) & (counts < min_count))):
        gaps = np.where(counts > 0, cdist(means[small], means), np.inf)
        gaps[np.arange(len(small)), small] = np.inf
        place, target = divmod(int(gaps.argmin()), len(counts))
        cell = small[place]
        if gaps[place, target] > reach[target]:
            into[into == cell] = LEFT_OUT
        else:
            into[into == cell] = target
            counts[target] += counts[cell]
            means[target] += (means[cell] - means[target]) * counts[cell] / counts[target]
            if counts[target] >= min_count and reach[target] == np.inf:
                reach[target] = STRAY_RADII * max(gaps[place, target], typical)
        counts[cell] = 0
    return np.where(into == LEFT_OUT, LEFT_OUT, (np.cumsum(counts > 0) - 1)[into])
