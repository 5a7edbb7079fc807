"""Bottom-up merging of clusterlets: to find how many groups there are, and for the hierarchy."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from csclust_ros.gold.cells import cut, nearest, renumbered
from csclust_ros.gold.mixture import group_moments, is_tame
from csclust_ros.gold.summary import Clusterlets

PIECES = 192
MAX_GAUSSIANS = 64
ENTROPY_WEIGHT = 1.1  # at 1, an even spread of rows gains nothing and loses nothing by a split
PRIOR_ROWS = 3.0  # with which a group's spread leans to that of a typical piece
FLOOR = 0.05  # of that spread, added to every group's
# Two groups are apart if the gap between their means is this many times the sum of their deviations
# along it (1.73 for the halves of an even spread). Far thinner ones may be tails, and need more.
APART, THINNER = (1.7, 3.5), (2.0, 9.0)
WELL_APART = 2.5

Pairs = Callable[[int, np.ndarray], np.ndarray]  # the cost of merging one group with each other


def into_pieces(lets: Clusterlets, rng: np.random.Generator) -> np.ndarray:
    """Labels (m,) of pieces that are few enough to compare in pairs."""
    return renumbered(cut(lets.means, PIECES, rng))


def ward(pieces: Clusterlets, clusters: np.ndarray | None = None) -> dict[int, np.ndarray]:
    """Ward's nested partitions (m,) by their size. All of `clusters` are whole before two meet."""
    groups = _Groups(pieces.counts.copy(), pieces.means.copy(), np.zeros((len(pieces), 0, 0)))
    clusters = np.zeros(len(pieces)) if clusters is None else clusters
    apart = 2 * pieces.counts.sum() * pieces.whole().variances.sum()  # more than any merge costs

    def costs(one: int, others: np.ndarray) -> np.ndarray:
        elsewhere = clusters[others] != clusters[one]
        return (groups.steps(one, others) ** 2).sum(axis=1) + apart * elsewhere

    return {int(labels.max()) + 1: labels for labels, _ in _merges(groups, costs)}


def separate_groups(lets: Clusterlets, pieces: np.ndarray) -> tuple[np.ndarray, bool]:
    """Labels (m,) of the Gaussian groups that describe the rows most briefly; there may be one.

    Also whether more than MAX_GAUSSIANS would have been briefer.

    The measure is the likelihood of rows and labels together, less a charge for each group. Cutting
    one Gaussian in two always lowers it, however many rows there are.
    """
    counts, means, covariances = group_moments(lets, np.eye(pieces.max() + 1)[pieces])
    rows, features = counts.sum(), means.shape[1]
    grain = _grain(counts, np.einsum("kii->ki", covariances))

    def lengths(counts: np.ndarray, scatters: np.ndarray) -> np.ndarray:
        spreads = (scatters + PRIOR_ROWS * grain) / (counts + PRIOR_ROWS)[:, None, None]
        roots = np.einsum("kii->ki", np.linalg.cholesky(_floored(spreads, grain)))
        return counts * (np.log(roots).sum(axis=1) - ENTROPY_WEIGHT * np.log(counts))

    scatters = covariances * counts[:, None, None]
    groups, own = _Groups(counts, means, scatters), lengths(counts, scatters)

    def costs(one: int, others: np.ndarray) -> np.ndarray:
        own[one] = lengths(counts[one, None], scatters[one, None])[0]
        together = lengths(counts[one] + counts[others], groups.scatters_with(one, others))
        return together - own[one] - own[others]

    # The BIC's charge for a mean, variances and a share. Its charge for correlations would merge
    # plainly separate groups in wide tables, where summaries hold too little of them to overfit.
    penalty = (features + 0.5) * np.log(rows) + features * (features - 1) / 8
    partitions, added = zip(*_merges(groups, costs), strict=True)
    totals = np.cumsum(np.array(added) - penalty)
    is_capped = totals.argmin() < len(totals) - MAX_GAUSSIANS
    totals[:-MAX_GAUSSIANS] = np.inf
    return _peaks(lets, partitions[totals.argmin()][pieces], grain), bool(is_capped)


def are_apart(lets: Clusterlets, groups: np.ndarray) -> bool:
    """Whether there is a clear gap between any two of the groups (m,)."""
    grain = _grain(lets.counts, lets.variances)
    return bool(_peaks(lets, groups, grain, WELL_APART).max() == groups.max())


def _grain(counts: np.ndarray, variances: np.ndarray) -> np.ndarray:
    """The spread (p, p) of a typical one of these groups."""
    tame = is_tame(variances.sum(axis=1), counts)
    grain = np.average(variances[tame], axis=0, weights=counts[tame])
    return np.diag(grain + FLOOR * grain.mean() + 1e-12)


def _peaks(
    lets: Clusterlets, groups: np.ndarray, grain: np.ndarray, least: float = 0.0
) -> np.ndarray:
    """The same labels (m,), less each group that touches a denser one: a tail, or clutter."""
    counts, means, covariances = group_moments(lets, np.eye(groups.max() + 1)[groups])
    covariances = _floored(covariances, grain)
    thinness = np.linalg.slogdet(covariances)[1] / 2 - np.log(counts)  # a logarithm
    order = np.argsort(thinness)
    peaks = [order[0]]
    for rank, group in enumerate(order[1:], 1):
        gaps, theirs = means[order[:rank]] - means[group], covariances[order[:rank]]
        across = np.linalg.solve(theirs + covariances[group], gaps[:, :, None])[:, :, 0]
        widths = np.sqrt(np.einsum("kp,kpq,kq->k", across, theirs, across))
        widths += np.sqrt(((across @ covariances[group]) * across).sum(axis=1))
        needed = np.interp(thinness[group] - thinness[order[:rank]], THINNER, APART).clip(least)
        if ((across * gaps).sum(axis=1) > needed * widths).all():
            peaks.append(group)
    labels = nearest(lets.means, means[peaks])
    for label, group in enumerate(peaks):
        labels[groups == group] = label
    return renumbered(labels)


def _floored(covariances: np.ndarray, grain: np.ndarray) -> np.ndarray:
    """Positive definite, even where rounding errors are larger than the grain."""
    return covariances * (1 + 1e-10 * np.eye(len(grain))) + FLOOR * grain


@dataclass(frozen=True, slots=True)
class _Groups:
    """Its arrays change in place as groups merge."""

    counts: np.ndarray  # (k,)
    means: np.ndarray  # (k, p)
    scatters: np.ndarray  # (k, p, p), or (k, 0, 0) where they are not needed

    def steps(self, one: int, others: np.ndarray) -> np.ndarray:
        """Vectors (others, p) whose squares are the scatter that each merge would add."""
        weights = self.counts[one] * self.counts[others] / (self.counts[one] + self.counts[others])
        return (self.means[others] - self.means[one]) * np.sqrt(weights)[:, None]

    def scatters_with(self, one: int, others: np.ndarray) -> np.ndarray:
        steps = self.steps(one, others)[:, : self.scatters.shape[1]]
        return self.scatters[one] + self.scatters[others] + steps[:, :, None] * steps[:, None]

    def merge(self, kept: int, gone: int) -> None:
        self.scatters[kept] = self.scatters_with(kept, np.array([gone]))[0]
        self.counts[kept] += self.counts[gone]
        shift = self.means[gone] - self.means[kept]
        self.means[kept] += shift * self.counts[gone] / self.counts[kept]


def _merges(groups: _Groups, costs: Pairs) -> Iterator[tuple[np.ndarray, float]]:
    """Labels at the start and after each merge of the cheapest pair, with what that cost."""
    numbers = np.arange(len(groups.counts))
    labels, table = numbers.copy(), np.full((len(numbers), len(numbers)), np.inf)
    for one in numbers[1:]:
        table[one, :one] = table[:one, one] = costs(one, numbers[:one])
    yield numbers, 0.0
    for _ in numbers[1:]:
        kept, gone = divmod(int(table.argmin()), len(numbers))
        cost = float(table[kept, gone])
        groups.merge(kept, gone)
        labels[labels == gone] = kept
        table[gone] = table[:, gone] = np.inf
        others = np.flatnonzero((labels == numbers) & (numbers != kept))
        table[kept, others] = table[others, kept] = costs(kept, others)
        yield renumbered(labels), cost
