"""A recorded fleet's rounds as results, for pictures."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np

from csclust_ros.errors import InputError
from csclust_ros.files.bag_positions import Track
from csclust_ros.files.bag_reader import Entry
from csclust_ros.files.bag_rounds import RoundPackets, estimates_of, fleets_of, read_entries
from csclust_ros.files.grids import GRID_TYPE, is_map, read_grid
from csclust_ros.files.results import Results, SavedRound
from csclust_ros.files.task_list import Site, read_sites
from csclust_ros.protocol.answer import NO_POINT, Status
from csclust_ros.protocol.fleet import Fleet
from csclust_ros.teams.floor_map import FloorMap
from csclust_ros.topics import DIAGNOSTICS_TYPE

NEVER = np.iinfo(np.int64).max  # [ns]


def read_bag_results(path: Path) -> Results:
    """Each round as the fleet stood when the next began. A robot with no pose is at NaN."""
    entries = read_entries(path, also=lambda t, kind: kind == DIAGNOSTICS_TYPE or is_map(t, kind))
    *_, recorded = fleets = fleets_of(path, entries, "onnx")
    held = [(number, heard, each.fleet) for each in fleets for number, heard in each.rounds.items()]
    held.sort(key=lambda round: round[1].began)
    if len(held) > 1 and held[-2][1].tables and not held[-1][1].tables:
        held.pop()  # the recording ended in the middle of it
    histories: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in sorted(
        (e for each in fleets for e in each.decisions), key=lambda e: e.nanoseconds
    ):
        histories[entry.topic].append(entry)
    starts = np.array([heard.began for _, heard, _ in held], np.int64)
    ends = np.r_[starts[1:] - 1, NEVER][: len(starts)]
    members: list[list[tuple[Any, np.ndarray]]] = [[] for _ in starts]
    for topic, history in histories.items():
        latest = np.searchsorted([entry.nanoseconds for entry in history], ends, "right") - 1
        points = _points(recorded.track(topic), ends)
        running = starts <= recorded.last_heard.get(history[-1].message.robot_id, -1)
        for index in np.flatnonzero(running & (latest >= 0)).tolist():
            decision = history[latest[index]].message
            if decision.id >= 0 or decision.status == Status.AGREED:
                members[index].append((decision, points[index]))
    rounds = [
        _saved(*round, recorded.fleet, decided, sites)
        for round, decided, sites in zip(held, members, _tasks(entries, ends), strict=True)
        if decided
    ]
    if not rounds:
        raise InputError(f"{path} ends before any robot has joined a coalition")
    settings, floor_map = recorded.fleet.settings, None
    for entry in entries[GRID_TYPE][-1:]:
        with suppress(InputError):  # it may be of another frame
            floor_map = FloorMap.of(read_grid(entry.message, settings.frame))
    return Results(settings, _axes(settings.frame), rounds, floor_map=floor_map)


def _tasks(entries: defaultdict[str, list[Entry]], ends: np.ndarray) -> list[list[Site]]:
    """At each of these times, as the round's leader last listed them on /diagnostics."""
    listed = [
        (entry.nanoseconds, pair.value)
        for entry in entries[DIAGNOSTICS_TYPE]
        for status in entry.message.status
        for pair in status.values
        if pair.key == "tasks" and pair.value
    ]
    latest = np.searchsorted([time for time, _ in listed], ends, "right") - 1
    return [read_sites(listed[index][1]) if index >= 0 else [] for index in latest.tolist()]


def _points(track: Track | None, nanoseconds: np.ndarray) -> np.ndarray:
    if track is None:
        return np.full((len(nanoseconds), 2), np.nan)
    latest = track.latest(nanoseconds)
    return np.where(latest[:, None] >= 0, track.points[latest], np.nan)


def _saved(
    number: int,
    heard: RoundPackets,
    fleet: Fleet,
    last: Fleet,
    members: list[tuple[Any, np.ndarray]],
    tasks: list[Site],
) -> SavedRound:
    """Its sketch is of the `last` arena, in which all rounds are drawn."""
    decisions, points = zip(*members, strict=True)
    # A packet has no step number, so a step is every robot's first estimate, its second, and so on.
    steps = [
        estimates_of([packet for packet in sent if packet])
        for sent in zip_longest(*heard.estimates.values())
    ]
    sketch = steps[0].mean(axis=0) if steps else np.zeros(last.measurement.size)
    spreads = np.array([np.linalg.norm(step - sketch) / len(step) ** 0.5 for step in steps])
    if fleet is not last and heard.entries:
        sketch = np.mean([last.measure(entry[:2]) for entry in heard.entries.values()], axis=0)
    firsts = ((name, sent[0].entry) for name, sent in heard.estimates.items())
    goals = {name: entry.duty.goal for name, entry in firsts if entry}
    staffed = {d.id: Site(d.id, d.task, (d.centre.x, d.centre.y)) for d in decisions if d.task}
    agreed = sum(decision.status == Status.AGREED for decision in decisions)
    return SavedRound(
        [decision.robot_id for decision in decisions],
        np.array(points),
        np.array([decision.id for decision in decisions]),
        np.array([(d.centre.x, d.centre.y) if d.id >= 0 else NO_POINT for d in decisions]),
        sketch,
        spreads,
        {"round": number, "status": {"agreed": agreed}},
        np.array([goals.get(decision.robot_id) or NO_POINT for decision in decisions]),
        list((staffed | {site.id: site for site in tasks}).values()),
    )


def _axes(frame: str) -> tuple[str, str]:
    """A space names its plane in the frame, as in map_pca_1f2e3d4c."""
    names = {"pca": ("component 1", "component 2"), "earth": ("east [m]", "north [m]")}
    return names.get(frame.rpartition("_")[0].rpartition("_")[2], ("x", "y"))
