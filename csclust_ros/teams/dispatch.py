"""When to send a goal. Each one preempts the last and resets Nav2's recoveries, so: seldom."""

from __future__ import annotations

import math

from csclust_ros.protocol.arena import Point

MAX_RETRY_SECONDS = 60.0
LEAST_PROGRESS = 0.1  # [m] more than a pose at rest wavers by


class Dispatch:
    def __init__(self, deadband: float, interval: float) -> None:
        self.sent: Point | None = None
        self._deadband, self._interval = deadband, interval
        self._sent_at = self._active_at = -math.inf
        self._retry_after, self._urgent, self._is_lost = interval, False, False
        self._last_position: Point = (math.inf, math.inf)

    def is_due(self, goal: Point, position: Point, pursued: bool, now: float) -> bool:
        """Whether to send `goal` now. `pursued` is whether the navigator says it has it in hand."""
        moved = math.dist(position, self._last_position) > LEAST_PROGRESS
        if moved:
            self._last_position = position
        if moved or pursued:
            self._active_at = now
        if goal != self.sent:
            due, retry_after = self._urgent or now - self._sent_at >= self._interval, self._interval
        else:
            since = self._sent_at if self._is_lost else max(self._sent_at, self._active_at)
            stalled = now - since >= self._retry_after
            due = stalled and math.dist(position, goal) > self._deadband
            retry_after = max(self._interval, min(2 * self._retry_after, MAX_RETRY_SECONDS))
        self._urgent = self._is_lost = False
        if due:
            self.sent, self._sent_at, self._retry_after = goal, now, retry_after
        return due

    def hurry(self) -> None:
        """New orders need not wait for the interval to end."""
        self._urgent = True

    def retry_soon(self) -> None:
        """The wait that grows with each failure starts over."""
        self._retry_after = self._interval

    def write_off(self) -> None:
        """No navigator has the last goal, so another preempts nothing, however the robot moves."""
        self._retry_after, self._is_lost = self._interval, True
