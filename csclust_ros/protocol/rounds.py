"""Round numbers, and when a robot leaves its own for one that it hears. Invariants:

1. Numbers wrap round, so none is the highest and none can stall a fleet.
2. One peer alone cannot make a robot abandon a round that it shares with others.
"""

from __future__ import annotations

import numpy as np

from csclust_ros.protocol.election import STRANGER
from csclust_ros.protocol.gate import Deliveries

WRAP = 2**32
NEAR = 2
RUMOURS = 4  # several, so that a wild peer cannot crowd out a true one


def lead(theirs: np.ndarray, ours: np.ndarray) -> np.ndarray:
    """How many rounds `theirs` is ahead; negative when behind."""
    return (theirs - ours + WRAP // 2) % WRAP - WRAP // 2


class Rounds:
    def __init__(self, robots: int) -> None:
        self.number = np.zeros(robots, np.int64)
        self._rumour = np.full((robots, RUMOURS, 3), -1, np.int64)  # round, sender, sequence

    def start(self, rows: np.ndarray, numbers: np.ndarray) -> None:
        self.number[rows] = numbers % WRAP
        self._rumour[rows] = -1

    def to_follow(
        self, heard: Deliveries, tickets: np.ndarray, resting: np.ndarray, lonely: np.ndarray
    ) -> Deliveries:
        """Of packets from other rounds, those whose round the receiver should join."""
        ahead = lead(heard.batch.round[heard.indices], self.number[heard.receivers])
        # Across a wide gap a stranger yields to a working fleet, whichever number is higher.
        we_are_strangers = tickets[heard.receivers] & STRANGER > 0
        unequal = we_are_strangers != (heard.batch.ticket[heard.indices] & STRANGER > 0)
        leading = np.where(unequal & (np.abs(ahead) > NEAR), we_are_strangers, ahead > 0)
        heard, ahead = heard.where(leading), ahead[leading]

        batch, rows = heard.batch, heard.receivers
        claims = np.c_[batch.round, batch.sender, batch.sequence][heard.indices]
        slots = claims[:, 0] % RUMOURS
        novel = self._rumour[rows, slots, 0] != claims[:, 0]
        self._rumour[rows[novel], slots[novel]] = claims[novel]
        same_round, same_sender, same_sequence = (self._rumour[rows, slots] == claims).T
        seconded, repeated = same_round & ~same_sender, same_round & ~same_sequence
        free = resting[rows] | lonely[rows]
        return heard.where(seconded | (free & (repeated | (ahead == 1))))
