"""The robots' positions in a bag."""

from __future__ import annotations

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from csclust_ros.errors import InputError, printable
from csclust_ros.files.bag_reader import Entry, read_bag
from csclust_ros.files.bag_topics import is_place_to_go, named_topics, robots_topics, summarised
from csclust_ros.files.geography import Bounds, Geography, fix_degrees
from csclust_ros.files.projection import Projection, axis_places
from csclust_ros.files.sampling import latest_reports
from csclust_ros.files.spaces import Space
from csclust_ros.protocol.packet import check_id
from csclust_ros.settings import MAX_COORDINATE
from csclust_ros.simulation.playback import Frame, Recording
from csclust_ros.topics import FIX_TYPE, POSE_TYPES

ROOT_ID = "root"
DEGREES = "WGS84"  # stands for the frame of GPS fixes

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Track:
    topic: str
    frame: str
    nanoseconds: np.ndarray  # (poses,), rising
    places: np.ndarray  # (poses, 3)
    skipped: int  # poses that are not finite, or in another frame

    @property
    def points(self) -> np.ndarray:
        return self.places[:, :2]

    def latest(self, nanoseconds: np.ndarray) -> np.ndarray:
        """The index of the last pose at or before each time, or -1."""
        return np.searchsorted(self.nanoseconds, nanoseconds, side="right") - 1


def read_tracks(frame: str, entries: Iterable[Entry]) -> tuple[dict[str, Track], list[str]]:
    """By topic, in `frame` where a topic has several; and the topics with no sound pose."""
    poses: defaultdict[tuple[str, str], list[tuple[float, ...]]] = defaultdict(list)
    counts: Counter[str] = Counter()
    for topic, kind, time, message in entries:
        counts[topic] += 1
        if kind != FIX_TYPE:
            place = getattr(message.pose, "pose", message.pose).position
            if abs(place.x) <= MAX_COORDINATE and abs(place.y) <= MAX_COORDINATE:
                named = message.header.frame_id.lstrip("/")
                poses[topic, named].append((time, place.x, place.y, place.z))
        elif degrees := fix_degrees(message):
            poses[topic, DEGREES].append((time, *degrees, 0.0))
    tracks: dict[str, Track] = {}
    for topic, named in sorted(poses, key=lambda key: (key[1] != frame, -len(poses[key]))):
        times, *xyz = map(np.array, zip(*sorted(poses[topic, named], key=_time), strict=True))
        skipped = counts[topic] - len(times)
        tracks.setdefault(topic, Track(topic, named, times, np.stack(xyz, axis=1), skipped))
    return tracks, sorted(counts.keys() - tracks.keys())


def read_bag_positions(
    path: Path,
    frame: str,
    projection: Projection | None = None,
    topics: Sequence[str] = (),
    every: float = 1.0,
    bounds: Bounds | None = None,
) -> tuple[Recording, Space]:
    """A frame `every` so many seconds from each robot's latest pose, starting at the first."""
    by_robot = _robots(path, frame, topics)
    ordered = sorted(by_robot, key=lambda robot: (by_robot[robot].nanoseconds[0], robot))
    names, tracks = [n.lstrip("/") or ROOT_ID for n in ordered], [by_robot[n] for n in ordered]
    for name in names:
        check_id(name)
    latest = latest_reports(path, [track.nanoseconds for track in tracks], every * 1e9)
    axes = axis_places(projection.columns, str(path)) if projection else [0, 1]
    states = np.stack([t.places[latest[:, row]][:, axes] for row, t in enumerate(tracks)], axis=1)
    space: Space = projection
    if any(track.frame == DEGREES for track in tracks):
        if projection or any(track.frame != DEGREES for track in tracks):
            raise InputError(f"{path}: GPS fixes cannot be mixed with poses, or be projected")
        space = Geography.around(states.reshape(-1, 2), bounds)
    rows = states.reshape(-1, len(axes))
    points = (space.to_plane(rows) if space else rows).reshape(*latest.shape, 2)
    if not (np.abs(points) <= MAX_COORDINATE).all():
        raise InputError(
            f"{path} has a pose that is projected beyond {MAX_COORDINATE:g}, or to NaN"
        )
    frames = [
        Frame(np.flatnonzero(seen), points[at, seen], states[at, seen] if space else None)
        for at, seen in enumerate(latest >= 0)
    ]
    return Recording(names, frames), space


def _robots(path: Path, frame: str, patterns: Sequence[str]) -> dict[str, Track]:
    def wanted(topic: str, kind: str) -> bool:
        return kind in (*POSE_TYPES, FIX_TYPE) and bool(patterns or not is_place_to_go(topic))

    tracks, unsound = read_tracks(frame, read_bag(path, wanted))
    if not tracks:
        raise InputError(
            f"{path} has no usable PoseStamped, PoseWithCovarianceStamped, Odometry or NavSatFix"
        )
    metric = [track for track in tracks.values() if track.frame != DEGREES]
    if patterns:
        topics = named_topics([*tracks], patterns)
    else:
        topics = robots_topics({t.topic: t.frame == frame for t in metric or tracks.values()})
    chosen = {robot: tracks[topic] for robot, topic in topics.items()}
    log.info("positions are from %s", printable(summarised(sorted(topics.values()))))
    if spoilt := [track for track in chosen.values() if track.skipped]:
        names = printable(summarised([track.topic for track in spoilt]))
        message = "skipping %d poses that are NaN, have no fix or are in another frame, on %s"
        log.warning(message, sum(track.skipped for track in spoilt), names)
    if unsound:
        log.warning("no pose is usable on %s", printable(summarised(unsound)))
    for track in [track for track in chosen.values() if track.frame not in (frame, DEGREES)][:1]:
        log.warning(
            "%r is in the frame %r, and is used as if in %r", track.topic, track.frame, frame
        )
    return chosen


def _time(pose: tuple[float, ...]) -> float:
    return pose[0]
