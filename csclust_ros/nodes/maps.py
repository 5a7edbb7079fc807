"""The robot's map: from a file, or else from the map topic."""

from __future__ import annotations

import math
from pathlib import Path

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from csclust_ros.errors import InputError
from csclust_ros.files.maps import read_map
from csclust_ros.nodes import qos
from csclust_ros.nodes.runtime import Inbox
from csclust_ros.settings import RobotSettings
from csclust_ros.teams.floor import FloorMap

FREE_BELOW = 25  # [%] occupancy, as Nav2's default free_thresh


class MapSource:
    """`problem` says why there is no map."""

    def __init__(self, node: Node, settings: RobotSettings) -> None:
        self._node, self._frame = node, settings.frame.lstrip("/")
        self._from_file = bool(settings.map_file)
        self._map = read_map(Path(settings.map_file).expanduser()) if self._from_file else None
        self._inboxes: dict[str, Inbox] = {}
        self._topic = node.resolve_topic_name("map")
        self.problem = f"waiting for a map on {self._topic}"

    @property
    def is_offered(self) -> bool:
        return self._from_file or self._node.count_publishers(self._topic) > 0

    def latest(self) -> FloorMap | None:
        """The first call subscribes: a robot that needs no map is never sent one."""
        if self._from_file:
            return self._map
        for publisher in self._node.get_publishers_info_by_topic(self._topic):
            if (name := qos.matching(publisher.qos_profile)) not in self._inboxes:
                self._inboxes[name] = Inbox(self._node, OccupancyGrid, "map", qos.BY_NAME[name])
        for message in [m for inbox in self._inboxes.values() for m in inbox.take()]:
            try:
                self._map = self._convert(message)
            except InputError as error:
                self.problem = f"refusing the map on {self._topic}: {error}"
        return self._map

    def _convert(self, message: OccupancyGrid) -> FloorMap:
        info, cells = message.info, np.asarray(message.data, np.int8)
        if message.header.frame_id.lstrip("/") != self._frame:
            raise InputError(f"it is in the frame {message.header.frame_id!r}, not {self._frame!r}")
        if cells.size != info.width * info.height:
            raise InputError(f"it has {cells.size} cells, not {info.width} x {info.height}")
        free = ((cells >= 0) & (cells < FREE_BELOW)).reshape(info.height, info.width)
        corner, turn = info.origin.position, info.origin.orientation
        return FloorMap(free, info.resolution, (corner.x, corner.y, 2 * math.atan2(turn.z, turn.w)))
