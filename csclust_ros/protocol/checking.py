"""Whether the last table still holds, at a fifth of the traffic of making a new one.

Robots that have barely moved average only the lowest frequencies, and compare them with the sketch
behind the table. That shows a group that has left. One robot in doubt makes the round a full one.
"""

from __future__ import annotations

import zlib

import numpy as np

from csclust_ros.protocol.averaging import Averaging, energy
from csclust_ros.protocol.charter import Charter
from csclust_ros.protocol.election import CHECKING, LATE
from csclust_ros.protocol.measurement import OUTLINE_SIZE

LEAST_MOVE = 0.005  # that calls for a full round, when there is no blur to hide it
MAX_CHANGE = 0.44  # of the two estimates' doubt: noise seldom reaches it in a thousand robots


class Checks:
    def __init__(self, charter: Charter, robots: int) -> None:
        self.active = np.zeros(robots, bool)  # in this round, even once it is over
        self.ticket = np.zeros(robots, np.int64)  # names the table
        self.averaging = Averaging(robots, OUTLINE_SIZE)
        self._charter = charter
        self._rounds_left = np.zeros(robots, np.int64)
        self._point = np.zeros((robots, 2))  # in the last full round, unblurred
        self._outline = np.zeros((robots, OUTLINE_SIZE), np.float32)
        self._doubt = np.zeros(robots, np.float32)

    def forget(self, rows: np.ndarray, points: np.ndarray) -> None:
        """A full round begins, with the robots at these points."""
        self.active[rows], self._rounds_left[rows], self._point[rows] = False, 0, points

    def remember(self, rows: np.ndarray, tables: np.ndarray, full: Averaging) -> None:
        """These robots have agreed to these packed tables."""
        self.ticket[rows] = [CHECKING + zlib.crc32(table) % LATE for table in tables]
        self._outline[rows] = self._charter.measurement.outline(full.estimate[rows])
        self._doubt[rows], self.averaging.degree[rows] = full.doubt[rows], full.degree[rows]
        self._rounds_left[rows] = self._charter.settings.full_round_every - 1

    def would_do(self, rows: np.ndarray, points: np.ndarray) -> np.ndarray:
        # A smaller move would not even change the blurred point.
        limit = min(max(self._charter.blur, LEAST_MOVE), self._charter.min_separation / 4)
        moves = np.linalg.norm(points - self._point[rows], axis=1)
        return (self._rounds_left[rows] > 0) & (moves < limit)

    def start(self, rows: np.ndarray, measurements: np.ndarray) -> None:
        self.active[rows] = True
        self._rounds_left[rows] -= 1
        self.averaging.start(rows, self._charter.measurement.outline(measurements))

    def changed(self, rows: np.ndarray) -> np.ndarray:
        """Whether each robot has good evidence that the fleet is no longer as it was."""
        change = np.sqrt(energy(self.averaging.estimate[rows] - self._outline[rows]))
        return change > MAX_CHANGE * np.hypot(self._doubt[rows], self.averaging.doubt[rows])
