"""The robot's map: from a file, or else from the map topic."""

from __future__ import annotations

import math
from concurrent.futures import Executor, Future

import numpy as np
from nav_msgs.msg import OccupancyGrid
from rclpy.node import Node

from csclust_ros.errors import InputError
from csclust_ros.files.setting_up import given_map
from csclust_ros.nodes.runtime import MatchingInbox
from csclust_ros.settings import RobotSettings
from csclust_ros.teams.floor import Floor
from csclust_ros.teams.floor_map import FloorMap

FREE_BELOW = 25  # [%] occupancy, as Nav2's default free_thresh


class MapSource:
    """`problem` says why there is no `floor`."""

    def __init__(self, node: Node, settings: RobotSettings, worker: Executor) -> None:
        self._frame, self._radius, self._worker = (
            settings.frame.lstrip("/"),
            settings.robot_radius,
            worker,
        )
        self.map = given_map(settings)
        self.floor = Floor(self.map, self._radius) if self.map else None
        self._inbox = MatchingInbox(node, "nav_msgs.msg", "OccupancyGrid", "map")
        self._listens = not (settings.map_file or settings.projection)
        self._job: Future[Floor] | None = None
        self.problem = f"waiting for a map on {self._inbox.topic}"

    @property
    def is_awaited(self) -> bool:
        return self.floor is None and self._inbox.is_offered

    def survey(self, patient: bool) -> None:
        """A new map's paths are worked out in the background. If `patient`, it waits for them."""
        if not self._listens:
            return
        self._inbox.survey()
        try:
            # While one is being worked on, the next waits in the inbox.
            for message in [] if self._job else self._inbox.take()[-1:]:
                if (floor_map := self._convert(message)) != self.map:
                    self.map, self._job = (
                        floor_map,
                        self._worker.submit(Floor, floor_map, self._radius),
                    )
            if self._job and (patient or self._job.done()):
                job, self._job = self._job, None
                self.floor = job.result()
        except InputError as error:
            self.problem = f"refusing the map on {self._inbox.topic}: {error}"

    def _convert(self, message: OccupancyGrid) -> FloorMap:
        info, cells = message.info, np.asarray(message.data, np.int8)
        if message.header.frame_id.lstrip("/") != self._frame:
            raise InputError(f"it is in the frame {message.header.frame_id!r}, not {self._frame!r}")
        if cells.size != info.width * info.height:
            raise InputError(f"it has {cells.size} cells, not {info.width} x {info.height}")
        free = ((cells >= 0) & (cells < FREE_BELOW)).reshape(info.height, info.width)
        corner, turn = info.origin.position, info.origin.orientation
        return FloorMap(free, info.resolution, (corner.x, corner.y, 2 * math.atan2(turn.z, turn.w)))
