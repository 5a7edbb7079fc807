"""csclust swarm and csclust simulate: the same run, over DDS or over memory."""

from __future__ import annotations

import logging
import os
from argparse import Namespace
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from dataclasses import asdict, astuple

import numpy as np
from tqdm import tqdm

from csclust_ros.cli.options import MAX_ROBOTS
from csclust_ros.errors import InputError
from csclust_ros.files.parameters import read_parameters
from csclust_ros.files.positions import read_positions
from csclust_ros.files.results import summarise, written
from csclust_ros.files.staging import staged
from csclust_ros.protocol.arena import UNIT_SQUARE, Arena
from csclust_ros.settings import SPECS, Settings
from csclust_ros.simulation.graphs import parse_graph
from csclust_ros.simulation.host import Transport
from csclust_ros.simulation.replay import Recording, RoundResult, make_host, make_robots, play
from csclust_ros.simulation.scenes import paper_scene

MAX_NODES = 5000
MAX_DOMAIN_ID = 232

log = logging.getLogger(__name__)


def run(options: Namespace) -> None:
    settings, graph = _settings(options), parse_graph(options.graph)
    recording, arena = _scene(options, settings)
    robots = make_robots(settings, arena, recording.names, options.seed)
    # Refuses a graph with too many links before any node is started.
    graph.update(recording.frames[0].points, np.ones(len(recording.frames[0].rows), bool))
    with ExitStack() as stack:
        folder = stack.enter_context(staged(options.out)) if options.out else None
        transport = None
        if options.command == "swarm":
            transport = stack.enter_context(_dds(options, recording.names, settings.period))
        host = make_host(robots, graph, options.loss, options.seed, transport)
        charter = robots.charter
        resolved = asdict(settings) | {
            "blur": charter.blur * arena.side,
            "min_separation": charter.min_separation * arena.side,
            "sketch_size": charter.measurement.size,
        }
        log.info(
            "%d robots, arena [%.10g, %.10g, %.10g, %.10g], blur %g, clusters %s, sketch_size %d",
            *(len(recording.names), *astuple(arena), resolved["blur"]),
            *(settings.clusters or "auto", resolved["sketch_size"]),
        )
        _report_outsiders(recording, arena)
        results = play(host, recording.frames)
        if folder:
            described = {name: getattr(options, name) for name in ("graph", "loss", "seed")}
            described |= {"arena": astuple(arena), "settings": resolved}
            results = written(results, folder, recording.names, described)
        for result in tqdm(results, "rounds", len(recording.frames), leave=False, disable=None):
            last = result
    print(_summary(last, len(recording.frames)))


def _settings(options: Namespace) -> Settings:
    values = read_parameters(options.params_file) if options.params_file else {}
    given = {name: getattr(options, name) for name in SPECS if getattr(options, name) is not None}
    return Settings(**values | given)


def _scene(options: Namespace, settings: Settings) -> tuple[Recording, Arena]:
    arena = Arena(*options.arena) if options.arena else None
    if options.positions:
        recording = read_positions(options.positions)
        arena = arena or Arena.around(recording.points)
    else:
        arena = arena or UNIT_SQUARE
        groups = settings.clusters or min(10, 1 + options.robots // 10)
        rng = np.random.default_rng(None if options.seed is None else [options.seed, 2])
        points = paper_scene(rng, options.robots, groups).points
        recording = Recording.of(arena.from_unit(points * arena.extent))
    if (settings.clusters or 0) > len(recording.names):
        raise InputError(
            f"clusters = {settings.clusters}, but there are only {len(recording.names)} robots"
        )
    recording = recording.for_rounds(options.rounds or len(recording.frames))
    most = MAX_NODES if options.command == "swarm" else MAX_ROBOTS
    if len(recording.names) > most:
        raise InputError(
            f"{len(recording.names)} robots, but {options.command} runs at most {most}"
        )
    return recording, arena


def _dds(
    options: Namespace, names: Sequence[str], period: float
) -> AbstractContextManager[Transport]:
    domain = os.environ.get("ROS_DOMAIN_ID", "").strip() or "0"
    if not domain.isdecimal() or int(domain) > MAX_DOMAIN_ID:
        raise InputError(f"ROS_DOMAIN_ID = {domain!r}, but it must be from 0 to {MAX_DOMAIN_ID}")
    try:
        from csclust_ros.nodes.swarm import dds_transport, keep_discovery_on_localhost
    except ImportError as error:
        raise InputError(
            f"swarm needs ROS 2 and this package's messages ({error}): build with colcon and source "
            'the workspace, or pip install ".[ros]" with a C++ compiler; simulate needs neither'
        ) from None
    if options.discovery == "localhost":
        keep_discovery_on_localhost()
    return dds_transport(names, period, options.ros_args)


def _report_outsiders(recording: Recording, arena: Arena) -> None:
    rows = np.unique(np.concatenate([f.rows[~arena.contains(f.points)] for f in recording.frames]))
    if len(rows):
        log.warning(
            "%d robots are outside the arena and count as on its edge; the first is %r",
            *(len(rows), recording.names[rows[0]]),
        )


def _summary(last: RoundResult, rounds: int) -> str:
    figures, decided = summarise(last), last.decisions
    lines = [
        "Round {number} of {number}: {robots} robots, {coalitions} coalitions, "
        "{status[agreed]} agreed, {same_table} with the same table".format(
            number=rounds, **figures
        ),
        "Traffic: {packets:,} packets, {scalars:,} scalars, {bytes:,} bytes".format(**figures),
    ]
    if figures["status"]["agreed"]:
        holders = np.flatnonzero(decided.holders_of_commonest_table())
        ids, first, sizes = np.unique(decided.coalition[holders], True, return_counts=True)
        digits = max(0, 3 - int(np.floor(np.log10(np.ptp(last.frame.points, axis=0).max() or 1))))
        lines.append("coalition  robots  centre")
        for coalition, size, (x, y) in zip(ids, sizes, decided.centre[holders[first]], strict=True):
            lines.append(f"{coalition:9}  {size:6}  ({x:.{digits}f}, {y:.{digits}f})")
    return "\n".join(lines)
