"""Plays a bag to a listener, to any moment of it."""

from __future__ import annotations

from pathlib import Path

from csclust_ros.errors import InputError
from csclust_ros.files.bag_reader import read_bag
from csclust_ros.files.bag_rounds import CHARTER, PACKET
from csclust_ros.files.grids import is_map
from csclust_ros.teams.floor_map import FloorMap
from csclust_ros.topics import DIAGNOSTICS_TYPE
from csclust_ros.watching.listener import Listener, Snapshot

GOLD_RESULT = "csclust_ros/msg/GoldResult"
KINDS = (PACKET, CHARTER, GOLD_RESULT, DIAGNOSTICS_TYPE)


class BagPlayer:
    def __init__(self, path: Path, floor_map: FloorMap | None) -> None:
        entries = read_bag(path, lambda topic, kind: kind in KINDS or is_map(topic, kind))
        self._entries = sorted(entries, key=lambda entry: entry.nanoseconds)
        if not {PACKET, CHARTER} <= {entry.kind for entry in self._entries}:
            raise InputError(f"{path} has no packets or no charters, so it holds no fleet's rounds")
        self._began = next(entry.nanoseconds for entry in self._entries if entry.kind == PACKET)
        self.seconds = (self._entries[-1].nanoseconds - self._began) / 1e9
        self._floor_map, self._now = floor_map, 0.0
        self._rewind()

    def snapshot(self, now: float) -> Snapshot:
        """At `now` seconds from the first packet."""
        if now < self._now:
            self._rewind()
        self._now, listener = now, self._listener
        while self._next < len(self._entries):
            _, kind, nanoseconds, message = self._entries[self._next]
            if (then := (nanoseconds - self._began) / 1e9) > now:
                break
            self._next += 1
            if kind == PACKET:
                listener.hear_packets([message], then)
            elif kind == CHARTER:
                listener.hear_charter(message)
            elif kind == DIAGNOSTICS_TYPE:
                listener.hear_diagnostics(message.status, then)
            else:
                (listener.hear_gold if kind == GOLD_RESULT else listener.hear_map)(message)
        return listener.snapshot(now)

    def _rewind(self) -> None:
        self._listener, self._next, self._now = Listener(self._floor_map), 0, 0.0
