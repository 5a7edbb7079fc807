"""Competitive penalised learning (CPL), and the paper's two uses of it: FCPL and MCPL."""

from __future__ import annotations

import math

import numba
import numpy as np

from csclust_ros.gold.cells import MAX_CELLS, group_means, renumbered
from csclust_ros.gold.summary import Clusterlets

ETA = 0.05
MAX_PASSES = 31
MAX_SERVER_SEEDS = 256
MAX_LEVELS = 20
UNASSIGNED = -1


def fcpl(points: np.ndarray, rng: np.random.Generator, eta: float = ETA) -> np.ndarray:
    """A client's clusterlets: labels (n,) of points (n, d)."""
    return cpl(points, min(math.ceil(len(points) / 2), MAX_CELLS), rng, eta)


def mcpl(points: np.ndarray, rng: np.random.Generator, eta: float = ETA) -> np.ndarray:
    """The server's codes (levels, m) of centroids (m, d), with fewer clusters in each level."""
    seeds, levels = min(math.ceil(len(points) / 2), MAX_SERVER_SEEDS), list[np.ndarray]()
    while True:
        labels = cpl(points, seeds, rng, eta)
        found = int(labels.max()) + 1
        if not levels or 2 <= found < seeds:
            levels.append(labels)
        if found == seeds or found <= 2 or len(levels) == MAX_LEVELS:
            return np.array(levels)
        seeds = found


def cpl(points: np.ndarray, seeds: int, rng: np.random.Generator, eta: float = ETA) -> np.ndarray:
    """Labels (n,) of the clusters that survive, of `seeds` that compete for the points (n, d)."""
    points = np.ascontiguousarray(points - points[0]) + 0.0  # -0.0 would count as distinct
    distinct = np.unique(points.view(f"V{points[0].nbytes}"), return_index=True)[1]
    seeds, spread = min(seeds, len(distinct)), np.sqrt(points.var(axis=0).mean())
    if seeds < 2:
        return np.zeros(len(points), np.int64)
    points /= spread or 1
    labels = np.full(len(points), UNASSIGNED)
    labels[rng.choice(np.sort(distinct), seeds, replace=False)] = np.arange(seeds)
    wins, strengths = np.ones(seeds), np.ones(seeds)
    weights = np.full((seeds, points.shape[1]), 1 / points.shape[1])
    for number in range(1, MAX_PASSES + 1):
        held = labels != UNASSIGNED
        centres = group_means(points[held], labels[held])
        sizes = np.bincount(labels[held]).astype(np.float64)
        moved = _compiled_pass(
            points, labels, centres.T.copy(), weights.T.copy(), sizes, wins, strengths, eta
        )
        if not moved or number == MAX_PASSES:
            break
        live = sizes >= min(2, sizes.max())
        labels = np.where(live[labels], (np.cumsum(live) - 1)[labels], UNASSIGNED)
        wins, strengths = wins[live], strengths[live]
        weights = feature_weights(points, labels, weights[live])
    return renumbered(labels)


def compile_now() -> None:
    cpl(np.eye(2), 2, np.random.default_rng(0))


def feature_weights(points: np.ndarray, labels: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """Weights (k, d) that favour features in which a cluster is both apart and compact."""
    members, labels = points[labels != UNASSIGNED], labels[labels != UNASSIGNED]
    clusters = Clusterlets.of(members).merged(labels)
    inside, mean = clusters.counts[:, None], clusters.means
    outside, scatter = len(points) - inside, inside * clusters.variances
    other_mean = (points.sum(axis=0) - inside * mean) / np.maximum(outside, 1)
    gap = (mean - other_mean) ** 2
    other_scatter = (
        len(points) * points.var(axis=0) - scatter - gap * inside * outside / len(points)
    )
    ours = scatter / np.maximum(inside - 1, 1) + 1e-12
    theirs = np.maximum(other_scatter, 0) / np.maximum(outside - 1, 1) + 1e-12
    overlap = np.sqrt(2 * np.sqrt(ours * theirs) / (ours + theirs))
    separation = np.sqrt(np.clip(1 - overlap * np.exp(-gap / (4 * (ours + theirs))), 0, 1))
    merit = separation * group_means(np.exp(-0.5 * (members - mean[labels]) ** 2), labels)
    merit[merit.sum(axis=1) == 0] = 1
    return np.where((inside < 2) | (outside < 2), earlier, merit / merit.sum(axis=1, keepdims=True))


def one_pass(
    points: np.ndarray,
    labels: np.ndarray,
    centres: np.ndarray,
    weights: np.ndarray,
    sizes: np.ndarray,
    wins: np.ndarray,
    strengths: np.ndarray,
    eta: float,
) -> bool:
    """Visit each point, updating in place, and say if any moved. Centres and weights are (d, k)."""
    features, clusters = centres.shape
    gaps, favour, total, moved = np.empty(clusters), np.empty(clusters), 0.0, False
    for j in range(clusters):
        favour[j] = -np.logaddexp(0.0, 5 - 10 * strengths[j])  # the sigmoid's logarithm
        total += wins[j]
    for row in range(len(points)):
        for j in range(clusters):
            gaps[j] = 0.0
        for m in range(features):
            value = points[row, m]
            for j in range(clusters):
                gaps[j] += weights[m, j] * (value - centres[m, j]) ** 2
        winner, rival, best, second = -1, -1, -np.inf, -np.inf
        for j in range(clusters):
            score = favour[j] - 0.5 * gaps[j]
            # The last factor is at most 1, so most clusters lose without its logarithm.
            if sizes[j] == 0 or score <= second:
                continue
            if wins[j] < total:
                score += math.log1p(-wins[j] / total)
            if score > best:
                winner, rival, best, second = j, winner, score, best
            elif score > second:
                rival, second = j, score
        strengths[winner] += eta
        favour[winner] = -np.logaddexp(0.0, 5 - 10 * strengths[winner])
        wins[winner] += 1
        total += 1
        if rival >= 0:
            strengths[rival] -= eta * math.exp(second - best)
            favour[rival] = -np.logaddexp(0.0, 5 - 10 * strengths[rival])
        loser = labels[row]
        if loser == winner:
            continue
        labels[row], moved = winner, True
        sizes[winner] += 1
        for m in range(features):
            centres[m, winner] += (points[row, m] - centres[m, winner]) / sizes[winner]
        if loser != UNASSIGNED:
            sizes[loser] -= 1
            if sizes[loser] == 0:
                total -= wins[loser]
                continue
            for m in range(features):
                centres[m, loser] -= (points[row, m] - centres[m, loser]) / sizes[loser]
    return moved


try:
    _compiled_pass = numba.njit(cache=True)(one_pass)
except RuntimeError:  # numba found no folder that it may write to
    _compiled_pass = numba.njit(one_pass)
