"""Reads rosbag2: MCAP or SQLite, a folder or a lone file."""

from __future__ import annotations

import logging
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.files.bag_writer import NO_ROSBAGS, typestore
from csclust_ros.files.projection import Projection, axis_places
from csclust_ros.protocol.packet import check_id
from csclust_ros.settings import MAX_COORDINATE
from csclust_ros.simulation.playback import Frame, Recording
from csclust_ros.topics import is_position

STORAGE_SUFFIXES = (".mcap", ".db3")
MAX_POSES_IN_FRAMES = 20_000_000
ROOT_ID = "root"
EMPTY_STRING = b"\1\0\0\0\0"  # in CDR

log = logging.getLogger(__name__)


class Entry(NamedTuple):
    topic: str
    kind: str
    nanoseconds: int
    message: Any  # bytes for a Packet


@dataclass(frozen=True, slots=True)
class Track:
    topic: str
    frame: str
    nanoseconds: np.ndarray  # (poses,), rising
    places: np.ndarray  # (poses, 3)

    @property
    def points(self) -> np.ndarray:
        return self.places[:, :2]

    def latest(self, nanoseconds: np.ndarray) -> np.ndarray:
        """The index of the last pose at or before each time, or -1."""
        return np.searchsorted(self.nanoseconds, nanoseconds, side="right") - 1


def is_bag(path: Path) -> bool:
    return path.is_dir() or path.suffix in STORAGE_SUFFIXES


def read_bag(path: Path, wanted: Callable[[str, str], bool]) -> Iterator[Entry]:
    """The messages of the (topic, type) pairs that are `wanted`."""
    try:
        from rosbags.rosbag2 import Reader
    except ImportError:
        raise InputError(NO_ROSBAGS) from None
    if not path.exists():
        raise InputError(f"{path} does not exist")
    # A crash leaves no metadata.yaml, but the storage files may still be readable.
    unfinished = path.is_dir() and not (path / "metadata.yaml").exists()
    parts = (
        sorted(f for f in path.iterdir() if f.suffix in STORAGE_SUFFIXES) if unfinished else [path]
    )
    if not parts:
        raise InputError(f"{path} is a directory with no bag in it")
    types = typestore()
    for part in parts:
        try:
            with Reader(part) as reader:
                connections = [c for c in reader.connections if wanted(c.topic, c.msgtype)]
                for connection, time, data in reader.messages(connections) if connections else ():
                    kind = connection.msgtype
                    yield Entry(connection.topic, kind, time, _message(types, bytes(data), kind))
        except Exception as error:  # each storage format and codec has errors of its own
            raise InputError(
                f"{part} is not a whole bag ({error}): if a crash cut it short, "
                "repair it with mcap recover or ros2 bag reindex"
            ) from None


def _message(types: Any, data: bytes, kind: str) -> Any:
    if kind == "csclust_ros/msg/Packet":
        return data
    if kind == "csclust_ros/msg/Coalition":
        with suppress(Exception):
            return types.deserialize_cdr(data, kind)
        data += bytes(-len(data) % 4) + EMPTY_STRING  # in a bag of format 1 it ends before its task
    return types.deserialize_cdr(data, kind)


def read_tracks(path: Path, frame: str, entries: Iterable[Entry]) -> dict[str, Track]:
    """One track for each namespace with a pose topic, in `frame` where there is a choice."""
    poses: defaultdict[tuple[str, str], list[tuple[int, float, float, float]]] = defaultdict(list)
    for topic, _, time, message in entries:
        place = getattr(message.pose, "pose", message.pose).position
        if not (abs(place.x) <= MAX_COORDINATE and abs(place.y) <= MAX_COORDINATE):
            raise InputError(f"{path}: {topic} at {time / 1e9:.3f} s is ({place.x}, {place.y})")
        poses[topic, message.header.frame_id.lstrip("/")].append((time, place.x, place.y, place.z))
    tracks: dict[str, Track] = {}
    for topic, named in sorted(poses, key=lambda key: (key[1] != frame, "amcl" not in key[0], key)):
        times, *xyz = map(
            np.array, zip(*sorted(poses[topic, named], key=lambda p: p[0]), strict=True)
        )
        tracks.setdefault(
            topic.rpartition("/")[0], Track(topic, named, times, np.stack(xyz, axis=1))
        )
    # /r0/odometry/filtered is r0's odometry, not another robot.
    return {
        namespace: track
        for namespace, track in sorted(tracks.items())
        if not (
            track.topic.endswith("/odometry/filtered") and namespace.rpartition("/")[0] in tracks
        )
    }


def read_bag_positions(path: Path, frame: str, projection: Projection | None = None) -> Recording:
    """One frame a second from each robot's latest pose, starting at the first."""
    axes = axis_places(projection.columns, str(path)) if projection else [0, 1]
    by_namespace = read_tracks(path, frame, read_bag(path, is_position))
    if not by_namespace:
        raise InputError(f"{path} has no PoseStamped, PoseWithCovarianceStamped or Odometry poses")
    for track in [track for track in by_namespace.values() if track.frame != frame][:1]:
        log.warning(
            "%s is in the frame %r, and is used as if in %r", track.topic, track.frame, frame
        )
    ordered = sorted(by_namespace, key=lambda namespace: by_namespace[namespace].nanoseconds[0])
    names, tracks = [n.lstrip("/") or ROOT_ID for n in ordered], [by_namespace[n] for n in ordered]
    for name in names:
        check_id(name)
    first, last = int(tracks[0].nanoseconds[0]), max(int(t.nanoseconds[-1]) for t in tracks)
    # The last frame is late enough that every robot is in it.
    count = 1 + max((last - first) // 10**9, -((first - int(tracks[-1].nanoseconds[0])) // 10**9))
    if count * len(tracks) > MAX_POSES_IN_FRAMES or count > 1_000_000:
        raise InputError(f"{path} spans {count:,} s with {len(tracks)} robots, which is too much")
    times = first + 10**9 * np.arange(count)
    latest = np.stack([track.latest(times) for track in tracks], axis=1)
    states = np.stack([t.places[latest[:, row]][:, axes] for row, t in enumerate(tracks)], axis=1)
    points = projection.to_plane(states) if projection else states
    if not (np.abs(points) <= MAX_COORDINATE).all():
        raise InputError(
            f"{path} has a pose that is projected beyond {MAX_COORDINATE:g}, or to NaN"
        )
    frames = [
        Frame(np.flatnonzero(seen), points[at, seen], states[at, seen] if projection else None)
        for at, seen in enumerate(latest >= 0)
    ]
    return Recording(names, frames)
