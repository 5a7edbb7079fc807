"""How near a listener who records every packet gets to each robot's position."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from tqdm import tqdm

from csclust_ros.benchmarks.figures import (
    Bench,
    Cell,
    Curve,
    Figure,
    Panel,
    Plot,
    Result,
    Spread,
    Table,
)
from csclust_ros.benchmarks.listener import Listener, combine, sharpen
from csclust_ros.benchmarks.metrics import ari
from csclust_ros.benchmarks.trial import Trial
from csclust_ros.protocol.fleet import BLUR_SHARE
from csclust_ros.simulation.scenes import paper_scene

ROUNDS = (1, 3, 10, 30, 100)
GROUPS = 10
DEFAULT, PRESET = "Blur 2 % (default)", "Paper preset"
FLEETS: dict[str, dict[str, Any]] = {
    PRESET: {"preset": "paper", "clusters": GROUPS},
    "No blur": {"blur": 0},
    "Blur 1 %": {"blur": 0.01},
    DEFAULT: {},
    "Blur 5 %": {"blur": 0.05},
    "Blur 10 %": {"blur": 0.1},
}
RECORDED = (PRESET, "Blur 1 %", DEFAULT, "Blur 5 %")  # for all of ROUNDS


@dataclass(frozen=True, slots=True)
class Motion:
    """In arena sides."""

    jitter: float = 0.0  # the deviation of each coordinate of a pose, drawn anew in each round
    trip: float = 0.0  # how far from home a robot goes before it turns back
    leg: int = 1  # the rounds that this takes
    route_known: bool = False  # the listener is told every move, though not where home is

    def away(self, number: int) -> float:
        return self.trip * (1 - abs(number / self.leg % 2 - 1))


MOTIONS = {
    "At rest": Motion(),
    "Jitter 1 %": Motion(jitter=0.01),
    "Back and forth": Motion(jitter=0.002, trip=0.15),
    "On a known route": Motion(trip=0.4, leg=10, route_known=True),
}


def listen(
    seed: int, robots: int, rounds: tuple[int, ...], motion: Motion, **settings: Any
) -> tuple[float, ...]:
    """The fleet's last ARI at home, the last error of the packets alone, and then the error of the
    listener's best estimate after each of `rounds`. Errors are mean distances, in arena sides.

    The listener is told the number of groups, and in which rounds the robots were at home.
    """
    rng = np.random.default_rng([seed, 2])
    scene = paper_scene(rng, robots, GROUPS)
    heading = np.where(scene.centres[scene.labels] < 0.5, 1, -1) * [1, 0]
    trial = Trial(scene.points, seed, **settings)
    listener = Listener(trial.fleet, [robot.name for robot in trial.robots])
    trial.transport.intruder = listener.overhear
    history, errors = [], []
    for number in range(max(rounds)):
        move = motion.away(number) * heading
        trial.points = rng.normal(scene.points + move, motion.jitter)
        trial.show(trial.rows)
        decided, heard = trial.round(), listener.end_round()
        if not move.any():
            labels = decided.coalition
        if motion.route_known or not move.any():
            history.append(heard - move)
        if number + 1 in rounds:
            guesses = estimates(np.array(history), trial.fleet.blur, rng)
            errors.append(np.linalg.norm(guesses.clip(0, 1) - scene.points, axis=2).mean(axis=1))
    return ari(scene.labels, labels), errors[-1][0], *map(min, errors)


def estimates(history: np.ndarray, blur: float, rng: np.random.Generator) -> np.ndarray:
    """From the packets alone; then with the groups' shapes, taking a robot's points to share one
    offset, or to have one each."""
    places, counts = combine(history)
    offsets = [np.ones_like(counts), *([counts] if counts.max() > 1 else [])]
    sharper = [sharpen(places, blur / np.sqrt(n), GROUPS, rng) for n in offsets if blur]
    return np.array([places, *sharper])


def figures(bench: Bench) -> Iterator[Result]:
    yield _first_round(bench)
    cases = [(name, movement) for name in RECORDED for movement in list(MOTIONS)[:2]]
    cases += [(DEFAULT, movement) for movement in list(MOTIONS)[2:]]
    rounds = ROUNDS[: 3 if bench.quick else None]
    if bench.quick:
        cases = [(DEFAULT, movement) for movement in list(MOTIONS)[:2]]
    rows: list[list[Cell]] = []
    curves, floors = [], []
    for name, movement in tqdm(cases, leave=False, disable=None):
        motion = MOTIONS[movement]
        score, alone, *best = listen(bench.first_seed, 400, rounds, motion, **FLEETS[name])
        rows.append([name, movement, Spread(score), *(Spread(100 * e) for e in (*best, alone))])
        if name == DEFAULT:
            shares = [Spread(error / BLUR_SHARE) for error in best]
            curves.append(Curve(movement, list(zip(rounds, shares, strict=True)), movement))
            what = f"Default, {movement.lower()}: least error over the blur"
            floors.append(Figure(what, min(shares).mean, "" if motion.route_known else ">= 0.8"))
    yield Table(
        "privacy-rounds",
        "400 robots. The listener's least error after so many rounds, in percent of the side.",
        ("Fleet", "Robots", "ARI", *map(str, rounds), f"{rounds[-1]}, packets alone"),
        rows,
    )
    yield from floors
    panel = Panel("Rounds recorded", "Error over the blur", curves, "x", (0, 1.1))
    yield Plot("privacy-rounds", "The listener against the default", [panel])


def _first_round(bench: Bench) -> Table:
    rows: list[list[Cell]] = []
    for name in RECORDED if bench.quick else FLEETS:
        case = partial(listen, robots=1000, rounds=(1,), motion=Motion(), **FLEETS[name])
        rows.append([name, *map(Spread.of, (bench.each(10, case) * [1, 100, 100]).T)])
    return Table(
        "privacy-first-round",
        "One round of 1000 robots. Errors are in percent of the arena's side.",
        ("Fleet", "ARI", "Error, packets alone", "Error, with the groups' shapes"),
        rows,
    )
