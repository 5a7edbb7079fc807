"""k-means by path length, with teams' sizes and needs as constraints.

It works on the squared distances between robots alone, which on open floor gives ordinary k-means.
Each step gives every team *seats* that are worth filling, and assigns robots to them.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from csclust_ros.teams.staffing import Role, unfilled

# What outweighs what, over any chain of moves through 64 teams. A distance costs at most 1.
MOVE, NEED, SEAT, FROZEN_MOVE = 2.0**8, 2.0**16, 2.0**24, 2.0**34
MAX_STEPS = 30
SETTLED = 0.999  # a step that leaves more than this of the spread is the last
START_BUDGET = 5000  # robots times starts, so that a small fleet tries many and a large one few
SPREAD_STARTS, MAX_STARTS = 12, 32


@dataclass(frozen=True, slots=True)
class Rules:
    count: int
    equal: bool
    needs: list[Role]  # of every team
    moves: np.ndarray  # (robots, count) the cost of putting a robot in each team

    def assign(self, costs: np.ndarray) -> np.ndarray:
        """Labels for costs (robots, count), with the needs met in as many teams as can be."""
        costs = costs - costs.min(axis=1, keepdims=True)
        costs = costs / (costs.max() or 1) + self.moves
        labels = self._seat(costs, np.zeros(self.count, bool))
        if not self.needs:
            return labels
        lacking = [unfilled(self.needs_within(labels == team)) for team in range(self.count)]
        if not any(lacking):
            return labels
        ranks = np.argsort(np.argsort(lacking, kind="stable"))
        return self._seat(costs, ranks < self._most_supplied(len(costs)))

    def needs_within(self, members: np.ndarray) -> list[Role]:
        return [role._replace(able=role.able & members) for role in self.needs]

    def _most_supplied(self, robots: int) -> int:
        """How many teams can have all their needs."""
        needed, (size, larger) = sum(role.robots for role in self.needs), divmod(robots, self.count)
        if self.equal:
            most = self.count if needed <= size else larger if needed == size + 1 else 0
        else:  # every other team must keep one robot
            most = min(self.count, (robots - self.count) // (needed - 1) if needed > 1 else robots)
        while most and unfilled([r._replace(robots=most * r.robots) for r in self.needs]):
            most -= 1
        return most

    def _seat(self, costs: np.ndarray, supplied: np.ndarray) -> np.ndarray:
        """Robots that take no seat join the team that costs them least."""
        from scipy.optimize import linear_sum_assignment

        robots, labels = len(costs), costs.argmin(axis=1)
        least, most = (robots // self.count, math.ceil(robots / self.count))
        least, most = (least, most) if self.equal else (1, 1)
        regrets, teams, gains = costs - costs.min(axis=1, keepdims=True), [], []
        for team in range(self.count):
            needs = self.needs if supplied[team] else []
            seats = [2 * SEAT + NEED * role.able for role in needs for _ in range(role.robots)]
            seats += [(1 + (seat < least)) * SEAT for seat in range(len(seats), most)]
            teams += [team] * len(seats)
            gains += [seat - regrets[:, team] for seat in seats]
        worth = np.array(gains).clip(0)
        seats, seated = linear_sum_assignment(worth, maximize=True)
        taken = worth[seats, seated] > 0
        labels[seated[taken]] = np.array(teams)[seats[taken]]
        return labels


def refine(squared: np.ndarray, members: np.ndarray, rules: Rules) -> tuple[float, np.ndarray]:
    """The spread and labels that Lloyd's steps reach from teams' `members` (robots, count)."""
    costs, best = team_costs(squared, members), (math.inf, np.zeros(0))
    for _ in range(MAX_STEPS):
        labels = rules.assign(costs)
        members = labels[:, None] == np.arange(rules.count)
        costs = team_costs(squared, members)
        spread, before = float(costs[members].sum()), best[0]
        best = (spread, labels) if spread < before else best
        if spread >= SETTLED * before:
            break
    return best


def random_starts(squared: np.ndarray, count: int, rng: np.random.Generator) -> list[np.ndarray]:
    """Members (robots, count) of one robot each, for each start.

    The first are drawn far apart, as in greedy k-means++. In a tiny fleet those are all alike, so
    any further ones are drawn evenly.
    """
    robots, starts = len(squared), []
    for start in range(min(max(START_BUDGET // robots, 1), MAX_STARTS)):
        seeds = rng.choice(robots, 1 if start < SPREAD_STARTS else count, replace=False).tolist()
        while len(seeds) < count:
            gaps = squared[seeds].min(axis=0) + np.finfo(float).tiny
            tried = rng.choice(robots, 3, p=gaps / gaps.sum())
            seeds.append(tried[np.minimum(squared[tried], gaps).sum(axis=1).argmin()])
        starts.append(np.arange(robots)[:, None] == seeds)
    return starts


def team_costs(squared: np.ndarray, members: np.ndarray) -> np.ndarray:
    """Each robot's squared distance (robots, count) from the mean of each team's `members`."""
    weights = members / members.sum(axis=0).clip(1)
    means = squared @ weights
    return means - (weights * means).sum(axis=0) / 2
