"""What a round costs on the links that robots have, and how soon a fleet reacts."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from csclust_ros.benchmarks.figures import Bench, Figure
from csclust_ros.benchmarks.layouts import in_range
from csclust_ros.benchmarks.trial import Trial, unanimity
from csclust_ros.benchmarks.worlds import in_motion
from csclust_ros.protocol.answer import Status
from csclust_ros.protocol.arena import Arena
from csclust_ros.protocol.robot import State
from csclust_ros.settings import Settings
from csclust_ros.simulation.decisions import Decisions
from csclust_ros.simulation.faults import Faults
from csclust_ros.simulation.graphs import FixedGraph, RandomGraph, from_pairs
from csclust_ros.simulation.host import SLICES
from csclust_ros.simulation.radio import Traffic
from csclust_ros.simulation.scenes import tight_groups

HALL = Arena(0, 0, 50, 50)
PERIOD = Settings().period
SETTLING_STEPS = 80  # after a boot, in which the first rounds follow each other at once
LATER_ROUNDS = 3
MAX_WAIT_STEPS = 600


def on_one_topic(seed: int, robots: int, loss: float = 0.0) -> Trial:
    scene = tight_groups(np.random.default_rng([seed, 2]), robots, min(robots, 4))
    graph, faults = RandomGraph(1.0), Faults(loss=loss)
    return Trial(HALL.from_unit(scene.points), seed, graph=graph, faults=faults, arena=HALL)


def later_rounds(trial: Trial, stride: float) -> tuple[float, ...]:
    """Means over rounds after the first, before each of which every robot moves by `stride`.

    Packets for each robot, million scalars, steps until all rest, and the share agreed.
    """
    trial.round()
    rows, ended = [], [0.0]

    def watch() -> None:
        if any(robot.state is not State.RESTING for robot in trial.robots):
            ended[0] = trial.host.now + 1

    for number in range(LATER_ROUNDS):
        trial.points += stride * (-1) ** number
        trial.show(trial.rows)
        began = trial.host.now
        same = unanimity(trial.round(watch))
        packets = trial.radio.traffic.packets / len(trial.rows)
        rows.append((packets, trial.megascalars, ended[0] - began, same))
    return tuple(np.mean(rows, axis=0))


def topic_rounds(seed: int, robots: int, loss: float = 0.0) -> tuple[float, ...]:
    return later_rounds(on_one_topic(seed, robots, loss), 0.6)


def range_rounds(seed: int) -> tuple[float, ...]:
    scene, pairs = in_range(np.random.default_rng([seed, 2]))
    graph = FixedGraph(from_pairs(pairs, len(scene.points)))
    return later_rounds(Trial(scene.points, seed, graph=graph, faults=Faults(loss=0.3)), 0.02)


def packet_rate(seed: int, moving: bool) -> tuple[float, ...]:
    """For each of 12 robots, in a second."""
    trial = on_one_topic(seed, 12)
    if moving:
        trial = in_motion(
            tight_groups(np.random.default_rng([seed, 2]), 12, 4), seed, RandomGraph(1)
        )
    trial.wait(SETTLING_STEPS)
    trial.radio.traffic = Traffic()
    trial.wait(60 / PERIOD)
    return (trial.radio.traffic.packets / 12 / 60,)


def seconds_until(trial: Trial, done: Callable[[Decisions], bool]) -> float:
    began = trial.host.now
    while not done(trial.decide()) and trial.host.now < began + MAX_WAIT_STEPS:
        trial.wait(1 / SLICES)
    return (trial.host.now - began) * PERIOD


def at_any_moment(seed: int, robots: int) -> Trial:
    trial = on_one_topic(seed, robots)
    trial.wait(SETTLING_STEPS + trial.rng.uniform(0, 40))
    return trial


def after_a_move(seed: int) -> tuple[float, ...]:
    """A robot is put down far from the rest. Seconds until all hold a table with it there."""
    trial = at_any_moment(seed, 12)
    spots = HALL.from_unit(trial.rng.random((50, 2)))
    gaps = np.linalg.norm(spots[:, None] - trial.points, axis=2).min(axis=1)
    spot = trial.points[0] = spots[gaps.argmax()]
    trial.show(trial.rows)
    return (
        seconds_until(trial, lambda d: unanimity(d) == 1 and np.hypot(*d.centre[0] - spot) < 4),
    )


def after_a_death(seed: int, who: str) -> tuple[float, ...]:
    """Seconds until the survivors of 12 hold a table of themselves alone."""
    trial = at_any_moment(seed, 12)
    leader = int(np.argmin([robot.priority for robot in trial.robots]))
    dead = {"the leader": [leader], "another robot": [leader - 1], "all but one": list(range(11))}
    trial.show(np.delete(trial.rows, dead[who]))
    wanted = Status.AGREED if len(trial.rows) > 1 else Status.ALONE

    def done(decided: Decisions) -> bool:
        return bool((decided.status == wanted).all()) and set(_counts(decided)) == {len(trial.rows)}

    return (seconds_until(trial, done),)


def wrongly_dropped(seed: int, robots: int, rounds: int = 100) -> tuple[float, ...]:
    """At 70 % loss: the share of rounds in which any robot accepts a table without a live one."""
    trial, short = on_one_topic(seed, robots, 0.7), set()
    while set(_counts(trial.decide())) != {robots}:
        trial.wait(1)
    first = trial.rounds_finished()
    while trial.rounds_finished() < first + rounds:
        trial.wait(1)
        decided = trial.decide()
        held = zip(decided.round.tolist(), decided.status, _counts(decided), strict=True)
        short |= {
            number for number, status, count in held if status != Status.OWN and count < robots
        }
    return (len(short) / rounds,)


def uneven_periods(seed: int, odd_period: float) -> tuple[float, ...]:
    """One robot of six has another period. The share of steps in which all are agreed and counted.

    It leads in half of the scenes.
    """
    trial = on_one_topic(seed, 6)
    trial.wait(1)
    order = np.argsort([robot.priority for robot in trial.robots])
    trial.host.periods[:] = max(1, 1 / odd_period)
    trial.host.periods[order[seed % 2]] *= odd_period
    trial.wait(5 * SETTLING_STEPS)
    sound = []
    for _ in range(600):
        trial.wait(1)
        decided = trial.decide()
        sound.append(unanimity(decided) == 1 and set(_counts(decided)) == {6})
    return (float(np.mean(sound)),)


def _counts(decided: Decisions) -> list[int]:
    """The robots behind each robot's table."""
    return [sum(row.weight for row in table.rows) if table else 0 for table in decided.tables]


def figures(bench: Bench) -> Iterator[Figure]:
    for robots in (3, 12, 50, 100):
        packets, traffic, steps, _ = bench.mean(20, partial(topic_rounds, robots=robots))
        what = f"One topic, {robots} robots: packets for each robot ({steps:.1f} steps)"
        yield Figure(what, packets, "<= 1.5" if robots >= 12 else "", traffic)
        if robots == 50:
            yield Figure("The same: million scalars", traffic, "<= 0.08")
    packets, traffic, steps, _ = bench.mean(20, partial(topic_rounds, robots=50, loss=0.3))
    what = f"One topic, 50 robots, 30 % loss: packets for each robot ({steps:.1f} steps)"
    yield Figure(what, packets, "", traffic)
    _, traffic, steps, _ = bench.mean(3, partial(topic_rounds, robots=1000))
    yield Figure(f"One topic, 1000 robots: million scalars ({steps:.1f} steps)", traffic, "<= 20")
    _, traffic, steps, same = bench.mean(20, range_rounds)
    what = f"400 robots, range 0.35, 30 % loss: million scalars ({same:.1%} agreed)"
    yield Figure(what, traffic, "<= 15")
    yield Figure("The same: steps until all are agreed", steps, "<= 52")
    for moving, name, target in ((False, "at rest", "<= 0.5"), (True, "in motion", "")):
        (rate,) = bench.mean(20, partial(packet_rate, moving=moving))
        yield Figure(f"12 robots {name}: packets a second for each", rate, target)
    longest = bench.each(200, after_a_move).max()
    yield Figure("From a move to the new agreed table: longest, s", longest, "<= 1")
    for who in ("another robot", "the leader", "all but one"):
        longest = bench.each(200, partial(after_a_death, who=who)).max()
        yield Figure(f"From the death of {who} to the new table: longest, s", longest, "<= 6")
    for robots in (2, 3, 12):
        (share,) = bench.mean(20, partial(wrongly_dropped, robots=robots))
        what = f"{robots} robots, 70 % loss: share of rounds that drop a live robot"
        yield Figure(what, share, "<= 0.01")
    for name, period in (("slow", 5.0), ("fast", 0.2)):
        (share,) = bench.mean(20, partial(uneven_periods, odd_period=period))
        what = f"One robot five times as {name}: share of steps with all agreed"
        yield Figure(what, share, ">= 0.99")
