"""Frames at even times, from robots that each report at times of their own."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from csclust_ros.errors import InputError

MAX_FRAMES = 1_000_000
MAX_SAMPLES = 20_000_000
SLACK = 1e-5  # [steps] so that rounding does not make a report late for its own frame


def latest_reports(path: Path, times: Sequence[np.ndarray], step: float) -> np.ndarray:
    """(frames, robots): the index of each robot's latest report, or -1 before its first.

    `times` rise for each robot, in the unit of `step`. The first frame has all robots that report
    within a step of the first, and the last is late enough that every robot is in it.
    """
    earliest = min(own[0] for own in times)
    first = max(own[0] for own in times if own[0] - earliest < step)
    span, joined = (float(max(own[end] for own in times) - first) / step for end in (-1, 0))
    count = 1 + max(np.floor(span + SLACK), np.ceil(joined - SLACK))
    if count > MAX_FRAMES or count * len(times) > MAX_SAMPLES:
        raise InputError(
            f"{path} would give {count:,.0f} frames of {len(times)} robots, which is too much: "
            "raise --every"
        )
    moments = step * (np.arange(count) + SLACK)
    return np.stack([np.searchsorted(own - first, moments, "right") - 1 for own in times], axis=1)
