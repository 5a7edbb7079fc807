"""Draws snapshots in the browser. Each layer is sent again only when it has changed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import astuple
from typing import Any

import numpy as np

from csclust_ros.errors import printable
from csclust_ros.palette import colours
from csclust_ros.protocol.answer import NO_POINT
from csclust_ros.protocol.arena import Arena
from csclust_ros.teams.floor_map import FloorMap
from csclust_ros.watching.listener import Snapshot
from csclust_ros.watching.panel import panel

MAX_NAMED, MAX_TETHERED, MAX_LABELS = 40, 200, 128
MAP_PIXELS = 2048  # along the longer side
SIZE = 10.0  # of the arena's longer side in the scene, whatever its units
# Heights in the scene, so that layers do not flicker through each other
MAP, DENSITY, LINES, TEAMS, ROBOTS = 0.01 * np.arange(5)
FIELD_OF_VIEW = 0.5  # [rad] narrow, so that those heights do not show
DENSITY_COLOUR, GOLD_COLOUR = (33, 113, 181), (230, 160, 0)


class Page:
    def __init__(self, server: Any) -> None:
        self._server, self._scene = server, server.scene
        self._layers = {
            name: (
                self._scene.add_frame(f"/{name}", show_axes=False),
                server.gui.add_checkbox(title, True),
            )
            for name, title in (("density", "Decoded density"), ("gold", "GOLD's clusters"))
        }
        self._panel = server.gui.add_html("")
        self._arena: Arena | None = None
        self._drawn: dict[str, tuple[object, Any]] = {}  # what each layer shows, and its handle
        self._stale: set[str] = set()  # the layers that this frame has not had yet
        camera, height = server.initial_camera, 0.58 * SIZE / np.tan(FIELD_OF_VIEW / 2)
        camera.position, camera.look_at = (0.0, -1e-3 * height, height), (0.0, 0.0, 0.0)
        camera.fov = FIELD_OF_VIEW

    def show(self, shot: Snapshot) -> None:
        if self._panel.content != (html := panel(shot)):
            self._panel.content = html
        if shot.arena is None:
            return
        for frame, switch in self._layers.values():
            frame.visible = switch.value
        self._arena, self._stale = shot.arena, set(self._drawn)
        with self._server.atomic():
            self._draw_ground(shot)
            self._draw_teams(shot)
            self._draw_robots(shot)
            for name in self._stale:
                self._drawn.pop(name)[1].remove()

    def _draw_ground(self, shot: Snapshot) -> None:
        assert shot.arena
        x0, y0, x1, y1 = astuple(shot.arena)
        corners = np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)])
        self._lines("/arena", np.stack([corners, np.roll(corners, 1, axis=0)], 1), (170,) * 3, 1)
        if floor_map := shot.floor_map:
            bounds = np.reshape(astuple(floor_map.arena), (2, 2))
            self._layer(
                "/map", floor_map, lambda: self._image("/map", _walls(floor_map), bounds, MAP)
            )
        if density := shot.density:
            name, (cells, edges) = "/density/image", density
            self._layer(
                name, cells.tobytes(), lambda: self._image(name, _haze(cells), edges, DENSITY)
            )
        turn = np.exp(2j * np.pi * np.arange(25) / 24)
        radii = (2 * shot.clusters[:, None, 2:]).clip(0.025 * shot.arena.side)
        rings = shot.clusters[:, None, :2] + radii * np.c_[turn.real, turn.imag]
        self._lines("/gold/rings", np.stack([rings[:, :-1], rings[:, 1:]], 2), GOLD_COLOUR, 3)

    def _draw_teams(self, shot: Snapshot) -> None:
        places = {team.id: (str(team.id), team.centre) for team in shot.teams}
        places |= {task.id: (task.name, task.at) for task in shot.tasks}
        centres = np.array([at for _, at in places.values()]).reshape(-1, 2)
        shades = _shades(np.array([*places], np.int64), shot)
        self._points("/teams", centres, shades, 0.22, "diamond", TEAMS)
        for number, (text, at) in list(places.items())[:MAX_LABELS]:
            self._label(f"/team_names/{number}", text, at, "bottom-center", 0.2)
        if len(shot.points) <= MAX_TETHERED:
            ends = [places.get(number, ("", NO_POINT))[1] for number in shot.coalitions.tolist()]
            aims = np.where(np.isnan(shot.goals), np.reshape(ends, (-1, 2)), shot.goals)
            tied = ~np.isnan(aims[:, 0])
            tints = _shades(shot.coalitions[tied], shot)
            segments = np.stack([shot.points[tied], aims[tied]], axis=1)
            self._lines("/tethers", segments, tints[:, None].repeat(2, 1), 2)

    def _draw_robots(self, shot: Snapshot) -> None:
        size = float(np.interp(np.log10(len(shot.points) + 1), (1.3, 3), (0.2, 0.07)))
        self._points("/robots", shot.points, _shades(shot.coalitions, shot), size, "circle", ROBOTS)
        if len(shot.points) <= MAX_NAMED:
            for row, (name, at) in enumerate(zip(shot.names, shot.points, strict=True)):
                self._label(f"/robot_names/{row}", name, at, "top-center", -0.12)

    def _layer(self, name: str, content: object, draw: Callable[[], Any]) -> None:
        self._stale.discard(name)
        if name not in self._drawn or self._drawn[name][0] != (content, self._arena):
            self._drawn[name] = (content, self._arena), draw()

    def _placed(self, points: Any, height: float) -> np.ndarray:
        """In the scene, which is centred on the arena, as a browser's floats are short."""
        assert self._arena
        flat = SIZE * (self._arena.to_unit(np.asarray(points)) - self._arena.extent / 2)
        return np.concatenate([flat, np.full_like(flat[..., :1], height)], -1).astype(np.float32)

    def _points(
        self,
        name: str,
        points: np.ndarray,
        shades: np.ndarray,
        size: float,
        shape: str,
        height: float,
    ) -> None:
        def draw() -> Any:
            style = {"point_shape": shape, "point_shading": "flat", "precision": "float32"}
            placed = self._placed(points, height)
            return self._scene.add_point_cloud(name, placed, shades, point_size=size, **style)

        if len(points):
            self._layer(name, (points.tobytes(), shades.tobytes()), draw)

    def _lines(self, name: str, segments: np.ndarray, shades: Any, pixels: float) -> None:
        def draw() -> Any:
            placed = self._placed(segments.reshape(-1, 2, 2), LINES)
            style = {"thickness": pixels, "thickness_units": "screen"}
            return self._scene.add_line_segments(name, placed, shades, **style)

        if segments.size:
            self._layer(name, (segments.tobytes(), np.asarray(shades).tobytes()), draw)

    def _label(self, name: str, text: str, at: Any, anchor: str, rise: float) -> None:
        place = tuple((self._placed(at, ROBOTS) + np.array([0, rise, 0])).tolist())
        style = {"position": place, "anchor": anchor, "font_screen_scale": 0.8}
        self._layer(
            name, (text, place), lambda: self._scene.add_label(name, printable(text), **style)
        )

    def _image(self, name: str, pixels: np.ndarray, corners: np.ndarray, height: float) -> Any:
        low, high = self._placed(corners, height)
        style = {"format": "png", "cast_shadow": False, "receive_shadow": False}
        width, depth = (high - low)[:2].tolist()
        return self._scene.add_image(name, pixels, width, depth, position=(low + high) / 2, **style)


def _shades(ids: np.ndarray, shot: Snapshot) -> np.ndarray:
    return (255 * colours(ids, shot.tasks)).round().astype(np.uint8)


def _walls(floor_map: FloorMap) -> np.ndarray:
    return np.dstack([125 + floor_map.preview(MAP_PIXELS) // 2] * 3)


def _haze(cells: np.ndarray) -> np.ndarray:
    opacity = 110 * (cells.T.clip(0) / max(cells.max(), 1e-9)) ** 0.6
    return np.dstack([np.broadcast_to(DENSITY_COLOUR, (*opacity.shape, 3)), opacity]).astype(
        np.uint8
    )
