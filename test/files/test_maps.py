"""Maps as Nav2 reads them, from a file and from a message."""

import numpy as np
import pytest
from PIL import Image

from csclust_ros.errors import InputError
from csclust_ros.files.grids import GRID_TYPE, read_grid
from csclust_ros.files.maps import read_map, read_occupancy
from csclust_ros.files.setting_up import given_map
from csclust_ros.protocol.arena import Arena
from csclust_ros.settings import Settings
from csclust_ros.teams.floor_map import FloorMap, Occupancy


def save(folder, greys, name="m", resolution=0.5, origin="[1, 2, 0]", more=""):
    Image.fromarray(np.array(greys, np.uint8)[::-1]).save(folder / f"{name}.png")
    thresholds = "free_thresh: 0.2\noccupied_thresh: 0.6\n"
    text = f"image: {name}.png\nresolution: {resolution}\norigin: {origin}\n{thresholds}{more}"
    (folder / f"{name}.yaml").write_text(text)
    return folder / f"{name}.yaml"


def serialised(cells, frame="map", little_endian=True):
    from bag_support import TYPES, blank

    grid = blank(GRID_TYPE)
    grid.header.frame_id, grid.data, info = frame, np.array(cells, np.int8).ravel(), grid.info
    (info.height, info.width), info.resolution = np.shape(cells), 0.05
    info.origin.position.x, info.origin.position.y, info.origin.orientation.z = 1.0, 2.0, 0.7
    return bytes(TYPES.serialize_cdr(grid, GRID_TYPE, little_endian=little_endian))


@pytest.mark.parametrize(
    ("more", "cells"),
    [
        ("", [0, -1, 100, 100, 100]),
        ("mode: scale", [0, 50, 100, 100, 100]),
        ("mode: scale\nnegate: 1", [100, 100, 48, 0, 0]),
        ("mode: raw\nnegate: 1", [-1, -1, 100, 40, 0]),
    ],
)
def test_a_file_gives_what_the_map_server_would_publish(tmp_path, more, cells):
    path = save(tmp_path, [[255, 153, 100, 40, 0]], resolution=0.05, more=more)
    assert read_occupancy(path).cells.tolist() == [cells]
    assert read_occupancy(path) == read_grid(serialised([cells]), "map")


def test_only_occupied_and_unknown_cells_stop_a_robot():
    grid = Occupancy(np.array([[0, 50, 99, -1, 100]], np.int8), 1.0, (0, 0))
    assert FloorMap.of(grid).free.tolist() == [[True, True, True, False, False]]


def test_the_arena_is_that_of_the_known_cells_whatever_the_yaw(tmp_path):
    greys = np.full((6, 8), 153)
    greys[1:3, 2:7] = 255
    assert read_map(save(tmp_path, greys, origin="[1, 2, 1.57]")).arena == Arena(2, 2.5, 4.5, 3.5)
    with pytest.raises(InputError, match="no known cell"):
        read_map(save(tmp_path, [[153]]))


def test_a_keepout_mask_of_another_size_and_resolution(tmp_path):
    floor = save(tmp_path, np.full((4, 4), 255))
    mask = save(tmp_path, [[0, 153], [255, 0]], "mask", 1.0, "[2, 2, 0]")
    free = given_map(Settings(map_file=str(floor), keepout_file=str(mask))).free
    assert np.argwhere(~free).tolist() == [[0, 2], [0, 3], [1, 2], [1, 3]]
    with pytest.raises(InputError, match="map_file is not"):
        given_map(Settings(keepout_file=str(mask)))


@pytest.mark.parametrize("little_endian", [True, False])
@pytest.mark.parametrize("frame", ["", "map", "/map", "r0/map_", "warehouse/map"])
def test_a_message_with_any_alignment(frame, little_endian):
    data = serialised([[0, 100, -1], [1, 2, 3]], frame, little_endian)
    grid = read_grid(data, frame)
    assert (grid.cells[0].tolist(), grid.resolution, grid.origin) == ([0, 100, -1], 0.05, (1, 2))
    with pytest.raises(InputError, match="in the frame"):
        read_grid(data, "odom")
    for end in range(len(data)):
        with pytest.raises(InputError, match="cut short"):
            read_grid(data[:end], frame)
