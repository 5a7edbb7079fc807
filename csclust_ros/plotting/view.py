"""The part of the plane that a map shows, and its axes."""

from __future__ import annotations

from dataclasses import astuple
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from csclust_ros.files.geography import Geography
from csclust_ros.plotting.style import RULE, dress
from csclust_ros.protocol.arena import Arena
from csclust_ros.teams.floor_map import FloorMap

MAP_PIXELS = 1200
MARGIN = 0.07  # [arena sides]
LEAST_BREADTH = 0.4  # [arena sides] a corridor still needs room for its labels


class View:
    def __init__(
        self,
        arena: Arena,
        names: tuple[str, str],
        geography: Geography | None,
        floor_map: FloorMap | None = None,
    ) -> None:
        self._floor_map = floor_map
        self.arena, self._names, self._geography = arena, names, geography
        self._corners = corners = np.reshape(astuple(arena), (2, 2))
        self.size = arena.side * (np.maximum(arena.extent, LEAST_BREADTH) + 2 * MARGIN)
        self.low = corners.mean(axis=0) - self.size / 2

    def inches(self, longer: float) -> np.ndarray:
        """The map's width and height."""
        return longer * self.size / self.size.max()

    def confine(self, points: np.ndarray) -> np.ndarray:
        """Points (n, 2), with those that would be out of sight at the picture's edge."""
        slack = 0.01 * self.arena.side
        return points.clip(self.low + slack, self.low + self.size - slack)

    def frame(self, axes: Axes) -> None:
        if floor_map := self._floor_map:
            left, bottom, right, top = astuple(floor_map.arena)
            place: dict[str, Any] = {
                "extent": (left, right, bottom, top),
                "origin": "lower",
                "aspect": "auto",
            }
            axes.imshow(floor_map.preview(MAP_PIXELS), "gray", vmin=-400, vmax=255, **place)
        low, high = self._corners
        axes.add_patch(Rectangle(tuple(low), *(high - low), fill=False, color=RULE, linestyle=":"))
        across, up = np.c_[self.low, self.low + self.size]
        axes.set(xlim=across, ylim=up, xlabel=self._names[0], ylabel=self._names[1])
        axes.ticklabel_format(useOffset=False, scilimits=(-5, 9))
        # Long labels, such as UTM's, need more room each and would push the axis's name out.
        if self._geography or np.abs(self._corners).max() >= 1e3 or self.arena.side < 0.05:
            axes.locator_params(nbins=3)
            axes.tick_params("y", labelrotation=90)
            for label in axes.get_yticklabels():
                label.set_verticalalignment("center")
        if self._geography:
            self._mark_degrees(axes, self._geography)
        dress(axes)

    def _mark_degrees(self, axes: Axes, geography: Geography) -> None:
        """Along the bottom and the left edge. Round a pole they turn back, and metres stay."""
        bottom, left = (self.low + np.linspace(0, span, 200) for span in np.diag(self.size))
        longitudes = np.unwrap(geography.from_plane(bottom)[:, 0], period=360)
        latitudes = geography.from_plane(left)[:, 1]
        if (np.diff([longitudes, latitudes]) <= 0).any():
            return
        edges = (
            (axes.xaxis, "longitude", "EW", longitudes, bottom[:, 0]),
            (axes.yaxis, "latitude", "NS", latitudes, left[:, 1]),
        )
        for axis, name, sides, degrees, metres in edges:
            ticks = np.array(
                MaxNLocator(3, steps=[1, 2, 5], min_n_ticks=2).tick_values(*degrees[[0, -1]])
            )
            digits = max(0, int(np.ceil(-np.log10(1.001 * (ticks[1] - ticks[0])))))
            ticks = ticks[(ticks >= degrees[0]) & (ticks <= degrees[-1])]
            signed = 180 - (180 - ticks.round(digits)) % 360
            labels = [f"{abs(tick):.{digits}f}°{sides[int(tick < 0)]}" for tick in signed]
            axis.set_ticks(np.interp(ticks, degrees, metres), labels)
            axis.set_label_text(name)
