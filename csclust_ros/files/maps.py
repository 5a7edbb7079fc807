"""Nav2 map files: a YAML description beside an image."""

from __future__ import annotations

from pathlib import Path

import numpy as np
from PIL import Image

from csclust_ros.errors import InputError
from csclust_ros.files.documents import read_yaml
from csclust_ros.teams.floor_map import MAX_MAP_CELLS, FloorMap


def read_map(path: Path) -> FloorMap:
    described = read_yaml(path)
    try:
        image_path, resolution = path.parent / described["image"], float(described["resolution"])
        x, y, yaw = map(float, described["origin"])
        free_below = float(described["free_thresh"])
        negate = {"0": False, "false": False, "1": True, "true": True}[
            str(described.get("negate", 0)).lower()
        ]
    except KeyError as error:
        raise InputError(f"{path} is not a Nav2 map: {error} is missing or not allowed") from None
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{path}: image, resolution, origin or free_thresh is wrong: {error}"
        ) from None
    try:
        with Image.open(image_path) as image:
            if image.width * image.height > MAX_MAP_CELLS:
                raise InputError(f"{image_path} has more than {MAX_MAP_CELLS:,} cells")
            if image.mode.startswith("I"):  # 16 bits, which convert would clip
                image = image.point(lambda value: value / 257)  # type: ignore[assignment]
            pixels = np.asarray(image.convert("RGBA"))[::-1]
    except (OSError, SyntaxError, Image.DecompressionBombError, ValueError) as error:
        raise InputError(f"cannot read the image of {path}: {error}") from None
    shade = pixels[..., :3].mean(axis=2, dtype=np.float32) / 255
    if str(described.get("mode")).lower() == "raw":
        free = shade == 0
    else:
        free = (shade if negate else 1 - shade) < free_below
    return FloorMap(free & (pixels[..., 3] == 255), resolution, (x, y, yaw))
