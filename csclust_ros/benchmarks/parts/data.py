"""Public data: a school of fish, pedestrians, and the SIPU clustering sets."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from csclust_ros.benchmarks.figures import Bench, Figure
from csclust_ros.benchmarks.metrics import cost_ratio
from csclust_ros.benchmarks.trial import Trial
from csclust_ros.decoding.selection import make_fleet
from csclust_ros.files.positions import read_positions
from csclust_ros.files.table import read_table
from csclust_ros.protocol.arena import Arena
from csclust_ros.settings import Settings
from csclust_ros.simulation.graphs import RandomGraph
from csclust_ros.simulation.playback import Recording, RoundResult, make_host, play
from csclust_ros.teams.assembly import make_robots

GIVEN_K = {
    "fish.csv": (5, 10, 32),
    "ucy_students.csv": (3, 5, 10),
    "sipu/s1.csv": (15,),
    "sipu/s3.csv": (15,),
    "sipu/r15.csv": (15,),
    "sipu/d31.csv": (31,),
    "sipu/unbalance.csv": (8,),
}


def one_frame(seed: int, recording: Recording, arena: Arena, clusters: int) -> tuple[float, ...]:
    points = recording.frames[seed * 7 % len(recording.frames)].points
    trial = Trial(points, seed, arena=arena, clusters=clusters)
    return cost_ratio(points, trial.round().coalition, clusters), trial.megascalars


def small_clusters_found(seed: int, points: np.ndarray, truth: np.ndarray) -> tuple[float, ...]:
    """A cluster is found if one coalition holds nine tenths of it, and little else."""
    labels = Trial(points, seed, arena=Arena.around(points), clusters=8).round().coalition
    found = 0
    for members in (truth == label for label in np.unique(truth)):
        coalition = labels == np.bincount(labels[members]).argmax()
        overlap = (coalition & members).sum() / (coalition | members).sum()
        found += members.sum() < 500 and overlap >= 0.9
    return (found,)


def kept_ids(results: Sequence[RoundResult]) -> float:
    shares = []
    for before, after in pairwise(results):
        _, old, new = np.intersect1d(before.frame.rows, after.frame.rows, return_indices=True)
        shares.append(np.mean(before.decisions.coalition[old] == after.decisions.coalition[new]))
    return float(np.mean(shares))


def figures(bench: Bench) -> Iterator[Figure]:
    for name, choices in GIVEN_K.items():
        recording = read_positions(bench.file(name))
        case = partial(one_frame, recording=recording, arena=Arena.around(recording.points))
        for clusters in choices:
            scenes = max(len(recording.frames), 5)
            ratio, traffic = bench.mean(scenes, partial(case, clusters=clusters))
            what = f"{name}, k = {clusters}: sum of squares over central k-means"
            yield Figure(what, ratio, "<= 1.05", traffic)
    table = read_table(bench.file("sipu/unbalance.csv"), ("x", "y", "label"), ())
    points, truth = np.c_[table.numbers("x"), table.numbers("y")], table.numbers("label")
    (found,) = bench.mean(10, partial(small_clusters_found, points=points, truth=truth))
    yield Figure("sipu/unbalance.csv: small clusters found", found, ">= 5")

    for name in ("fish_track.csv", "ucy_students.csv"):
        recording = read_positions(bench.file(name))
        frames = recording.frames[: len(bench.seeds(len(recording.frames)))]
        for given in (None, 5):
            settings, arena = Settings(clusters=given), Arena.around(recording.points)
            robots = make_robots(make_fleet(settings, arena), recording.names, bench.first_seed)
            results = list(play(make_host(robots, RandomGraph(), 0, bench.first_seed), frames))
            traffic = float(np.mean([result.traffic.scalars for result in results])) / 1e6
            case_name = f"{name} in motion, k {'= 5' if given else 'unknown'}"
            yield Figure(f"{case_name}: share that keep their id", kept_ids(results), "", traffic)
            if not given:
                counts = [len(np.unique(result.decisions.coalition)) for result in results]
                yield Figure(f"{case_name}: mean coalitions", float(np.mean(counts)))
                yield Figure(
                    f"{case_name}: share of rounds in which k changes",
                    float(np.mean(np.diff(counts) != 0)),
                )
