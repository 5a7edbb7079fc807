"""Cluster ids that last while summaries change."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from csclust_ros.errors import InputError
from csclust_ros.gold.columns import MAX_VALUE, checked_array, checked_names, order_of
from csclust_ros.gold.model import Model
from csclust_ros.gold.settings import MAX_GOLD_CLUSTERS

MAX_REMEMBERED = 2 * MAX_GOLD_CLUSTERS
REACH = 2.0  # times the sum of two clusters' radii


@dataclass(frozen=True, slots=True, eq=False)
class IdMemory:
    """Where each id was last seen. The first `live` are in use, and the others may return."""

    columns: tuple[str, ...]
    ids: np.ndarray  # (n,)
    centres: np.ndarray  # (n, d)
    deviations: np.ndarray  # (n, d)
    live: int
    next_id: int

    def __post_init__(self) -> None:
        shape = len(self.ids), len(checked_names(self.columns))
        checked_array("ids", self.ids, shape[:1], 0, self.next_id - 1)
        checked_array("centres", self.centres, shape, -2 * MAX_VALUE, 2 * MAX_VALUE)
        checked_array("deviations", self.deviations, shape, 0, 2 * MAX_VALUE)
        if not self.live <= len(set(self.ids.tolist())) == shape[0] <= MAX_REMEMBERED:
            raise InputError(f"there must be up to {MAX_REMEMBERED} different ids")


def inherit_ids(model: Model, memory: IdMemory | None) -> IdMemory:
    """A memory whose live ids are those of the model's clusters, in their order."""
    count, next_id = len(model.counts), memory.next_id if memory else 0
    ids, centres, deviations = np.full(count, -1), model.centres, model.deviations
    if memory and set(memory.columns) == set(model.columns):
        order = order_of(model.columns, memory.columns, "the memory")
        old_centres, old_deviations = memory.centres[:, order], memory.deviations[:, order]
        ancestors = _ancestors(model, old_centres, old_deviations, memory.live)
        unused = np.setdiff1d(np.arange(len(memory.ids)), ancestors)[: MAX_REMEMBERED - count]
        ids = np.r_[np.r_[memory.ids, -1][ancestors], memory.ids[unused]]
        centres = np.r_[centres, old_centres[unused]]
        deviations = np.r_[deviations, old_deviations[unused]]
    new = np.flatnonzero(ids < 0)
    ids[new] = next_id + np.arange(len(new))
    return IdMemory(model.columns, ids, centres, deviations, count, next_id + len(new))


def _ancestors(model: Model, centres: np.ndarray, deviations: np.ndarray, live: int) -> np.ndarray:
    """The remembered cluster (k,) that each of the model's continues, or -1."""
    old, new = centres * model.factors, model.centres * model.factors
    gaps = cdist(new, old)
    radii = [np.linalg.norm(d * model.factors, axis=1) for d in (model.deviations, deviations)]
    reach = REACH * np.add.outer(*radii) + 1e-9
    if live > 1:  # a tight cluster may also move, by up to half the way to its neighbour
        spacing = np.sort(cdist(old[:live], old[:live]), axis=1)[:, 1]
        reach[:, :live] = np.maximum(reach[:, :live], spacing / 2)
    ancestors = np.full(len(new), -1)
    for candidates in np.split(np.arange(len(old)), [live]):  # those in use come first
        open_ = np.flatnonzero(ancestors < 0)
        among = np.ix_(open_, candidates)
        near = gaps[among] <= reach[among]
        costs = np.where(near, gaps[among], 2 * gaps[among].max(where=near, initial=1e-9))
        rows, columns = linear_sum_assignment(costs)
        kept = near[rows, columns]
        ancestors[open_[rows[kept]]] = candidates[columns[kept]]
    return ancestors
