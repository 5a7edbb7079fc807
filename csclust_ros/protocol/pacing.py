"""How long each part of a round lasts, in steps, from what a robot can observe by itself.

`degree` is the number of packets that the robot hears in a step. `news_age` is the step of the
round at which it last learnt something: it grows with the graph's diameter, loss and delay.
"""

from __future__ import annotations

import numpy as np

from csclust_ros.protocol.gate import MAX_VOICES

LISTENING_STEPS = 3  # after a boot, before starting a round of one's own
HEARTBEAT_STEPS = 4
RELAY_STEPS = 3  # in which a table reaches a robot's neighbours
FIRST_DECODE_STEPS = (6, 12)  # as soon as the averaging has ended, within these bounds
THIN_DEGREE = 4  # a robot with fewer neighbours is never silent
STRAY_DEGREE = 8
MAX_ROUND_STEPS = 5000
MIN_SKETCHES = 3
MIN_SAMPLE = 1500  # paths that an estimate should average over
MAX_DOUBT = 0.45
MAX_SPREAD = 0.25
STALLED_SPREAD, STALLED_DECAY = 0.16, 0.65  # at the fourth step, and for each further one
SETTLED_SPREAD = 0.01
STEPS_BEFORE_GATHERING = 7
MAX_AVERAGING_STEPS = 300
ENOUGH_SKETCHES = 10  # to hear in a step
ENOUGH_TABLES = 9
CHECK_STEPS = 5


def is_averaging(
    age: np.ndarray,
    degree: np.ndarray,
    spread: np.ndarray,
    lasting: np.ndarray,
    will_gather: np.ndarray,
) -> np.ndarray:
    """Whether a robot should broadcast its estimate in this step."""
    # An estimate that has not moved is not repeated, or it would count many times over.
    needed = np.log(MIN_SAMPLE) / np.log(1 + np.maximum(degree, 1))
    too_few = age < np.where((spread > 0) | lasting, np.maximum(needed, MIN_SKETCHES), MIN_SKETCHES)
    # On lasting links neighbours resemble each other long before they resemble the fleet.
    unsettled = spread > np.where(lasting, SETTLED_SPREAD, MAX_SPREAD)
    limit = np.where(will_gather, STEPS_BEFORE_GATHERING, MAX_AVERAGING_STEPS)
    return (too_few | unsettled) & (age < limit)


def voices(degree: np.ndarray) -> np.ndarray:
    """Where neighbours are many and ever new, only one in so many sends its estimate."""
    return np.clip(degree / ENOUGH_SKETCHES, 1, MAX_VOICES)


def is_stalled(age: np.ndarray, degree: np.ndarray, spread: np.ndarray) -> np.ndarray:
    """Whether averaging is so slow here that lasting links call for gathering."""
    too_wide = spread > np.maximum(STALLED_SPREAD * STALLED_DECAY ** (age - 4.0), SETTLED_SPREAD)
    return (age >= 4) & (too_wide | (degree < THIN_DEGREE))


def patience(degree: np.ndarray, lasting: np.ndarray, news_age: np.ndarray) -> np.ndarray:
    """The silence after which no more news is expected."""
    return 3 + 4 * lasting + 8 / np.maximum(degree, 1) + news_age / 4


def table_deadline(news_age: np.ndarray, patience: np.ndarray, depth: np.ndarray) -> np.ndarray:
    """The age after which the proposer is taken to be gone."""
    return np.minimum(3 * news_age + 4 * patience + 8 * depth, 2 * MAX_ROUND_STEPS)


def table_repeats(degree: np.ndarray, gathered: np.ndarray) -> np.ndarray:
    """Enough that each neighbour hears a copy. After gathering, a link may be a bridge."""
    return np.ceil(12 / np.maximum(degree, 2)) + 4 * gathered


def relay_chance(degree: np.ndarray) -> np.ndarray:
    """Of passing a table on, where neighbours are ever new. Whoever misses it asks again."""
    return ENOUGH_TABLES / np.maximum(degree, ENOUGH_TABLES)


def sum_repeats(robots: np.ndarray, ways: np.ndarray) -> np.ndarray:
    """More for a sum that holds many robots and has few ways onward."""
    return np.ceil(2 * np.sqrt(robots) / ways).clip(2, 8)
