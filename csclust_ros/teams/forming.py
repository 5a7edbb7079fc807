"""Coalitions whose members are listed: under orders, on a map, or while they drive.

A robot is *bound* if it should stay in its coalition. Bound robots move only where the number of
coalitions, their sizes or their needs leave no choice.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from csclust_ros.protocol.orders import AUTO, Orders
from csclust_ros.protocol.table import NO_COALITION
from csclust_ros.settings import MAX_CLUSTERS
from csclust_ros.teams import balancing
from csclust_ros.teams.balancing import FROZEN_MOVE, MOVE, Rules
from csclust_ros.teams.floor import OpenFloor, finite
from csclust_ros.teams.partition import WORTH_CHANGING, share_out
from csclust_ros.teams.staffing import roles_of

# From points, their coalitions and the paths between them: labels of the groups that they stand in,
# or the number of coalitions for a scatter.
FindGroups = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray | int]


@dataclass(frozen=True)
class Forming:
    """Arrays have a row for each robot."""

    points: np.ndarray
    current: np.ndarray  # coalitions' ids, or NO_COALITION
    bound: np.ndarray
    skills: np.ndarray
    orders: Orders
    floor: OpenFloor
    rng: np.random.Generator

    def labels(self, count: int, find_groups: FindGroups) -> tuple[np.ndarray, dict[int, int]]:
        """For `count` coalitions or AUTO. Also the id of each label that bound robots keep."""
        ids = np.unique(self.current[self.bound if count == AUTO else self.current >= 0]).tolist()
        constrained = self.orders.equal_sizes or bool(self.orders.needs)
        if not self.bound.any():
            return self._afresh(count, find_groups, constrained), {}
        if self.orders.frozen or (count == AUTO and (constrained or self.bound.all())):
            count = min(len(ids), MAX_CLUSTERS)
        if count == AUTO:
            return self._beside(ids, find_groups)
        count = min(count, len(self.points))
        if len(ids) != count:
            ids, members = self._recounted(ids, count)
        else:
            members = self.current[:, None] == ids
        rules = self._rules(count, ids)
        # Most rounds change nothing, and need no paths to show it.
        labels = rules.assign(np.zeros(members.shape))
        if not (
            self.bound.all() and len(ids) == count and (np.take(ids, labels) == self.current).all()
        ):
            labels = balancing.refine(self._squared, members, rules)[1]
        return labels, dict(enumerate(ids))

    @cached_property
    def _lengths(self) -> np.ndarray:
        lengths = self.floor.between(self.points, self.points)
        return np.minimum(lengths, lengths.T)

    @cached_property
    def _squared(self) -> np.ndarray:
        return finite(self._lengths) ** 2

    def _afresh(self, count: int, find_groups: FindGroups, constrained: bool) -> np.ndarray:
        if count == AUTO:
            found = find_groups(self.points, self.current, self._lengths)
            if isinstance(found, np.ndarray):
                members = found[:, None] == np.arange(found.max() + 1)
                rules = self._rules(members.shape[1], [])
                return balancing.refine(self._squared, members, rules)[1] if constrained else found
            count = found
        places = len(self.points if self.orders.bind else np.unique(self.points, axis=0))
        return self._k_means(self._rules(min(count, places), []))

    def _k_means(self, rules: Rules) -> np.ndarray:
        """The best of several starts, or the current coalitions unless that is clearly better."""
        by_lines = share_out(self.points, self.current, rules.count, self.rng)
        starts = [by_lines[:, None] == np.arange(rules.count)]
        starts += balancing.random_starts(self._squared, rules.count, self.rng)
        found = [balancing.refine(self._squared, members, rules) for members in starts]
        if len(ids := np.unique(self.current[self.current >= 0])) == rules.count:
            spread, labels = balancing.refine(self._squared, self.current[:, None] == ids, rules)
            found.insert(0, (WORTH_CHANGING * spread, labels))
        return min(found, key=lambda result: result[0])[1]

    def _recounted(self, ids: list[int], count: int) -> tuple[list[int], np.ndarray]:
        """The ids that go on when there are to be `count` coalitions, and where each starts from.

        They are those that best match fresh coalitions. The other fresh ones are new, and last.
        """
        from scipy.optimize import linear_sum_assignment

        fresh = self._k_means(self._rules(count, []))[:, None] == np.arange(count)
        present = self.current[:, None] == ids
        going_on, matched = linear_sum_assignment(present.T.astype(int) @ fresh, maximize=True)
        members = np.c_[present[:, going_on], np.delete(fresh, matched, axis=1)]
        return [ids[index] for index in going_on], members

    def _beside(self, ids: list[int], find_groups: FindGroups) -> tuple[np.ndarray, dict[int, int]]:
        """Robots that stand in a group with bound ones join those. Other groups are coalitions."""
        groups = find_groups(self.points, self.current, self._lengths)
        if not isinstance(groups, np.ndarray):
            groups = self._k_means(self._rules(min(groups, len(self.points)), []))
        ids, new = ids[:MAX_CLUSTERS], np.setdiff1d(groups, groups[self.bound])
        labels = np.searchsorted(ids, self.current)
        bound = self.bound & (labels < len(ids))
        elsewhere = (groups[:, None] != groups[bound]) * (1 + self._squared.max())
        nearest = labels[bound][(self._squared[:, bound] + elsewhere).argmin(axis=1)]
        labels = np.where(bound, labels, nearest)
        for label, group in enumerate(new[: MAX_CLUSTERS - len(ids)], len(ids)):
            labels[groups == group] = label
        return labels, dict(enumerate(ids))

    def _rules(self, count: int, ids: list[int]) -> Rules:
        """The first coalitions go on with these `ids`."""
        orders, moves = self.orders, np.zeros((len(self.points), count))
        staying = self.bound & np.isin(self.current, ids)
        elsewhere = self.current[staying, None] != [*ids, *[NO_COALITION] * (count - len(ids))]
        if not orders.equal_sizes:  # or a new coalition would get just one robot
            elsewhere[:, len(ids) :] = False
        moves[staying] = elsewhere * (FROZEN_MOVE if orders.frozen else MOVE)
        return Rules(
            count, orders.equal_sizes, roles_of(orders.needs, 0, orders, self.skills), moves
        )
