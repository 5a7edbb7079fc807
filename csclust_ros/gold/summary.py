"""All that leaves a client: the count, mean and variance of each small group of its rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.gold.cells import group_means
from csclust_ros.gold.columns import MAX_VALUE, checked_array, checked_names, order_of
from csclust_ros.gold.settings import MAX_GOLD_CLUSTERS

FORMAT = 1
MAX_CLUSTERLETS = 4 * MAX_GOLD_CLUSTERS  # most summaries have up to 128, and objects one each
MAX_ROWS = 100_000_000


@dataclass(frozen=True, slots=True, eq=False)
class Clusterlets:
    counts: np.ndarray  # (m,)
    means: np.ndarray  # (m, d)
    variances: np.ndarray  # (m, d)

    @classmethod
    def of(cls, rows: np.ndarray) -> Clusterlets:
        """One for each row."""
        return cls(np.ones(len(rows)), rows, np.broadcast_to(0.0, rows.shape))

    def __len__(self) -> int:
        return len(self.counts)

    def __getitem__(self, chosen: np.ndarray) -> Clusterlets:
        return Clusterlets(self.counts[chosen], self.means[chosen], self.variances[chosen])

    def __add__(self, other: Clusterlets) -> Clusterlets:
        names = (field.name for field in fields(self))
        return Clusterlets(*(np.r_[getattr(self, name), getattr(other, name)] for name in names))

    def merged(self, labels: np.ndarray) -> Clusterlets:
        """One for each of the labels (m,), which have no gaps."""
        # Measured from a member, a constant column keeps its value and has no variance at all.
        members = np.zeros(labels.max() + 1, np.int64)
        members[labels] = np.arange(len(labels))
        shifts = self.means - self.means[members][labels]
        mean_shifts = group_means(shifts, labels, self.counts)
        shifts -= mean_shifts[labels]
        return Clusterlets(
            np.bincount(labels, self.counts),
            self.means[members] + mean_shifts,
            group_means(shifts * shifts + self.variances, labels, self.counts),
        )

    def whole(self) -> Clusterlets:
        return self.merged(np.zeros(len(self), np.int64))


class Sendable:
    """A dataclass that is checked when made, and so can be made from what a peer sent."""

    def to_dict(self) -> dict[str, Any]:
        """Lists and numbers only, as JSON takes them."""
        names = (field.name for field in fields(self))  # type: ignore[arg-type]
        return {"format": FORMAT, **{n: np.asarray(getattr(self, n)).tolist() for n in names}}

    @classmethod
    def _from_dict(cls, values: dict[str, Any]) -> Any:
        try:
            values = dict(values)
            check_format(values.pop("format", None))
            return cls(**values)
        except InputError:
            raise
        except (TypeError, ValueError) as error:
            raise InputError(f"this is no {cls.__name__}: {error}") from None

    def _set(self, **values: Any) -> None:
        for name, value in values.items():
            object.__setattr__(self, name, value)


@dataclass(frozen=True, eq=False)
class Summary(Sendable):
    """Means and variances are in the columns' own units."""

    columns: tuple[str, ...]
    metric: np.ndarray  # (d,) whether the column is one of those that share a unit
    counts: np.ndarray  # (m,) rows in each clusterlet
    means: np.ndarray  # (m, d)
    variances: np.ndarray  # (m, d) of the population

    def __post_init__(self) -> None:
        columns = checked_names(self.columns)
        counts = checked_array("counts", self.counts, (None,), 1, MAX_ROWS).astype(np.int64)
        if not 1 <= len(counts) <= MAX_CLUSTERLETS:
            raise InputError(f"{len(counts)} clusterlets, but there must be 1 to {MAX_CLUSTERLETS}")
        shape = len(counts), len(columns)
        self._set(
            columns=columns,
            metric=checked_array("metric", self.metric, shape[1:], 0, 1) > 0,
            counts=counts,
            means=checked_array("means", self.means, shape),
            variances=checked_array("variances", self.variances, shape, 0, 2 * MAX_VALUE**2),
        )

    @classmethod
    def from_dict(cls, values: dict[str, Any]) -> Summary:
        return cls._from_dict(values)

    @property
    def layout(self) -> frozenset[tuple[str, bool]]:
        """What summaries must share to be pooled."""
        return frozenset(zip(self.columns, self.metric.tolist(), strict=True))


def check_format(version: object) -> None:
    if version != FORMAT:
        raise InputError(f"format = {version}, but this release reads {FORMAT}")


def pooled(summaries: Sequence[Summary]) -> Clusterlets:
    """All clusterlets, with columns in the order of the first summary."""
    first, means, variances = summaries[0], [], []
    for number, summary in enumerate(summaries):
        order = order_of(first.columns, summary.columns, f"summary {number}")
        if (summary.metric[order] != first.metric).any():
            raise InputError(f"summary {number} has other metric columns than the first")
        means.append(summary.means[:, order])
        variances.append(summary.variances[:, order])
    counts = np.concatenate([summary.counts for summary in summaries], dtype=np.float64)
    return Clusterlets(counts, np.concatenate(means), np.concatenate(variances))
