"""Robots that move, come and go, and networks that split."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from csclust_ros.benchmarks.figures import Bench, Figure
from csclust_ros.benchmarks.metrics import ari
from csclust_ros.benchmarks.trial import Trial, unanimity
from csclust_ros.benchmarks.worlds import REDRAWN, WORLDS, World
from csclust_ros.protocol.robot import State
from csclust_ros.simulation.scenes import paper_scene

DRIFT_ROUNDS = 8
TRACKING_ROUNDS = 4


def drift(seed: int) -> tuple[float, ...]:
    """The scene turns about its middle, its corners by 0.03 a round, and robots jitter."""
    scene = paper_scene(np.random.default_rng([seed, 2]))
    trial, angle = Trial(0.5 + 0.8 * (scene.points - 0.5), seed), 0.06
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    history = [trial.round()]
    for _ in range(DRIFT_ROUNDS):
        trial.points = 0.5 + (trial.points - 0.5) @ turn + trial.rng.normal(0, 0.002, (1000, 2))
        trial.show(trial.rows)
        history.append(trial.round())
    ids = np.array([decided.coalition for decided in history])
    counts = [len(set(decided.coalition)) for decided in history]
    return (ids[1:] == ids[:-1]).mean(), np.mean(np.diff(counts) != 0), trial.megascalars


def standing_still(seed: int) -> tuple[float, ...]:
    scene = paper_scene(np.random.default_rng([seed, 2]), clusters=2 + seed % 14)
    trial = Trial(scene.points, seed)
    history = [trial.round() for _ in range(6)]
    ids = np.array([decided.coalition for decided in history])
    counts = [len(set(decided.coalition)) for decided in history]
    flaps = (ids[2:] == ids[:-2]) & (ids[2:] != ids[1:-1])
    return np.mean(np.diff(counts) != 0), flaps.mean(), trial.megascalars


def tracking(seed: int, stride: float) -> tuple[float, ...]:
    """After a first round each robot wanders: `stride` is the deviation of a move, on each axis."""
    scene = paper_scene(np.random.default_rng([seed, 2]))
    trial, rounds = Trial(scene.points, seed), []
    trial.round()
    for _ in range(TRACKING_ROUNDS):
        trial.points += trial.rng.normal(0, stride, trial.points.shape)
        trial.show(trial.rows)
        decided, truth = trial.round(), replace(scene, points=trial.points).labels
        rounds.append((ari(truth, decided.coalition), unanimity(decided), trial.megascalars))
    return tuple(np.mean(rounds, axis=0))


def churn(seed: int, event: str, world: World = REDRAWN) -> tuple[float, ...]:
    """A third of the robots join, crash or reboot during a round. The leader goes down too."""
    scene, trial = world(seed)
    everyone, third = trial.rows, trial.rng.random(len(trial.rows)) < 1 / 3
    trial.show(everyone[~third] if event == "join" else everyone)
    trial.run(1)
    leader = min(trial.host.running, key=lambda robot: robot.priority)
    while leader.state is not State.SHARING:
        trial.wait(0.25)
    trial.wait(trial.rng.uniform(0, 8))
    if event != "join":
        trial.show(everyone[~third & (everyone != trial.robots.index(leader))])
    if event != "crash":
        trial.show(everyone)
    decided = trial.run(2)
    score = ari(scene.labels[trial.rows], decided.coalition)
    return score, unanimity(decided), trial.megascalars


def split_and_heal(seed: int, world: World = REDRAWN) -> tuple[float, ...]:
    """Three tenths of the clusters are cut off for five rounds.

    ARI within the parts and once healed, the share agreed, and the share that has its old id back.
    """
    scene, trial = world(seed)
    cut_off, before = scene.labels < 0.3 * len(scene.centres), trial.run(2)
    trial.radio.part[:] = cut_off
    ids = trial.run(5).coalition
    apart = [ari(scene.labels[side], ids[side]) for side in (cut_off, ~cut_off)]
    trial.wait(trial.rng.uniform(0, 20))
    trial.radio.part[:] = 0
    healed = trial.run(3)
    score, kept = ari(scene.labels, healed.coalition), np.mean(healed.coalition == before.coalition)
    return sum(apart) / 2, score, unanimity(healed), kept, trial.megascalars


def figures(bench: Bench) -> Iterator[Figure]:
    kept, flicker, traffic = bench.mean(20, drift)
    yield Figure("Drift: share of robots that keep their id in a round", kept, ">= 0.98", traffic)
    yield Figure("Drift: share of rounds in which k changes", flicker)
    flicker, flaps, traffic = bench.mean(28, standing_still)
    yield Figure("At rest, k = 2 to 15: share of rounds in which k changes", flicker, "", traffic)
    yield Figure("At rest: share of robots that leave a coalition and return", flaps)
    score, same, traffic = bench.mean(20, partial(tracking, stride=0.002))
    yield Figure(f"Moves of 0.002 a round: ARI ({same:.1%} agreed)", score, ">= 0.98", traffic)
    for world in WORLDS:
        for event in ("join", "crash", "reboot"):
            score, same, traffic = bench.mean(
                world.scenes, partial(churn, event=event, world=world)
            )
            what = f"{world.name}. A third {event}: ARI within two rounds ({same:.1%} agreed)"
            yield Figure(what, score, ">= 0.98", traffic)
        case = partial(split_and_heal, world=world)
        apart, healed, same, kept, traffic = bench.mean(world.scenes, case)
        yield Figure(f"{world.name}. Split: ARI within each part", apart, ">= 0.98")
        yield Figure(f"{world.name}. Healed: ARI within three rounds", healed, ">= 0.98", traffic)
        yield Figure(f"{world.name}. Healed: share agreed on the same table", same, ">= 0.999")
        yield Figure(f"{world.name}. Healed: share with the id from before the split", kept)
