"""What `import csclust_ros` offers. It checks the caller's input; lower layers do the rest."""

from __future__ import annotations

import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from csclust_ros.decoding.selection import make_fleet
from csclust_ros.errors import InputError
from csclust_ros.files.positions import MAX_COORDINATE
from csclust_ros.files.projection import read_projection
from csclust_ros.files.spaces import given_arena, in_space
from csclust_ros.protocol.answer import Status
from csclust_ros.protocol.arena import Arena, Point
from csclust_ros.protocol.endpoint import Endpoint
from csclust_ros.protocol.packet import check_id
from csclust_ros.settings import MAX_ROBOTS, Settings, Spec
from csclust_ros.simulation.graphs import parse_graph
from csclust_ros.simulation.playback import Recording, RoundResult, make_host, play
from csclust_ros.teams.assembly import make_robots

__all__ = ["Clustering", "Coalition", "InputError", "Robot", "Status", "cluster", "track"]

_LOSS = Spec(0.0, float, "", most=1)
_SEED = Spec(0, int, "", most=2**63 - 1)

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True, eq=False)
class Clustering:
    """What the robots decided in one round. Robot i joined the centre `centres[labels[i]]`."""

    labels: NDArray[np.int64]  # (robots,) from 0 to coalitions - 1
    centres: NDArray[np.float64]  # (coalitions, 2) in the positions' units
    ids: NDArray[np.int64]  # (coalitions,) the fleet's own, which last from round to round
    agreed: NDArray[np.bool_]  # (robots,) whether the robot's table is one that it agreed on
    packets: int  # each publication once
    scalars: int  # once for each link that they were sent on
    bytes: int  # likewise


@dataclass(frozen=True, slots=True)
class Coalition:
    id: int
    centre: tuple[float, ...]  # in the positions' units
    share: float  # [0..1] its part of the fleet


def cluster(
    positions: ArrayLike,
    *,
    clusters: int | None = None,
    arena: ArrayLike | None = None,
    graph: str = "random",
    loss: float = 0.0,
    seed: int | None = None,
    **settings: object,
) -> Clustering:
    """Simulate one round of a fleet with a robot at each of positions (robots, 2).

    `clusters` is found when None, and `arena` (x_min, y_min, x_max, y_max) fitted. `graph` is
    "random", "random:P", "range:R" or "full", and `loss` the chance that a link loses a packet.
    `seed` fixes every draw. Any other setting of `csclust simulate` is a keyword too.
    """
    setup = _Setup(clusters, arena, settings)
    (result,) = _play([setup.points("positions", positions)], setup, graph, loss, seed)
    return result


def track(
    frames: Iterable[ArrayLike],
    *,
    clusters: int | None = None,
    arena: ArrayLike | None = None,
    graph: str = "random",
    loss: float = 0.0,
    seed: int | None = None,
    **settings: object,
) -> Iterator[Clustering]:
    """As `cluster`, with a round for each frame (robots, 2). Row i is always the same robot."""
    if not isinstance(frames, Iterable):
        raise InputError(f"frames is {type(frames).__name__}, but it must be a list of arrays")
    setup = _Setup(clusters, arena, settings)
    points = [setup.points(f"frames[{index}]", frame) for index, frame in enumerate(frames)]
    if not points:
        raise InputError("frames is empty")
    return _play(points, setup, graph, loss, seed)


class Robot:
    """One robot's side of the protocol, over any transport. It has no socket, clock or thread.

    `name` is unique in the fleet, and `arena` and the other settings are the same on all robots.
    Leave `seed` out on a real robot: whoever knows it can undo the blur.
    """

    def __init__(
        self,
        name: str,
        *,
        arena: ArrayLike | None = None,
        clusters: int | None = None,
        seed: int | None = None,
        **settings: object,
    ) -> None:
        self._setup = setup = _Setup(clusters, arena, settings)
        if not isinstance(name, str):
            raise InputError(f"name = {name!r}, but it must be text")
        check_id(name)
        if setup.arena is None:
            raise InputError("arena is required: a robot cannot know where the others are")
        if seed is not None:  # robots that were given one seed must still draw different priorities
            seed = int.from_bytes(name.encode(), "big") << 64 | _SEED.checked("seed", seed)
        (self._robot,) = make_robots(make_fleet(setup.settings, setup.arena), [name], seed)
        self._endpoint, self._warned = Endpoint(self._robot), False

    def step(self, position: ArrayLike | None, heard: Iterable[bytes] = ()) -> bytes | None:
        """Take in the packets heard since the last step, and return one to broadcast, if any.

        `position` is (x, y), or None while it is unknown. Call this at about the same rate on all
        robots. A bad packet is dropped and counted, and the robot's own are ignored.
        """
        point = None if position is None else self._setup.point(position)
        sent = self._endpoint.step(point, _datagrams(heard))
        lines, shortfall = self._robot.filter.take_complaints(), self._endpoint.shortfall()
        lines += [shortfall] if shortfall and not self._warned else []
        self._warned = bool(shortfall)
        for line in lines:
            log.warning("%s: %s", self._robot.name, line)
        return sent

    @property
    def status(self) -> Status:
        """Ids match those of other robots only while this is AGREED."""
        return self._robot.decision().status

    @property
    def coalition(self) -> Coalition | None:
        """The one that this robot has joined; None until its first round has ended."""
        decided = self._robot.decision()
        return self.coalitions[decided.row] if decided.table else None

    @property
    def coalitions(self) -> list[Coalition]:
        """The robot's whole table."""
        if (table := self._robot.decision().table) is None:
            return []
        rows = zip(
            table.rows, self._setup.states(table.centres).tolist(), table.shares, strict=True
        )
        return [Coalition(row.id, tuple(centre), share) for row, centre, share in rows]

    @property
    def neighbours(self) -> dict[str, float]:
        """The peers heard lately, each with the share of its packets that never came."""
        return self._endpoint.neighbours()

    @property
    def dropped(self) -> dict[str, int]:
        """How many packets were dropped, by cause."""
        return dict(self._robot.filter.dropped)


class _Setup:
    """The checked settings, and the way between the caller's states and the arena's plane."""

    def __init__(self, clusters: object, arena: object, others: dict[str, Any]) -> None:
        names = Settings.specs()
        for name in others.keys() - names.keys():
            raise InputError(f"{name} is not a setting; they are {', '.join(names)}")
        given = {n: os.fspath(v) if isinstance(v, os.PathLike) else v for n, v in others.items()}
        given |= {"clusters": clusters, "arena": arena}
        settings = Settings(**given)
        self._projection = read_projection(settings.projection) if settings.projection else None
        self._columns = self._projection.columns if self._projection else ("x", "y")
        self.settings = in_space(settings, self._projection)
        self.arena = given_arena(settings.arena, self._projection)

    def points(self, name: str, values: ArrayLike) -> np.ndarray:
        states, width = _numbers(name, values), len(self._columns)
        if states.shape[1:] != (width,) or not 1 <= len(states) <= MAX_ROBOTS:
            raise InputError(
                f"{name} has shape {states.shape}, "
                f"but it must be (robots, {width}) with 1 to {MAX_ROBOTS:,} robots"
            )
        return self._in_plane(states, f"{name}[{{}}]")

    def point(self, values: ArrayLike) -> Point:
        state = _numbers("position", values)
        if state.shape != (len(self._columns),):
            wanted = ", ".join(self._columns)
            raise InputError(f"position has shape {state.shape}, but it must be ({wanted}) or None")
        x, y = self._in_plane(state[None], "position")[0].tolist()
        return x, y

    def states(self, points: np.ndarray) -> np.ndarray:
        return self._projection.from_plane(points) if self._projection else points

    def _in_plane(self, states: np.ndarray, row_name: str) -> np.ndarray:
        with np.errstate(all="ignore"):
            points = self._projection.to_plane(states) if self._projection else states
        for row in np.flatnonzero(~(np.abs(points) <= MAX_COORDINATE).all(axis=1))[:1]:
            raise InputError(
                f"{row_name.format(row)} = {states[row].tolist()}, "
                f"but it must be finite and within {MAX_COORDINATE:g}"
            )
        return points


def _play(
    frames: list[np.ndarray], setup: _Setup, graph: str, loss: float, seed: int | None
) -> Iterator[Clustering]:
    """Not a generator, so that bad input is refused at the call rather than at the first round."""
    loss, links = _LOSS.checked("loss", loss), parse_graph(str(graph))
    seed = None if seed is None else _SEED.checked("seed", seed)
    recording, settings = Recording.of(*frames), setup.settings
    robots = len(recording.names)
    if (settings.clusters or 0) > robots:
        raise InputError(f"clusters = {settings.clusters}, but there are only {robots} robots")
    arena = setup.arena or Arena.around(recording.points)
    fleet = make_fleet(settings, arena)
    host = make_host(make_robots(fleet, recording.names, seed), links, loss, seed)
    return (_clustering(result, setup) for result in play(host, recording.frames))


def _clustering(result: RoundResult, setup: _Setup) -> Clustering:
    decided, traffic = result.decisions, result.traffic
    # Robots with different tables may use one id for different coalitions.
    kinds, labels = np.unique(np.c_[decided.coalition, decided.centre], axis=0, return_inverse=True)
    return Clustering(
        labels.ravel(),
        setup.states(kinds[:, 1:]),
        kinds[:, 0].astype(np.int64),
        decided.status == Status.AGREED,
        traffic.packets,
        traffic.scalars,
        traffic.bytes,
    )


def _numbers(name: str, values: ArrayLike) -> np.ndarray:
    """A copy, in which masked values are NaN."""
    with suppress(TypeError, ValueError, OverflowError):
        if not np.iscomplexobj(values):
            return np.ma.filled(np.ma.array(values, np.float64, copy=True), np.nan)
    raise InputError(f"{name} must be an array of real numbers")


def _datagrams(heard: Iterable[bytes]) -> list[bytes]:
    try:
        return [memoryview(datagram).tobytes() for datagram in heard]
    except TypeError:
        raise InputError("heard must be a list of packets, each of them bytes") from None
