"""What the decoder makes of a round's sketch."""

from __future__ import annotations

from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from csclust_ros.decoding.density import Density
from csclust_ros.files.results import SavedRound
from csclust_ros.plotting.coalitions import distinct_coalitions, draw_centres
from csclust_ros.plotting.style import dress, explain_absence, heading
from csclust_ros.plotting.view import View


def draw_density(axes: Axes, view: View, saved: SavedRound, density: Density | str) -> None:
    remark = f"From a sketch of {len(saved.sketch)} numbers"
    heading(axes, "Decoded density", remark)
    if isinstance(density, str):
        explain_absence(axes, fill(density, 30))
        return
    cells, ((left, bottom), (right, top)) = density
    image = axes.imshow(
        cells.T,
        "Blues",
        PowerNorm(0.6, vmin=0),
        aspect="auto",
        interpolation="bicubic",
        interpolation_stage="data",
        origin="lower",
        extent=(left, right, bottom, top),
    )
    axes.set_facecolor(image.cmap(0.0))
    draw_centres(axes, *distinct_coalitions(saved))
    gap, width = np.array([0.1, 0.13]) / view.inches(5)[0]
    bar = axes.inset_axes((1 + gap, 0, width, 1))
    axes.figure.colorbar(image, bar, label="times an even spread")
    dress(bar)
