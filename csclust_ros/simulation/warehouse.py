"""The demo's world: a floor with shelves, robots with two skills, and objects to fetch."""

from __future__ import annotations

import json
from pathlib import Path

import numpy as np

from csclust_ros.teams.floor_map import FloorMap

SIZE, RESOLUTION = (30.0, 20.0), 0.1  # [m]
SHELF_ROWS, SHELF_SPANS, SHELF_DEPTH = (4.5, 9.5, 14.5), ((4, 13), (17, 26)), 1.0  # [m]
OBJECTS = np.array([(8.5, 12.5), (22.0, 7.5), (21.0, 17.8)])
LIFTERS = np.array([(1.8, 2.0), (15.0, 1.8), (28.2, 2.2), (8.0, 2.0)])
SCOUTS = np.array([(2, 18), (6, 18), (11.5, 18), (2, 7.5), (22, 2), (28.2, 12), (10, 7.5)])
POSITIONS = np.r_[LIFTERS, SCOUTS]
SKILLS = ["lifter"] * len(LIFTERS) + ["scout"] * len(SCOUTS)
NAMES = [f"{skill}{SKILLS[: row + 1].count(skill)}" for row, skill in enumerate(SKILLS)]
NEEDS = {"lifter": 1, "scout": 2}
SENSOR_RANGE, SENSOR_NOISE, DETECTIONS = 12.0, 0.25, 30  # [m], [m], of each object in range


def floor_map() -> FloorMap:
    y, x = (
        np.mgrid[: round(SIZE[1] / RESOLUTION), : round(SIZE[0] / RESOLUTION)] + 0.5
    ) * RESOLUTION
    in_row = np.any([(row < y) & (y < row + SHELF_DEPTH) for row in SHELF_ROWS], axis=0)
    in_span = np.any([(left < x) & (x < right) for left, right in SHELF_SPANS], axis=0)
    free = np.pad(~(in_row & in_span)[2:-2, 2:-2], 2)
    return FloorMap(free, RESOLUTION, (0.0, 0.0))


def observations(position: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """What a scout's sensor reports from there (n, 2). Like a radio, it sees through shelves."""
    seen = OBJECTS[np.linalg.norm(OBJECTS - position, axis=1) < SENSOR_RANGE].repeat(DETECTIONS, 0)
    return rng.normal(seen, SENSOR_NOISE)


def save(folder: Path) -> tuple[Path, Path]:
    """The map and the orders, as the files that a user would write."""
    free = floor_map().free[::-1]
    image = b"P5 %d %d 255\n" % free.shape[::-1] + (254 * free).astype(np.uint8).tobytes()
    (folder / "map.pgm").write_bytes(image)
    described = {"image": "map.pgm", "resolution": RESOLUTION, "origin": [0, 0, 0]}
    (folder / "map.yaml").write_text(json.dumps(described | {"free_thresh": 0.2}))
    (folder / "orders.yaml").write_text(json.dumps({"tasks_from_gold": {"needs": NEEDS}}))
    return folder / "map.yaml", folder / "orders.yaml"
