"""The robot's map and keepout mask: each from a file, or else from a topic."""

from __future__ import annotations

from concurrent.futures import Executor, Future

from rclpy.node import Node

from csclust_ros.errors import InputError
from csclust_ros.files.grids import GRID_TYPE, is_map, read_grid
from csclust_ros.files.setting_up import given_grids
from csclust_ros.nodes.matching_inbox import MatchingInbox, first_offered
from csclust_ros.nodes.runtime import resolved
from csclust_ros.settings import NO_TOPIC, RobotSettings
from csclust_ros.teams.floor import Floor
from csclust_ros.teams.floor_map import FloorMap, Occupancy

STAMPED_BYTES = 64  # at a grid's start, which hold its two stamps unless the frame's name is long


class MapSource:
    """`problem` says why the newest map or mask is not in `floor`."""

    def __init__(self, node: Node, settings: RobotSettings, worker: Executor) -> None:
        self.floor: Floor | None = None
        self._radius, self._worker = settings.robot_radius, worker
        grid, mask = given_grids(settings)
        self._map = _Grid(node, settings, "map", grid)
        self._mask = _Grid(node, settings, "keepout_filter_mask", mask)
        self._job: Future[Floor] | None = None
        self._fault, self._has_mask = "", False
        if grid:
            self.floor = self._floor_of(grid, mask)

    @property
    def awaited(self) -> str:
        """A map or a mask that is on offer but not yet in `floor`, so that goals must wait."""
        if self.floor is None:
            return self.absence if self._map.is_offered else ""
        is_due = self._mask.is_offered and not self._has_mask
        return f"waiting for the mask on {self._mask.inboxes[-1].topic}" if is_due else ""

    @property
    def problem(self) -> str:
        return self._map.problem or self._mask.problem or self._fault

    @property
    def absence(self) -> str:
        """Says where a map is expected, while there is none."""
        topics = " or ".join(inbox.topic for inbox in self._map.inboxes)
        return f"waiting for a map on {topics}" if topics and not self.floor else ""

    def survey(self, patient: bool) -> None:
        """A new map's paths are worked out in the background. If `patient`, it waits for them."""
        if not self._job:  # while one is being worked on, the next waits in its inbox
            changed = self._map.update() | self._mask.update()
            if changed and self._map.grid:
                self._job = self._worker.submit(self._floor_of, self._map.grid, self._mask.grid)
        if self._job and (patient or self._job.done()):
            job, self._job = self._job, None
            try:
                self.floor, self._fault = job.result(), ""
            except InputError as error:
                self._fault = f"refusing the map: {error}"
            self._has_mask = self._mask.grid is not None

    def _floor_of(self, grid: Occupancy, mask: Occupancy | None) -> Floor:
        return Floor(FloorMap.of(grid, mask), self._radius)


class _Grid:
    """By default from the topic in the robot's namespace, or else from a shared one."""

    def __init__(
        self, node: Node, settings: RobotSettings, usual: str, given: Occupancy | None
    ) -> None:
        self.grid, self.problem, self._frame = given, "", settings.frame
        setting = "map_topic" if usual == "map" else "keepout_topic"
        name = getattr(settings, setting)
        off = given or NO_TOPIC in (name, settings.map_topic) or not settings.has_places
        names = [] if off else [usual, f"/{usual}"] if name == "auto" else [name]
        by_topic = {resolved(node, setting, name): name for name in names}
        self.inboxes = [
            MatchingInbox(node, name, [GRID_TYPE], raw=True) for name in by_topic.values()
        ]

    @property
    def is_offered(self) -> bool:
        return any(inbox.is_offered for inbox in self.inboxes)

    def update(self) -> bool:
        """Whether the grid has changed. One that is only sent again costs a comparison."""
        inbox = first_offered(self.inboxes)
        if inbox is None or not (messages := inbox.take()):
            return False
        before = self.grid
        try:
            self.grid, self.problem = read_grid(messages[-1], self._frame), ""
        except InputError as error:
            self.problem = f"refusing the map on {inbox.topic}: {error}"
        return self.grid != before


class AnyMap:
    """For a listener: the map on the shortest topic whose name ends in /map."""

    def __init__(self, node: Node) -> None:
        self.topic, self._node = "", node
        self._inbox: MatchingInbox | None = None
        self._cells = b""

    def survey(self, topics: list[tuple[str, list[str]]]) -> None:
        maps = [name for name, kinds in topics if is_map(name, kinds[0])]
        for name in sorted(maps, key=len) if self._inbox is None else ():
            inbox = MatchingInbox(self._node, name, [GRID_TYPE], raw=True)
            inbox.survey()
            if inbox.is_offered:
                self.topic, self._inbox = name, inbox
                return

    def take(self) -> bytes | None:
        """A serialised grid, if it differs from the last in more than its stamps."""
        for data in self._inbox.take()[-1:] if self._inbox else ():
            if (cells := data[STAMPED_BYTES:]) != self._cells:
                self._cells = cells
                return data
        return None
