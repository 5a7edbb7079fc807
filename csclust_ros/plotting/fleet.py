"""A fleet's pictures as files."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from tqdm import tqdm

from csclust_ros.decoding.density import decode_density
from csclust_ros.files.results import Results, SavedRound
from csclust_ros.palette import PALETTE
from csclust_ros.plotting.coalitions import draw_coalitions
from csclust_ros.plotting.convergence import draw_convergence, spaced
from csclust_ros.plotting.density import draw_density
from csclust_ros.plotting.style import DPI
from csclust_ros.plotting.view import View
from csclust_ros.protocol.arena import Arena

MAP_INCHES, OVERVIEW_INCHES = 6.0, 3.6  # a map's longer side
LEFT, RIGHT, BELOW, ABOVE = 0.8, 0.25, 0.55, 0.6  # [inches] round a panel
BAR = 0.85  # [inches] for a colour bar
LEAST_WIDTH = 4.6  # [inches] of a lone panel, for its heading
MAX_FRAMES = 200
NO_DITHER: Any = 0  # Ubuntu 22.04's Pillow has no Image.Dither
FRAME_MILLISECONDS, TOTAL_MILLISECONDS = (100, 600), 12_000


def plot_fleet(results: Results, chosen: SavedRound, folder: Path) -> None:
    """Draw the round `chosen`, and an animation of all."""
    assert results.settings.arena
    arena = Arena(*results.settings.arena)
    view = View(arena, results.axes, results.geography, results.floor_map)
    density = decode_density(results.settings, arena, chosen.sketch)

    place = next(place for place, saved in enumerate(results.rounds) if saved is chosen)
    earlier = spaced(results.rounds[:place], MAX_FRAMES) if place else []

    def coalitions(axes: Axes) -> None:
        view.frame(axes)
        draw_coalitions(axes, view, chosen, earlier)

    def decoded(axes: Axes) -> None:
        view.frame(axes)
        draw_density(axes, view, chosen, density)

    def convergence(axes: Axes) -> None:
        draw_convergence(axes, results.rounds, chosen)

    width, height = view.inches(MAP_INCHES)
    across, up = view.inches(OVERVIEW_INCHES)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a box stands in for the letter
        _save(folder / "coalitions.png", height, [(coalitions, width, 0)])
        _save(folder / "density.png", height, [(decoded, width, BAR)])
        _save(folder / "convergence.png", 3.6, [(convergence, MAP_INCHES, 0)])
        spare = OVERVIEW_INCHES - across
        panels = [(coalitions, across, spare), (decoded, across, max(spare, BAR))]
        _save(folder / "overview.png", up, [*panels, (convergence, 2.9, 0)])
        _animate(folder / "rounds.gif", view, spaced(results.rounds, MAX_FRAMES))


def _save(
    path: Path, height: float, panels: Sequence[tuple[Callable[[Axes], None], float, float]]
) -> None:
    """Each panel is what draws it, its width, and the inches that it needs on its right."""
    figure, all_axes = _sheet(height, [panel[1:] for panel in panels])
    for (draw, *_), axes in zip(panels, all_axes, strict=True):
        draw(axes)
    figure.savefig(path)


def _sheet(height: float, widths: Sequence[tuple[float, float]]) -> tuple[Figure, list[Axes]]:
    """Laid out by hand, since a layout engine doubles the time and lets frames wander."""
    ends = np.cumsum([0, *(LEFT + width + extra for width, extra in widths)])
    size = np.array([max(ends[-1], LEFT + LEAST_WIDTH) + RIGHT, BELOW + height + ABOVE])
    figure = Figure(tuple(size), DPI)
    boxes = [(start + LEFT, BELOW, w, height) for start, (w, _) in zip(ends, widths, strict=False)]
    return figure, [figure.add_axes(tuple(box / np.tile(size, 2))) for box in boxes]


def _animate(path: Path, view: View, rounds: Sequence[SavedRound]) -> None:
    frames = _frames(view, rounds)
    duration = int(np.clip(TOTAL_MILLISECONDS / len(rounds), *FRAME_MILLISECONDS))
    options = {"save_all": True, "duration": duration, "loop": 0, "optimize": False}
    next(frames).save(path, "GIF", append_images=frames, **options)


def _frames(view: View, rounds: Sequence[SavedRound]) -> Iterator[Image.Image]:
    width, height = view.inches(MAP_INCHES)
    figure, (axes,) = _sheet(height, [(width, 0)])
    view.frame(axes)
    canvas: Any = FigureCanvasAgg(figure)
    palette = _gif_palette()
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)
    for place, saved in enumerate(tqdm(rounds, "frames", leave=False, disable=None)):
        canvas.restore_region(background)
        drawn = draw_coalitions(axes, view, saved, rounds[:place])
        for artist in sorted(drawn, key=lambda each: each.zorder):
            axes.draw_artist(artist)
            artist.remove()
        frame = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        yield frame.quantize(palette=palette, dither=NO_DITHER)


def _gif_palette() -> Image.Image:
    """One for all frames, so that no colour flickers: greys, and tints of each coalition's."""
    tints = 1 - np.linspace(0.1, 1, 10)[:, None, None] * (1 - PALETTE)
    shades = np.r_[np.linspace(np.zeros(3), np.ones(3), 32), tints.reshape(-1, 3)]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.rint(255 * shades).astype(np.uint8).tobytes())
    return palette
