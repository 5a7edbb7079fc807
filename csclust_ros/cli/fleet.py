"""csclust swarm and csclust simulate: the same run, over DDS or over memory."""

from __future__ import annotations

import logging
from argparse import Namespace
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import asdict, astuple, replace

import numpy as np
from tqdm import tqdm

from csclust_ros.cli.parser import given_settings
from csclust_ros.cli.ros import ros_running
from csclust_ros.decoding.selection import make_fleet
from csclust_ros.errors import InputError
from csclust_ros.files.bag_reader import is_bag, read_bag_positions
from csclust_ros.files.bag_writer import open_bag
from csclust_ros.files.geography import Geography
from csclust_ros.files.parameters import read_parameters
from csclust_ros.files.positions import read_located, read_projected
from csclust_ros.files.projection import Projection, read_projection
from csclust_ros.files.results import coalition_lines, headline, written
from csclust_ros.files.spaces import Space, given_arena, in_space
from csclust_ros.files.staging import staged
from csclust_ros.protocol.arena import UNIT_SQUARE, Arena
from csclust_ros.settings import MAX_ROBOTS, Settings
from csclust_ros.simulation.graphs import parse_graph
from csclust_ros.simulation.host import MemoryTransport, Transport
from csclust_ros.simulation.playback import Recording, RoundResult, make_host, play
from csclust_ros.simulation.scenes import paper_scene
from csclust_ros.teams.assembly import make_robots

MAX_NODES = 5000

log = logging.getLogger(__name__)


def simulate(options: Namespace) -> None:
    with ExitStack() as stack:
        summary = Run(options, MAX_ROBOTS, stack).over(MemoryTransport(), lambda _: None)
    print(summary)  # only now, so that a closed pipe cannot cost the results


def swarm(options: Namespace) -> None:
    with ExitStack() as stack:
        run = Run(options, MAX_NODES, stack)
        context = stack.enter_context(ros_running(options))
        bag = stack.enter_context(open_bag(options.record)) if options.record else None
        from csclust_ros.nodes.swarm import Swarm

        nodes = Swarm(context, run.fleet, run.names, bool(options.markers), bag)
        summary = run.over(nodes, nodes.publish)
    print(summary)


class Run:
    """Checks all input when made, which is before any node starts."""

    def __init__(self, options: Namespace, most_robots: int, stack: ExitStack) -> None:
        settings, self._options = _settings(options), options
        self._graph = parse_graph(options.graph)
        self._recording, arena, self._space = _scene(options, settings)
        names, first = self._recording.names, self._recording.frames[0]
        if len(names) > most_robots:
            raise InputError(
                f"{len(names)} robots, but {options.command} runs at most {most_robots}"
            )
        self._graph.update(first.points, np.ones(len(first.rows), bool))
        self.fleet, self.names = make_fleet(in_space(settings, self._space), arena), names
        self._robots = make_robots(self.fleet, names, options.seed)
        self._folder = stack.enter_context(staged(options.out)) if options.out else None

    def over(self, transport: Transport, publish: Callable[[RoundResult], None]) -> str:
        """Returns a summary of the last round."""
        options, frames = self._options, self._recording.frames
        self._log_start()
        results = play(
            make_host(self._robots, self._graph, options.loss, options.seed, transport), frames
        )
        if self._folder:
            described = {name: getattr(options, name) for name in ("graph", "loss", "seed")}
            described["settings"] = asdict(self.fleet.settings)
            results = written(results, self._folder, self.names, described, self._space)
        for last in tqdm(results, "rounds", len(frames), leave=False, disable=None):
            publish(last)
        title = f"After {len(frames)} round{'s' * (len(frames) > 1)}: {headline(last)}"
        traffic = "Traffic: {:,} packets, {:,} scalars, {:,} bytes".format(*astuple(last.traffic))
        return "\n".join([title, traffic, *coalition_lines(last, self._space)])

    def _log_start(self) -> None:
        names, settings, arena = self.names, self.fleet.settings, self.fleet.arena
        log.info(
            "%d robots, arena [%.10g, %.10g, %.10g, %.10g], blur %g, clusters %s, sketch_size %d",
            *(len(names), *astuple(arena), settings.blur),
            *(settings.clusters or "auto", settings.sketch_size),
        )
        if isinstance(self._space, Geography):
            message = "lengths are in metres, from longitude %.6f and latitude %.6f"
            log.info(message, self._space.longitude, self._space.latitude)
        elif self._space and self._space.warning:
            log.warning("%s", self._space.warning)
        frames = {id(frame): frame for frame in self._recording.frames}.values()
        rows = np.unique(np.concatenate([f.rows[~arena.contains(f.points)] for f in frames]))
        if len(rows):
            message = "%d robots are outside the arena and count as on its edge; the first is %r"
            log.warning(message, len(rows), names[rows[0]])


def _settings(options: Namespace) -> Settings:
    values = read_parameters(options.params_file) if options.params_file else {}
    shared = {name: value for name, value in values.items() if name in Settings.specs()}
    return Settings(**shared | given_settings(options, Settings))


def _scene(options: Namespace, settings: Settings) -> tuple[Recording, Arena, Space]:
    path, bounds = options.positions, settings.arena
    projection = read_projection(settings.projection) if settings.projection else None
    space: Space = projection
    if not path:
        recording = _generated(options, settings, projection)
    elif is_bag(path):
        recording = read_bag_positions(path, settings.frame, projection)
    elif projection:
        recording = read_projected(path, projection)
    else:
        recording, space = read_located(path, bounds)
    arena = given_arena(bounds, space) or (Arena.around(recording.points) if path else UNIT_SQUARE)
    if (settings.clusters or 0) > len(recording.names):
        raise InputError(
            f"clusters = {settings.clusters}, but there are only {len(recording.names)} robots"
        )
    return recording.for_rounds(options.rounds or len(recording.frames)), arena, space


def _generated(options: Namespace, settings: Settings, projection: Projection | None) -> Recording:
    arena = given_arena(settings.arena, projection) or UNIT_SQUARE
    groups = 10 if settings.preset == "paper" else min(10, 1 + options.robots // 10)
    rng = np.random.default_rng(None if options.seed is None else [options.seed, 2])
    scene = paper_scene(rng, options.robots, settings.clusters or groups)
    recording = Recording.of(points := arena.from_unit(scene.points * arena.extent))
    states = projection.from_plane(points) if projection else None
    return replace(recording, frames=[replace(recording.frames[0], states=states)])
