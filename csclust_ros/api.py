"""What `import csclust_ros` offers. It checks the caller's input; lower layers do the rest."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from csclust_ros.decoding.decoders import make_charter, make_decoder
from csclust_ros.errors import InputError
from csclust_ros.files.positions import MAX_COORDINATE
from csclust_ros.protocol import robot as core
from csclust_ros.protocol.answers import Status
from csclust_ros.protocol.arena import Arena
from csclust_ros.settings import Settings, Spec
from csclust_ros.simulation.graphs import parse_graph
from csclust_ros.simulation.replay import Recording, RoundResult, make_host, make_robots, play

__all__ = ["Clustering", "Coalition", "InputError", "Robot", "Status", "cluster", "track"]

MAX_ROBOTS = 1_000_000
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
    centre: tuple[float, float]  # in the arena's units
    share: float  # [0..1] its estimated part of the fleet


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
    points = _points("positions", positions)
    (result,) = _play([points], _settings(clusters, arena, settings), graph, loss, seed)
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
    points = [_points(f"frames[{index}]", frame) for index, frame in enumerate(frames)]
    if not points:
        raise InputError("frames is empty")
    return _play(points, _settings(clusters, arena, settings), graph, loss, seed)


class Robot:
    """One robot's side of the protocol, over any transport. It has no socket, clock or thread.

    `name` is unique in the fleet, and `arena` and the other settings are the same on all robots.
    Leave `seed` out on a real robot: whoever knows it can undo the blur.
    """

    def __init__(
        self,
        name: str,
        *,
        arena: ArrayLike,
        clusters: int | None = None,
        seed: int | None = None,
        **settings: object,
    ) -> None:
        checked = _settings(clusters, arena, settings)
        if not isinstance(name, str):
            raise InputError(f"name = {name!r}, but it must be text")
        core.check_id(name)
        if checked.arena is None:
            raise InputError("arena is required: a robot cannot know where the others are")
        if seed is not None:  # robots that were given one seed must still draw different tickets
            seed = int.from_bytes(name.encode(), "big") << 64 | _SEED.checked("seed", seed)
        charter = make_charter(checked, Arena(*checked.arena))
        self._robot = core.Robot(charter, make_decoder(charter), name, seed)
        self._decided = self._robot.decide()

    def step(self, position: ArrayLike | None, heard: Iterable[bytes] = ()) -> bytes | None:
        """Take in the packets heard since the last step, and return one to broadcast, if any.

        `position` is (x, y), or None while it is unknown. Call this at about the same rate on all
        robots. A bad packet is dropped and counted, and the robot's own are ignored.
        """
        point = None if position is None else _position(position)
        sent = self._robot.step(point, _datagrams(heard))
        self._decided = self._robot.decide()
        for line in self._robot.gate.take_complaints():
            log.warning("%s: %s", self._robot.name, line)
        return sent

    @property
    def status(self) -> Status:
        """Ids match those of other robots only while this is AGREED."""
        return Status(self._decided.status[0])

    @property
    def coalition(self) -> Coalition | None:
        """The one that this robot has joined; None before its first decode."""
        return next((c for c in self.coalitions if c.id == self._decided.coalition[0]), None)

    @property
    def coalitions(self) -> list[Coalition]:
        """The robot's whole table."""
        table = self._decided.tables
        centres = self._robot.charter.arena.from_unit(table.centres[table.used])
        rows = zip(table.ids[table.used], centres.tolist(), table.shares[table.used], strict=True)
        return [Coalition(int(number), (x, y), float(share)) for number, (x, y), share in rows]

    @property
    def neighbours(self) -> dict[str, float]:
        """The peers heard lately, each with the share of its packets that never came."""
        return self._robot.neighbours()

    @property
    def dropped(self) -> dict[str, int]:
        """How many packets were dropped, by cause."""
        return dict(self._robot.gate.dropped)


def _play(
    frames: list[np.ndarray], settings: Settings, graph: str, loss: float, seed: int | None
) -> Iterator[Clustering]:
    """Not a generator, so that bad input is refused at the call rather than at the first round."""
    loss, links = _LOSS.checked("loss", loss), parse_graph(str(graph))
    seed = None if seed is None else _SEED.checked("seed", seed)
    recording = Recording.of(*frames)
    robots = len(recording.names)
    if (settings.clusters or 0) > robots:
        raise InputError(f"clusters = {settings.clusters}, but there are only {robots} robots")
    arena = Arena(*settings.arena) if settings.arena else Arena.around(recording.points)
    host = make_host(make_robots(settings, arena, recording.names, seed), links, loss, seed)
    return map(_clustering, play(host, recording.frames))


def _clustering(result: RoundResult) -> Clustering:
    decided, traffic = result.decisions, result.traffic
    # Robots with different tables may use one id for different coalitions.
    kinds, labels = np.unique(np.c_[decided.coalition, decided.centre], axis=0, return_inverse=True)
    return Clustering(
        labels.ravel(),
        kinds[:, 1:],
        kinds[:, 0].astype(np.int64),
        decided.status == Status.AGREED,
        traffic.packets,
        traffic.scalars,
        traffic.bytes,
    )


def _settings(clusters: object, arena: object, others: dict[str, Any]) -> Settings:
    names = Settings.specs()
    for name in others.keys() - names.keys():
        raise InputError(f"{name} is not a setting; they are {', '.join(names)}")
    given: dict[str, Any] = {"clusters": clusters, "arena": arena, **others}
    return Settings(**given)


def _points(name: str, values: ArrayLike) -> np.ndarray:
    points = _numbers(name, values)
    if points.ndim != 2 or points.shape[1] != 2 or not 1 <= len(points) <= MAX_ROBOTS:
        raise InputError(
            f"{name} has shape {points.shape}, "
            f"but it must be (robots, 2) with 1 to {MAX_ROBOTS:,} robots"
        )
    for row in np.flatnonzero(~_in_range(points))[:1]:
        raise _out_of_range(f"{name}[{row}]", points[row])
    return points


def _position(values: ArrayLike) -> np.ndarray:
    point = _numbers("position", values)
    if point.shape != (2,):
        raise InputError(f"position has shape {point.shape}, but it must be (x, y) or None")
    if not _in_range(point):
        raise _out_of_range("position", point)
    return point


def _numbers(name: str, values: ArrayLike) -> np.ndarray:
    """A copy, in which masked values are NaN."""
    with suppress(TypeError, ValueError, OverflowError):
        if not np.iscomplexobj(values):
            return np.ma.filled(np.ma.array(values, np.float64, copy=True), np.nan)
    raise InputError(f"{name} must be an array of real numbers")


def _in_range(points: np.ndarray) -> np.ndarray:
    return (np.abs(points) <= MAX_COORDINATE).all(axis=-1)


def _out_of_range(name: str, point: np.ndarray) -> InputError:
    return InputError(
        f"{name} = {point.tolist()}, but it must be finite and within {MAX_COORDINATE:g}"
    )


def _datagrams(heard: Iterable[bytes]) -> list[bytes]:
    try:
        return [memoryview(datagram).tobytes() for datagram in heard]
    except TypeError:
        raise InputError("heard must be a list of packets, each of them bytes") from None
