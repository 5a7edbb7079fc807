"""What the decoder makes of a round's sketch."""

from __future__ import annotations

from dataclasses import replace
from textwrap import fill

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from csclust_ros.decoding.selection import make_decoder, make_fleet
from csclust_ros.errors import InputError
from csclust_ros.files.results import SavedRound
from csclust_ros.plotting.coalitions import distinct_coalitions, draw_centres
from csclust_ros.plotting.style import dress, explain_absence, heading
from csclust_ros.plotting.view import View
from csclust_ros.protocol.arena import Arena
from csclust_ros.settings import Settings

Density = tuple[np.ndarray, np.ndarray]  # cells (nx, ny), and their outer corners (2, 2)


def decode_density(settings: Settings, arena: Arena, sketch: np.ndarray) -> Density | str:
    """As multiples of an even spread over the arena, or else why there is none."""
    if not sketch.any():
        return "No sketch was sent in this round."
    # A model file that the results name may be gone, and drawing them should not run it.
    shipped = replace(settings, decoder="l1" if settings.decoder == "l1" else "onnx")
    try:
        decoded = make_decoder(make_fleet(shipped, arena)).density(sketch.astype(np.float32))
    except InputError:
        return "No shipped decoder reads a sketch with these settings."
    if decoded is None:
        return "The paper's decoder gives centres, and no density."
    shares, axes = decoded
    cell = np.array([axis[1] - axis[0] for axis in axes])
    corners = np.transpose([axis[[0, -1]] for axis in axes]) + np.outer((-0.5, 0.5), cell)
    return shares * arena.extent.prod() / cell.prod(), arena.from_unit(corners)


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
