"""Nav2 map files, a YAML description beside an image, read as Nav2's map server reads them."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from PIL import Image

from csclust_ros.errors import InputError
from csclust_ros.files.documents import read_yaml
from csclust_ros.teams.floor_map import MAX_MAP_CELLS, OCCUPIED, UNKNOWN, FloorMap, Occupancy

MODES = ("trinary", "scale", "raw")
USUAL_OCCUPIED_THRESH = 0.65


def read_map(path: Path) -> FloorMap:
    return FloorMap.of(read_occupancy(path))


def read_occupancy(path: Path) -> Occupancy:
    described = read_yaml(path)
    try:
        image_path, resolution = path.parent / described["image"], float(described["resolution"])
        x, y, _yaw = map(float, described["origin"])
        free = float(described["free_thresh"])
        occupied = float(described.get("occupied_thresh", USUAL_OCCUPIED_THRESH))
        negate = {"0": False, "false": False, "1": True, "true": True}[
            str(described.get("negate", 0)).lower()
        ]
    except KeyError as error:
        raise InputError(f"{path} is not a Nav2 map: {error} is missing or not allowed") from None
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{path}: image, resolution, origin or a threshold is wrong: {error}"
        ) from None
    if (mode := str(described.get("mode", "trinary")).lower()) not in MODES:
        raise InputError(f"{path}: mode = {mode}, but it must be {' or '.join(MODES)}")
    try:
        with Image.open(image_path) as image:
            if image.width * image.height > MAX_MAP_CELLS:
                raise InputError(f"{image_path} has more than {MAX_MAP_CELLS:,} cells")
            if image.mode.startswith("I"):  # 16 bits, which convert would clip
                image = image.point(lambda value: value / 257)  # type: ignore[assignment]
            pixels = np.asarray(image.convert("RGBA").convert("LA"))[::-1]
    except (OSError, SyntaxError, Image.DecompressionBombError, ValueError) as error:
        raise InputError(f"cannot read the image of {path}: {error}") from None
    cells = _values_of_greys(mode, negate, free, occupied)[pixels[..., 0]]
    if mode != "raw":
        cells[pixels[..., 1] < 255] = UNKNOWN
    return Occupancy(cells, resolution, (x, y))


def _values_of_greys(mode: str, negate: bool, free: float, occupied: float) -> np.ndarray:
    """The occupancy (256,) that each shade stands for."""
    greys = np.arange(256)
    if mode == "raw":
        return np.where(greys <= OCCUPIED, greys, UNKNOWN).astype(np.int8)
    darkness = greys / 255 if negate else 1 - greys / 255
    between = np.rint(np.interp(darkness, (free, occupied), (0, OCCUPIED)))
    cases = [darkness <= free, darkness >= occupied]
    return np.select(cases, [0, OCCUPIED], between if mode == "scale" else UNKNOWN).astype(np.int8)
