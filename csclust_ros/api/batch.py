"""Simulates a whole fleet on arrays of positions."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from csclust_ros.api.inputs import (
    SEED,
    AnyOrders,
    Setup,
    checked_flag,
    checked_skills,
)
from csclust_ros.errors import InputError
from csclust_ros.files.setting_up import check_run, fitted_arena, fleet_on
from csclust_ros.protocol.answer import Status
from csclust_ros.protocol.table import NO_COALITION
from csclust_ros.settings import Spec
from csclust_ros.simulation.graphs import parse_graph
from csclust_ros.simulation.playback import Recording, RoundResult, make_host, play
from csclust_ros.teams.assembly import make_robots

_LOSS = Spec(0.0, float, "", most=1)


@dataclass(frozen=True, slots=True, eq=False)
class Clustering:
    """What the robots decided in one round. Robot i joined the centre `centres[labels[i]]`."""

    labels: NDArray[np.int64]  # (robots,) from 0 to coalitions - 1, or -1 for a robot in none
    centres: NDArray[np.float64]  # (coalitions, 2) in the positions' units
    ids: NDArray[np.int64]  # (coalitions,) the fleet's own, which last from round to round
    agreed: NDArray[np.bool_]  # (robots,) whether the robot's table is one that it agreed on
    packets: int  # each publication once
    scalars: int  # once for each link that they were sent on
    bytes: int  # likewise
    tasks: tuple[str, ...] = ()  # (coalitions,) each one's task, or empty
    unstaffed: tuple[str, ...] = ()  # the tasks that have no team


def cluster(
    positions: ArrayLike,
    *,
    clusters: int | None = None,
    arena: ArrayLike | None = None,
    graph: str = "random",
    loss: float = 0.0,
    seed: int | None = None,
    orders: AnyOrders = None,
    skills: Sequence[Iterable[str]] | None = None,
    available: ArrayLike | None = None,
    **settings: object,
) -> Clustering:
    """Simulate one round of a fleet with a robot at each of positions (robots, 2).

    `clusters` is found when None, and `arena` (x_min, y_min, x_max, y_max) fitted. `graph` is
    "random", "random:P", "range:R" or "full", and `loss` the chance that a link loses a packet.
    `seed` fixes every draw. `orders` is an orders file, or a mapping of the same form. `skills` and
    `available` have an item for each robot. Any setting of `csclust simulate` is a keyword too.
    """
    setup = Setup(clusters, arena, orders, settings)
    recording = _recording([setup.points("positions", positions)], skills, available)
    (result,) = _play(recording, setup, graph, loss, seed)
    return result


def track(
    frames: Iterable[ArrayLike],
    *,
    clusters: int | None = None,
    arena: ArrayLike | None = None,
    graph: str = "random",
    loss: float = 0.0,
    seed: int | None = None,
    orders: AnyOrders = None,
    skills: Sequence[Iterable[str]] | None = None,
    available: ArrayLike | None = None,
    **settings: object,
) -> Iterator[Clustering]:
    """As `cluster`, with a round for each frame (robots, 2). Row i is always the same robot.

    `available` may also be (frames, robots).
    """
    if not isinstance(frames, Iterable):
        raise InputError(f"frames is {type(frames).__name__}, but it must be a list of arrays")
    setup = Setup(clusters, arena, orders, settings)
    points = [setup.points(f"frames[{index}]", frame) for index, frame in enumerate(frames)]
    if not points:
        raise InputError("frames is empty")
    return _play(_recording(points, skills, available), setup, graph, loss, seed)


def _recording(frames: list[np.ndarray], skills: Any, available: ArrayLike | None) -> Recording:
    recording = Recording.of(*frames)
    shape = len(frames), len(recording.names)
    skills = [""] * shape[1] if skills is None else skills
    if isinstance(skills, str) or not isinstance(skills, Collection) or len(skills) != shape[1]:
        raise InputError(f"skills must have an item for each of the {shape[1]} robots")
    flags = np.array(True if available is None else available, object)
    if flags.shape not in ((), shape[1:], shape):
        raise InputError(f"available has shape {flags.shape}, but there are {shape[1]} robots")
    sets = np.array([checked_skills(words) for words in skills])
    flags = np.broadcast_to(np.vectorize(checked_flag)("available", flags), shape)
    equipped = [
        replace(frame, skills=sets[frame.rows], available=flags[number, frame.rows])
        for number, frame in enumerate(recording.frames)
    ]
    return replace(recording, frames=equipped)


def _play(
    recording: Recording, setup: Setup, graph: str, loss: float, seed: int | None
) -> Iterator[Clustering]:
    """Not a generator, so that bad input is refused at the call rather than at the first round."""
    loss, links, orders = _LOSS.checked("loss", loss), parse_graph(str(graph)), setup.orders
    seed = None if seed is None else SEED.checked("seed", seed)
    if orders.tasks_from_gold:
        raise InputError("tasks_from_gold needs a running fleet: list GOLD's centres as tasks")
    arena = setup.arena or fitted_arena(recording.points, orders.sites.values())
    fleet = fleet_on(setup.floor_map, setup.settings, arena)
    check_run(recording, fleet, orders)
    host = make_host(make_robots(fleet, recording.names, seed, orders=orders), links, loss, seed)
    return (_clustering(result, setup) for result in play(host, recording.frames))


def _clustering(result: RoundResult, setup: Setup) -> Clustering:
    decided, traffic = result.decisions, result.traffic
    joined, labels = decided.coalition != NO_COALITION, np.full(len(decided.coalition), -1)
    # Robots with different tables may use one id for different coalitions.
    chosen = np.c_[decided.coalition, decided.centre][joined]
    kinds, inverse = np.unique(chosen, axis=0, return_inverse=True)
    labels[joined], ids = inverse.ravel(), kinds[:, 0].astype(np.int64)
    return Clustering(
        labels,
        setup.states(kinds[:, 1:]),
        ids,
        decided.status == Status.AGREED,
        traffic.packets,
        traffic.scalars,
        traffic.bytes,
        tuple(map(setup.orders.task_name, ids.tolist())),
        tuple(decided.unstaffed()),
    )
