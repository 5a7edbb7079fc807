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
from csclust_ros.errors import InputError
from csclust_ros.files.bag_positions import read_bag_positions
from csclust_ros.files.bag_reader import is_bag
from csclust_ros.files.bag_writer import open_bag
from csclust_ros.files.geography import Geography
from csclust_ros.files.orders import in_metres, read_orders
from csclust_ros.files.parameters import read_parameters
from csclust_ros.files.positions import log_options, read_located, read_projected
from csclust_ros.files.projection import Projection, read_projection
from csclust_ros.files.results import coalition_lines, headline, written
from csclust_ros.files.setting_up import check_driving, check_run, fitted_arena, fleet_on, given_map
from csclust_ros.files.spaces import Space, given_arena, in_space
from csclust_ros.files.staging import FLEET_FILES, check_output, staged
from csclust_ros.protocol.arena import Point
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.protocol.orders import Orders
from csclust_ros.settings import MAX_ROBOTS, Settings
from csclust_ros.simulation.driving import driven
from csclust_ros.simulation.graphs import parse_graph
from csclust_ros.simulation.host import MemoryTransport, Transport
from csclust_ros.simulation.playback import Recording, RoundResult, make_host, play
from csclust_ros.simulation.scenes import paper_scene
from csclust_ros.teams.assembly import make_robots
from csclust_ros.teams.floor import Floor
from csclust_ros.teams.ordering import gold_sites, sites_left_out, with_gold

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

        nodes = Swarm(context, run.robots, run.space, bool(options.markers), bag)
        summary = run.over(nodes, nodes.publish)
    print(summary)


class Run:
    """Checks all input when made, which is before any node starts."""

    def __init__(self, options: Namespace, most_robots: int, stack: ExitStack) -> None:
        settings, self._options = _settings(options), options
        if options.out:
            files = (settings.orders, settings.projection, settings.map_file, settings.keepout_file)
            check_output(options.out, FLEET_FILES, (options.positions, options.params_file, *files))
        options.graph = options.graph or ("full" if options.drive else "random")
        self._graph = parse_graph(options.graph)
        recording, self.fleet, self._orders, self.space = _scene(options, settings)
        check_run(recording, self.fleet, self._orders)
        if options.drive:
            check_driving(recording, self.fleet, self.space)
        rounds = 1 if options.drive else options.rounds or len(recording.frames)
        self._recording = recording.for_rounds(rounds)
        names, first = self._recording.names, self._recording.frames[0]
        if len(names) > most_robots:
            raise InputError(
                f"{len(names)} robots, but {options.command} runs at most {most_robots}"
            )
        self._graph.update(first.points, np.ones(len(first.rows), bool))
        self.robots = make_robots(self.fleet, names, options.seed, orders=self._orders)
        self._folder = stack.enter_context(staged(options.out)) if options.out else None

    def over(self, transport: Transport, publish: Callable[[RoundResult], None]) -> str:
        """Returns a summary of the last round."""
        options, frames = self._options, self._recording.frames
        self._log_start()
        host = make_host(self.robots, self._graph, options.loss, options.seed, transport)
        count = options.rounds if options.drive else len(frames)
        results = play(
            host, driven(host, frames[0], options.speed, count) if options.drive else frames
        )
        if self._folder:
            described = {name: getattr(options, name) for name in ("graph", "loss", "seed")}
            described["settings"] = asdict(self.fleet.settings)
            names, with_tasks = self._recording.names, self._orders.has_tasks
            results = written(results, self._folder, names, described, self.space, with_tasks)
        for done, last in enumerate(tqdm(results, "rounds", count, leave=False, disable=None), 1):
            publish(last)
            title = f"After {done} round{'s' * (done > 1)}: "
        title += headline(last)
        traffic = "Traffic: {:,} packets, {:,} scalars, {:,} bytes".format(*astuple(last.traffic))
        return "\n".join([title, traffic, *coalition_lines(last, self.space)])

    def _log_start(self) -> None:
        names, settings, arena = self._recording.names, self.fleet.settings, self.fleet.arena
        log.info(
            "%d robots, arena [%.10g, %.10g, %.10g, %.10g], blur %g, clusters %s, sketch_size %d",
            *(len(names), *astuple(arena), settings.blur),
            *(settings.clusters or "auto", settings.sketch_size),
        )
        if isinstance(self.space, Geography):
            message = "lengths are in metres, from longitude %.6f and latitude %.6f"
            log.info(message, self.space.longitude, self.space.latitude)
        elif self.space and self.space.warning:
            log.warning("%s", self.space.warning)
        frames = {id(frame): frame for frame in self._recording.frames}.values()
        rows = np.unique(np.concatenate([f.rows[~arena.contains(f.points)] for f in frames]))
        if len(rows):
            message = "%d robots are outside the arena and count as on its edge; the first is %r"
            log.warning(message, len(rows), names[rows[0]])


def _settings(options: Namespace) -> Settings:
    values = read_parameters(options.params_file) if options.params_file else {}
    shared = {name: value for name, value in values.items() if name in Settings.specs()}
    return Settings(**shared | given_settings(options, Settings))


def _scene(options: Namespace, settings: Settings) -> tuple[Recording, Fleet, Orders, Space]:
    path, bounds = options.positions, settings.arena
    projection = read_projection(settings.projection) if settings.projection else None
    orders, floor_map = read_orders(settings.orders), given_map(settings)
    space: Space = projection
    if options.pose_topics and not (path and is_bag(path)):
        raise InputError("--pose-topics is given, but POSITIONS is not a bag")
    if not path:
        recording = None
    elif is_bag(path):
        recording, space = read_bag_positions(
            path, settings.frame, projection, options.pose_topics, options.every or 1.0, bounds
        )
    elif projection:
        recording = read_projected(path, projection, log_options(options))
    else:
        recording, space = read_located(path, bounds, log_options(options))
    if isinstance(space, Geography):
        if floor_map or options.gold:
            raise InputError(f"{path} has degrees, but a map and GOLD's clusters have x and y")
        orders = in_metres(orders, space)
    found = _gold_clusters(options, orders)
    sites = [*orders.sites.values(), *(centre for _, centre in found)]
    arena = given_arena(bounds, space) or (floor_map and floor_map.arena)
    arena = arena or fitted_arena(recording.points if recording else np.eye(2), sites)
    fleet = fleet_on(floor_map, in_space(settings, space), arena)
    orders = with_gold(orders, found, fleet) if found else orders
    if shortfall := sites_left_out(orders, len(found)):
        log.warning("%s", shortfall)
    return recording or _generated(options, fleet, projection), fleet, orders, space


def _gold_clusters(options: Namespace, orders: Orders) -> list[tuple[int, Point]]:
    if options.gold and not orders.tasks_from_gold:
        raise InputError("--gold is given, but there are no orders with tasks_from_gold")
    if orders.tasks_from_gold and not options.gold and options.command == "simulate":
        raise InputError("tasks_from_gold needs --gold DIR, the folder that csclust gold wrote")
    if not options.gold:
        return []
    from csclust_ros.gold.results import read_gold_results

    model = read_gold_results(options.gold).model
    return gold_sites(range(len(model.centres)), model.columns, model.centres.ravel())


def _generated(options: Namespace, fleet: Fleet, projection: Projection | None) -> Recording:
    settings, arena = fleet.settings, fleet.arena
    groups = 10 if settings.preset == "paper" else min(10, 1 + options.robots // 10)
    rng = np.random.default_rng(None if options.seed is None else [options.seed, 2])
    scene = paper_scene(rng, options.robots, settings.clusters or groups)
    points = arena.from_unit(scene.points * arena.extent)
    points = fleet.floor.nearest_free(points) if isinstance(fleet.floor, Floor) else points
    recording, states = Recording.of(points), projection.from_plane(points) if projection else None
    return replace(recording, frames=[replace(recording.frames[0], states=states)])
