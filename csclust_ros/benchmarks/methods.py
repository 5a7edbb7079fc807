"""The cases and the methods that are compared. Each run is made once, for all tables."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from csclust_ros.benchmarks.baselines.flooding import flooding
from csclust_ros.benchmarks.baselines.kmeans import consensus_kmeans, merging_kmeans
from csclust_ros.benchmarks.baselines.links import Links, Outcome
from csclust_ros.benchmarks.baselines.poses import broadcast_poses
from csclust_ros.benchmarks.layouts import in_range
from csclust_ros.benchmarks.metrics import central_centres, padded_centres, quality
from csclust_ros.benchmarks.trial import Trial
from csclust_ros.decoding.selection import make_decoder, make_fleet
from csclust_ros.decoding.tables import Tables
from csclust_ros.files.positions import read_positions
from csclust_ros.protocol.arena import UNIT_SQUARE, Arena
from csclust_ros.settings import Settings
from csclust_ros.simulation.faults import Faults
from csclust_ros.simulation.graphs import parse_graph
from csclust_ros.simulation.playback import make_host
from csclust_ros.simulation.radio import Traffic
from csclust_ros.simulation.scenes import Scene, paper_scene
from csclust_ros.teams.assembly import make_robots

METRICS = ("ARI", "NMI", "Silhouette", "Dunn", "Davies-Bouldin", "MAE", "Scalars, M", "Bytes, M")
ARI, MAE, SCALARS, BYTES = 0, 5, 6, 7


@dataclass(frozen=True, slots=True)
class Case:
    """By default, the paper's benchmark."""

    robots: int = 1000
    clusters: int = 10
    graph: str = "random:0.02"
    loss: float = 0.0

    def draw(self, seed: int) -> tuple[Scene, Arena]:
        """A scene, in unit coordinates."""
        rng = np.random.default_rng([seed, 2])
        return paper_scene(rng, self.robots, self.clusters), UNIT_SQUARE


@dataclass(frozen=True, slots=True)
class InRange(Case):
    robots: int = 400
    graph: str = "range:0.35"

    def draw(self, seed: int) -> tuple[Scene, Arena]:
        return in_range(np.random.default_rng([seed, 2]))[0], UNIT_SQUARE


@dataclass(frozen=True, slots=True, kw_only=True)
class Recorded(Case):
    """Frames of a file. They have no true centres, so those of central k-means stand in."""

    file: Path
    graph: str = "random"

    def draw(self, seed: int) -> tuple[Scene, Arena]:
        recording = _read_once(self.file)
        arena = Arena.around(recording.points)
        points = arena.to_unit(recording.frames[seed * 7 % len(recording.frames)].points)
        return Scene(points, central_centres(points, self.clusters)), Arena(0, 0, *arena.extent)


@dataclass(frozen=True, slots=True)
class Method:
    name: str = field(compare=False)
    run: Callable[..., Outcome]  # of a case, points, their arena, a seed, and the options
    options: tuple[tuple[str, Any], ...] = ()

    def but(self, name: str, **options: Any) -> Method:
        return Method(name, self.run, tuple(sorted((dict(self.options) | options).items())))


@cache
def score(case: Case, method: Method, seed: int) -> tuple[float, ...]:
    """The METRICS of one scene."""
    scene, arena = case.draw(seed)
    outcome = method.run(case, scene.points, arena, seed, **dict(method.options))
    traffic = outcome.traffic.scalars / 1e6, outcome.traffic.bytes / 1e6
    return *quality(scene, outcome.labels, outcome.centres), *traffic


def _protocol(
    case: Case, points: np.ndarray, arena: Arena, seed: int, rounds: int = 1, **settings: Any
) -> Outcome:
    """The last of a fleet's first rounds."""
    settings = {"clusters": case.clusters} | settings
    graph, faults = parse_graph(case.graph), Faults(loss=case.loss)
    trial = Trial(points, seed, graph=graph, faults=faults, arena=arena, **settings)
    *_, decided = (trial.round() for _ in range(rounds))
    return Outcome(decided.coalition, padded_centres(decided), trial.radio.traffic)


def _one_decoder(
    case: Case,
    points: np.ndarray,
    arena: Arena,
    seed: int,
    refined: bool = True,
    exact: bool = False,
    **settings: Any,
) -> Outcome:
    """As the paper scores: no agreement, and one robot's table labels all.

    That robot decodes its estimate, or with `exact` the true mean of unblurred measurements.
    """
    chosen = Settings(clusters=case.clusters, agreement=False, **settings)
    fleet, traffic = make_fleet(chosen, arena), Traffic()
    if exact:
        sketch = fleet.measurement(points).mean(axis=0)
    else:
        robots = make_robots(fleet, list(map(str, range(len(points)))), seed, _NoDecoder())
        host = make_host(robots, parse_graph(case.graph), case.loss, seed)
        host.show(np.arange(len(points)), points)
        host.run_round()
        sketch, traffic = robots[0].round.averaging.estimate, host.radio.traffic
    decoder, earlier = make_decoder(fleet), Tables.empty(1, fleet.sketch_clusters).centres
    if refined:
        table = decoder.propose(sketch, earlier, np.random.default_rng(seed))
    else:
        table = decoder.decode(sketch[None], earlier)
    return Outcome.nearest(points, table.centres, traffic)


class _NoDecoder:
    """For robots that only average, since a thousand L1 decodes would take ten minutes."""

    def decode(self, sketches: np.ndarray, earlier: np.ndarray) -> Tables:
        ones = np.ones((len(sketches), 1))
        return Tables(ones[..., None] * (0.5, 0.5), ones, ones[:, 0])

    def propose(self, sketch: np.ndarray, earlier: np.ndarray, rng: np.random.Generator) -> Tables:
        return self.decode(sketch[None], earlier)


def _baseline(algorithm: Callable[..., Outcome]) -> Callable[..., Outcome]:
    def run(case: Case, points: np.ndarray, _arena: Arena, seed: int, **options: Any) -> Outcome:
        links = Links(points, parse_graph(case.graph), case.loss, np.random.default_rng([seed, 3]))
        return algorithm(points, case.clusters, links, **options)

    return run


def _central(case: Case, points: np.ndarray, _arena: Arena, _seed: int) -> Outcome:
    return Outcome.nearest(points, central_centres(points, case.clusters)[None], Traffic())


_read_once = cache(read_positions)

BENCHMARK = Case()
DEFAULT = Method("Default", _protocol)
UNKNOWN_K = DEFAULT.but("Default, k unknown", clusters=None)
PRESET = DEFAULT.but("Paper preset", preset="paper")
ONE_DECODER = Method("Default, one robot decodes", _one_decoder)
AS_PUBLISHED = ONE_DECODER.but("Paper preset, one robot decodes", preset="paper")
CONSENSUS = Method("", _baseline(consensus_kmeans)).but("Consensus k-means", iterations=18, steps=6)
MERGING = Method("", _baseline(merging_kmeans)).but("Merging k-means", slots=12, steps=4)
FLOODING = Method("Flooding", _baseline(flooding))
POSES = Method("", _baseline(broadcast_poses)).but("Broadcast poses", repeats=3)
CENTRAL = Method("Central k-means", _central)
CHEAP_CONSENSUS = CONSENSUS.but("Consensus k-means, our budget", iterations=2, steps=2)
CHEAP_MERGING = MERGING.but("Merging k-means, two steps", slots=10, steps=2)
RICH_MERGING = MERGING.but("Merging k-means, paper's budget", slots=30, steps=6)
