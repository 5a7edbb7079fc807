"""The three kinds of links that faults and changes are tried on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from csclust_ros.benchmarks.layouts import RANGE, in_range
from csclust_ros.benchmarks.trial import NO_FAULTS, Trial
from csclust_ros.protocol.arena import Arena
from csclust_ros.simulation.faults import Faults
from csclust_ros.simulation.graphs import Graph, RandomGraph, RangeGraph
from csclust_ros.simulation.scenes import Scene, paper_scene, tight_groups

SIDE = 25.0  # [m] of a scene, so that the default blur is the paper's 2 % of it
FLOOR = Arena(-8, -8, SIDE + 8, SIDE + 8)  # with room for the scene to turn in
TURN = 0.003  # [rad] in a step: 0.5 m/s at the scene's corners
SWAY, SWAY_TURN = 0.2, 0.1  # each robot also circles its place: [m], and [rad] in a step


@dataclass(frozen=True, slots=True)
class World:
    name: str
    scenes: int  # for each row of a benchmark
    make: Callable[[int, Faults], tuple[Scene, Trial]]

    def __call__(self, seed: int, faults: Faults = NO_FAULTS) -> tuple[Scene, Trial]:
        return self.make(seed, faults)


def _redrawn(seed: int, faults: Faults) -> tuple[Scene, Trial]:
    scene = paper_scene(np.random.default_rng([seed, 2]))
    return scene, Trial(scene.points, seed, faults=faults)


def _one_topic(seed: int, faults: Faults) -> tuple[Scene, Trial]:
    scene = tight_groups(np.random.default_rng([seed, 2]), 50, 5)
    return scene, in_motion(scene, seed, RandomGraph(1.0), faults)


def _in_range(seed: int, faults: Faults) -> tuple[Scene, Trial]:
    scene, _ = in_range(np.random.default_rng([seed, 2]))
    # The sway may part two robots by this much, which must not cut the fleet in two.
    return scene, in_motion(scene, seed, RangeGraph(RANGE * SIDE + 2 * SWAY), faults)


def in_motion(scene: Scene, seed: int, graph: Graph, faults: Faults = NO_FAULTS) -> Trial:
    """The scene, in metres, turns about its middle all the time."""
    places = (scene.points - 0.5) @ (SIDE, SIDE * 1j)
    sway = SWAY * np.exp(2j * np.pi * np.random.default_rng([seed, 4]).random(len(places)))

    def points_at(step: float) -> np.ndarray:
        turned = places * np.exp(1j * TURN * step) + sway * np.exp(1j * SWAY_TURN * step)
        return np.c_[turned.real, turned.imag] + SIDE / 2

    trial = Trial(points_at(0), seed, graph=graph, faults=faults, arena=FLOOR)
    trial.motion = points_at
    return trial


REDRAWN = World("Redrawn", 20, _redrawn)
ONE_TOPIC = World("One topic", 40, _one_topic)
IN_RANGE = World("In range", 20, _in_range)
WORLDS = (REDRAWN, ONE_TOPIC, IN_RANGE)
