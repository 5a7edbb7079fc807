"""Robots that move, come and go, and networks that split."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from csclust_ros.benchmarks.figures import Bench, Figure
from csclust_ros.benchmarks.metrics import ari
from csclust_ros.benchmarks.trial import Trial, unanimity
from csclust_ros.simulation.scenes import paper_scene

DRIFT_ROUNDS = 8
TRACKING_ROUNDS = 16  # so that one of them is a full round in any case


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
    counts = [decided.tables.used[0].sum() for decided in history]
    return (ids[1:] == ids[:-1]).mean(), np.mean(np.diff(counts) != 0), trial.megascalars


def standing_still(seed: int) -> tuple[float, ...]:
    scene = paper_scene(np.random.default_rng([seed, 2]), clusters=2 + seed % 14)
    trial = Trial(scene.points, seed, full_round_every=1)
    history = [trial.round() for _ in range(6)]
    ids = np.array([decided.coalition for decided in history])
    counts = [decided.tables.used[0].sum() for decided in history]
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


def silent_exit(seed: int, share: float) -> tuple[float, ...]:
    """Part of one cluster crashes while the fleet rests. Is the next round's table a new one?"""
    scene = paper_scene(np.random.default_rng([seed, 2]))
    trial = Trial(scene.points, seed)
    trial.round()
    before = trial.round().round.max()
    trial.show(np.delete(trial.rows, np.flatnonzero(scene.labels == 0)[: round(1000 * share)]))
    return (trial.round().round.min() > before,)


def churn(seed: int, event: str) -> tuple[float, ...]:
    """A third of the robots join, crash or reboot during the second round."""
    scene = paper_scene(np.random.default_rng([seed, 2]))
    trial = Trial(scene.points, seed, full_round_every=1)  # so that the round has a proposer
    everyone, third = np.arange(1000), trial.rng.random(1000) < 1 / 3
    trial.show(everyone[~third] if event == "join" else everyone)
    trial.run(1)
    while not trial.robots.proposing.any():
        trial.wait(0.25)
    trial.wait(trial.rng.uniform(1, 8))
    if event != "join":
        trial.show(everyone[~third & ~trial.robots.proposing])
    if event != "crash":
        trial.show(everyone)
    decided = trial.run(2)
    score = ari(scene.labels[trial.rows], decided.coalition)
    return score, unanimity(decided), trial.megascalars


def split_and_heal(seed: int) -> tuple[float, ...]:
    """Three of the ten clusters are cut off for five rounds."""
    scene = paper_scene(np.random.default_rng([seed, 2]))
    trial, cut_off = Trial(scene.points, seed), scene.labels < 3
    trial.run(1)
    trial.radio.part[:] = cut_off
    trial.run(5)
    parts = [np.flatnonzero(cut_off == side) for side in (False, True)]
    apart = [ari(scene.labels[rows], trial.robots.decide(rows).coalition) for rows in parts]
    trial.wait(trial.rng.uniform(0, 20))
    trial.radio.part[:] = 0
    healed = trial.run(3)
    return (
        sum(apart) / 2,
        ari(scene.labels, healed.coalition),
        unanimity(healed),
        trial.megascalars,
    )


def figures(bench: Bench) -> Iterator[Figure]:
    kept, flicker, traffic = bench.mean(20, drift)
    yield Figure("Drift: share of robots that keep their id in a round", kept, ">= 0.98", traffic)
    yield Figure("Drift: share of rounds in which k changes", flicker)
    flicker, flaps, traffic = bench.mean(28, standing_still)
    yield Figure("At rest, k = 2 to 15: share of rounds in which k changes", flicker, "", traffic)
    yield Figure("At rest: share of robots that leave a coalition and return", flaps)
    for stride, target in ((0.001, "<= 1"), (0.002, "")):
        score, same, traffic = bench.mean(30, partial(tracking, stride=stride))
        what = f"Moves of {stride} a round: million scalars (ARI {score:.3f}, {same:.1%} agreed)"
        yield Figure(what, traffic, target)
    for share in (0.1, 0.05, 0.025):
        (noticed,) = bench.mean(20, partial(silent_exit, share=share))
        yield Figure(f"At rest, {share:.1%} crash in one cluster: share noticed at once", noticed)
    for event in ("join", "crash", "reboot"):
        score, same, traffic = bench.mean(20, partial(churn, event=event))
        yield Figure(
            f"A third {event}: ARI within two rounds ({same:.1%} agreed)", score, ">= 0.98", traffic
        )
    apart, healed, same, traffic = bench.mean(20, split_and_heal)
    yield Figure("Split: ARI within each part", apart, ">= 0.98")
    yield Figure("Healed: ARI within three rounds", healed, ">= 0.98", traffic)
    yield Figure("Healed: share agreed on the same table", same, ">= 0.999")
