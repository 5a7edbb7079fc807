"""GRAPE (Jang, Shin and Tsourdos, IEEE Transactions on Robotics 34(6), 2018), on one sound topic.

In a step, each robot that would gain by changing its task does so in its own copy of the partition,
counts one more evolution, and draws a time stamp. All copies are broadcast, and the one with the
most evolutions and then the latest stamp wins. So one change, at random, survives each step.
"""

from __future__ import annotations

import numpy as np


def grape(travel: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, int]:
    """Each robot's task once the partition is Nash stable, and the steps taken.

    `travel` is (robots, tasks). A task's reward is shared among its members, and is large enough
    that teams come out equal. Robots start at their nearest tasks, which costs them one step.
    """
    robots, count = travel.shape
    reward, rows = travel.max() * (robots / count + 1) ** 2, np.arange(robots)
    tasks, steps = travel.argmin(axis=1), 1
    while True:
        sizes = np.bincount(tasks, minlength=count) + (tasks[:, None] != np.arange(count))
        utilities = reward / sizes - travel
        gaining = np.flatnonzero(utilities.max(axis=1) > utilities[rows, tasks])
        if not len(gaining):
            return tasks, steps
        winner = rng.choice(gaining)
        tasks[winner], steps = utilities[winner].argmax(), steps + 1
