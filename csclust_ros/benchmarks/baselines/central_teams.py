"""What a server with every true position would do, for teams of equal size."""

from __future__ import annotations

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from sklearn.cluster import kmeans_plusplus

STARTS = 10


def equal_assignment(costs: np.ndarray) -> np.ndarray:
    """The cheapest labels for costs (robots, teams), where the teams divide the robots evenly."""
    seats = np.arange(costs.shape[1]).repeat(len(costs) // costs.shape[1])
    return seats[linear_sum_assignment(costs[:, seats])[1]]


def spread(points: np.ndarray, labels: np.ndarray) -> float:
    """The sum of squared distances to the teams' means."""
    teams = [points[labels == label] for label in np.unique(labels)]
    return float(sum(len(team) * team.var(axis=0).sum() for team in teams))


def balanced_k_means(points: np.ndarray, count: int) -> float:
    """The least spread of several starts, each run until it stops falling."""
    spreads = []
    for start in range(STARTS):
        centres, least = kmeans_plusplus(points, count, random_state=start)[0], np.inf
        while True:
            labels = equal_assignment(cdist(points, centres, "sqeuclidean"))
            if (found := spread(points, labels)) >= least:
                break
            centres, least = np.array([points[labels == n].mean(0) for n in range(count)]), found
        spreads.append(least)
    return min(spreads)
