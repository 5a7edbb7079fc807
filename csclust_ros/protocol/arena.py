"""The rectangle that a fleet shares, and the unit coordinates that the protocol works in."""

from __future__ import annotations

import math
from dataclasses import astuple, dataclass

import numpy as np

from csclust_ros.errors import InputError

Point = tuple[float, float]
_OUTWARDS = (-1, -1, 1, 1)


@dataclass(frozen=True, slots=True)
class Arena:
    """Bounds in the user's units. In unit coordinates the corner is 0 and the longer side 1."""

    x_min: float
    y_min: float
    x_max: float
    y_max: float

    def __post_init__(self) -> None:
        sides = (self.x_max - self.x_min, self.y_max - self.y_min)
        if not all(math.isfinite(side) and side > 0 for side in sides):
            raise InputError(
                f"arena = {list(astuple(self))}, but it must be finite, "
                "with XMIN < XMAX and YMIN < YMAX"
            )

    @classmethod
    def around(cls, points: np.ndarray) -> Arena:
        """The bounding box of points (n, 2), widened where they lie on a line or on one spot."""
        low, high = points.min(axis=0), points.max(axis=0)
        longer = float((high - low).max()) or 1.0
        widening = np.maximum(0.01 * longer - (high - low), 0) / 2
        return cls(*(low - widening).tolist(), *(high + widening).tolist())

    @property
    def side(self) -> float:
        """The longer side."""
        return max(self.x_max - self.x_min, self.y_max - self.y_min)

    @property
    def extent(self) -> np.ndarray:
        """Width and height (2,) in unit coordinates."""
        return self.to_unit(np.array([self.x_max, self.y_max]))

    def joined(self, other: Arena, slack: float = 0.0) -> Arena:
        """The least arena that holds both, and `slack` more wherever this one had to grow."""
        ours, theirs = (np.array(astuple(arena)) * _OUTWARDS for arena in (self, other))
        return Arena(*(np.where(theirs > ours, theirs + slack, ours) * _OUTWARDS).tolist())

    def to_unit(self, points: np.ndarray) -> np.ndarray:
        return (points - (self.x_min, self.y_min)) / self.side

    def from_unit(self, points: np.ndarray) -> np.ndarray:
        return points.astype(np.float64) * self.side + (self.x_min, self.y_min)

    def nearest(self, point: Point) -> Point:
        """The point itself, or where it counts as standing if it is outside."""
        x, y = point
        return min(max(x, self.x_min), self.x_max), min(max(y, self.y_min), self.y_max)

    def contains(self, points: np.ndarray) -> np.ndarray:
        inside = (points >= (self.x_min, self.y_min)) & (points <= (self.x_max, self.y_max))
        return inside[..., 0] & inside[..., 1]


UNIT_SQUARE = Arena(0.0, 0.0, 1.0, 1.0)
